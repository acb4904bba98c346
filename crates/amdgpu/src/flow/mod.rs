//! Control flow for lanes that disagree.
//!
//! A wave runs the blocks in one fixed order. Where lanes part, the later target waits with a mask of its lanes while
//! the earlier one runs; a branch that all lanes take alike stays a branch. `plan` works out which blocks ever wait.
//! That also says which values differ between lanes, so uniformity and the plan are found together, on the IR, and
//! the same plan is made once more on machine code to write the masks.

mod masks;
mod normal_form;
mod order;
mod plan;
mod uniformity;

pub use masks::linearize;
pub use uniformity::Uniformity;

use crate::frame::Frame;
use lemmac_codegen::TargetRules;
use lemmac_codegen::machine::MBlock;
use lemmac_ir::{Dominators, Function, Loops, Module, Result};

/// The order of the selected blocks.
#[derive(Default, Debug)]
pub struct Shape {
    order: Vec<MBlock>,
    /// By block: an earlier one whose lanes all arrive here, and no others, or `NONE`.
    anchors: Vec<MBlock>,
}

pub fn shape(
    module: &Module,
    function: &mut Function,
    dominators: &mut Dominators,
    frame: &mut Frame,
    rules: &TargetRules,
) -> Result<()> {
    let mut loops = Loops::default();
    normal_form::establish(function, dominators, &mut loops)
        .map_err(|error| error.or_at(module[function.id].offset))?;
    let order = order::Order::new(function, dominators, &loops);
    frame.uniformity = uniformity::analyse(module, function, &order, &loops, frame, rules);
    let selected =
        |block| if order.position(block).is_some() { MBlock(dominators.position(block)) } else { MBlock::NONE };
    frame.shape.order = order.blocks.iter().map(|&block| selected(block)).collect();
    frame.shape.anchors = dominators.reverse_postorder().iter().map(|&block| selected(order.anchor(block))).collect();
    Ok(())
}
