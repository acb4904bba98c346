//! What the instruction table's one field holds: a format and an opcode. The format says where the operands go.

use crate::rows::ROWS;
use lemmac_codegen::machine::{Opcode, Row};
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    /// No registers, and a 16-bit immediate or a branch's distance.
    Sopp,
    Sopk,
    Smem,
    /// These three also have a form of 32 bits, for simple operands.
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    /// With a second result, a mask.
    Vop3Carry,
    Vop3Packed,
    Dual,
    /// A move from another lane, within 16 lanes or within 8.
    Dpp16,
    Dpp8,
    Ds,
    Flat,
    Scratch,
    Global,
    /// Only the invalidations of caches, which have no operands.
    Mubuf,
}

macro_rules! formats {
    ($($function:ident $format:ident,)*) => {
        const FORMATS: &[Format] = &[$(Format::$format,)*];

        $(pub fn $function(opcode: i64) -> Option<i64> {
            Some((Format::$format as i64) << 16 | opcode)
        })*
    };
}

formats! {
    sop1 Sop1, sop2 Sop2, sopc Sopc, sopp Sopp, sopk Sopk, smem Smem, vop1 Vop1, vop2 Vop2, vopc Vopc, vop3 Vop3,
    vop3_carry Vop3Carry, vop3p Vop3Packed, vopd Dual, dpp16 Dpp16, dpp8 Dpp8,
    ds Ds, flat Flat, scratch Scratch, global Global, mubuf Mubuf,
}

impl Format {
    pub fn is_valu(self) -> bool {
        (Self::Vop1..=Self::Dpp8).contains(&self)
    }
}

/// The part of the hardware that runs an instruction, as far as hazards and hints tell them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    /// It starts only when all vector instructions have finished.
    Memory,
    Other,
}

const TRANSCENDENTALS: [&str; 7] = ["v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"];

/// What follows from the field and the mnemonic of a row that is no pseudo-instruction.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub format: Format,
    pub code: u16,
    pub unit: Unit,
    pub saturates: bool,
    pub has_16_bits: bool,
    pub is_load: bool,
}

impl Encoding {
    /// Many passes ask it of each instruction, so a row is read only once.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<Self> {
        static KNOWN: [OnceLock<Option<Encoding>>; ROWS.len()] = [const { OnceLock::new() }; ROWS.len()];
        let row = usize::from(opcode.0.checked_sub(Opcode::FIRST_ROW)?);
        *KNOWN[row].get_or_init(|| Self::read(&ROWS[row]))
    }

    fn read(row: &Row) -> Option<Self> {
        let (word, mnemonic) = (row.encode?(&[0; 4], &[0; 3])?, row.text);
        let format = FORMATS[word as usize >> 16];
        let unit = match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc => Unit::Scalar,
            Format::Sopp | Format::Sopk | Format::Smem => Unit::Other,
            Format::Vop1 if TRANSCENDENTALS.iter().any(|start| mnemonic.starts_with(start)) => Unit::Transcendental,
            Format::Vop3Packed if mnemonic.starts_with("v_wmma_") => Unit::Matrix,
            Format::Ds | Format::Flat | Format::Scratch | Format::Global | Format::Mubuf => Unit::Memory,
            _ => Unit::Vector,
        };
        Some(Self {
            format,
            code: word as u16,
            unit,
            saturates: row.name.ends_with(".sat"),
            has_16_bits: format.is_valu() && mnemonic.contains("16") && !mnemonic.contains("ubyte"),
            is_load: matches!(unit, Unit::Memory | Unit::Other) && mnemonic.contains("_load_"),
        })
    }
}

pub fn opcode(bits: u32) -> u32 {
    bits
}

pub fn field(value: i64, _width: u32, shift: u32) -> Option<u32> {
    Some((value as u32) << shift)
}

pub fn sum(left: i64, right: i64) -> Option<i64> {
    left.checked_add(right)
}

/// The operand numbers 240 to 248, as doubles.
const INLINE_FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532];
const INLINE_HALVES: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];

/// The operand number that stands for a constant of `width` bits, if one does.
pub fn inline_constant(bits: u64, width: u32) -> Option<u16> {
    match lemmac_ir::sign_extend(bits, width) {
        small @ 0..=64 => return Some(128 + small as u16),
        small @ -16..0 => return Some((192 - small) as u16),
        _ => {}
    }
    let position = match width {
        16 => INLINE_HALVES.iter().position(|&half| half == bits & 0xffff),
        32 => INLINE_FLOATS.iter().position(|&float| u64::from((float as f32).to_bits()) == bits),
        _ => INLINE_FLOATS.iter().position(|float| float.to_bits() == bits),
    };
    position.map(|position| 240 + position as u16)
}

/// The text of an operand number that is a constant.
pub fn constant_text(number: u16) -> Option<String> {
    Some(match number {
        128..=192 => (number - 128).to_string(),
        193..=208 => format!("-{}", number - 192),
        235 => "src_shared_base".into(),
        237 => "src_private_base".into(),
        240..=248 => format!("{:?}", INLINE_FLOATS[usize::from(number - 240)]),
        _ => return None,
    })
}

/// Immediate 1 of a vector ALU instruction: one bit for each source, from these positions on.
pub mod modifier {
    pub const NEGATE: i64 = 1;
    pub const ABSOLUTE: i64 = 1 << 3;
    /// For WMMA: the accumulator is in the high halves, and the sum saturates.
    pub const HIGH_HALVES: i64 = 1 << 6;
    pub const CLAMP: i64 = 1 << 7;
    /// For moves between lanes: an inactive lane can be read, and a missing one reads as zero.
    pub const FETCH_INACTIVE: i64 = 1 << 8;
    pub const READ_ZERO: i64 = 1 << 9;
}

/// The text of a DPP instruction's choice of lanes, if gfx11 has that choice.
pub fn row_control_text(control: i64) -> Option<String> {
    let amount = control & 15;
    Some(match control {
        0..=0xff => format!("quad_perm:{:?}", [0, 2, 4, 6].map(|shift| control >> shift & 3)),
        0x101..=0x10f => format!("row_shl:{amount}"),
        0x111..=0x11f => format!("row_shr:{amount}"),
        0x121..0x130 => format!("row_ror:{amount}"),
        0x140 => "row_mirror".into(),
        0x141 => "row_half_mirror".into(),
        0x150..0x160 => format!("row_share:{amount}"),
        0x160..0x170 => format!("row_xmask:{amount}"),
        _ => return None,
    })
}
