//! Keeps the prologue off the paths that return without needing a frame.
//!
//! A block needs the frame if it calls, addresses the stack or names a callee-saved register. The frame is built on
//! the edges that leave the frameless paths, and lasts until the return. Where such a path joins one that has a frame,
//! only to return, it gets its own copy of the blocks that are left.

use crate::machine::{FrameState, MBlock, MBlockData, MachineFunction, Opcode, Traits};
use lemmac_ir::Block;
use smallvec::smallvec;

/// The edges of an indirect jump have no room for a prologue.
const NEEDS_FRAME: Traits = Traits::CALL.with(Traits::USES_FRAME).with(Traits::INDIRECT);

/// These bound the growth of the code.
const MAX_PROLOGUES: usize = 4;
const MAX_COPIED: usize = 32;
/// The frameless paths must return this often for each call.
const MIN_FREQUENCY: f32 = 1.0 / 64.0;

#[derive(Clone, Copy, Default, Debug)]
struct Facts {
    needs_frame: bool,
    /// A block that needs the frame is on some path to it, or is itself.
    follows_need: bool,
    /// The same for the paths from it.
    precedes_need: bool,
    /// A path from the entry gets here without a frame.
    is_early: bool,
    /// It is early, and so is a path from it to a return.
    is_frameless: bool,
    has_frame: bool,
    /// What the frameless paths go to in its place.
    stand_in: MBlock,
}

/// Its buffers are reused from function to function.
#[derive(Default, Debug)]
pub struct ShrinkWrap {
    facts: Vec<Facts>,
    pending: Vec<MBlock>,
}

impl ShrinkWrap {
    /// Finds the frameless paths, and returns an upper bound on how often they are taken.
    fn find(&mut self, function: &MachineFunction, needs_frame: impl Fn(MBlock) -> bool) -> f32 {
        if needs_frame(MBlock(0)) {
            return 0.0;
        }
        self.facts.clear();
        self.facts
            .extend(function.block_ids().map(|block| Facts { needs_frame: needs_frame(block), ..Facts::default() }));
        if !self.facts.iter().any(|facts| facts.needs_frame) {
            return 0.0;
        }
        self.spread(function, |_, it| it.needs_frame, successors, |it| Some(&mut it.follows_need));
        self.spread(function, |_, it| it.needs_frame, predecessors, |it| Some(&mut it.precedes_need));
        self.spread(
            function,
            |block, _| block == MBlock(0),
            successors,
            |it| (!it.follows_need || !it.precedes_need).then_some(&mut it.is_early),
        );
        let returns = |block, it: &Facts| it.is_early && function.terminator(block).traits.any(Traits::RETURN);
        self.spread(function, returns, predecessors, |it| it.is_early.then_some(&mut it.is_frameless));
        let is_before_need = |block: &MBlock| self.is_frameless(*block) && !self.facts[block.index()].follows_need;
        let is_last = |block: &MBlock| {
            let is_ending = |next: &MBlock| self.is_frameless(*next) && self.facts[next.index()].follows_need;
            function[*block].successors.is_empty() || function[*block].successors.iter().any(is_ending)
        };
        function.block_ids().filter(is_before_need).filter(is_last).map(|block| function[block].frequency).sum()
    }

    /// Sets a flag in the seeds and in all that they reach. A block for which `flag` gives none stops it.
    fn spread(
        &mut self,
        function: &MachineFunction,
        is_seed: impl Fn(MBlock, &Facts) -> bool,
        neighbours: fn(&MBlockData) -> &[MBlock],
        flag: impl Fn(&mut Facts) -> Option<&mut bool>,
    ) {
        self.pending.extend(function.block_ids().filter(|&block| is_seed(block, &self.facts[block.index()])));
        while let Some(block) = self.pending.pop() {
            if flag(&mut self.facts[block.index()]).is_some_and(|flag| !std::mem::replace(flag, true)) {
                self.pending.extend_from_slice(neighbours(&function[block]));
            }
        }
    }

    fn is_frameless(&self, block: MBlock) -> bool {
        self.facts[block.index()].is_frameless
    }

    /// Sets the blocks' `frame`, and adds those that build it or that copy a shared ending. Requires allocation.
    pub fn run(&mut self, function: &mut MachineFunction) {
        let is_saved = |reg| function.used_callee_saved.contains(&reg);
        let needs_frame = |block| {
            function.insts_of(block).iter().any(|inst| {
                inst.traits.any(NEEDS_FRAME) || function.operands_of(inst).iter().any(|operand| is_saved(operand.reg))
            })
        };
        if self.find(function, needs_frame) < MIN_FREQUENCY {
            return;
        }
        // An ending is shared if any path with a frame leads there, even one that never needed it.
        let builds = |block, it: &Facts| !it.is_frameless && !function[block].predecessors.is_empty();
        self.spread(function, builds, successors, |it| Some(&mut it.has_frame));
        if self.is_small_enough(function) {
            self.separate_paths(function);
        }
    }

    fn is_entered_frameless(&self, function: &MachineFunction, block: MBlock) -> bool {
        function[block].predecessors.iter().any(|&source| self.is_frameless(source))
    }

    fn is_small_enough(&self, function: &MachineFunction) -> bool {
        let (mut prologues, mut copied) = (0, 0);
        for block in function.block_ids().filter(|block| self.facts[block.index()].has_frame) {
            if self.is_frameless(block) {
                copied += function[block].insts.len();
            } else if self.is_entered_frameless(function, block) {
                prologues += 1;
            }
        }
        prologues <= MAX_PROLOGUES && copied <= MAX_COPIED
    }

    fn separate_paths(&mut self, function: &mut MachineFunction) {
        let originals = self.facts.len();
        for block in (0..originals).map(MBlock::new) {
            let Facts { is_frameless, has_frame, .. } = self.facts[block.index()];
            let mut stand_in = block;
            if is_frameless {
                if has_frame {
                    stand_in = self.copy_block(function, block);
                }
                function[stand_in].frame = FrameState::Outside;
            } else if self.is_entered_frameless(function, block) {
                if function[block].predecessors.iter().any(|source| self.facts[source.index()].has_frame) {
                    stand_in = self.add_jump_to(function, block);
                }
                function[stand_in].frame = FrameState::Builds;
            }
            self.facts[block.index()].stand_in = stand_in;
        }
        for data in function.blocks.iter_mut().filter(|data| data.frame == FrameState::Outside) {
            data.successors.iter_mut().for_each(|target| *target = self.facts[target.index()].stand_in);
        }
        function.recompute_predecessors();
    }

    /// How much of a block's frequency comes from frameless paths.
    fn frameless_frequency(&self, function: &MachineFunction, block: MBlock) -> f32 {
        let share = |source: &MBlock| function[*source].frequency / function[*source].successors.len() as f32;
        let sources = || function[block].predecessors.iter();
        let frameless: f32 = sources().filter(|&&source| self.is_frameless(source)).map(share).sum();
        function[block].frequency * frameless / sources().map(share).sum::<f32>().max(f32::MIN_POSITIVE)
    }

    /// The copy shares its instructions, which nothing changes in place any more.
    fn copy_block(&self, function: &mut MachineFunction, block: MBlock) -> MBlock {
        let frequency = self.frameless_frequency(function, block);
        function.blocks.push(MBlockData { frequency, label: Block::NONE, ..function[block].clone() });
        function[block].frequency -= frequency;
        MBlock::new(function.blocks.len() - 1)
    }

    fn add_jump_to(&self, function: &mut MachineFunction, target: MBlock) -> MBlock {
        let (start, loc) = (function.insts.len() as u32, function.insts_of(target)[0].loc);
        let jump = function.new_inst(Opcode::JUMP, Traits::TERMINATOR, &[], [0; 3], loc);
        function.insts.push(jump);
        function.blocks.push(MBlockData {
            insts: start..start + 1,
            successors: smallvec![target],
            frequency: self.frameless_frequency(function, target).min(1.0),
            ..MBlockData::default()
        });
        MBlock::new(function.blocks.len() - 1)
    }
}

fn successors(data: &MBlockData) -> &[MBlock] {
    &data.successors
}

fn predecessors(data: &MBlockData) -> &[MBlock] {
    &data.predecessors
}
