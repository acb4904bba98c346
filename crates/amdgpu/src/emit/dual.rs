//! Dual issue: joins two independent vector instructions of a block into one VOPD instruction.
//!
//! The two results must be an even and an odd register. The first sources must be in different banks, a register's
//! bank being its number modulo 4, and so must the second ones, which are vector registers. Together the two read
//! at most two scalar values, of which one may be a literal.

use super::instruction::{Instruction, Span};
use crate::registers::{EXEC, LITERAL, VCC, is_vector, v};
use crate::rows;
use lemmac_codegen::machine::{Opcode, Reg};

/// How many instructions apart two partners may be.
const WINDOW: usize = 16;

const FMAC: u32 = 0;
const FMAAK: u32 = 1;
const FMAMK: u32 = 2;
const MOV: u32 = 8;
const CNDMASK: u32 = 9;
/// From here on, an operation can only be the second of a pair.
const SECOND_ONLY: u32 = 16;

/// The rows of two sources: the code, and the code with the sources swapped.
const BINARY: [(Opcode, u32, Option<u32>); 8] = [
    (rows::V_FMUL_F32, 3, Some(3)),
    (rows::V_FADD_F32, 4, Some(4)),
    (rows::V_FSUB_F32, 5, Some(6)),
    (rows::V_MAXNUM_F32, 10, Some(10)),
    (rows::V_MINNUM_F32, 11, Some(11)),
    (rows::V_ADD, 16, Some(16)),
    (rows::V_SHL, 17, None),
    (rows::V_AND, 18, Some(18)),
];

#[rustfmt::skip]
const NAMES: [&str; 19] = [
    "fmac_f32", "fmaak_f32", "fmamk_f32", "mul_f32", "add_f32", "sub_f32", "subrev_f32", "", "mov_b32", "cndmask_b32",
    "max_f32", "min_f32", "", "", "", "", "add_nc_u32", "lshlrev_b32", "and_b32",
];

/// One way to write an instruction as half of a pair.
#[derive(Clone, Copy)]
struct Half {
    code: u32,
    result: Reg,
    sources: [Reg; 2],
    literal: Option<u32>,
}

fn halves(instruction: &Instruction) -> [Option<Half>; 2] {
    let Instruction { opcode, results, inputs, immediates } = instruction;
    let (&[Span { first: result, .. }], 0, ..=3) = (&results[..], immediates[1], inputs.len()) else {
        return [None; 2];
    };
    let registers = [0, 1, 2].map(|index| inputs.get(index).map_or(Reg::NONE, |input| input.first));
    let literal = registers.contains(&LITERAL).then_some(immediates[2] as u32);
    let both = |code, left, right| [Some((code, [left, right])), Some((code, [right, left]))];
    let forms = match (*opcode, &registers[..inputs.len()]) {
        (rows::V_MOV, &[source]) => [Some((MOV, [source, v(0)])), None],
        (rows::V_SELECT, &[otherwise, chosen, VCC]) => [Some((CNDMASK, [otherwise, chosen])), None],
        (rows::V_FMA_F32, &[left, right, addend]) if addend == result => both(FMAC, left, right),
        (rows::V_FMA_F32, &[left, right, LITERAL]) => both(FMAAK, left, right),
        (rows::V_FMA_F32, &[LITERAL, factor, addend] | &[factor, LITERAL, addend]) => {
            [Some((FMAMK, [factor, addend])), None]
        }
        (_, &[left, right]) if let Some(&(_, code, swapped)) = BINARY.iter().find(|row| row.0 == *opcode) => {
            [Some((code, [left, right])), swapped.map(|code| (code, [right, left]))]
        }
        _ => [None; 2],
    };
    let half = |(code, sources)| Half { code, result, sources, literal };
    forms.map(|form| form.filter(|(_, sources)| is_vector(sources[1])).map(half))
}

impl Half {
    /// The vector register that each of the three ports reads.
    fn ports(&self) -> [Option<Reg>; 3] {
        let [first, second] = self.sources;
        let first = is_vector(first).then_some(first);
        match self.code {
            MOV => [first, None, None],
            FMAC => [first, Some(second), Some(self.result)],
            FMAMK => [first, None, Some(second)],
            _ => [first, Some(second), None],
        }
    }

    fn scalars(&self) -> [Option<Reg>; 3] {
        let register = Some(self.sources[0]).filter(|&reg| reg <= EXEC);
        [register, (self.code == CNDMASK).then_some(VCC), self.literal.map(|_| LITERAL)]
    }

    fn fits_with(&self, other: &Self) -> bool {
        let shares_a_bank = || {
            let (own, other) = (self.ports(), other.ports());
            let clash = |port: usize, banks| own[port].zip(other[port]).is_some_and(|(a, b)| (a.0 ^ b.0) % banks == 0);
            clash(0, 4) || clash(1, 4) || clash(2, 2)
        };
        let scalars = || {
            let own = self.scalars();
            let added = other.scalars().into_iter().filter(|reg| reg.is_some() && !own.contains(reg));
            own.iter().flatten().count() + added.count()
        };
        (self.result.0 ^ other.result.0) & 1 == 1
            && self.code.min(other.code) < SECOND_ONLY
            && !shares_a_bank()
            && self.literal.zip(other.literal).is_none_or(|(own, other)| own == other)
            && scalars() <= 2
    }

    fn text(&self) -> String {
        let literal = self.literal.map_or(0, i64::from);
        let [result, first, second, literal] =
            [self.result, self.sources[0], self.sources[1], LITERAL].map(|reg| Span::from(reg).text(literal));
        let operands = match self.code {
            MOV => vec![result, first],
            FMAAK => vec![result, first, second, literal],
            FMAMK => vec![result, first, literal, second],
            _ => vec![result, first, second],
        };
        format!("v_dual_{} {}", NAMES[self.code as usize], operands.join(", "))
    }
}

/// A pair's inputs are the two sources of each half, and then all else that it reads. A move has its source twice.
fn join(earlier: &Instruction, later: &Instruction, [first, second]: [Half; 2]) -> Instruction {
    let pair = if first.code < SECOND_ONLY { [first, second] } else { [second, first] };
    let sources = pair.iter().flat_map(|half| if half.code == MOV { [half.sources[0]; 2] } else { half.sources });
    let mut inputs = Vec::with_capacity(4 + earlier.inputs.len() + later.inputs.len());
    inputs.extend(sources.map(Span::from).chain(earlier.inputs.iter().chain(&later.inputs).copied()));
    let (codes, literal) = (pair[0].code | pair[1].code << 8, first.literal.or(second.literal));
    let results = pair.map(|half| half.result.into());
    let pair = Instruction::new(rows::DUAL, &results, &[], [codes.into(), 0, literal.map_or(0, i64::from)]);
    Instruction { inputs: inputs.into(), ..pair }
}

fn parted(pair: &Instruction) -> [Half; 2] {
    [0, 1].map(|index| {
        let code = (pair.immediates[0] >> (8 * index)) as u32 & 0xff;
        let sources = [pair.inputs[2 * index].first, if code == MOV { v(0) } else { pair.inputs[2 * index + 1].first }];
        Half { code, result: pair.results[index].first, sources, literal: Some(pair.immediates[2] as u32) }
    })
}

/// Without the literal.
pub fn encode(pair: &Instruction) -> [u32; 2] {
    let [first, second] = parted(pair);
    let sources = |half: Half| u32::from(half.sources[0].0) | u32::from(half.sources[1].0 & 0xff) << 9;
    let results = u32::from(first.result.0 & 0xff) << 24 | u32::from(second.result.0 & 0xfe) << 16;
    [0xc800_0000 | first.code << 22 | second.code << 17 | sources(first), results | sources(second)]
}

pub fn text(pair: &Instruction) -> String {
    parted(pair).map(|half| half.text()).join(" :: ")
}

fn overlap(left: &[Span], right: &[Span]) -> bool {
    left.iter().any(|&span| right.iter().any(|other| other.overlaps(span)))
}

fn may_swap(earlier: &Instruction, later: &Instruction) -> bool {
    !overlap(&earlier.results, &later.inputs)
        && !overlap(&earlier.results, &later.results)
        && !overlap(&earlier.inputs, &later.results)
}

/// Whether it changes `exec`, or more registers than it names.
fn is_barrier(instruction: &Instruction) -> bool {
    const BARRIERS: [Opcode; 5] =
        [rows::CALL, rows::RETURN, rows::ENTER_LANES, rows::ENTER_OTHER_LANES, rows::ADD_LANES];
    BARRIERS.contains(&instruction.opcode) || instruction.results.contains(&EXEC.into())
}

/// What the search needs to know of one instruction.
#[derive(Clone, Copy)]
struct Slot {
    halves: [Option<Half>; 2],
    is_barrier: bool,
    is_gone: bool,
}

impl Slot {
    fn halves(&self) -> impl Iterator<Item = &Half> {
        self.halves.iter().flatten()
    }
}

pub fn pair(body: &mut Vec<Instruction>) {
    let slot = |instruction| Slot { halves: halves(instruction), is_barrier: is_barrier(instruction), is_gone: false };
    let mut slots: Vec<Slot> = body.iter().map(slot).collect();
    for index in 0..body.len() {
        let Some(parity) = slots[index].halves().next().map(|half| half.result.0 & 1) else { continue };
        let standing = |end: usize| (index + 1..end).filter(|&later| !slots[later].is_gone);
        let mut reach = standing(body.len()).take(WINDOW).take_while(|&later| !slots[later].is_barrier);
        let found = reach.find_map(|later| {
            slots[later].halves().next().filter(|half| half.result.0 & 1 != parity)?;
            let partner = |own: &Half| Some([*own, *slots[later].halves().find(|other| own.fits_with(other))?]);
            let (first, second) = (&body[index], &body[later]);
            let halves =
                slots[index].halves().find_map(partner).filter(|_| !overlap(&first.results, &second.inputs))?;
            // The earlier one goes down to the later one if it can, since the later one may be waiting for a load.
            let may_sink = standing(later).all(|passed| may_swap(first, &body[passed]));
            let may_meet = may_sink || standing(later).all(|passed| may_swap(&body[passed], second));
            may_meet.then_some((later, may_sink, halves))
        });
        if let Some((later, may_sink, halves)) = found {
            let (kept, gone) = if may_sink { (later, index) } else { (index, later) };
            body[kept] = join(&body[index], &body[later], halves);
            (slots[gone].is_gone, slots[later].halves) = (true, [None; 2]);
        }
    }
    let mut slots = slots.into_iter();
    body.retain(|_| slots.next().is_some_and(|slot| !slot.is_gone));
}
