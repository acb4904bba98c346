//! Instruction selection.
//!
//! It walks the function backwards, so every user is selected before its operands. A pattern absorbs the nodes that
//! it covers, and asks for the registers of its leaves; a pure node whose register nobody asked for emits nothing.
//! Constants and frame addresses are made anew at each use, and a compare just before each instruction that tests it.

mod additions;
mod addresses;
mod bases;
mod finish;
mod trees;

pub(crate) use additions::count_jumps;
pub use trees::MAX_SYMBOL_OFFSET;

use crate::debug::Home;
use crate::machine::{
    FrameObject, FrameObjectId, MBlock, MBlockData, MInst, MachineFunction, Opcode, Operand, Phi, Traits, VReg,
};
use crate::{OriginalTypes, Target, TargetRules};
use lemmac_ir::{Block, Dominators, Error, Function, Level, Loc, Loops, Module, Op, Result, Tie, Value};
use lemmac_opt::facts::BitFacts;
use lemmac_rules::{Additions, Selection};

/// What selection reads besides the function.
pub struct Analyses<'a> {
    pub module: &'a Module,
    pub original_types: &'a OriginalTypes,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    /// By block, or empty if all are alike.
    pub frequencies: &'a [f32],
    pub rules: &'a TargetRules,
    pub level: Level,
}

/// Buffers that are reused from function to function.
#[derive(Default)]
pub(crate) struct Scratch {
    /// By value: its virtual register once something has asked for it, or a fixed `alloca`'s frame object.
    places: Vec<u32>,
    /// By virtual register: the one that stands for it, or `NONE`.
    aliases: Vec<VReg>,
    /// By virtual register: how many of its low bits can be set.
    widths: Vec<u8>,
    /// By value: whether it is a sum that its own block needs as more than an address.
    is_shared_sum: Vec<bool>,
    /// The instructions of the node at hand, forwards.
    group: Vec<MInst>,
    /// All the others, backwards.
    reversed: Vec<MInst>,
    selections: Vec<Selection>,
    pub additions: Option<&'static Additions>,
    /// How many were made without a rule.
    frame_addresses: u64,
}

pub struct Selector<'a, T: Target> {
    pub analyses: Analyses<'a>,
    pub function: &'a mut Function,
    pub machine: &'a mut MachineFunction,
    pub frame: T::Frame,
    facts: &'a mut BitFacts,
    scratch: &'a mut Scratch,
    /// The node being selected, or `NONE` for the entry.
    root: Value,
    block: Block,
    loc: Loc,
    /// How many conditions are being selected inside one another.
    condition_depth: u32,
    /// An instruction that its successor has selected along with itself.
    covered: Value,
}

const UNPLACED: u32 = u32::MAX;

pub(crate) fn select<T: Target>(
    analyses: Analyses,
    function: &mut Function,
    frame: T::Frame,
    machine: &mut MachineFunction,
    facts: &mut BitFacts,
    scratch: &mut Scratch,
) -> Result<T::Frame> {
    if T::HAS_SCALED_INDICES && !analyses.loops.all().is_empty() {
        bases::hoist_offsets(function, analyses.dominators, analyses.loops, analyses.frequencies);
    }
    machine.clear();
    scratch.places.clear();
    scratch.places.resize(function.value_count(), UNPLACED);
    scratch.aliases.clear();
    scratch.widths.clear();
    scratch.is_shared_sum.clear();
    if T::HAS_SCALED_INDICES && analyses.level > Level::O0 {
        addresses::find_shared_sums(function, &mut scratch.is_shared_sum);
    }
    scratch.group.clear();
    scratch.reversed.clear();
    scratch.frame_addresses = 0;
    // Growing these step by step shows in the time for one small function.
    machine.operands.reserve(3 * function.value_count());
    machine.classes.reserve(function.value_count());
    scratch.aliases.reserve(function.value_count());
    scratch.widths.reserve(function.value_count());
    scratch.reversed.reserve(function.value_count());
    let order = analyses.dominators.reverse_postorder();
    let (root, covered) = (Value::NONE, Value::NONE);
    let (block, loc) = (Block::ENTRY, Loc::UNKNOWN);
    let mut selector = Selector::<T> {
        analyses,
        function,
        machine,
        frame,
        facts,
        scratch,
        root,
        block,
        loc,
        condition_depth: 0,
        covered,
    };
    order.iter().for_each(|&block| selector.add_block(block));
    for (position, &block) in order.iter().enumerate().rev() {
        let start = selector.scratch.reversed.len() as u32;
        selector.select_block(block)?;
        selector.machine.blocks[position].insts = start..selector.scratch.reversed.len() as u32;
    }
    if let Some(additions) = selector.scratch.additions {
        selector.count_selected(additions);
    }
    selector.machine.variable_homes =
        selector.function.variables().map(|variable| selector.home_of(variable.tie)).collect();
    finish::finish::<T>(selector.machine, selector.scratch);
    if selector.machine.has_invokes {
        crate::machine::make_calls_terminators(selector.machine);
    }
    Ok(selector.frame)
}

impl<T: Target> Selector<'_, T> {
    fn machine_block(&self, block: Block) -> MBlock {
        MBlock(self.analyses.dominators.position(block))
    }

    /// Copies a block's edges and phis. Constant inputs wait for their predecessor.
    fn add_block(&mut self, block: Block) {
        let first_phi = self.machine.phis.len() as u32;
        let mut phi = self.function.first(block);
        while self.function.op(phi) == Op::Phi {
            let result = self.result(phi);
            self.machine.phis.push(Phi { result, first_input: self.machine.phi_inputs.len() as u32 });
            for index in 0..self.function.operand_count(phi) {
                let input = self.function.operand(phi, index);
                let vreg = if self.is_made_at_each_use(input) { VReg::NONE } else { self.result(input) };
                self.machine.phi_inputs.push(vreg);
            }
            phi = self.function.next(phi);
        }
        let Analyses { loops, frequencies, .. } = self.analyses;
        let (function, innermost) = (&*self.function, loops.innermost(block));
        let is_indirect = |from: Block| function.op(function.last(from)) == Op::IndirectBr;
        let data = MBlockData {
            insts: 0..0,
            phis: first_phi..self.machine.phis.len() as u32,
            predecessors: function.predecessors(block).iter().map(|edge| self.machine_block(edge.block)).collect(),
            successors: function.successors(block).iter().map(|edge| self.machine_block(edge.block)).collect(),
            loop_header: if innermost.is_some() { self.machine_block(loops[innermost].header) } else { MBlock::NONE },
            loop_depth: loops.depth(block),
            frequency: frequencies.get(block.index()).copied().unwrap_or(1.0),
            label: if function.predecessors(block).iter().any(|edge| is_indirect(edge.block)) {
                block
            } else {
                Block::NONE
            },
            ..MBlockData::default()
        };
        self.machine.blocks.push(data);
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        self.block = block;
        let mut value = self.function.last(block);
        while value.is_some() && self.function.op(value) != Op::Phi {
            let inst = self.function[value];
            let is_wanted = self.scratch.places[value.index()] != UNPLACED || !inst.is_removable();
            if is_wanted && value != self.covered && inst.op != Op::Part && !self.is_fixed_alloca(value) {
                (self.root, self.loc) = (value, inst.loc);
                self.select_node(value)?;
                self.flush();
            }
            value = self.function.previous(value);
        }
        if block == Block::ENTRY {
            (self.root, self.loc) = (Value::NONE, Loc::UNKNOWN);
            T::select_entry(self)?;
            self.flush();
        }
        Ok(())
    }

    fn select_node(&mut self, value: Value) -> Result<()> {
        let op = self.function.op(value);
        if op.is_terminator() {
            self.make_phi_inputs()?;
        }
        if op == Op::Br {
            self.push(Opcode::JUMP, Traits::TERMINATOR, &[], [0; 3]);
            return Ok(());
        }
        let result = VReg(self.scratch.places[value.index()]);
        if self.select_by_rule(value, result)?.is_none() {
            T::select_special(self, value)?;
        }
        Ok(())
    }

    /// Makes the constants that this block hands to its successors' phis.
    fn make_phi_inputs(&mut self) -> Result<()> {
        for position in 0..self.function.successors(self.block).len() {
            let edge = self.function.successors(self.block)[position];
            let mut phi = self.function.first(edge.block);
            for index in self.machine[self.machine_block(edge.block)].phis.clone() {
                let input = self.function.operand(phi, edge.index as usize);
                // An `i1` must be zero or one even when it is undefined.
                let is_free =
                    matches!(self.function.op(input), Op::Undef | Op::Poison) && self.function.ty(input).width() > 1;
                if self.is_made_at_each_use(input) && !is_free {
                    let place = self.machine.phis[index as usize].first_input + edge.index;
                    self.machine.phi_inputs[place as usize] = self.register(input)?;
                }
                phi = self.function.next(phi);
            }
        }
        Ok(())
    }

    #[inline]
    fn flush(&mut self) {
        self.scratch.reversed.extend(self.scratch.group.iter().rev());
        self.scratch.group.clear();
    }

    /// Whether it is an `alloca` that has a place in the frame.
    #[inline]
    pub fn is_fixed_alloca(&self, value: Value) -> bool {
        self.function.op(value) == Op::Alloca
            && self.fixed_size(value).is_some()
            && self.function[value].align() <= T::STACK_ALIGN
    }

    /// The size of an `alloca` that runs once and has a constant count.
    pub fn fixed_size(&self, alloca: Value) -> Option<u64> {
        let inst = &self.function[alloca];
        let count = self.function.as_u64(self.function.operand(alloca, 0)).filter(|_| inst.block() == Block::ENTRY)?;
        Some(self.analyses.module.types.size_of(inst.extra_type()).saturating_mul(count))
    }

    #[inline]
    fn is_made_at_each_use(&self, value: Value) -> bool {
        self.function.is_constant(value) || self.is_fixed_alloca(value)
    }

    /// Requires an `alloca` that has a place in the frame.
    pub fn frame_object(&mut self, alloca: Value) -> FrameObjectId {
        if self.scratch.places[alloca.index()] == UNPLACED {
            let (size, align) = (self.fixed_size(alloca).unwrap_or(0), self.function[alloca].align());
            self.scratch.places[alloca.index()] =
                self.machine.new_frame_object(FrameObject { size, align, is_spill_slot: false }).0;
        }
        FrameObjectId(self.scratch.places[alloca.index()])
    }

    fn home_of(&self, tie: Tie) -> Home {
        let (Tie::Address(value) | Tie::Value(value)) = tie else { return Home::Nowhere };
        match self.scratch.places[value.index()] {
            UNPLACED => Home::Nowhere,
            object if self.is_fixed_alloca(value) => Home::Frame(FrameObjectId(object)),
            vreg => Home::Register(VReg(vreg)),
        }
    }

    /// Whether anything has asked for the register of an instruction or an argument.
    pub fn is_wanted(&self, value: Value) -> bool {
        self.scratch.places[value.index()] != UNPLACED
    }

    /// The register of an instruction or an argument, which its own selection defines.
    #[inline]
    pub fn result(&mut self, value: Value) -> VReg {
        if !self.is_wanted(value) {
            self.scratch.places[value.index()] =
                self.temporary(T::class_of_value(&self.frame, value, self.function.ty(value))).0;
        }
        VReg(self.scratch.places[value.index()])
    }

    #[inline]
    pub fn temporary(&mut self, class: crate::machine::RegClass) -> VReg {
        self.scratch.aliases.push(VReg::NONE);
        self.scratch.widths.push(64);
        self.machine.new_vreg(class)
    }

    /// Lets `source` stand for `result`, which then has no definition of its own.
    pub fn alias(&mut self, result: VReg, source: VReg) {
        debug_assert!(T::are_alike(self.machine.classes[result.index()], self.machine.classes[source.index()]));
        self.scratch.aliases[result.index()] = source;
    }

    /// Says that the node at hand has also selected the one before it.
    pub fn cover(&mut self, value: Value) {
        self.covered = value;
    }

    /// Emits an instruction with its operands spelled out.
    #[inline]
    pub fn push(&mut self, opcode: Opcode, traits: Traits, operands: &[Operand], immediates: [i64; 3]) -> &mut MInst {
        let inst = self.machine.new_inst(opcode, traits, operands, immediates, self.loc);
        self.scratch.group.push_mut(inst)
    }

    /// The error for something that cannot be compiled, at the node at hand.
    #[cold]
    pub fn refuse(&self, what: impl std::fmt::Display) -> Error {
        let global = &self.analyses.module[self.function.id];
        let offset = self.root.is_some().then(|| self.function.input_offset(self.root)).flatten().or(global.offset);
        Error::at(offset, format!("{what} is not supported (in function '{}')", global.display_name()))
    }
}
