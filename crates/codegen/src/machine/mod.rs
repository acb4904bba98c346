//! Machine code before it is encoded: in SSA form over virtual registers, and then with a register for each operand.

mod edges;
mod exceptions;
mod listing;
pub mod passes;
mod registers;
mod rows;
#[cfg(test)]
pub(crate) mod testing;

pub use edges::*;
pub use exceptions::*;
pub use registers::*;
pub use rows::*;

use lemmac_ir::{Block, Loc, define_id};
use smallvec::SmallVec;

define_id!(
    /// A virtual register, with one definition that dominates its uses.
    VReg
);
define_id!(
    /// A block of machine code. Block zero is the entry, and has no predecessors.
    MBlock
);
define_id!(
    /// A place in the stack frame: an `alloca` or a spill slot.
    FrameObjectId
);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Use,
    /// Written after every use is read, so it may share a register with a use that dies.
    Def,
    /// Written while the uses are still needed. One that nothing uses is a temporary.
    EarlyDef,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Constraint {
    Any,
    /// In the operand's `reg`. One value may be wanted in several fixed registers at once.
    Fixed,
    /// A use that is in the same register as operand zero, which is a definition.
    Tied,
    /// In the register after the previous operand's, which has the same role and bank. The first operand of such a
    /// group is aligned as its bank requires, and if it is tied, so is the whole group.
    Follows,
}

/// A register operand. With no `vreg` it names a reserved register, such as the stack pointer, and is left alone.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Operand {
    pub vreg: VReg,
    /// Set from the start if the operand is fixed or reserved, else by the allocator.
    pub reg: Reg,
    pub role: Role,
    pub constraint: Constraint,
}

const _: () = assert!(size_of::<Operand>() == 8);

impl Operand {
    #[inline]
    pub const fn new(role: Role, vreg: VReg) -> Self {
        Self { vreg, reg: Reg::NONE, role, constraint: Constraint::Any }
    }

    #[inline]
    pub const fn fixed(role: Role, vreg: VReg, reg: Reg) -> Self {
        Self { vreg, reg, role, constraint: Constraint::Fixed }
    }

    #[inline]
    pub const fn reserved(role: Role, reg: Reg) -> Self {
        Self::fixed(role, VReg::NONE, reg)
    }
}

/// A row of the target's instruction table, or one of the few operations that every target has.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Opcode(pub u16);

impl Opcode {
    /// The first instruction of the entry block. It defines the arguments, in fixed registers, and emits nothing.
    /// In the successors of a call that is a terminator, it comes first too, and defines the results or the exception.
    pub const ENTRY: Self = Self(0);
    /// A definition, then a use of the same class, which is immediate 1. It emits nothing if the registers are equal.
    pub const COPY: Self = Self(1);
    /// Stores its use, of the class in immediate 1, to the frame object in immediate 0.
    pub const SPILL: Self = Self(2);
    /// Loads its definition, with the immediates of a spill.
    pub const RELOAD: Self = Self(3);
    /// Goes to the block's only successor.
    pub const JUMP: Self = Self(4);
    /// The target's rows start here.
    pub const FIRST_ROW: u16 = 5;
}

/// What passes that know no target may ask about an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Traits(pub u16);

impl Traits {
    pub const NONE: Self = Self(0);
    /// Ends a block, and names its targets only by their position among the block's successors.
    pub const TERMINATOR: Self = Self(1);
    /// A terminator that goes to successor 0 or else 1, and that the target can invert.
    pub const CONDITIONAL: Self = Self(1 << 1);
    /// A terminator that jumps to a block's address.
    pub const INDIRECT: Self = Self(1 << 2);
    /// A terminator that leaves the function, through the epilogue.
    pub const RETURN: Self = Self(1 << 3);
    pub const CALL: Self = Self(1 << 4);
    /// One definition, no use of a virtual register, no flags: it can be repeated anywhere.
    pub const REMATERIALIZABLE: Self = Self(1 << 5);
    pub const LOADS: Self = Self(1 << 6);
    pub const STORES: Self = Self(1 << 7);
    /// Must be neither moved, merged nor removed.
    pub const ORDERED: Self = Self(1 << 8);
    /// Copies, spills, reloads and rematerializable instructions neither write nor read the condition flags.
    pub const WRITES_FLAGS: Self = Self(1 << 9);
    pub const READS_FLAGS: Self = Self(1 << 10);
    /// Addresses the stack frame, so the prologue must have run.
    pub const USES_FRAME: Self = Self(1 << 11);

    /// Whether any of `other` is set.
    #[inline]
    pub const fn any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Traits {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MInst {
    pub opcode: Opcode,
    pub traits: Traits,
    /// An index into [`RegisterInfo::clobbers`]; zero destroys nothing.
    pub clobbers: u8,
    pub operand_count: u16,
    /// Where its operands start in the function's pool. Definitions come first.
    pub first_operand: u32,
    pub loc: Loc,
    pub immediates: [i64; 3],
}

const _: () = assert!(size_of::<MInst>() == 40);

impl MInst {
    #[inline]
    pub fn operand_range(&self) -> std::ops::Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Phi {
    pub result: VReg,
    /// Where its inputs start in the function's `phi_inputs`: one for each predecessor, in order.
    pub first_input: u32,
}

/// Whether a block runs with the stack frame. An entry that is not `Outside` builds it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FrameState {
    #[default]
    Inside,
    /// The prologue comes first. Its predecessors are all `Outside`.
    Builds,
    Outside,
}

#[derive(Clone, Debug, Default)]
pub struct MBlockData {
    /// Its instructions in the function's `insts`. The last is its only terminator.
    pub insts: std::ops::Range<u32>,
    /// Its phis in the function's `phis`. Allocation removes them.
    pub phis: std::ops::Range<u32>,
    /// Before allocation, no block is twice in either list.
    pub predecessors: SmallVec<[MBlock; 2]>,
    pub successors: SmallVec<[MBlock; 2]>,
    /// The header of the innermost loop around it, or `NONE`.
    pub loop_header: MBlock,
    pub loop_depth: u32,
    /// An estimate of how often it runs for each call of the function.
    pub frequency: f32,
    /// The block of the IR whose `blockaddress` points here, or `NONE`.
    pub label: Block,
    pub frame: FrameState,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameObject {
    pub size: u64,
    pub align: u64,
    pub is_spill_slot: bool,
}

/// A worker reuses one from function to function.
#[derive(Clone, Debug, Default)]
pub struct MachineFunction {
    /// Selection leaves them all reachable and in reverse postorder. Later blocks are added at the end.
    pub blocks: Vec<MBlockData>,
    pub insts: Vec<MInst>,
    pub operands: Vec<Operand>,
    pub phis: Vec<Phi>,
    /// `NONE` where any value will do.
    pub phi_inputs: Vec<VReg>,
    /// By virtual register.
    pub classes: Vec<RegClass>,
    pub frame_objects: Vec<FrameObject>,
    /// Registers that are usually allocatable but not in this function.
    pub reserved: SmallVec<[Reg; 2]>,
    /// It calls `setjmp` or its like, so no two values share a spill slot.
    pub calls_returns_twice: bool,
    /// One for each of the function's variables.
    pub variable_homes: Vec<crate::debug::Home>,
    /// Some call can unwind to a landing pad.
    pub has_invokes: bool,
    /// The callee-saved registers that allocation used, in ascending order.
    pub used_callee_saved: Vec<Reg>,
}

impl std::ops::Index<MBlock> for MachineFunction {
    type Output = MBlockData;
    #[inline]
    fn index(&self, block: MBlock) -> &MBlockData {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<MBlock> for MachineFunction {
    #[inline]
    fn index_mut(&mut self, block: MBlock) -> &mut MBlockData {
        &mut self.blocks[block.index()]
    }
}

impl MachineFunction {
    /// Empties it and keeps its buffers.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.phis.clear();
        self.phi_inputs.clear();
        self.classes.clear();
        self.frame_objects.clear();
        self.reserved.clear();
        self.calls_returns_twice = false;
        self.has_invokes = false;
        self.variable_homes.clear();
        self.used_callee_saved.clear();
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = MBlock> + use<> {
        (0..self.blocks.len()).map(MBlock::new)
    }

    #[inline]
    pub fn insts_of(&self, block: MBlock) -> &[MInst] {
        &self.insts[self[block].insts.start as usize..self[block].insts.end as usize]
    }

    #[inline]
    pub fn terminator(&self, block: MBlock) -> &MInst {
        &self.insts[self[block].insts.end as usize - 1]
    }

    #[inline]
    pub fn phis_of(&self, block: MBlock) -> &[Phi] {
        &self.phis[self[block].phis.start as usize..self[block].phis.end as usize]
    }

    #[inline]
    pub fn operands_of(&self, inst: &MInst) -> &[Operand] {
        &self.operands[inst.operand_range()]
    }

    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.classes.push(class);
        VReg::new(self.classes.len() - 1)
    }

    /// An instruction with its operands in the pool, in no block yet.
    #[inline]
    pub fn new_inst(
        &mut self,
        opcode: Opcode,
        traits: Traits,
        operands: &[Operand],
        immediates: [i64; 3],
        loc: Loc,
    ) -> MInst {
        let (first_operand, operand_count) = (self.operands.len() as u32, operands.len() as u16);
        self.operands.extend_from_slice(operands);
        MInst { opcode, traits, clobbers: 0, operand_count, first_operand, loc, immediates }
    }

    /// False for a block that a pass has cut off.
    pub fn is_entered(&self, block: MBlock) -> bool {
        block == MBlock(0) || !self[block].predecessors.is_empty() || self[block].label.is_some()
    }

    /// Rebuilds the lists of predecessors from those of successors. Requires that there be no phis.
    pub fn recompute_predecessors(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.predecessors.clear());
        for block in self.block_ids() {
            for position in 0..self[block].successors.len() {
                let target = self[block].successors[position];
                self[target].predecessors.push(block);
            }
        }
    }

    pub fn new_frame_object(&mut self, object: FrameObject) -> FrameObjectId {
        self.frame_objects.push(object);
        FrameObjectId::new(self.frame_objects.len() - 1)
    }
}
