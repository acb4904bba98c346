//! Instructions other than calls and memory operations.

use super::lexer::Token;
use super::{Parser, Placed};
use crate::common::{extract_path, insert_path};
use lemmac_ir::{Flags, FloatPredicate, Inst, IntPredicate, Op, Result, TailKind, Type, Value, gep_type};
use smallvec::SmallVec;

/// The opcode that a word starts. `br` may turn out to have a condition.
#[rustfmt::skip]
#[inline]
pub fn instruction_op(word: &[u8]) -> Option<Op> {
    use Op::*;
    Some(match word {
        b"add" => Add, b"sub" => Sub, b"mul" => Mul, b"udiv" => UDiv, b"sdiv" => SDiv, b"urem" => URem,
        b"srem" => SRem, b"shl" => Shl, b"lshr" => LShr, b"ashr" => AShr, b"and" => And, b"or" => Or, b"xor" => Xor,
        b"icmp" => ICmp, b"fneg" => FNeg, b"fadd" => FAdd, b"fsub" => FSub, b"fmul" => FMul, b"fdiv" => FDiv,
        b"frem" => FRem, b"fcmp" => FCmp, b"trunc" => Trunc, b"zext" => ZExt, b"sext" => SExt, b"fptrunc" => FPTrunc,
        b"fpext" => FPExt, b"fptoui" => FPToUI, b"fptosi" => FPToSI, b"uitofp" => UIToFP, b"sitofp" => SIToFP,
        b"ptrtoint" => PtrToInt, b"ptrtoaddr" => PtrToAddr, b"inttoptr" => IntToPtr, b"addrspacecast" => AddrSpaceCast,
        b"bitcast" => BitCast, b"select" => Select, b"freeze" => Freeze, b"phi" => Phi, b"getelementptr" => Gep,
        b"extractelement" => ExtractElement, b"insertelement" => InsertElement, b"shufflevector" => ShuffleVector,
        b"extractvalue" => ExtractValue, b"insertvalue" => InsertValue, b"alloca" => Alloca, b"load" => Load,
        b"store" => Store, b"atomicrmw" => AtomicRmw, b"cmpxchg" => CmpXchg, b"fence" => Fence, b"va_arg" => VaArg,
        b"call" => Call, b"landingpad" => LandingPad, b"ret" => Ret, b"br" => Br, b"switch" => Switch,
        b"indirectbr" => IndirectBr, b"invoke" => Invoke, b"resume" => Resume, b"unreachable" => Unreachable,
        _ => return None,
    })
}

fn allowed_flags(op: Op) -> Flags {
    use Op::*;
    match op {
        Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        Or => Flags::DISJOINT,
        ZExt | UIToFP => Flags::NNEG,
        ICmp => Flags::SAMESIGN,
        Gep => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FPTrunc | FPExt | Select | Phi | Call => Flags::FAST,
        _ => Flags::NONE,
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn flags(&mut self, op: Op) -> Result<Flags> {
        let mut flags = Flags::NONE;
        loop {
            let flag = match self.lexer.word() {
                b"nuw" => Flags::NUW,
                b"nsw" => Flags::NSW,
                b"inbounds" => Flags::INBOUNDS | Flags::NUSW,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NNEG,
                b"samesign" => Flags::SAMESIGN,
                b"nusw" => Flags::NUSW,
                b"reassoc" => Flags::REASSOC,
                b"nnan" => Flags::NNAN,
                b"ninf" => Flags::NINF,
                b"nsz" => Flags::NSZ,
                b"arcp" => Flags::ARCP,
                b"contract" => Flags::CONTRACT,
                b"afn" => Flags::AFN,
                b"fast" => Flags::FAST,
                _ => return Ok(flags),
            };
            if !allowed_flags(op).has(flag) {
                return Err(self.lexer.error(format!("'{}' cannot be '{}'", op.name(), self.lexer.word_str())));
            }
            flags = flags | flag;
            self.lexer.advance();
        }
    }

    /// Zero unless `op` is a compare.
    pub(super) fn predicate(&mut self, op: Op) -> Result<u8> {
        Ok(match op {
            Op::ICmp => self.lexer.expect_named("an integer predicate", IntPredicate::from_name)? as u8,
            Op::FCmp => self.lexer.expect_named("a float predicate", FloatPredicate::from_name)? as u8,
            _ => 0,
        })
    }

    #[inline]
    pub(super) fn emit(&mut self, inst: Inst, operands: &[Value]) -> Result<Value> {
        Ok(self.function.append(self.body.block, inst.with_loc(self.body.loc), operands))
    }

    /// Takes a comma, unless metadata attachments follow it.
    #[inline]
    pub(super) fn has_more(&mut self) -> bool {
        self.lexer.advance_if(self.lexer.is(b',') && self.lexer.next_byte() != b'!')
    }

    /// A comma, a type and a value.
    #[inline]
    pub(super) fn next_operand(&mut self) -> Result<Value> {
        self.lexer.expect(b',')?;
        self.typed_value()
    }

    /// Returns `NONE` for a call that became a debug record.
    pub(super) fn instruction(&mut self) -> Result<Value> {
        let Some(op) = instruction_op(self.lexer.word()) else { return self.rare_instruction() };
        let start = self.lexer.start;
        self.lexer.advance();
        match op {
            Op::Load => self.load(),
            Op::Store => self.store(),
            Op::Alloca => self.alloca(),
            Op::AtomicRmw => self.atomic_rmw(),
            Op::CmpXchg => self.compare_exchange(),
            Op::Fence => self.fence(),
            Op::Call | Op::Invoke => self.call(op, TailKind::None),
            Op::LandingPad => self.landing_pad(),
            Op::ExtractValue | Op::InsertValue => self.member_access(op),
            _ if op.is_terminator() => self.terminator(op),
            _ => self.computation(op),
        }
        .at(start)
    }

    fn rare_instruction(&mut self) -> Result<Value> {
        let start = self.lexer.start;
        let tail = match self.lexer.word() {
            b"tail" => TailKind::Tail,
            b"musttail" => TailKind::MustTail,
            b"notail" => TailKind::NoTail,
            b"callbr" => return self.refuse("callbr"),
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                return self.refuse(format_args!("Windows exception handling ({})", self.lexer.word_str()));
            }
            _ if self.lexer.token == Token::Label || self.lexer.is(b'}') => {
                return Err(self
                    .lexer
                    .error("the block before this does not end in a terminator such as 'br' or 'ret'"));
            }
            _ => return Err(self.lexer.expected("an instruction")),
        };
        self.lexer.advance();
        self.lexer.expect_word("call")?;
        self.call(Op::Call, tail).at(start)
    }

    fn computation(&mut self, op: Op) -> Result<Value> {
        let flags = self.flags(op)?;
        let predicate = self.predicate(op)?;
        let ty = self.ty()?;
        let inst = |result| Inst::new(op, result).with_flags(flags).with_aux(predicate);
        match op {
            Op::Gep => return self.address(flags, ty),
            Op::Phi => return self.phi(inst(ty)),
            _ => {}
        }
        let first = self.value(ty)?;
        match op {
            Op::FNeg | Op::Freeze => self.emit(inst(ty), &[first]),
            Op::ExtractElement => {
                let index = self.next_operand()?;
                self.emit(inst(ty.scalar()), &[first, index])
            }
            Op::Select | Op::InsertElement | Op::ShuffleVector => {
                let (second, third) = (self.next_operand()?, self.next_operand()?);
                let result = match op {
                    Op::Select => self.function.ty(second),
                    Op::ShuffleVector if ty.is_vector() => ty.with_lanes(self.function.ty(third).lanes()),
                    _ => ty,
                };
                self.emit(inst(result), &[first, second, third])
            }
            _ if op.is_cast() || op == Op::VaArg => {
                if op == Op::VaArg { self.lexer.expect(b',') } else { self.lexer.expect_word("to") }?;
                let result = self.ty()?;
                self.emit(inst(result), &[first])
            }
            _ => {
                self.lexer.expect(b',')?;
                let second = self.value(ty)?;
                let result = if matches!(op, Op::ICmp | Op::FCmp) { ty.with_element(Type::I1) } else { ty };
                self.emit(inst(result), &[first, second])
            }
        }
    }

    fn address(&mut self, flags: Flags, source: Type) -> Result<Value> {
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        operands.push(self.next_operand()?);
        while self.has_more() {
            operands.push(self.typed_value()?);
        }
        let ty = gep_type(&self.function, &self.module.types, source, &operands)?;
        self.emit(Inst::new(Op::Gep, ty).with_flags(flags).with_extra(source.0), &operands)
    }

    fn phi(&mut self, inst: Inst) -> Result<Value> {
        let first = self.body.incoming.len();
        let mut has_entry = self.lexer.is(b'[');
        while has_entry {
            self.lexer.expect(b'[')?;
            let value = self.value(inst.ty)?;
            self.lexer.expect(b',')?;
            let label = self.label_name()?;
            self.lexer.expect(b']')?;
            self.body.incoming.push((label, value));
            has_entry = self.has_more();
        }
        let phi = self.emit(inst, &[])?;
        self.body.phis.push((phi, first..self.body.incoming.len()));
        Ok(phi)
    }

    fn member_access(&mut self, op: Op) -> Result<Value> {
        let aggregate = self.typed_value()?;
        let member = if op == Op::InsertValue { Some(self.next_operand()?) } else { None };
        let mut path: SmallVec<[u32; 4]> = SmallVec::new();
        while self.has_more() {
            path.push(self.lexer.unsigned()?);
        }
        let mut builder = self.function.at_end(self.body.block, self.body.loc);
        match member {
            Some(member) => insert_path(&mut builder, &self.module.types, aggregate, member, &path),
            None => extract_path(&mut builder, &self.module.types, aggregate, &path),
        }
    }

    fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        let cleanup = self.lexer.eat_word("cleanup");
        let mut clauses = Vec::new();
        while self.lexer.eat_word("catch") || self.lexer.eat_word("filter") {
            clauses.push(self.typed_constant()?);
        }
        self.emit(Inst::new(Op::LandingPad, ty).with_extra(cleanup.into()), &clauses)
    }

    fn terminator(&mut self, mut op: Op) -> Result<Value> {
        let mut operands: SmallVec<[Value; 4]> = SmallVec::new();
        match op {
            Op::Ret => match self.ty()? {
                Type::VOID => {}
                ty => operands.push(self.value(ty)?),
            },
            Op::Br if self.lexer.word() == b"label" => self.successor()?,
            Op::Unreachable => {}
            _ => operands.push(self.typed_value()?),
        }
        match op {
            Op::Br if !operands.is_empty() => {
                op = Op::CondBr;
                self.next_successor()?;
                self.next_successor()?;
            }
            Op::Switch => {
                self.next_successor()?;
                self.lexer.expect(b'[')?;
                while !self.lexer.eat(b']') {
                    operands.push(self.typed_constant()?);
                    self.next_successor()?;
                }
            }
            Op::IndirectBr => {
                self.lexer.expect(b',')?;
                self.lexer.expect(b'[')?;
                let mut count = 0;
                while self.lexer.has_item(count, b']')? {
                    self.successor()?;
                    count += 1;
                }
            }
            _ => {}
        }
        self.emit(Inst::new(op, Type::VOID), &operands)
    }

    fn next_successor(&mut self) -> Result<()> {
        self.lexer.expect(b',')?;
        self.successor()
    }
}
