//! Which registers still wait for a load.
//!
//! A load takes effect at once, but its registers may not be touched until a wait proves that it has landed. Vector
//! memory and LDS each answer in order, so a register keeps its load's place in that order. Scalar memory answers in
//! any order, so only a wait for zero proves anything.

use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Loads,
    Stores,
    Shared,
}

#[derive(Clone, Copy, Default)]
pub struct Queue {
    pub issued: u64,
    pub landed: u64,
}

impl Queue {
    pub fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.issued
    }

    pub fn wait(&mut self, in_flight: u32) {
        self.landed = self.landed.max(self.issued.saturating_sub(in_flight.into()));
    }
}

/// A load's place in each queue that it goes through, or zero.
#[derive(Clone, Copy, Default)]
pub struct Ticket {
    pub memory: u64,
    pub shared: u64,
}

pub struct Waits {
    pub loads: Queue,
    pub stores: Queue,
    pub shared: Queue,
    /// For each half of each vector register.
    vectors: Vec<[Ticket; 2]>,
    /// A bit for each scalar register.
    scalars: u128,
}

impl Waits {
    pub fn new(vector_count: usize) -> Self {
        let (queue, vectors) = (Queue::default(), vec![Default::default(); vector_count]);
        Self { loads: queue, stores: queue, shared: queue, vectors, scalars: 0 }
    }

    pub fn queue(&self, counter: Counter) -> Queue {
        match counter {
            Counter::Loads => self.loads,
            Counter::Stores => self.stores,
            Counter::Shared => self.shared,
        }
    }

    pub fn wait_for_shared(&mut self, in_flight: u32) {
        self.shared.wait(in_flight);
        if in_flight == 0 {
            self.scalars = 0;
        }
    }

    pub fn expect_scalar(&mut self, register: u32) {
        self.scalars |= 1 << register;
    }

    pub fn check_scalar(&self, register: u32, verb: &str) -> Result<()> {
        if self.scalars >> register & 1 != 0 {
            fail!("{verb} s{register} before the wait for its load: it needs s_waitcnt lgkmcnt(0)");
        }
        Ok(())
    }

    /// Checks one half of a register, or both. A later load may follow an earlier one through the same queue.
    pub fn check_vector(&self, register: usize, half: Option<bool>, verb: &str, follower: Ticket) -> Result<()> {
        for ticket in &self.vectors[register][halves(half)] {
            let (counter, in_flight) = if ticket.memory > self.loads.landed && follower.memory == 0 {
                ("vmcnt", self.loads.issued - ticket.memory)
            } else if ticket.shared > self.shared.landed && follower.shared == 0 {
                ("lgkmcnt", self.shared.issued - ticket.shared)
            } else {
                continue;
            };
            fail!("{verb} v{register} before the wait for its load: it needs s_waitcnt {counter}({in_flight})");
        }
        Ok(())
    }

    pub fn expect_vector(&mut self, register: usize, half: Option<bool>, ticket: Ticket) {
        self.vectors[register][halves(half)].fill(ticket);
    }
}

fn halves(half: Option<bool>) -> std::ops::Range<usize> {
    half.map_or(0..2, |is_high| usize::from(is_high)..usize::from(is_high) + 1)
}
