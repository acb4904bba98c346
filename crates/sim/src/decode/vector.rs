//! VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD, with their DPP words.
//!
//! The short encodings are first restated as VOP3's fields. Packed, dual and swapping instructions become two
//! operations.

use super::scalar::Control;
use super::{Body, Decoded, EXEC, Encoding, LITERAL, VCC, VECTORS};
use crate::number::Kind;
use crate::operations::vector::{comparison, packing, vop1, vop2, vop3, vop3p};
use crate::operations::{Function, Modifiers, Operation};

const ZERO: u32 = 128;
const DPP16: u32 = 250;
const DPP8: u32 = 233;
const DPP8_FETCHING_INACTIVE: u32 = 234;
/// Where VOP2's and VOP1's opcodes start among VOP3's.
const VOP2: u32 = 256;
const VOP1: u32 = 384;

#[derive(Clone, Copy)]
pub struct Operand {
    pub code: u32,
    pub kind: Kind,
    /// For 16 bits, which half of the register.
    pub is_high: bool,
    /// The sign bits that `abs` clears, and those that `neg` then flips.
    pub cleared: u64,
    pub flipped: u64,
}

impl Operand {
    pub fn new(code: u32, kind: Kind) -> Self {
        Self { code, kind, is_high: false, cleared: 0, flipped: 0 }
    }

    pub fn half(self, is_high: bool) -> Self {
        Self { is_high, ..self }
    }

    fn signs(self, absolute: bool, negated: bool) -> Self {
        let sign = self.kind.width() - 1;
        Self { cleared: u64::from(absolute) << sign, flipped: u64::from(negated) << sign, ..self }
    }
}

/// Which lane each lane takes its first source from.
#[derive(Clone)]
pub struct Shuffle {
    pub origins: [Option<u8>; 32],
    pub written: u32,
    pub fetches_inactive: bool,
    /// Without an origin a lane reads zero, where otherwise it would not write.
    pub reads_zero: bool,
}

#[derive(Clone)]
pub struct Arithmetic {
    pub operation: Operation,
    pub sources: [Operand; 3],
    pub destination: Option<Operand>,
    pub mask_in: Option<u32>,
    pub mask_out: Option<u32>,
    pub modifiers: Modifiers,
    pub shuffle: Option<Shuffle>,
}

#[derive(Clone, Copy)]
pub enum Movement {
    ReadFirst,
    Read,
    Write,
    /// `v_permlane16` and, across the two rows, `v_permlanex16`.
    Permute {
        crosses: bool,
        fetches_inactive: bool,
        reads_zero: bool,
    },
    /// Which of the two registers M0 is added to.
    Indexed {
        source: bool,
        destination: bool,
    },
    /// These three go through the LDS unit, and hold its offset.
    Swizzle(u32),
    Push(u32),
    Pull(u32),
}

pub struct CrossLane {
    pub movement: Movement,
    /// The field as it is, which names a scalar or a vector register.
    pub destination: u32,
    pub sources: [u32; 3],
}

pub struct Matrix {
    /// `None` for integers, which have `width` and `signed`.
    pub float: Option<Kind>,
    pub width: u32,
    pub signed: [bool; 2],
    pub clamp: bool,
    pub factors: [u32; 2],
    pub addend: Operand,
    pub destination: Operand,
}

/// VOP3's fields. Those of one bit for each source have the destination's bit on top.
#[derive(Default)]
struct Fields {
    opcode: u32,
    destination: u32,
    sources: [u32; 3],
    mask_in: u32,
    mask_out: u32,
    halves: u32,
    absolute: u32,
    negated: u32,
    modifiers: Modifiers,
    shuffle: Option<Shuffle>,
    /// In the short encodings, bit 7 of a 16-bit operand's register number chooses the half.
    is_short: bool,
}

fn bit(bits: u32, index: usize) -> bool {
    bits >> index & 1 != 0
}

impl Fields {
    fn operand(&self, index: usize, code: u32, kind: Kind) -> Operand {
        let operand = Operand::new(code, kind).signs(bit(self.absolute, index), bit(self.negated, index));
        match kind.width() {
            16 if self.is_short && code >= VECTORS => Operand { code: code & !128, ..operand.half(code & 128 != 0) },
            16 => operand.half(bit(self.halves, index)),
            _ => operand,
        }
    }

    fn arithmetic(&self, operation: Operation) -> Arithmetic {
        let source = |index: usize| match operation.sources.get(index) {
            Some(&kind) => self.operand(index, self.sources[index], kind),
            None => Operand::new(ZERO, Kind::U32),
        };
        let mask_in = match operation.function {
            Function::Masked(_) => Some(self.mask_in),
            Function::DivideFma => Some(VCC),
            _ => None,
        };
        Arithmetic {
            operation,
            sources: std::array::from_fn(source),
            destination: Some(self.operand(3, VECTORS + self.destination, operation.result)),
            mask_in,
            mask_out: writes_mask(self.opcode).then_some(self.mask_out),
            modifiers: self.modifiers,
            shuffle: self.shuffle.clone(),
        }
    }

    /// Takes the DPP word, if the first source asks for one, and the literal.
    fn take_extra_words(&mut self, encoding: &mut Encoding) -> Option<()> {
        let code = self.sources[0];
        if !matches!(code, DPP16 | DPP8 | DPP8_FETCHING_INACTIVE) {
            self.sources = self.sources.map(|code| encoding.operand(code));
            return Some(());
        }
        let word = encoding.next_word();
        self.sources[0] = VECTORS + (word & 0xff);
        if code == DPP16 && self.is_short {
            self.negated = word >> 20 & 1 | word >> 21 & 2;
            self.absolute = word >> 21 & 1 | word >> 22 & 2;
        }
        self.shuffle = Some(if code == DPP16 { row_shuffle(word)? } else { group_shuffle(word, code != DPP8) });
        (!self.sources.contains(&LITERAL)).then_some(())
    }
}

fn writes_mask(opcode: u32) -> bool {
    matches!(opcode, 288..=290 | 764..=770)
}

fn row_shuffle(word: u32) -> Option<Shuffle> {
    let (control, amount) = (word >> 8 & 0x1ff, word >> 8 & 15);
    let mut shuffle =
        Shuffle { origins: [None; 32], written: 0, fetches_inactive: bit(word, 18), reads_zero: bit(word, 19) };
    for lane in 0..32 {
        let column = lane & 15;
        let origin = match control {
            0..=0xff => column & !3 | control >> (2 * (column & 3)) & 3,
            0x101..=0x10f => column + amount,
            0x111..=0x11f => column.wrapping_sub(amount),
            0x121..0x130 => column.wrapping_sub(amount) & 15,
            0x140 => column ^ 15,
            0x141 => column ^ 7,
            0x150..0x160 => amount,
            0x160..0x170 => column ^ amount,
            _ => return None,
        };
        shuffle.origins[lane as usize] = (origin < 16).then_some((lane & 16 | origin) as u8);
        shuffle.written |= (word >> (28 + lane / 16) & word >> (24 + column / 4) & 1) << lane;
    }
    Some(shuffle)
}

fn group_shuffle(word: u32, fetches_inactive: bool) -> Shuffle {
    let origins = std::array::from_fn(|lane| Some(lane as u8 & !7 | (word >> (8 + 3 * (lane & 7))) as u8 & 7));
    Shuffle { origins, written: u32::MAX, fetches_inactive, reads_zero: true }
}

pub(super) fn short(encoding: &mut Encoding) -> Decoded {
    let (opcode, destination) = match encoding.field(25, 6) {
        0x3f if encoding.field(9, 8) >= 128 => return None,
        0x3f => (VOP1 + encoding.field(9, 8), encoding.field(17, 8)),
        0x3e => (encoding.field(17, 8), VCC),
        opcode => (VOP2 + opcode, encoding.field(17, 8)),
    };
    let sources = [encoding.field(0, 9), VECTORS + encoding.field(9, 8), ZERO];
    let fields =
        Fields { opcode, destination, sources, mask_in: VCC, mask_out: VCC, is_short: true, ..Fields::default() };
    build(encoding, fields)
}

fn long_fields(encoding: &Encoding) -> Fields {
    let sources = [32, 41, 50].map(|start| encoding.field(start, 9));
    let modifiers = Modifiers { clamp: encoding.flag(15), scale: 0 };
    Fields { destination: encoding.field(0, 8), sources, mask_in: sources[2], modifiers, ..Fields::default() }
}

pub(super) fn long(encoding: &mut Encoding) -> Decoded {
    let mut fields = Fields { opcode: encoding.field(16, 10), negated: encoding.field(61, 3), ..long_fields(encoding) };
    fields.modifiers.scale = encoding.field(59, 2);
    if writes_mask(fields.opcode) {
        fields.mask_out = encoding.field(8, 7);
    } else {
        (fields.absolute, fields.halves) = (encoding.field(8, 3), encoding.field(11, 4));
    }
    build(encoding, fields)
}

/// Puts the accumulator or the constant of a multiply-add in its place among the sources.
fn place_implied_source(encoding: &mut Encoding, fields: &mut Fields) -> Option<()> {
    let [s0, s1, _] = fields.sources;
    match fields.opcode.wrapping_sub(VOP2) {
        44 | 45 | 55 | 56 | 60 if !fields.is_short => return None,
        44 | 55 => fields.sources = [s0, encoding.operand(LITERAL), s1],
        45 | 56 => fields.sources[2] = encoding.operand(LITERAL),
        2 | 6 | 43 | 54 | 60 => {
            fields.sources[2] = VECTORS + fields.destination;
            fields.halves = fields.halves & !4 | fields.halves >> 1 & 4;
        }
        _ => {}
    }
    Some(())
}

fn build(encoding: &mut Encoding, mut fields: Fields) -> Decoded {
    place_implied_source(encoding, &mut fields)?;
    fields.take_extra_words(encoding)?;
    let opcode = fields.opcode;
    let vector = |name: &str, parts: Vec<Arithmetic>| Some((name.to_owned(), Body::Vector(parts)));
    if let Some((name, movement)) = movement(&fields) {
        let moved = CrossLane { movement, destination: fields.destination, sources: fields.sources };
        return fields.shuffle.is_none().then(|| (name.into(), Body::CrossLane(moved)));
    }
    if let Some(operation) = packing(opcode) {
        let half = |index: usize| {
            let mut part = fields.arithmetic(operation);
            part.sources[0] = fields.operand(index, fields.sources[index], operation.sources[0]);
            part.destination = Some(Operand::new(VECTORS + fields.destination, operation.result).half(index == 1));
            part
        };
        return vector(operation.name, vec![half(0), half(1)]).filter(|_| fields.shuffle.is_none());
    }
    match opcode {
        0..VOP2 => {
            let (name, operation) = comparison(opcode)?;
            let mask_out = Some(if opcode < 128 { fields.destination } else { EXEC });
            vector(&name, vec![Arithmetic { destination: None, mask_out, ..fields.arithmetic(operation) }])
        }
        VOP1 => Some(("v_nop".into(), Body::Control(Control::VectorNop))),
        316 => {
            fields.is_short = false;
            let operation = vop2(opcode - VOP2)?;
            let low = fields.arithmetic(operation);
            fields.halves = 15;
            vector(operation.name, vec![low, fields.arithmetic(operation)])
        }
        485 | 486 if fields.sources[0] >= VECTORS => {
            let (name, moving) = if opcode == 485 { ("v_swap_b32", 1) } else { ("v_swap_b16", 28) };
            let forth = fields.arithmetic(vop1(moving)?);
            let mut back = Arithmetic { destination: Some(forth.sources[0]), ..forth.clone() };
            back.sources[0] = forth.destination?;
            vector(name, vec![forth, back])
        }
        _ => {
            let operation = match opcode {
                ..VOP1 => vop2(opcode - VOP2),
                VOP1..512 => vop1(opcode - VOP1),
                _ => vop3(opcode),
            }?;
            vector(operation.name, vec![fields.arithmetic(operation)])
        }
    }
}

fn movement(fields: &Fields) -> Option<(&'static str, Movement)> {
    let permute = |crosses| Movement::Permute {
        crosses,
        fetches_inactive: bit(fields.halves, 0),
        reads_zero: bit(fields.halves, 1),
    };
    Some(match fields.opcode {
        386 => ("v_readfirstlane_b32", Movement::ReadFirst),
        450 => ("v_movreld_b32", Movement::Indexed { source: false, destination: true }),
        451 => ("v_movrels_b32", Movement::Indexed { source: true, destination: false }),
        452 => ("v_movrelsd_b32", Movement::Indexed { source: true, destination: true }),
        603 => ("v_permlane16_b32", permute(false)),
        604 => ("v_permlanex16_b32", permute(true)),
        864 => ("v_readlane_b32", Movement::Read),
        865 => ("v_writelane_b32", Movement::Write),
        _ => return None,
    })
}

pub(super) fn packed(encoding: &mut Encoding) -> Decoded {
    let opcode = encoding.field(16, 7);
    let mut fields = long_fields(encoding);
    fields.take_extra_words(encoding)?;
    let (low_halves, high_halves) = (encoding.field(11, 3), encoding.field(59, 2) | encoding.field(14, 1) << 2);
    let (low_negated, high_negated) = (encoding.field(61, 3), encoding.field(8, 3));
    if opcode >= 64 {
        return matrix(opcode, &fields, bit(low_halves, 2), low_negated | high_negated << 3);
    }
    let mut operation = vop3p(opcode)?;
    let parts = match opcode {
        ..19 => {
            (fields.halves, fields.negated) = (low_halves, low_negated);
            let low = fields.arithmetic(operation);
            (fields.halves, fields.negated) = (high_halves | 8, high_negated);
            vec![low, fields.arithmetic(operation)]
        }
        32.. => {
            (fields.absolute, fields.negated) = (high_negated, low_negated);
            fields.halves = low_halves | u32::from(opcode == 34) << 3;
            let mut mixed = fields.arithmetic(operation);
            for index in (0..3).filter(|&index| bit(high_halves, index)) {
                mixed.sources[index] = fields.operand(index, fields.sources[index], Kind::F16);
            }
            vec![mixed]
        }
        _ if low_halves != 0 || high_halves & 3 != 3 => return None,
        _ => {
            if let Function::IntegerDot { signed, .. } = &mut operation.function {
                *signed = [0, 1].map(|index| bit(low_negated, index));
            } else {
                fields.negated = high_negated & 3 | low_negated & 4;
            }
            let mut dot = fields.arithmetic(operation);
            for (index, source) in dot.sources[..2].iter_mut().enumerate() {
                source.flipped |= u64::from(operation.result == Kind::F32 && bit(low_negated, index)) << 15;
            }
            vec![dot]
        }
    };
    Some((operation.name.into(), Body::Vector(parts)))
}

fn matrix(opcode: u32, fields: &Fields, is_high: bool, negated: u32) -> Decoded {
    let (name, result, float, width) = match opcode {
        64 => ("v_wmma_f32_16x16x16_f16", Kind::F32, Some(Kind::F16), 16),
        65 => ("v_wmma_f32_16x16x16_bf16", Kind::F32, Some(Kind::BF16), 16),
        66 => ("v_wmma_f16_16x16x16_f16", Kind::F16, Some(Kind::F16), 16),
        67 => ("v_wmma_bf16_16x16x16_bf16", Kind::BF16, Some(Kind::BF16), 16),
        68 => ("v_wmma_i32_16x16x16_iu8", Kind::I32, None, 8),
        69 => ("v_wmma_i32_16x16x16_iu4", Kind::I32, None, 4),
        _ => return None,
    };
    let [left, right, addend] = fields.sources;
    if float.is_some() && negated != 0 || left.min(right) < VECTORS || fields.shuffle.is_some() {
        return None;
    }
    let operand = |code| Operand::new(code, result).half(is_high && result.width() == 16 && code >= VECTORS);
    let (addend, destination) = (operand(addend), operand(VECTORS + fields.destination));
    let (signed, clamp) = ([bit(negated, 0), bit(negated, 1)], fields.modifiers.clamp);
    Some((
        name.into(),
        Body::Matrix(Matrix { float, width, signed, clamp, factors: [left, right], addend, destination }),
    ))
}

pub(super) fn dual(encoding: &mut Encoding) -> Decoded {
    let first_destination = encoding.field(56, 8);
    let second_destination = encoding.field(49, 7) << 1 | !first_destination & 1;
    let (first_name, first) = dual_part(encoding, encoding.field(22, 4), first_destination, 0)?;
    let (second_name, second) = dual_part(encoding, encoding.field(17, 5), second_destination, 32)?;
    Some((format!("{first_name} :: {second_name}"), Body::Vector(vec![first, second])))
}

fn dual_part(encoding: &mut Encoding, opcode: u32, destination: u32, start: u32) -> Option<(String, Arithmetic)> {
    const AS_VOP2: [u32; 19] = [43, 45, 44, 8, 3, 4, 5, 7, 0, 1, 16, 15, 2, 2, 0, 0, 37, 24, 27];
    let single = *AS_VOP2.get(opcode as usize)?;
    let operation = match opcode {
        8 => vop1(1)?,
        13 => Operation { name: "v_dot2acc_f32_bf16", ..vop3p(26)? },
        _ => vop2(single)?,
    };
    let sources = [encoding.operand(encoding.field(start, 9)), VECTORS + encoding.field(start + 9, 8), ZERO];
    let mut fields =
        Fields { opcode: VOP2 + single, destination, sources, mask_in: VCC, is_short: true, ..Fields::default() };
    place_implied_source(encoding, &mut fields)?;
    Some((operation.name.replacen("v_", "v_dual_", 1), fields.arithmetic(operation)))
}
