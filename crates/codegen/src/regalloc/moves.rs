//! Moves between registers and slots, and how a parallel copy becomes a sequence of them.
//!
//! A move runs once nothing waits to read its destination. What remains are cycles, each broken by setting one value
//! aside: in the bank's scratch register, or in a slot if the cycle needs that register to go from slot to slot.

use super::Allocator;
use crate::machine::{FrameObjectId, Reg, VReg};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Reg(Reg),
    Slot(FrameObjectId),
    /// As a source: repeat the value's definition.
    Definition,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub value: VReg,
    pub from: Place,
    pub to: Place,
    /// A store that is left out if the value is stored at its definition.
    pub is_eviction: bool,
}

impl Move {
    #[inline]
    pub fn new(value: VReg, from: Place, to: Place) -> Self {
        Self { value, from, to, is_eviction: false }
    }
}

#[derive(Clone, Copy, Default)]
struct Traffic {
    readers: u32,
    /// One more than the index of the waiting move that writes it.
    writer: u32,
}

#[derive(Default)]
pub struct Moves {
    /// Each with the instruction that it comes before.
    pub list: Vec<(u32, Move)>,
    pub parallel: Vec<Move>,
    /// By place. All zero between parallel copies.
    traffic: Vec<Traffic>,
    /// By size, the slot for breaking cycles.
    spare_slots: Vec<(u8, FrameObjectId)>,
}

impl Moves {
    pub fn reset(&mut self) {
        self.list.clear();
        self.parallel.clear();
        self.spare_slots.clear();
    }

    /// Adds to the parallel copy.
    #[inline]
    pub fn add(&mut self, step: Move) {
        if step.from != step.to {
            self.parallel.push(step);
        }
    }

    #[inline]
    fn traffic(&mut self, place: Place) -> &mut Traffic {
        let index = match place {
            Place::Definition => 0,
            Place::Reg(reg) => 2 * reg.0 as usize + 1,
            Place::Slot(slot) => 2 * slot.index() + 2,
        };
        if index >= self.traffic.len() {
            self.traffic.resize(index + 1, Traffic::default());
        }
        &mut self.traffic[index]
    }
}

impl Allocator {
    /// Appends the parallel copy to the list of moves.
    pub(super) fn flush_moves(&mut self) {
        let count = self.moves.parallel.len();
        for index in 0..count {
            let step = self.moves.parallel[index];
            // Two operands may want the same value in the same register.
            if self.moves.traffic(step.to).writer == 0 {
                self.moves.traffic(step.to).writer = index as u32 + 1;
                self.moves.traffic(step.from).readers += 1;
            }
        }
        for index in 0..count {
            self.fill(self.moves.parallel[index].to);
        }
        for index in 0..count {
            let step = self.moves.parallel[index];
            if self.moves.traffic(step.to).writer == index as u32 + 1 {
                let aside = self.place_aside(step);
                self.emit(Move::new(step.value, step.from, aside));
                self.moves.parallel[index].from = aside;
                self.moves.traffic(aside).readers += 1;
                self.moves.traffic(step.from).readers -= 1;
                self.fill(step.from);
            }
        }
        self.moves.parallel.clear();
    }

    /// Runs the move into a place if it can run, and then those that were waiting for it.
    fn fill(&mut self, mut place: Place) {
        while let Traffic { readers: 0, writer: writer @ 1.. } = *self.moves.traffic(place) {
            let step = self.moves.parallel[writer as usize - 1];
            self.emit(step);
            self.moves.traffic(place).writer = 0;
            self.moves.traffic(step.from).readers -= 1;
            place = step.from;
        }
    }

    fn place_aside(&mut self, first: Move) -> Place {
        let class = self.values[first.value].class;
        let mut step = first;
        while !matches!((step.from, step.to), (Place::Slot(_), Place::Slot(_))) {
            if step.from == first.to {
                return Place::Reg(self.registers.scratch(class));
            }
            let writer = self.moves.traffic(step.from).writer;
            step = self.moves.parallel[writer as usize - 1];
        }
        let size = self.registers.spill_size(class);
        let known = self.moves.spare_slots.iter().find(|spare| spare.0 == size).map(|spare| spare.1);
        Place::Slot(known.unwrap_or_else(|| {
            let slot = self.slots.create(size);
            self.moves.spare_slots.push((size, slot));
            slot
        }))
    }

    fn emit(&mut self, mut step: Move) {
        if let (Place::Slot(_) | Place::Definition, Place::Slot(_)) = (step.from, step.to) {
            let scratch = Place::Reg(self.registers.scratch(self.values[step.value].class));
            self.moves.list.push((self.walk.inst, Move::new(step.value, step.from, scratch)));
            step.from = scratch;
        }
        self.moves.list.push((self.walk.inst, step));
    }
}
