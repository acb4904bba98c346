//! Scalar arithmetic and program control.

use crate::Result;
use crate::bits::{Bits, propagate};
use crate::decode::scalar::{Arithmetic, Condition, Control, Form};
use crate::decode::{EXEC, M0, VCC};
use crate::number::{Kind, Mode};
use crate::wave::{State, Wave};

/// Rounding, denormals, clamping and IEEE mode. The other bits of MODE turn on traps and the like.
const SIMULATED_MODE_BITS: u64 = 0x3ff;

/// A register's code with M0 added, which has to stay below a limit.
pub fn indexed(wave: &Wave, code: u32, limit: u32) -> Result<u32> {
    let index = wave.scalar(M0, Kind::U32)?.deciding("the register's index in m0")?;
    if u64::from(code) + index >= limit.into() {
        fail!("the index {index} in m0 leads outside the registers");
    }
    Ok(code + index as u32)
}

pub fn arithmetic(
    &Arithmetic { operation, mut sources, mut destination, form }: &Arithmetic,
    wave: &mut Wave,
) -> Result<()> {
    match form {
        Form::IndexedSource => sources[0] = indexed(wave, sources[0], VCC)?,
        Form::IndexedDestination => destination = indexed(wave, destination, VCC)?,
        _ => {}
    }
    let mut inputs = [Bits::default(), Bits::default(), wave.scc, Bits::default()];
    for (index, &kind) in operation.sources.iter().enumerate() {
        inputs[index] = wave.scalar(sources[index], kind)?;
    }
    let (result, scc) = propagate(inputs, |values| operation.evaluate(values));
    wave.scc = scc;
    wave.set_scalar(destination, operation.result.width(), if form == Form::SavesExec { inputs[1] } else { result })?;
    if matches!(form, Form::SavesExec | Form::WritesExecToo) {
        wave.set_scalar(EXEC, 32, result)?;
    }
    Ok(())
}

fn holds(condition: Condition, wave: &Wave) -> Result<bool> {
    Ok(match condition {
        Condition::Always => true,
        Condition::Scc(wanted) => (wave.scc.deciding("the branch")? != 0) == wanted,
        Condition::IsZero(register, wanted) => {
            let mask = wave.scalar(register, Kind::U32)?;
            let is_zero = mask.value & !mask.unknown == 0 && mask.deciding("the branch")? == 0;
            is_zero == wanted
        }
    })
}

pub fn control(control: Control, wave: &mut Wave) -> Result<()> {
    match control {
        Control::Hint | Control::VectorNop | Control::WaitForAlu(_) => {}
        Control::Invalidate(_) | Control::InvalidateScalars => {}
        Control::Wait { loads, stores, shared } => {
            loads.into_iter().for_each(|count| wave.waits.loads.wait(count));
            stores.into_iter().for_each(|count| wave.waits.stores.wait(count));
            shared.into_iter().for_each(|count| wave.waits.wait_for_shared(count));
        }
        Control::Branch { condition, offset } => {
            if holds(condition, wave)? {
                wave.next = wave.next.wrapping_add_signed(offset);
            }
        }
        Control::Jump { link, target, offset } => {
            let target = match target {
                Some(pair) => wave.scalar(pair, Kind::U64)?.deciding("the branch's address")?,
                None => wave.next.wrapping_add_signed(offset),
            };
            wave.set_scalar(link, 64, Bits::known(wave.next))?;
            wave.next = target;
        }
        Control::GetMode { destination, start, width } => {
            wave.set_scalar(destination, 32, Bits::known(wave.mode.0.into()).field(start, width))?;
        }
        Control::SetMode { source, start, width } => {
            let mode = Bits::known(wave.mode.0.into()).with_field(start, width, wave.scalar(source, Kind::U32)?);
            let mode = mode.deciding("the float mode")?;
            if mode & !SIMULATED_MODE_BITS != 0 {
                fail!("sets MODE to {mode:#x}, and only its low ten bits are simulated");
            }
            wave.mode = Mode(mode as u32);
        }
        Control::Barrier => wave.state = State::AtBarrier,
        Control::ReleaseVectors => wave.release_vectors(),
        Control::Trap => fail!("the kernel traps"),
        Control::End => wave.state = State::Ended,
    }
    Ok(())
}
