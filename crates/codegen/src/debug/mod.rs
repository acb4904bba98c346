//! What a debugger needs to know of one function's code: its lines, its scopes and where its variables are.
//!
//! It is read off the finished machine code, so it cannot change it. `output::dwarf` spells it.

mod nodes;
mod places;
mod scopes;

pub(crate) use nodes::Node;

use crate::machine::{FrameObjectId, MBlock, MachineFunction, Reg, RegisterInfo, Traits, VReg};
use lemmac_ir::{Bodies, Function, GlobalId, Loc, MdId, MdKind, Module, Result, Tie};
use scopes::Scopes;
use std::ops::Range;

/// Gives out bodies whose variables are tied, so that they outlast optimization.
pub struct WithVariables<'a>(pub Box<dyn Bodies + 'a>);

impl Bodies for WithVariables<'_> {
    fn take(&self, module: &Module, id: GlobalId) -> Result<Function> {
        let mut function = self.0.take(module, id)?;
        function.tie_variables(&module.types);
        Ok(function)
    }
}

/// Where selection has put what a variable is tied to.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    Nowhere,
    Register(VReg),
    Frame(FrameObjectId),
}

/// What a target's emitter reports of a function that has debug information.
#[derive(Clone, Debug)]
pub struct Placement {
    /// Where the code of each instruction ends, in the order of the layout.
    pub ends: Vec<u32>,
    /// By frame object, from the caller's stack pointer.
    pub frame_offsets: Vec<i64>,
    pub dwarf_number: fn(Reg) -> u16,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    /// A scope in the right file.
    pub scope: MdId,
}

/// A lexical block, an inlined call, or first of all the function itself.
#[derive(Clone, Debug)]
pub struct Scope {
    pub node: MdId,
    /// It comes earlier in the list.
    pub parent: usize,
    pub call: Option<Position>,
    pub ranges: Vec<Range<u32>>,
}

/// How to find a value. Offsets are from the caller's stack pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Register(u16),
    Slot(i64),
    FrameAddress(i64),
    Number(u64),
}

#[derive(Clone, Debug)]
pub enum Whereabouts {
    Always(Place),
    Within(Vec<(Range<u32>, Place)>),
}

#[derive(Clone, Debug)]
pub struct PlacedVariable {
    pub node: MdId,
    pub expression: MdId,
    pub scope: usize,
    /// Whether what is found is the address of the variable's `alloca`, rather than what that held.
    pub is_address: bool,
    pub whereabouts: Whereabouts,
}

#[derive(Clone, Debug)]
pub struct Description {
    /// Each holds from its offset on. The first is for the prologue, and the second ends it.
    pub lines: Vec<(u32, Position)>,
    pub scopes: Vec<Scope>,
    pub variables: Vec<PlacedVariable>,
}

/// A function's `DISubprogram`, unless its unit asks for no output.
pub fn subprogram_of(module: &Module, function: GlobalId) -> Option<MdId> {
    let &(_, id) = module[function].attachments.iter().find(|entry| entry.0 == MdKind::DBG)?;
    let node = Node::new(&module.metadata, id);
    (node.kind == "DISubprogram" && node.child("unit").is_emitted_unit()).then_some(id)
}

/// The finished code of a function.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub machine: &'a MachineFunction,
    pub order: &'a [MBlock],
    pub registers: &'a RegisterInfo,
    pub placement: &'a Placement,
}

pub(crate) fn describe(module: &Module, function: &Function, code: Code) -> Option<Description> {
    let subprogram = Node::new(&module.metadata, subprogram_of(module, function.id)?);
    let mut scopes = Scopes::new(&module.metadata, function, subprogram.id);
    let line = subprogram.number("scopeLine").or(subprogram.number("line")).unwrap_or(0) as u32;
    let mut lines = vec![(0, Position { line, column: 0, scope: subprogram.id })];

    let (mut start, mut scope) = (0, 0);
    let locations = locations(function, code);
    debug_assert_eq!(locations.len(), code.placement.ends.len(), "the emitter must report each instruction");
    for (loc, &end) in locations.into_iter().zip(&code.placement.ends) {
        if start == end {
            continue;
        }
        if let Some((location, _)) = function.source_location(loc) {
            let position = Position { line: location.line, column: location.column, scope: location.scope };
            let outer = std::mem::replace(&mut scope, scopes.of(loc));
            if lines.len() == 1 || outer != scope || lines[lines.len() - 1].1 != position {
                lines.push((start, position));
            }
        }
        scopes.cover(scope, std::mem::replace(&mut start, end)..end);
    }

    let tracked = places::track(code);
    let homes = function.variables().zip(&code.machine.variable_homes);
    let variables = homes.filter_map(|(variable, home)| {
        let whereabouts = match (variable.tie, *home) {
            (Tie::Number(bits), _) => Whereabouts::Always(Place::Number(bits)),
            (_, Home::Frame(object)) => {
                Whereabouts::Always(Place::FrameAddress(code.placement.frame_offsets[object.index()]))
            }
            (_, Home::Register(vreg)) => {
                Whereabouts::Within(tracked.get(&vreg).filter(|ranges| !ranges.is_empty())?.clone())
            }
            (_, Home::Nowhere) => return None,
        };
        let scope = scopes.of_variable(variable.node, variable.loc);
        let is_address = matches!(variable.tie, Tie::Address(_));
        Some(PlacedVariable { node: variable.node, expression: variable.expression, scope, is_address, whereabouts })
    });
    let variables = variables.collect();
    Some(Description { lines, scopes: scopes.all, variables })
}

/// For each instruction, in order. A constant may be made far from its line, so it counts with the instruction after it.
/// So does the start of a block that has no line, since the line before it is not where control came from.
fn locations(function: &Function, Code { machine, order, .. }: Code) -> Vec<Loc> {
    let mut all = Vec::with_capacity(machine.insts.len());
    for &block in order {
        let start = all.len();
        all.extend(machine.insts_of(block).iter().map(|inst| inst.loc));
        for (index, inst) in machine.insts_of(block).iter().enumerate().rev().skip(1) {
            if inst.traits.any(Traits::REMATERIALIZABLE) {
                all[start + index] = all[start + index + 1];
            }
        }
        if let Some(&first) = all[start..].iter().find(|&&loc| function.source_location(loc).is_some())
            && start > 0
        {
            all[start] = first;
        }
    }
    all
}
