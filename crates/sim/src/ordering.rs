//! Checks that a wave is sure to see what it reads from another wave's store.
//!
//! The simulator's memory is always coherent, and the hardware's is not. So every byte remembers its last store, and a
//! plain load from another wave has to find the memory model's sequence complete: the writer has waited for the store,
//! and the caches between the two have been invalidated since then, the outer one first. Atomics, and loads with GLC,
//! go past those caches and need nothing.

use crate::Result;
use crate::decode::scalar::Control;
use crate::decode::{Body, Instruction};
use crate::waits::{Counter, Waits};
use std::collections::HashMap;

struct Store {
    group: u64,
    wave: usize,
    counter: Counter,
    /// Its place in that counter's queue.
    place: u64,
    landed_at: Option<u64>,
}

/// What has landed before these times can be read through a level-0 cache.
#[derive(Clone, Copy, Default)]
struct Freshness {
    from_own_group: u64,
    from_other_groups: u64,
}

#[derive(Clone, Default)]
struct WaveState {
    in_flight: Vec<usize>,
    /// The place of the last atomic or GLC load among the wave's loads.
    last_coherent_load: u64,
    cache: Freshness,
}

#[derive(Default)]
pub struct Ordering {
    /// In CU mode a work-group's waves share their level-0 cache and keep their order in it.
    group_shares_cache: bool,
    now: u64,
    group: u64,
    /// The one that is running.
    pub wave: usize,
    waves: Vec<WaveState>,
    level_1_invalidated_at: u64,
    scalars_invalidated_at: u64,
    stores: Vec<Store>,
    /// By whether the byte is in LDS, and its address.
    last_stores: HashMap<(bool, u64), usize>,
}

impl Ordering {
    pub fn new(group_shares_cache: bool) -> Self {
        Self { group_shares_cache, ..Self::default() }
    }

    pub fn start_group(&mut self, wave_count: usize) {
        self.group += 1;
        self.waves = vec![WaveState::default(); wave_count];
        (self.level_1_invalidated_at, self.scalars_invalidated_at) = (0, 0);
    }

    /// Follows every instruction.
    pub fn observe(&mut self, instruction: &Instruction, waits: &Waits) -> Result<()> {
        self.now += 1;
        let wave = &mut self.waves[self.wave];
        match instruction.body {
            Body::Control(Control::Wait { .. }) => wave.in_flight.retain(|&index| {
                let store = &mut self.stores[index];
                store.landed_at = (store.place <= waits.queue(store.counter).landed).then_some(self.now);
                store.landed_at.is_none()
            }),
            Body::Control(Control::Invalidate(_)) if wave.last_coherent_load > waits.loads.landed => {
                fail!("ordering: it comes before the wait for the atomic that it is to acquire with")
            }
            Body::Control(Control::Invalidate(1)) => self.level_1_invalidated_at = self.now,
            Body::Control(Control::Invalidate(_)) => {
                wave.cache = Freshness { from_own_group: self.now, from_other_groups: self.level_1_invalidated_at };
                let cache = wave.cache;
                self.waves.iter_mut().filter(|_| self.group_shares_cache).for_each(|wave| wave.cache = cache);
            }
            Body::Control(Control::InvalidateScalars) => self.scalars_invalidated_at = self.now,
            _ => {}
        }
        Ok(())
    }

    pub fn coherent_load(&mut self, waits: &Waits) {
        self.waves[self.wave].last_coherent_load = waits.loads.issued;
    }

    pub fn store(&mut self, counter: Counter, address: u64, size: u32, waits: &Waits) {
        let (index, place) = (self.stores.len(), waits.queue(counter).issued);
        self.stores.push(Store { group: self.group, wave: self.wave, counter, place, landed_at: None });
        self.waves[self.wave].in_flight.push(index);
        self.last_stores
            .extend((address..address + u64::from(size)).map(|byte| ((counter == Counter::Shared, byte), index)));
    }

    fn stores_to(&self, is_shared: bool, address: u64, size: u32) -> impl Iterator<Item = &Store> {
        (address..address + u64::from(size))
            .filter_map(move |byte| Some(&self.stores[*self.last_stores.get(&(is_shared, byte))?]))
    }

    pub fn plain_load(&self, is_shared: bool, address: u64, size: u32) -> Result<()> {
        let cache = self.waves[self.wave].cache;
        for store in self.stores_to(is_shared, address, size) {
            let is_own_group = store.group == self.group;
            let needs_nothing =
                if is_own_group { store.wave == self.wave || self.group_shares_cache && !is_shared } else { is_shared };
            let missing = match (store.landed_at, store.counter) {
                _ if needs_nothing => continue,
                (None, Counter::Loads) => "the writer's wait for vmcnt",
                (None, Counter::Stores) => "the writer's s_waitcnt_vscnt",
                (None, Counter::Shared) => "the writer's wait for lgkmcnt",
                (Some(time), _) if !is_own_group && time > cache.from_other_groups => {
                    "buffer_gl1_inv and then buffer_gl0_inv"
                }
                (Some(time), _) if !is_shared && time > cache.from_own_group => "buffer_gl0_inv",
                _ => continue,
            };
            let writer = if is_own_group { format!("wave {}", store.wave) } else { "another work-group".into() };
            fail!("ordering: it reads what {writer} stored, without {missing} in between");
        }
        Ok(())
    }

    pub fn scalar_load(&self, address: u64, size: u32) -> Result<()> {
        if self
            .stores_to(false, address, size)
            .any(|store| store.landed_at.is_none_or(|time| time > self.scalars_invalidated_at))
        {
            fail!("ordering: it reads what this kernel stored, which the scalar cache does not see");
        }
        Ok(())
    }
}
