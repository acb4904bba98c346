//! Instructions that move values between lanes, or between registers chosen at run time.

use super::scalar::indexed;
use super::vector::shuffle;
use crate::Result;
use crate::bits::{Bits, LANES, Lanes, lanes_of};
use crate::decode::VECTORS;
use crate::decode::vector::{CrossLane, Movement, Operand, Shuffle};
use crate::number::Kind;
use crate::waits::Ticket;
use crate::wave::Wave;

fn read(wave: &mut Wave, code: u32) -> Result<Lanes> {
    wave.read(Operand::new(code, Kind::U32))
}

pub fn execute(&CrossLane { movement, mut destination, sources }: &CrossLane, wave: &mut Wave) -> Result<()> {
    let exec = wave.exec();
    let first = match movement {
        Movement::Indexed { source: true, .. } => indexed(wave, sources[0], 2 * VECTORS)?,
        _ => sources[0],
    };
    let mut lanes = read(wave, first)?;
    let chosen_lane = |wave: &Wave| wave.scalar(sources[1], Kind::U32)?.field(0, 5).deciding("the choice of a lane");
    let (mut written, mut ticket) = (exec, Ticket::default());
    match movement {
        Movement::ReadFirst => return wave.set_scalar(destination, 32, lanes[exec.trailing_zeros() as usize % LANES]),
        Movement::Read => return wave.set_scalar(destination, 32, lanes[chosen_lane(wave)? as usize]),
        Movement::Write => written = 1 << chosen_lane(wave)?,
        Movement::Indexed { destination: true, .. } => destination = indexed(wave, destination, VECTORS)?,
        Movement::Indexed { .. } => {}
        Movement::Permute { crosses, fetches_inactive, reads_zero } => {
            let choices = wave.scalar(sources[1], Kind::U32)?.with_field(32, 32, wave.scalar(sources[2], Kind::U32)?);
            let choices = choices.deciding("the choice of a lane")?;
            let row = |lane: usize| (lane as u8 & 16) ^ (16 * u8::from(crosses));
            let origins = std::array::from_fn(|lane| Some(row(lane) | (choices >> (4 * (lane & 15))) as u8 & 15));
            written = shuffle(&Shuffle { origins, written: u32::MAX, fetches_inactive, reads_zero }, exec, &mut lanes);
        }
        Movement::Swizzle(pattern) => {
            let origins = std::array::from_fn(|lane| Some(swizzled(pattern, lane as u32) as u8));
            shuffle(
                &Shuffle { origins, written: u32::MAX, fetches_inactive: false, reads_zero: true },
                exec,
                &mut lanes,
            );
            ticket.shared = wave.waits.shared.issue();
        }
        Movement::Push(offset) | Movement::Pull(offset) => {
            let (addresses, data) = (lanes, read(wave, sources[1])?);
            lanes = [Bits::known(0); LANES];
            for lane in lanes_of(exec) {
                let other = (addresses[lane].field(0, 7).deciding("the choice of a lane")? + u64::from(offset)) / 4;
                let other = other as usize % LANES;
                if matches!(movement, Movement::Push(_)) {
                    lanes[other] = data[lane];
                } else if exec >> other & 1 != 0 {
                    lanes[lane] = data[other];
                }
            }
            ticket.shared = wave.waits.shared.issue();
        }
    }
    wave.set_vector(destination, None, written, &lanes, ticket)
}

fn swizzled(pattern: u32, lane: u32) -> u32 {
    match pattern {
        ..0x8000 => ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
        0x8000..0xc000 => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => {
            let (kept, amount) = (pattern & 31, pattern >> 5 & 31);
            let rotated = if pattern & 1 << 10 == 0 { lane + amount } else { lane + 32 - amount };
            (lane & kept | rotated & !kept) & 31
        }
    }
}
