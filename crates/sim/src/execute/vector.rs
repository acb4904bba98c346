//! Vector arithmetic, lane by lane.

use crate::Result;
use crate::bits::{Bits, LANES, Lanes, lanes_of, propagate};
use crate::decode::vector::{Arithmetic, Shuffle};
use crate::number::Kind;
use crate::operations::Function;
use crate::wave::Wave;

struct Outcome {
    lanes: Lanes,
    written: u32,
    flags: Bits,
}

pub fn arithmetic(parts: &[Arithmetic], wave: &mut Wave) -> Result<()> {
    let first = compute(&parts[0], wave)?;
    if let Some(part) = parts.get(1) {
        let second = compute(part, wave)?;
        commit(part, &second, wave)?;
    }
    commit(&parts[0], &first, wave)
}

/// Moves values between lanes, and returns the lanes that still write.
pub fn shuffle(shuffle: &Shuffle, exec: u32, lanes: &mut Lanes) -> u32 {
    let (old, mut written) = (*lanes, exec & shuffle.written);
    for (lane, origin) in shuffle.origins.iter().enumerate() {
        match origin.filter(|origin| shuffle.fetches_inactive || exec >> origin & 1 != 0) {
            Some(origin) => lanes[lane] = old[usize::from(origin)],
            None if shuffle.reads_zero => lanes[lane] = Bits::known(0),
            None => written &= !(1 << lane),
        }
    }
    written
}

fn compute(part: &Arithmetic, wave: &mut Wave) -> Result<Outcome> {
    let Arithmetic { operation, sources, modifiers, .. } = part;
    if operation.result.is_float() && !wave.mode.rounds_to_nearest(operation.result) {
        fail!("rounds in a mode other than to nearest, which is not simulated");
    }
    let mut inputs = [wave.read(sources[0])?, wave.read(sources[1])?, wave.read(sources[2])?];
    let written = part.shuffle.as_ref().map_or(wave.exec(), |moves| shuffle(moves, wave.exec(), &mut inputs[0]));
    let mask = part.mask_in.map_or(Ok(Bits::default()), |code| wave.scalar(code, Kind::U32))?;
    let kinds = sources.map(|source| source.kind);
    let mut outcome = Outcome { lanes: [Bits::default(); LANES], written, flags: Bits::default() };
    for lane in lanes_of(written) {
        let is_numbered = matches!(operation.function, Function::Numbered(_));
        let last = if is_numbered { Bits::known(lane as u64) } else { mask.field(lane as u32, 1) };
        let (result, flag) = propagate([inputs[0][lane], inputs[1][lane], inputs[2][lane], last], |values| {
            operation.evaluate(kinds, *modifiers, wave.mode, values)
        });
        outcome.lanes[lane] = result;
        outcome.flags.value |= flag.value << lane;
        outcome.flags.unknown |= flag.unknown << lane;
    }
    Ok(outcome)
}

fn commit(part: &Arithmetic, outcome: &Outcome, wave: &mut Wave) -> Result<()> {
    if let Some(destination) = part.destination {
        wave.write(destination, outcome.written, &outcome.lanes)?;
    }
    part.mask_out.map_or(Ok(()), |code| wave.set_scalar(code, 32, outcome.flags))
}
