//! One instruction with its final operands, as bits and as text.

use crate::encoding::{Encoding, Format, Unit, constant_text, modifier, row_control_text};
use crate::registers::{EXEC, LITERAL, NULL, SCALAR_COUNT, SCALAR_SCRATCH, VCC, is_vector, style, units_of};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Reg, Row};
use smallvec::SmallVec;

/// Consecutive registers, or with one unit a special register or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    pub first: Reg,
    pub units: u16,
}

impl From<Reg> for Span {
    fn from(first: Reg) -> Self {
        Self { first, units: 1 }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub results: SmallVec<[Span; 2]>,
    pub inputs: SmallVec<[Span; 4]>,
    /// The row's own immediate, then the modifiers or the cache bits, then the literal.
    pub immediates: [i64; 3],
}

impl Span {
    pub fn overlaps(self, other: Self) -> bool {
        self.first.0 < other.first.0 + other.units && other.first.0 < self.first.0 + self.units && self.first != NULL
    }

    pub fn text(self, literal: i64) -> String {
        let (letter, number) = if is_vector(self.first) { ('v', self.first.0 - 256) } else { ('s', self.first.0) };
        match self.first {
            NULL => "null".into(),
            EXEC => "exec_lo".into(),
            VCC => if self.units == 2 { "vcc" } else { "vcc_lo" }.into(),
            SCALAR_SCRATCH => "vcc_hi".into(),
            LITERAL => format!("{literal:#x}"),
            Reg(other) if letter == 's' && other >= SCALAR_COUNT => constant_text(other).unwrap_or_default(),
            _ if self.units == 1 => format!("{letter}{number}"),
            _ => format!("{letter}[{number}:{}]", number + self.units - 1),
        }
    }
}

impl Instruction {
    #[inline]
    pub fn new(opcode: Opcode, results: &[Span], inputs: &[Span], immediates: [i64; 3]) -> Self {
        Self { opcode, results: SmallVec::from_slice(results), inputs: SmallVec::from_slice(inputs), immediates }
    }

    pub fn row(&self) -> &'static Row {
        &ROWS[self.opcode.row()]
    }

    fn encoding(&self) -> Encoding {
        Encoding::of(self.opcode).expect("pseudo-instructions are expanded before they are encoded")
    }

    pub fn unit(&self) -> Unit {
        self.encoding().unit
    }

    pub fn format(&self) -> Format {
        self.encoding().format
    }

    pub fn is_load(&self) -> bool {
        self.encoding().is_load
    }

    /// The inputs that are encoded. A tied one only says what the result's register held before.
    fn sources(&self) -> &[Span] {
        let is_tied = self.row().registers.last().is_some_and(|kind| kind.is_tied) && self.unit() != Unit::Matrix;
        &self.inputs[..self.inputs.len() - usize::from(is_tied)]
    }

    fn clamps(&self) -> bool {
        let Encoding { saturates, format, .. } = self.encoding();
        saturates || format == Format::Vop3Packed && self.immediates[1] & modifier::CLAMP != 0
    }

    /// Whether a vector ALU instruction has an encoding of 32 bits. Those of 16-bit types reach too few registers.
    fn is_short(&self) -> bool {
        if self.clamps() {
            return false;
        }
        let Encoding { format, has_16_bits, .. } = self.encoding();
        let is_plain = self.immediates[1] == 0 && !has_16_bits;
        match format {
            Format::Vop1 => is_plain,
            Format::Vop2 => is_plain && is_vector(self.inputs[1].first),
            _ => false,
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let number =
            |spans: &[Span], index: usize, absent: u32| spans.get(index).map_or(absent, |span| span.first.0.into());
        let (Encoding { format, code, .. }, sources) = (self.encoding(), self.sources());
        let (result, [a, b, c]) =
            (number(&self.results, 0, 0) & 0xff, [0, 1, 2].map(|index| number(sources, index, 0)));
        let (code, [own, bits, literal]) = (u32::from(code), self.immediates.map(|immediate| immediate as u32));
        let (negated, absolute) = ((bits / modifier::NEGATE as u32) & 7, (bits / modifier::ABSOLUTE as u32) & 7);
        let sources = a | b << 9 | c << 18 | negated << 29;
        let (clamp, lane_options) = (u32::from(self.clamps()), (bits / modifier::FETCH_INACTIVE as u32) & 3);
        let long = |code: u32, middle: u32| [0xd400_0000 | code << 16 | clamp << 15 | middle << 8 | result, sources];
        let words: &[u32] = match format {
            Format::Sop1 => &[0xbe80_0000 | result << 16 | code << 8 | a],
            Format::Sop2 => &[0x8000_0000 | code << 23 | result << 16 | b << 8 | a],
            Format::Sopc => &[0xbf00_0000 | code << 16 | b << 8 | a],
            Format::Sopp => &[0xbf80_0000 | code << 16 | own & 0xffff],
            Format::Sopk => &[0xb000_0000 | code << 23 | (result | a) << 16 | own & 0xffff],
            Format::Smem => {
                &[0xf400_0000 | code << 18 | result << 6 | a >> 1, own & 0x1f_ffff | u32::from(NULL.0) << 25]
            }
            Format::Vop1 if self.is_short() => &[0x7e00_0000 | result << 17 | code << 9 | a],
            Format::Vop2 if self.is_short() => &[code << 25 | result << 17 | (b & 0xff) << 9 | a],
            Format::Vop1 => &long(0x180 + code, absolute),
            Format::Vop2 => &long(0x100 + code, absolute),
            Format::Vopc | Format::Vop3 => &long(code, absolute | lane_options << 3),
            Format::Dual => &super::dual::encode(self),
            Format::Dpp16 => &[0x7e00_00fa | result << 17 | code << 9, a & 0xff | own << 8 | lane_options << 18],
            Format::Dpp8 => &[0x7e00_00e9 | result << 17 | code << 9, a & 0xff | own << 8],
            Format::Vop3Carry => &long(code, number(&self.results, 1, NULL.0.into())),
            Format::Vop3Packed => {
                let high = u32::from(bits & modifier::HIGH_HALVES as u32 != 0);
                &[0xcc00_4000 | code << 16 | clamp << 15 | high << 13 | result, sources | 3 << 27]
            }
            Format::Mubuf => &[0xe000_0000 | code << 18, 0],
            Format::Ds => {
                &[0xd800_0000 | code << 18 | own & 0xffff, a & 0xff | (b & 0xff) << 8 | (c & 0xff) << 16 | result << 24]
            }
            Format::Flat | Format::Scratch | Format::Global => {
                let (segment, has_vector) = (format as u32 - Format::Flat as u32, a >= 256);
                let (data, scalar) = if self.inputs.len() == 3 { (b & 0xff, c) } else { (0, b) };
                let cache = (bits & 3) << 14 | (bits & 4) << 11;
                let vector = if has_vector { a & 0xff | u32::from(format == Format::Scratch) << 23 } else { 0 };
                &[
                    0xdc00_0000 | code << 18 | segment << 16 | cache | own & 0x1fff,
                    vector | data << 8 | scalar << 16 | result << 24,
                ]
            }
        };
        let has_literal = self.inputs.iter().any(|input| input.first == LITERAL);
        for word in words.iter().chain(has_literal.then_some(&literal)) {
            out.extend_from_slice(&word.to_le_bytes());
        }
    }

    fn input_text(&self, position: usize, format: Format) -> String {
        let (input, [_, bits, literal]) = (self.inputs[position], self.immediates);
        if input.first == NULL && matches!(format, Format::Global | Format::Scratch) {
            return "off".into();
        }
        let mut text = input.text(literal);
        for (bit, function) in [(modifier::ABSOLUTE, "abs"), (modifier::NEGATE, "neg")] {
            if format.is_valu() && format != Format::Vop3Packed && bits & bit << position != 0 {
                text = format!("{function}({text})");
            }
        }
        text
    }

    /// Without a branch's target.
    pub fn text(&self) -> String {
        if self.opcode == rows::DUAL {
            return super::dual::text(self);
        }
        let (row, format, [own, bits, _]) = (&ROWS[self.opcode.row()], self.format(), self.immediates);
        let mut operands: Vec<String> = self.results.iter().map(|result| result.text(0)).collect();
        if format == Format::Vop3Carry && operands.len() == 1 {
            operands.push("null".into());
        }
        operands.extend(
            (0..self.sources().len() - usize::from(format == Format::Flat))
                .map(|position| self.input_text(position, format)),
        );
        let has_number = row.immediates.first() == Some(&lemmac_codegen::machine::Immediate::Number);
        let mut suffixes = String::new();
        match format {
            _ if self.opcode == rows::WAIT => operands.push(super::waits::text(own)),
            _ if self.opcode == rows::DELAY => operands.push(super::hints::delay_text(own)),
            Format::Sopp | Format::Sopk | Format::Smem if has_number => operands.push(format!("{own:#x}")),
            Format::Vop3 if bits & (modifier::FETCH_INACTIVE | modifier::READ_ZERO) != 0 => {
                let [first, second] = [modifier::FETCH_INACTIVE, modifier::READ_ZERO].map(|bit| (bits / bit) & 1);
                suffixes = format!(" op_sel:[{first},{second}]");
            }
            Format::Dpp16 => {
                let control = row_control_text(own & 0x1ff).unwrap_or_default();
                suffixes = format!(" {control} row_mask:{:#x} bank_mask:{:#x}", own >> 20, own >> 16 & 15);
                suffixes.extend((bits & modifier::READ_ZERO != 0).then_some(" bound_ctrl:1"));
            }
            Format::Dpp8 => suffixes = format!(" dpp8:{:?}", Vec::from_iter((0..8).map(|lane| own >> (3 * lane) & 7))),
            Format::Vop3Packed => {
                let signs = format!(" neg_lo:[{},{},0]", bits & 1, bits >> 1 & 1);
                let options = [(modifier::HIGH_HALVES, " op_sel:[0,0,1]"), (3 * modifier::NEGATE, &signs)];
                suffixes.extend(options.into_iter().filter(|option| bits & option.0 != 0).map(|option| option.1));
            }
            Format::Ds | Format::Flat | Format::Scratch | Format::Global => {
                suffixes = if own == 0 { suffixes } else { format!(" offset:{own}") };
                suffixes.extend(
                    [" glc", " slc", " dlc"]
                        .into_iter()
                        .enumerate()
                        .filter(|(bit, _)| bits >> bit & 1 == 1)
                        .map(|entry| entry.1),
                );
            }
            _ => {}
        }
        suffixes.extend(self.clamps().then_some(" clamp"));
        let is_scalar_result =
            row.registers.first().is_some_and(|kind| kind.style == style::SCALAR && units_of(kind.class) == 1);
        let size = match format {
            Format::Vop1 if is_scalar_result || operands.is_empty() => "",
            Format::Vop1 | Format::Vop2 | Format::Vopc => {
                if self.is_short() {
                    "_e32"
                } else {
                    "_e64"
                }
            }
            _ => "",
        };
        format!("{}{size} {}{suffixes}", row.text, operands.join(", "))
    }
}
