//! Spill slots. A web has one, which it shares with webs that never live when it does.

use super::occupancy::Occupancy;
use super::values::Extent;
use super::{Allocator, refill};
use crate::machine::{FrameObjectId, MachineFunction, VReg};

/// How many slots have their occupancy tracked, which bounds the search and its memory.
const MAX_SHARED: usize = 128;

#[derive(Clone, Copy)]
pub struct Slot {
    pub size: u8,
    /// It serves values that are local to a block, one after the other.
    is_pooled: bool,
}

#[derive(Default)]
pub struct Slots {
    /// They become frame objects from `first_object` on.
    pub all: Vec<Slot>,
    first_object: usize,
    by_value: Vec<FrameObjectId>,
    pool: Vec<FrameObjectId>,
    /// By row of `occupancy`.
    shared: Vec<FrameObjectId>,
    occupancy: Occupancy,
    may_share: bool,
}

impl Slots {
    pub fn reset(&mut self, function: &MachineFunction, points: u32) {
        self.all.clear();
        self.pool.clear();
        self.shared.clear();
        self.first_object = function.frame_objects.len();
        refill(&mut self.by_value, function.classes.len(), FrameObjectId::NONE);
        self.occupancy.reset(0, points);
        self.may_share = !function.calls_returns_twice;
    }

    pub fn create(&mut self, size: u8) -> FrameObjectId {
        self.all.push(Slot { size, is_pooled: false });
        FrameObjectId::new(self.first_object + self.all.len() - 1)
    }

    fn get(&self, slot: FrameObjectId) -> Slot {
        self.all[slot.index() - self.first_object]
    }

    /// Called after a value's last use.
    #[inline]
    pub fn free_if_pooled(&mut self, value: VReg) {
        let slot = self.by_value[value.index()];
        if slot.is_some() && self.get(slot).is_pooled {
            self.pool.push(slot);
            self.by_value[value.index()] = FrameObjectId::NONE;
        }
    }

    fn take_from_pool(&mut self, size: u8) -> FrameObjectId {
        let recent = self.pool.len().saturating_sub(MAX_SHARED)..self.pool.len();
        if let Some(position) = recent.rev().find(|&position| self.get(self.pool[position]).size == size) {
            return self.pool.swap_remove(position);
        }
        self.all.push(Slot { size, is_pooled: true });
        FrameObjectId::new(self.first_object + self.all.len() - 1)
    }
}

impl Allocator {
    #[inline]
    pub(super) fn slot_of(&mut self, value: VReg) -> FrameObjectId {
        let is_in_web = self.has_plan && self.slots.may_share;
        let owner = if is_in_web { self.webs.leader(value) } else { value };
        if self.slots.by_value[owner.index()].is_none() {
            self.slots.by_value[owner.index()] = self.find_slot(owner, is_in_web);
        }
        self.slots.by_value[owner.index()]
    }

    /// Whether two values are sure to have the same slot.
    pub(super) fn shares_slot(&self, left: VReg, right: VReg) -> bool {
        left == right || self.has_plan && self.slots.may_share && self.webs.leader(left) == self.webs.leader(right)
    }

    fn find_slot(&mut self, owner: VReg, is_in_web: bool) -> FrameObjectId {
        let (slots, value) = (&mut self.slots, &self.values[owner]);
        let size = self.registers.spill_size(if is_in_web { self.webs[owner].class } else { value.class });
        if !slots.may_share || value.extent == Extent::Unknown {
            return slots.create(size);
        }
        if value.extent == Extent::Local && (!is_in_web || self.webs.is_alone(owner)) {
            return slots.take_from_pool(size);
        }
        let segments = self.webs.segments(owner, &self.liveness);
        let fits = |&row: &usize| slots.get(slots.shared[row]).size == size && slots.occupancy.is_free(row, segments);
        let row = (0..slots.shared.len()).find(fits).unwrap_or(slots.shared.len());
        if row == slots.shared.len() {
            let slot = slots.create(size);
            if row == MAX_SHARED {
                return slot;
            }
            slots.shared.push(slot);
            slots.occupancy.add_row();
        }
        slots.occupancy.set(row, segments, true);
        slots.shared[row]
    }
}
