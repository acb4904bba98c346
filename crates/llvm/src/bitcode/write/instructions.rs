//! The record of each instruction.

use super::body::Body;
use super::constants::Field;
use super::globals::Symbol;
use super::stream::signed;
use crate::bitcode::instruction_codes::*;
use crate::bitcode::operations::{self, CASTS, OPERATORS};
use crate::spelling::intrinsic_name;
use lemmac_ir::{
    Access, AttrList, AttrSet, Attribute, Flags, Intrinsic, Kind, Op, Ordering, Result, TailKind, Type, Value,
};

const EXPLICIT_CALL_TYPE: u64 = 1 << 15;

/// The number of a binary operator or a cast.
pub fn operator(op: Op) -> u64 {
    let of_floats = || (0..OPERATORS.len()).position(|code| operations::binary(code as u64, Type::FLOAT) == Ok(op));
    let position = |all: &[Op]| all.iter().position(|&known| known == op);
    position(&OPERATORS).or(position(&CASTS)).or_else(of_floats).expect("only the back end has other operations") as u64
}

pub fn predicate(op: Op, own: u8) -> u64 {
    u64::from(own) + if op == Op::ICmp { 32 } else { 0 }
}

pub fn flag_bits(op: Op, flags: Flags) -> u64 {
    let is_set = |&bit: &u64| {
        let meaning = operations::flags(op, bit);
        meaning != Flags::NONE && meaning != Flags::FAST && flags.has(meaning)
    };
    if flags == Flags::NONE { 0 } else { (0..8).map(|bit| 1 << bit).filter(is_set).sum() }
}

pub fn alignment(bytes: u64) -> u64 {
    u64::from(bytes.trailing_zeros()) + 1
}

impl Body<'_, '_> {
    fn push_type(&mut self, ty: Type) {
        self.fields.push(self.writer.ty(ty));
    }

    /// It counts back from the next result, and wraps around for a later value.
    fn push_number(&mut self, number: u64) {
        self.fields.push((self.next.wrapping_sub(number) as u32).into());
    }

    /// An operand whose type the record implies.
    fn push_plain(&mut self, value: Value) {
        let number = self.number(value);
        self.push_number(number);
    }

    /// Its type follows it if it is not defined yet.
    fn push_typed(&mut self, value: Value) {
        self.push_plain(value);
        if self.number(value) >= self.next {
            self.push_type(self.function.ty(value));
        }
    }

    /// Each position is that of an operand, and says whether the record implies its type.
    fn push_operands(&mut self, value: Value, positions: &[(usize, bool)]) {
        for &(position, is_implied) in positions {
            let operand = self.function.operand(value, position);
            if is_implied { self.push_plain(operand) } else { self.push_typed(operand) }
        }
    }

    fn push_all_typed(&mut self, value: Value) {
        self.function.operands(value).for_each(|operand| self.push_typed(operand));
    }

    fn push_flags(&mut self, op: Op, flags: Flags) {
        self.fields.extend(Some(flag_bits(op, flags)).filter(|&bits| bits != 0));
    }

    fn push_successors(&mut self, terminator: Value) {
        for edge in self.function.successors(self.function[terminator].block()) {
            self.fields.push(self.position(edge.block));
        }
    }

    /// The file's first two scopes are LLVM's own, of which the second is the default.
    fn push_ordering(&mut self, access: Access) {
        self.fields.extend([access.ordering() as u64, access.scope() as u64 + 1]);
    }

    /// Fills the fields, and returns the code.
    pub fn instruction(&mut self, value: Value) -> Result<u32> {
        let op = self.function.op(value);
        Ok(match op {
            _ if let Some(intrinsic) = op.intrinsic() => self.intrinsic_call(value, intrinsic)?,
            _ if op.is_call() => self.call(value)?,
            _ if op.is_terminator() => self.terminator(value),
            _ if op.has_access() => self.access(value),
            Op::Alloca => self.alloca(value),
            Op::Gep | Op::PtrAdd => self.address(value),
            Op::LandingPad => self.landing_pad(value),
            _ => {
                let code = self.computation(value);
                self.push_flags(op, self.function[value].flags);
                code
            }
        })
    }

    fn computation(&mut self, value: Value) -> u32 {
        const PAIR: &[(usize, bool)] = &[(0, false), (1, true)];
        const TRIPLE: &[(usize, bool)] = &[(0, false), (1, true), (2, false)];
        let (function, inst) = (self.function, self.function[value]);
        let (code, operands, last): (_, &[_], _) = match inst.op {
            Op::Phi => {
                self.push_type(inst.ty);
                for (operand, edge) in function.operands(value).zip(function.predecessors(inst.block())) {
                    let distance = self.next as i64 - self.number(operand) as i64;
                    self.fields.extend([signed(distance), self.position(edge.block)]);
                }
                return PHI;
            }
            Op::VaArg => {
                self.push_type(function.ty(function.operand(value, 0)));
                (VA_ARG, &[(0, true)], Some(self.writer.ty(inst.ty)))
            }
            op if op.is_cast() => {
                self.push_all_typed(value);
                self.push_type(inst.ty);
                (CAST, &[], Some(operator(op)))
            }
            Op::ICmp | Op::FCmp => (COMPARE, PAIR, Some(predicate(inst.op, inst.aux))),
            Op::Select => (SELECT, &[(1, false), (2, true), (0, false)], None),
            Op::ExtractElement => (EXTRACT_ELEMENT, &[(0, false), (1, false)], None),
            Op::InsertElement => (INSERT_ELEMENT, TRIPLE, None),
            Op::ShuffleVector => (SHUFFLE, TRIPLE, None),
            Op::ExtractValue => (EXTRACT_VALUE, &[(0, false)], Some(inst.extra().into())),
            Op::InsertValue => (INSERT_VALUE, &[(0, false), (1, false)], Some(inst.extra().into())),
            Op::FNeg => (NEGATE, &[(0, false)], Some(0)),
            Op::Freeze => (FREEZE, &[(0, false)], None),
            op => (BINARY, PAIR, Some(operator(op))),
        };
        self.push_operands(value, operands);
        self.fields.extend(last);
        code
    }

    fn address(&mut self, value: Value) -> u32 {
        let inst = self.function[value];
        let source = match inst.op {
            Op::Gep => self.writer.ty(inst.extra_type()),
            _ if inst.extra() == 1 => self.writer.ty(Type::I8),
            _ => self.writer.array_type(inst.extra().into(), Type::I8),
        };
        self.fields.extend([flag_bits(Op::Gep, inst.flags), source]);
        self.push_all_typed(value);
        GEP
    }

    fn alloca(&mut self, value: Value) -> u32 {
        const EXPLICIT_TYPE: u64 = 1 << 6;
        let (inst, count) = (self.function[value], self.function.operand(value, 0));
        let (align, number) = (alignment(inst.align()), self.number(count));
        self.push_type(inst.extra_type());
        self.push_type(self.function.ty(count));
        self.fields.extend([number, align & 31 | align >> 5 << 8 | EXPLICIT_TYPE, inst.ty.address_space().into()]);
        ALLOCA
    }

    fn landing_pad(&mut self, value: Value) -> u32 {
        let (function, inst) = (self.function, self.function[value]);
        self.push_type(inst.ty);
        self.fields.extend([inst.extra().into(), function.operand_count(value) as u64]);
        for clause in function.operands(value) {
            self.fields.push((function.ty(clause).kind() == Kind::Array).into());
            self.push_typed(clause);
        }
        LANDING_PAD
    }

    fn access(&mut self, value: Value) -> u32 {
        let (inst, access) = (self.function[value], self.function[value].access());
        let (is_atomic, is_volatile) = (access.ordering() != Ordering::NotAtomic, access.is_volatile().into());
        match inst.op {
            Op::Fence => {}
            Op::Load | Op::Store => {
                self.function.operands(value).rev().for_each(|operand| self.push_typed(operand));
                self.fields.extend((inst.op == Op::Load).then(|| self.writer.ty(inst.ty)));
                self.fields.extend([alignment(inst.align()), is_volatile]);
            }
            Op::CmpXchg => {
                self.push_operands(value, &[(0, false), (1, false), (2, true)]);
                self.fields.push(is_volatile);
            }
            _ => {
                self.push_all_typed(value);
                self.fields.extend([access.rmw_op() as u64, is_volatile]);
            }
        }
        if is_atomic {
            self.push_ordering(access);
        }
        if inst.op == Op::CmpXchg {
            self.fields.extend([access.failure_ordering() as u64, access.is_weak().into()]);
        }
        self.fields.extend(matches!(inst.op, Op::CmpXchg | Op::AtomicRmw).then(|| alignment(inst.align())));
        match inst.op {
            Op::Fence => FENCE,
            Op::Load => [LOAD, ATOMIC_LOAD][usize::from(is_atomic)],
            Op::Store => [STORE, ATOMIC_STORE][usize::from(is_atomic)],
            Op::CmpXchg => CMPXCHG,
            _ => ATOMIC_RMW,
        }
    }

    fn terminator(&mut self, value: Value) -> u32 {
        let (function, op) = (self.function, self.function.op(value));
        if matches!(op, Op::Switch | Op::IndirectBr) {
            self.push_type(function.ty(function.operand(value, 0)));
            self.push_operands(value, &[(0, true)]);
        }
        match op {
            Op::Switch => {
                for (index, edge) in function.successors(function[value].block()).iter().enumerate() {
                    let case = (index > 0).then(|| self.number(function.operand(value, index)));
                    self.fields.extend(case.into_iter().chain([self.position(edge.block)]));
                }
                SWITCH
            }
            Op::IndirectBr => {
                self.push_successors(value);
                INDIRECT_BRANCH
            }
            Op::Br | Op::CondBr => {
                self.push_successors(value);
                function.operands(value).for_each(|condition| self.push_plain(condition));
                BRANCH
            }
            Op::Ret | Op::Resume => {
                self.push_all_typed(value);
                if op == Op::Ret { RETURN } else { RESUME }
            }
            _ => UNREACHABLE,
        }
    }

    fn push_call_bits(&mut self, bits: u64, flags: Flags) {
        const HAS_FLAGS: u64 = 1 << 17;
        self.fields.push(bits | EXPLICIT_CALL_TYPE | if flag_bits(Op::Call, flags) == 0 { 0 } else { HAS_FLAGS });
        self.push_flags(Op::Call, flags);
    }

    fn call(&mut self, value: Value) -> Result<u32> {
        const EXPLICIT_INVOKE_TYPE: u64 = 1 << 13;
        let (function, inst) = (self.function, self.function[value]);
        let (site, callee) = (function.call_site(value), function.operand(value, 0));
        self.fields.push(self.writer.attribute_list(site.attributes)?);
        if inst.op == Op::Invoke {
            self.fields.push(u64::from(site.convention.0) | EXPLICIT_INVOKE_TYPE);
            self.push_successors(value);
        } else {
            let tail = match site.tail {
                TailKind::None => 0,
                TailKind::Tail => 1,
                TailKind::MustTail => 1 << 14 | 1,
                TailKind::NoTail => 1 << 16,
            };
            self.push_call_bits(u64::from(site.convention.0) << 1 | tail, inst.flags);
        }
        let function_type = self.writer.ty(site.function_type);
        self.fields.push(function_type);
        if function.op(callee) == Op::Asm {
            let asm = self.writer.inline_asm(function, callee, function_type);
            self.push_number(self.writer.resolve(asm));
        } else {
            self.push_typed(callee);
        }
        let fixed = self.writer.module.types.signature(site.function_type).parameters.len();
        for (index, argument) in function.operands(value).skip(1).enumerate() {
            if index < fixed { self.push_plain(argument) } else { self.push_typed(argument) }
        }
        Ok(if inst.op == Op::Invoke { INVOKE } else { CALL })
    }

    fn intrinsic_call(&mut self, value: Value, intrinsic: Intrinsic) -> Result<u32> {
        let (function, inst, module) = (self.function, self.function[value], self.writer.module);
        let is_transfer = matches!(inst.op, Op::MemCpy | Op::MemMove | Op::MemSet);
        let (destination, source) = if is_transfer { inst.transfer_aligns() } else { (1, 1) };
        let aligned =
            |align| AttrSet::new((align > 1).then(|| Attribute::Int("align".into(), align)).into_iter().collect());
        let parameters = [destination, if inst.op == Op::MemSet { 1 } else { source }].map(aligned).into();
        self.fields.push(self.writer.new_attribute_list(&AttrList { parameters, ..AttrList::default() })?);
        self.push_call_bits(0, if !is_transfer && inst.ty.is_float() { inst.flags } else { Flags::NONE });

        let types: Vec<Type> = function
            .operands(value)
            .map(|operand| function.ty(operand))
            .chain(is_transfer.then_some(Type::I1))
            .collect();
        let (function_type, name) = (
            self.writer.function_type(inst.ty, &types, false),
            intrinsic_name(&module.types, function, value, intrinsic),
        );
        self.writer.intrinsics.insert(name.clone(), function_type);
        let callee = Field::Global(self.writer.globals.number(Symbol::Intrinsic(name)));
        self.fields.push(function_type);
        self.push_number(self.writer.resolve(callee));
        function.operands(value).for_each(|operand| self.push_plain(operand));
        if is_transfer {
            let is_volatile = self.writer.integer(Type::I1, inst.access().is_volatile().into());
            self.push_number(self.writer.resolve(is_volatile));
        }
        Ok(CALL)
    }
}
