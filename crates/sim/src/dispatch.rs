//! Runs the work-groups one after another, and the waves of each in turns.
//!
//! A turn is long, so that a missing barrier shows, but it ends, so that one wave may wait for another in a loop.

use crate::bits::{Bits, LANES, low_mask};
use crate::decode::scalar::Control;
use crate::decode::{Body, EXEC, Instruction, decode, show_bytes};
use crate::execute::execute;
use crate::memory::{Global, IMAGE_BASE, Local};
use crate::waits::Ticket;
use crate::wave::{State, Wave};
use crate::{CodeObject, Error, Kernel, Launch, Result};

const STEPS_IN_A_TURN: usize = 4096;

/// What a run executed. An instruction counts once for each wave, and a dual one counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// All but the waits and the hints.
    pub instructions: u64,
    pub waits: u64,
    pub hints: u64,
    pub waves: u64,
}

pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch,
    pub user_registers: Vec<u32>,
    pub lds_size: u64,
    pub scratch_size: u64,
}

struct Machine<'a> {
    object: &'a CodeObject,
    global: &'a mut Global,
    /// By the offset in words.
    decoded: Vec<Option<Box<Instruction>>>,
    counts: Counts,
    launch: &'a Launch,
}

impl Dispatch<'_> {
    pub fn run(&self, object: &CodeObject, global: &mut Global) -> Result<Counts> {
        let Launch { grid, group_size, .. } = *self.launch;
        let code_end = object.executable.iter().map(|range| range.end).max().unwrap_or(0);
        let decoded = (0..code_end.div_ceil(4)).map(|_| None).collect();
        let mut machine = Machine { object, global, decoded, counts: Counts::default(), launch: self.launch };
        let ids = |axis: usize| 0..grid[axis].div_ceil(group_size[axis]);
        for layer in ids(2) {
            for row in ids(1) {
                ids(0).try_for_each(|column| self.run_group([column, row, layer], &mut machine))?;
            }
        }
        Ok(machine.counts)
    }

    fn run_group(&self, group: [u32; 3], machine: &mut Machine) -> Result<()> {
        let Launch { grid, group_size, .. } = *self.launch;
        let size: [u32; 3] =
            std::array::from_fn(|axis| group_size[axis].min(grid[axis] - group[axis] * group_size[axis]));
        let wave_count = size.iter().product::<u32>().div_ceil(LANES as u32);
        let mut waves = (0..wave_count).map(|index| self.start_wave(group, size, index)).collect::<Result<Vec<_>>>()?;
        let mut shared = Local::new("the work-group's LDS", self.lds_size);
        machine.counts.waves += u64::from(wave_count);
        if let Some(ordering) = &mut machine.global.ordering {
            ordering.start_group(waves.len());
        }
        while waves.iter().any(|wave| wave.state != State::Ended) {
            for (index, wave) in waves.iter_mut().enumerate() {
                if let Some(ordering) = &mut machine.global.ordering {
                    ordering.wave = index;
                }
                let in_wave = |error| Error(format!("{error} (wave {index} of work-group {group:?})"));
                machine.take_turn(wave, &mut shared).map_err(in_wave)?;
            }
            // As in the hardware, a barrier does not wait for a wave that has ended.
            if waves.iter().all(|wave| wave.state != State::Running) {
                waves
                    .iter_mut()
                    .filter(|wave| wave.state == State::AtBarrier)
                    .for_each(|wave| wave.state = State::Running);
            }
        }
        Ok(())
    }

    fn start_wave(&self, group: [u32; 3], size: [u32; 3], index: u32) -> Result<Wave> {
        let descriptor = &self.kernel.descriptor;
        let scratch = std::array::from_fn(|_| Local::new("the work-item's scratch", self.scratch_size));
        let entry = IMAGE_BASE.wrapping_add(descriptor.entry());
        let mut wave = Wave::new(entry, descriptor.mode(), descriptor.vector_registers() as usize, scratch);
        let (items, first) = (size.iter().product::<u32>(), index * LANES as u32);
        let group_info = u32::from(index == 0) << 31 | index << 20 | items.div_ceil(LANES as u32);
        let offered = (0..).zip(group.into_iter().chain([group_info]));
        let system = offered.filter(|(axis, _)| descriptor.wants_group_register(*axis)).map(|(_, value)| value);
        let user = (0..).zip(self.user_registers.iter().copied());
        for (register, value) in user.chain((descriptor.user_register_count()..).zip(system)) {
            wave.set_scalar(register, 32, Bits::known(value.into()))?;
        }
        wave.set_scalar(EXEC, 32, Bits::known(low_mask(items - first)))?;
        let packed_ids = std::array::from_fn(|lane| {
            let item = first + lane as u32;
            let ids = [item % size[0], item / size[0] % size[1], item / size[0] / size[1]];
            let given = ids.iter().take(descriptor.item_id_count());
            Bits::known(given.rfold(0, |packed, &id| packed << 10 | u64::from(id)))
        });
        wave.set_vector(0, None, wave.exec(), &packed_ids, Ticket::default())?;
        Ok(wave)
    }
}

impl Machine<'_> {
    fn take_turn(&mut self, wave: &mut Wave, shared: &mut Local) -> Result<()> {
        let object = self.object;
        for _ in 0..STEPS_IN_A_TURN {
            if wave.state != State::Running {
                break;
            }
            let offset = wave.next.wrapping_sub(IMAGE_BASE) as usize;
            let code = code_at(object, offset).ok_or_else(|| Error("the kernel's entry is outside the code".into()))?;
            let instruction = match &mut self.decoded[offset / 4] {
                Some(instruction) => instruction,
                empty => {
                    let placed = |error| Error(format!("{}: {error}", object.describe_offset(offset)));
                    empty.insert(Box::new(decode(code).map_err(placed)?))
                }
            };
            let outcome = self.counts.add(instruction, self.launch.step_limit).and_then(|()| {
                if self.launch.check_hazards {
                    wave.hazards.check(instruction)?;
                }
                execute(instruction, wave, self.global, shared)?;
                if let Some(ordering) = &mut self.global.ordering {
                    ordering.observe(instruction, &wave.waits)?;
                }
                if wave.state != State::Ended && code_at(object, wave.next.wrapping_sub(IMAGE_BASE) as usize).is_none()
                {
                    fail!("leads to {:#x}, outside the code", wave.next);
                }
                Ok(())
            });
            if let Err(error) = outcome {
                let bytes = show_bytes(&code[..instruction.size]);
                fail!("{}: {} [{bytes}]: {error}", object.describe_offset(offset), instruction.name);
            }
        }
        Ok(())
    }
}

fn code_at(object: &CodeObject, offset: usize) -> Option<&[u8]> {
    let range = object.executable.iter().find(|range| range.contains(&offset) && offset.is_multiple_of(4))?;
    Some(&object.image[offset..range.end])
}

impl Counts {
    fn add(&mut self, instruction: &Instruction, step_limit: u64) -> Result<()> {
        if self.instructions + self.waits + self.hints >= step_limit {
            fail!("the kernel is still running at the limit of {step_limit} steps");
        }
        *match instruction.body {
            Body::Control(Control::Wait { .. } | Control::WaitForAlu(_)) => &mut self.waits,
            Body::Control(Control::Hint | Control::VectorNop | Control::ReleaseVectors) => &mut self.hints,
            _ => &mut self.instructions,
        } += 1;
        Ok(())
    }
}
