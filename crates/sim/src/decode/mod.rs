//! From bytes to instructions. An encoding that is unknown, or has a field that is not simulated, decodes to nothing.

pub mod memory;
pub mod scalar;
pub mod vector;

use crate::Result;
use crate::bits::low_mask;

pub const VCC: u32 = 106;
pub const NULL: u32 = 124;
pub const M0: u32 = 125;
pub const EXEC: u32 = 126;
pub const LITERAL: u32 = 255;
/// The operand code of v0.
pub const VECTORS: u32 = 256;

pub struct Instruction {
    pub name: String,
    pub size: usize,
    pub literal: u32,
    pub body: Body,
}

pub enum Body {
    Scalar(scalar::Arithmetic),
    Control(scalar::Control),
    /// One or two operations, which read all their sources before either writes.
    Vector(Vec<vector::Arithmetic>),
    CrossLane(vector::CrossLane),
    Matrix(vector::Matrix),
    ScalarLoad(memory::ScalarLoad),
    Memory(memory::Transfer),
}

type Decoded = Option<(String, Body)>;

/// The bits of the longest instruction that could start here, and how many of them this one has taken.
struct Encoding {
    bits: u128,
    size: usize,
    literal: Option<u32>,
}

impl Encoding {
    fn field(&self, start: u32, width: u32) -> u32 {
        ((self.bits >> start) as u64 & low_mask(width)) as u32
    }

    fn flag(&self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    fn signed(&self, start: u32, width: u32) -> i64 {
        i64::from(self.field(start, width)) << (64 - width) >> (64 - width)
    }

    fn next_word(&mut self) -> u32 {
        self.size += 4;
        self.field(8 * (self.size as u32 - 4), 32)
    }

    /// Takes the literal that follows the instruction, if this operand code asks for it.
    fn operand(&mut self, code: u32) -> u32 {
        if code == LITERAL && self.literal.is_none() {
            self.literal = Some(self.next_word());
        }
        code
    }
}

pub fn decode(code: &[u8]) -> Result<Instruction> {
    let mut bytes = [0; 16];
    let available = code.len().min(12);
    bytes[..available].copy_from_slice(&code[..available]);
    let bits = u128::from_le_bytes(bytes);
    let mut encoding = Encoding { bits, size: if bits >> 30 & 3 == 3 { 8 } else { 4 }, literal: None };
    let decoded = match encoding.field(26, 6) {
        0..0b100000 => vector::short(&mut encoding),
        0b100000..0b110000 => scalar::decode(&mut encoding),
        0b110010 => vector::dual(&mut encoding),
        0b110011 if encoding.field(23, 3) == 0 => vector::packed(&mut encoding),
        0b110101 => vector::long(&mut encoding),
        0b110110 => memory::data_share(&encoding),
        0b110111 => memory::flat(&encoding),
        0b111000 => memory::buffer(&encoding),
        0b111101 => memory::scalar(&encoding),
        _ => None,
    };
    let Encoding { size, literal, .. } = encoding;
    match decoded {
        _ if size > available => fail!("the code ends inside an instruction"),
        Some((name, body)) => Ok(Instruction { name, size, literal: literal.unwrap_or(0), body }),
        None => fail!("unknown or unsupported instruction [{}]", show_bytes(&code[..size])),
    }
}

pub fn show_bytes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
}

/// The mnemonic and the size of the instruction that these bytes start with, if the simulator can run it.
pub fn identify(code: &[u8]) -> Result<(String, usize)> {
    decode(code).map(|instruction| (instruction.name, instruction.size))
}
