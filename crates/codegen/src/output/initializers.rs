//! Turns a variable's initializer into bytes and relocations.
//!
//! A constant expression is reduced to `plus - minus + offset`, which is all that a linker can compute. The walks
//! recurse, since the readers bound how deep constants nest, and remember what they find, since constants share parts.

use super::image::{Fixup, Image};
use super::symbols::{Place, SymbolId};
use super::{Symbol, refuse};
use lemmac_ir::{ApInt, Error, GlobalId, Op, Result, Value, low_mask, sign_extend};
use object::elf;

/// The most that an initializer needs of its section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Contents {
    Zeros,
    Bytes,
    Addresses,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Sum {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub offset: i64,
}

impl Sum {
    fn number(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, offset: self.offset.wrapping_neg() }
    }

    fn add(self, other: Self) -> Option<Self> {
        let (mut pluses, mut minuses) = ([self.plus, other.plus], [self.minus, other.minus]);
        for plus in &mut pluses {
            if let Some(minus) = minuses.iter_mut().find(|minus| plus.is_some() && *minus == plus) {
                (*plus, *minus) = (None, None);
            }
        }
        let only = |[first, second]: [Option<SymbolId>; 2]| first.and(second).is_none().then_some(first.or(second));
        Some(Self { plus: only(pluses)?, minus: only(minuses)?, offset: self.offset.wrapping_add(other.offset) })
    }
}

/// Where the bytes of a constant go.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub owner: GlobalId,
    pub section: usize,
    pub offset: u64,
}

impl Cursor {
    fn ahead(self, distance: u64) -> Self {
        Self { offset: self.offset + distance, ..self }
    }
}

impl Image<'_> {
    pub fn contents(&mut self, value: Value) -> Contents {
        let constants = &self.module.constants;
        let value = constants.resolve(value);
        if let Some(known) = self.known_contents[value.index()] {
            return known;
        }
        let contents = match constants.op(value) {
            Op::Global | Op::BlockAddress => Contents::Addresses,
            op @ (Op::Aggregate | Op::Expr) => {
                let least = if op == Op::Expr { Contents::Bytes } else { Contents::Zeros };
                constants.operands(value).map(|member| self.contents(member)).fold(least, Contents::max)
            }
            Op::Undef | Op::Poison => Contents::Zeros,
            _ if constants.is_zero(value) => Contents::Zeros,
            _ => Contents::Bytes,
        };
        self.known_contents[value.index()] = Some(contents);
        contents
    }

    /// Requires that the bytes at `at` are still zero.
    pub fn write_constant(&mut self, at: Cursor, value: Value) -> Result<()> {
        if self.contents(value) == Contents::Zeros {
            return Ok(());
        }
        let (constants, types) = (&self.module.constants, &self.module.types);
        let value = constants.resolve(value);
        let ty = constants.ty(value);
        match constants.op(value) {
            Op::Data => {
                let element = types.member(ty, 0).expect("data is an array");
                let (size, stride) = (types.store_size(element), types.size_of(element));
                let run = if size == stride { usize::MAX } else { size as usize };
                for (bytes, index) in constants.data_of(value).chunks(run).zip(0..) {
                    self.write_bytes(at.ahead(index * stride), bytes);
                }
            }
            Op::Int | Op::Float => {
                let bits = constants.bits_of(value);
                (0..ty.lanes().max(1)).for_each(|lane| self.write_lane(at, lane, &bits));
            }
            Op::Aggregate if ty.is_vector() => {
                let width = types.bits_of(ty.scalar());
                for (member, lane) in constants.operands(value).zip(0..) {
                    match constants.op(member) {
                        _ if width.is_multiple_of(8) => {
                            self.write_constant(at.ahead((lane * width / 8).into()), member)?
                        }
                        Op::Int => self.write_lane(at, lane, &constants.bits_of(member)),
                        Op::Undef | Op::Poison => {}
                        _ => return Err(self.unsupported(at.owner, member)),
                    }
                }
            }
            Op::Aggregate => {
                for (member, index) in constants.operands(value).zip(0..) {
                    self.write_constant(at.ahead(types.member_offset(ty, index)), member)?;
                }
            }
            Op::Expr if constants[value].expression_op() == Op::BitCast => {
                self.write_constant(at, constants.operand(value, 0))?;
            }
            _ => {
                let sum = self.evaluate(at.owner, value)?;
                self.write_sum(at, sum, types.bits_of(ty))?;
            }
        }
        Ok(())
    }

    pub fn write_bytes(&mut self, at: Cursor, bytes: &[u8]) {
        self.sections[at.section].bytes[at.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// A vector's lanes are packed bit against bit.
    fn write_lane(&mut self, at: Cursor, lane: u32, bits: &ApInt) {
        let (start, width) = (lane * bits.width(), bits.width());
        if start.is_multiple_of(8) {
            return self.write_bytes(at.ahead((start / 8).into()), &bits.to_bytes());
        }
        let shifted = bits.zext_or_trunc(width + start % 8).shl(start % 8).to_bytes();
        let bytes = &mut self.sections[at.section].bytes[at.offset as usize + start as usize / 8..];
        bytes.iter_mut().zip(shifted).for_each(|(byte, more)| *byte |= more);
    }

    fn write_sum(&mut self, at: Cursor, mut sum: Sum, width: u32) -> Result<()> {
        let owner = &self.module[at.owner];
        let minus = sum.minus.and_then(|minus| self.fixed_place(minus));
        if let (Some(plus), Some(minus)) = (sum.plus.and_then(|plus| self.fixed_place(plus)), minus)
            && plus.0 == minus.0
        {
            sum = Sum::number(sum.offset.wrapping_add(plus.1.wrapping_sub(minus.1) as i64));
        }
        let (symbol, kinds, addend) = match (sum.plus, sum.minus.map(|minus| self.symbols[minus].place)) {
            (None, None) => {
                self.write_lane(at, 0, &ApInt::from_signed(width, sum.offset.into()));
                return Ok(());
            }
            (Some(plus), None) => (plus, self.format.absolute, sum.offset),
            (Some(plus), Some(Place::At { section, offset })) if section == at.section => {
                (plus, self.format.relative, sum.offset.wrapping_add(at.offset.wrapping_sub(offset) as i64))
            }
            _ => return Err(refuse(owner, "it subtracts an address in another section, which ELF cannot express")),
        };
        let kind = match width {
            _ if self.symbols[symbol].kind == elf::STT_TLS => {
                return Err(refuse(owner, "the address of a thread-local variable is not a constant"));
            }
            64 => kinds[0],
            32 => kinds[1],
            _ => return Err(refuse(owner, format!("no relocation puts an address into {width} bits"))),
        };
        self.add_fixup(at.section, Fixup { offset: at.offset, kind, symbol, addend });
        Ok(())
    }

    /// The section and the offset of a symbol that the linker can neither replace nor move within its section.
    fn fixed_place(&self, symbol: SymbolId) -> Option<(usize, u64)> {
        let entry = &self.symbols[symbol];
        let Place::At { section, offset } = entry.place else { return None };
        let is_fixed = entry.binding != elf::STB_WEAK
            && entry.kind != elf::STT_GNU_IFUNC
            && self.sections[section].key.flags & elf::SHF_MERGE == 0;
        is_fixed.then_some((section, offset))
    }

    /// Reduces a scalar of at most 64 bits. The bits of `offset` above its width mean nothing.
    pub fn evaluate(&mut self, owner: GlobalId, value: Value) -> Result<Sum> {
        let constants = &self.module.constants;
        let value = constants.resolve(value);
        let ty = constants.ty(value);
        if ty.is_vector() || self.module.types.bits_of(ty) > 64 {
            return Err(self.unsupported(owner, value));
        }
        let (symbol, offset) = match constants.op(value) {
            Op::Int | Op::Float => return Ok(Sum::number(constants.bits_of(value).low_u64() as i64)),
            Op::Zero | Op::Undef | Op::Poison => return Ok(Sum::default()),
            Op::Global => {
                let (global, offset) = constants.global_of(value);
                (Symbol::Global(global), offset)
            }
            Op::BlockAddress => {
                let (function, block) = constants.block_address_of(value);
                (Symbol::Block(function, block), 0)
            }
            Op::Expr => {
                if let Some(&known) = self.known_sums.get(&value) {
                    return Ok(known);
                }
                let sum = self.evaluate_expression(owner, value)?.ok_or_else(|| self.unsupported(owner, value))?;
                self.known_sums.insert(value, sum);
                return Ok(sum);
            }
            _ => return Err(self.unsupported(owner, value)),
        };
        Ok(Sum { plus: Some(self.symbols.resolve(owner, symbol)?), minus: None, offset })
    }

    fn evaluate_expression(&mut self, owner: GlobalId, value: Value) -> Result<Option<Sum>> {
        let (constants, types) = (&self.module.constants, &self.module.types);
        let operands = constants.operand_list(value);
        let first = self.evaluate(owner, operands[0])?;
        let (from, to) = (types.bits_of(constants.ty(operands[0])), types.bits_of(constants.ty(value)));
        Ok(match constants[value].expression_op() {
            Op::Gep => constants
                .constant_offset(types, constants[value].extra_type(), &operands[1..])
                .and_then(|offset| first.add(Sum::number(offset))),
            Op::Add => first.add(self.evaluate(owner, operands[1])?),
            Op::Sub => first.add(self.evaluate(owner, operands[1])?.negated()),
            op @ (Op::Mul | Op::Xor) => {
                let numbers = first.as_number().zip(self.evaluate(owner, operands[1])?.as_number());
                numbers.map(|(left, right)| {
                    Sum::number(if op == Op::Mul { left.wrapping_mul(right) } else { left ^ right })
                })
            }
            Op::SExt => first.as_number().map(|bits| Sum::number(sign_extend(bits as u64, from))),
            // Where pointers are shorter, zero is an address in use, and null becomes all ones.
            Op::AddrSpaceCast if from != to => (from > to && first.as_number() == Some(0)).then(|| Sum::number(-1)),
            Op::Trunc | Op::ZExt | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::BitCast | Op::AddrSpaceCast => {
                if to <= from {
                    Some(first)
                } else {
                    first.as_number().map(|bits| Sum::number(bits & low_mask(from) as i64))
                }
            }
            _ => None,
        })
        // A relocation's addend must be the true, signed one.
        .map(|sum| sum.map(|sum| Sum { offset: sign_extend(sum.offset as u64, to), ..sum }))
    }

    fn unsupported(&self, owner: GlobalId, value: Value) -> Error {
        let inst = self.module.constants[value];
        let op = if inst.op == Op::Expr { inst.expression_op() } else { inst.op };
        refuse(&self.module[owner], format!("a linker cannot compute its constant '{}' of type {}", op.name(), inst.ty))
    }
}
