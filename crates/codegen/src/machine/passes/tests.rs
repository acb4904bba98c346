//! Random functions must do the same after each pass, and small ones must come out as a person would write them.

use super::*;
use crate::machine::testing::{LARGE, SMALL, generate, trace};
use crate::machine::*;
use crate::regalloc::Allocator;
use lemmac_ir::Level;

/// Those with no undefined input, which could be anything after allocation.
fn defined_functions(info: &'static RegisterInfo, seeds: u64) -> impl Iterator<Item = (u64, MachineFunction)> {
    let functions = (0..seeds).map(|seed| (seed, generate(seed, info)));
    functions.filter(|(_, function)| function.phi_inputs.iter().all(|input| input.is_some()))
}

fn estimated_cost(function: &MachineFunction) -> f32 {
    function.blocks.iter().map(|block| block.frequency * block.insts.len() as f32).sum()
}

#[test]
fn motion_keeps_the_meaning_and_never_costs_more() {
    let (mut motion, mut improved) = (Motion::default(), 0);
    for (seed, before) in defined_functions(&SMALL, 1000) {
        let mut after = before.clone();
        motion.run(&mut after);
        assert_eq!(trace(&before, false, seed), trace(&after, false, seed), "seed {seed}");
        assert!(estimated_cost(&after) <= estimated_cost(&before) * 1.0001, "seed {seed}");
        improved += usize::from(estimated_cost(&after) < estimated_cost(&before));
    }
    assert!(improved > 50);
}

#[test]
fn allocation_and_layout_keep_the_meaning() {
    let (mut allocator, mut layout) = (Allocator::default(), Layout::default());
    for (seed, before) in defined_functions(&SMALL, 1000) {
        let mut after = before.clone();
        allocator.run(&mut after, &SMALL, Level::O2).unwrap();
        bypass_jumps(&mut after);
        let mut order = layout.order(&after, Level::O2).to_vec();
        assert_eq!(trace(&before, false, seed), trace(&after, true, seed), "seed {seed}");
        assert_eq!(order[0], MBlock(0));
        order.sort();
        assert!(order.is_sorted_by(|left, right| left < right), "seed {seed}");
        assert!(order.iter().flat_map(|&block| &after[block].successors).all(|target| order.contains(target)));
    }
}

/// Whether each path builds the frame once if it needs it, and has it wherever it does.
fn is_wrapped_right(function: &MachineFunction) -> bool {
    function.block_ids().filter(|&block| function.is_entered(block)).all(|block| {
        let data = &function[block];
        let needs_frame = function.insts_of(block).iter().any(|inst| {
            inst.traits.any(Traits::CALL | Traits::USES_FRAME)
                || function.operands_of(inst).iter().any(|operand| LARGE.callee_saved.contains(&operand.reg))
        });
        let is_outside = data.frame == FrameState::Outside;
        !(needs_frame && is_outside)
            && data.successors.iter().all(|&next| (function[next].frame == FrameState::Inside) != is_outside)
    })
}

#[test]
fn wrapping_and_duplication_keep_the_meaning() {
    let (mut allocator, mut layout, mut shrink_wrap) = (Allocator::default(), Layout::default(), ShrinkWrap::default());
    let (mut wrapped, mut duplicated) = (0, 0);
    for (seed, mut before) in defined_functions(&LARGE, 1500) {
        // With fewer calls, more paths need no frame.
        for (_, inst) in before.insts.iter_mut().enumerate().filter(|(index, _)| index % 8 != 7) {
            if inst.traits == Traits::CALL {
                (inst.traits, inst.clobbers) = (Traits::STORES, 0);
            }
        }
        let mut after = before.clone();
        Motion::default().run(&mut after);
        allocator.run(&mut after, &LARGE, Level::O2).unwrap();
        bypass_jumps(&mut after);
        shrink_wrap.run(&mut after);
        layout.order(&after, Level::O2);
        let size = after.insts.len();
        layout.duplicate_tails(&mut after);
        assert_eq!(trace(&before, false, seed), trace(&after, true, seed), "seed {seed}");
        assert!(is_wrapped_right(&after), "seed {seed}");
        let order = layout.blocks();
        assert!(order.iter().flat_map(|&block| &after[block].successors).all(|target| order.contains(target)));
        wrapped += usize::from(after[MBlock(0)].frame == FrameState::Outside);
        duplicated += usize::from(after.insts.len() > size);
    }
    assert!(wrapped >= 10 && duplicated >= 10, "{wrapped} {duplicated}");
}

/// Blocks of nothing but a terminator, from each one's frequency, loop header and successors.
fn graph(blocks: &[(f32, Option<u32>, &[u32])]) -> MachineFunction {
    let mut function = MachineFunction::default();
    for (index, &(frequency, header, successors)) in (0..).zip(blocks) {
        let (opcode, traits) = match successors.len() {
            0 => (testing::OPERATION, Traits::RETURN),
            1 => (Opcode::JUMP, Traits::NONE),
            _ => (testing::OPERATION, Traits::CONDITIONAL),
        };
        let terminator = function.new_inst(opcode, traits | Traits::TERMINATOR, &[], [0; 3], Default::default());
        function.insts.push(terminator);
        function.blocks.push(MBlockData {
            insts: index..index + 1,
            successors: successors.iter().map(|&target| MBlock(target)).collect(),
            loop_header: header.map_or(MBlock::NONE, MBlock),
            frequency,
            ..MBlockData::default()
        });
    }
    function.recompute_predecessors();
    function
}

#[test]
fn a_loop_that_tests_at_its_top_is_rotated() {
    let function = graph(&[(1.0, None, &[1]), (16.0, Some(1), &[2, 3]), (15.0, Some(1), &[1]), (1.0, None, &[])]);
    assert_eq!(Layout::default().order(&function, Level::O2), [0, 2, 1, 3].map(MBlock));
}

#[test]
fn a_cold_block_goes_last() {
    let function = graph(&[(1.0, None, &[1, 2]), (0.001, None, &[2]), (1.0, None, &[])]);
    assert_eq!(Layout::default().order(&function, Level::O2), [0, 2, 1].map(MBlock));
}
