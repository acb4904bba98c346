//! One phase's walk: the table of parts, and the splitting of arguments, phis, calls and returns.

use super::{OriginalTypes, PartTypes, Phase, aggregates, legal_parts, vectors};
use crate::Legality;
use crate::prepare::build::{Values, refuse};
use lemmac_ir::{Block, Builder, Error, Function, Inst, IntPredicate, Module, Op, Result, Type, Value, fold};

/// Building an aggregate member by member takes time and room quadratic in its size.
const MAX_AGGREGATE_BYTES: u64 = 1 << 14;

#[derive(Default)]
pub(super) struct Buffers {
    blocks: Vec<Block>,
    order: Vec<Value>,
    /// By value: the start and the length of its parts.
    ranges: Vec<(u32, u32)>,
    /// Each is retained until the phase ends.
    parts: Vec<Value>,
    /// Likewise.
    split: Vec<Value>,
}

pub(super) enum Outcome {
    Unchanged,
    /// The result, in the phase's legal types: one value if its type is not split, and none if it is `void`.
    Parts(Values),
    /// The result, or `NONE` for `void`, from simpler instructions that the phase has yet to visit.
    Simpler(Value),
}

impl Outcome {
    pub fn one(value: Value) -> Self {
        Self::Parts(Values::from_slice(&[value]))
    }
}

pub(super) struct Pass<'a> {
    pub module: &'a Module,
    pub function: &'a mut Function,
    pub legality: &'a dyn Legality,
    pub originals: &'a mut OriginalTypes,
    pub buffers: &'a mut Buffers,
    pub phase: Phase,
    /// New instructions go before it.
    pub current: Value,
}

impl Pass<'_> {
    pub fn run(&mut self) -> Result<()> {
        let first_new = self.function.value_count();
        let Buffers { blocks, order, ranges, parts, split } = &mut *self.buffers;
        ranges.clear();
        parts.clear();
        split.clear();
        order.clear();
        self.function.reverse_postorder(blocks);
        order.extend(blocks.iter().flat_map(|&block| self.function.instructions(block)));
        self.split_arguments()?;
        for index in 0..self.buffers.order.len() {
            self.visit(self.buffers.order[index])?;
        }
        for index in 0..self.buffers.split.len() {
            self.fill_phis(self.buffers.split[index]);
        }
        for &value in self.buffers.split.iter().rev() {
            self.function.release(value);
            if self.function.is_live(value) {
                self.function.remove(value);
            }
        }
        self.buffers.parts.iter().for_each(|&part| self.function.release(part));
        for index in first_new..self.function.value_count() {
            self.function.remove_if_unused(Value::new(index));
        }
        Ok(())
    }

    /// It recurses only into simpler instructions, a few levels deep.
    fn visit(&mut self, value: Value) -> Result<()> {
        let inst = self.function[value];
        let concerns = |value| self.phase.concerns(self.ty(value));
        if inst.block().is_none() || !(concerns(value) || self.function.operands(value).any(concerns)) {
            return Ok(());
        }
        if self.phase == Phase::Aggregates {
            self.check_size(value)?;
            self.function.operands(value).try_for_each(|operand| self.check_size(operand))?;
        }
        self.current = value;
        let first_new = self.function.value_count();
        let outcome = match inst.op {
            Op::Call | Op::Ret => self.split_call(value),
            Op::Phi | Op::Part if !self.is_split(inst.ty) => Outcome::Unchanged,
            Op::Phi => {
                let phis = self.part_types(inst.ty).into_iter().map(|ty| self.builder().node(Op::Phi, ty, &[]));
                Outcome::Parts(phis.collect())
            }
            Op::Part => Outcome::Parts(self.result_parts(self.function.operand(value, 0), inst.ty, inst.extra())),
            Op::Invoke | Op::LandingPad | Op::Resume => return Err(self.refuse(value, "exception handling")),
            Op::VaArg => return Err(self.refuse(value, "the instruction 'va_arg'")),
            _ => match self.phase {
                Phase::Aggregates => self.split_aggregate(value)?,
                Phase::Vectors => self.legalize_vector(value)?,
                Phase::Integers => self.expand_integer(value)?,
            },
        };
        match outcome {
            Outcome::Unchanged => {}
            Outcome::Parts(parts) if self.is_split(inst.ty) => self.record(value, &parts),
            Outcome::Parts(parts) if parts.is_empty() => self.function.remove(value),
            Outcome::Parts(parts) => self.function.replace(value, parts[0]),
            Outcome::Simpler(result) => {
                if result.is_some() {
                    self.function.replace(value, result)
                } else {
                    self.function.remove(value)
                }
                for index in first_new..self.function.value_count() {
                    self.visit(Value::new(index))?;
                }
            }
        }
        Ok(())
    }

    fn check_size(&self, value: Value) -> Result<()> {
        let ty = self.ty(value);
        if ty.is_aggregate() && self.module.types.store_size(ty) > MAX_AGGREGATE_BYTES {
            return Err(self.refuse(value, format_args!("a struct or array value of over {MAX_AGGREGATE_BYTES} bytes")));
        }
        Ok(())
    }

    pub fn refuse(&self, value: Value, what: impl std::fmt::Display) -> Error {
        refuse(self.module, self.function, value, what)
    }

    pub fn refuse_operation(&self, value: Value, ty: Type) -> Error {
        self.refuse(value, format_args!("'{}' of {ty}", self.function.op(value).name()))
    }

    pub fn is_split(&self, ty: Type) -> bool {
        self.phase.concerns(ty) && !(ty.is_vector() && self.legality.is_legal_vector(ty))
    }

    fn part_types(&self, ty: Type) -> PartTypes {
        let (part, count) = match self.phase {
            Phase::Aggregates => return aggregates::leaf_types(&self.module.types, ty),
            Phase::Vectors => vectors::layout(self.legality, ty),
            Phase::Integers => (Type::I64, ty.width().div_ceil(64)),
        };
        PartTypes::from_elem(part, count as usize)
    }

    fn record(&mut self, value: Value, new_parts: &[Value]) {
        let Buffers { ranges, parts, split, .. } = &mut *self.buffers;
        ranges.resize(self.function.value_count(), (0, 0));
        ranges[value.index()] = (parts.len() as u32, new_parts.len() as u32);
        parts.extend(new_parts.iter().map(|&part| self.function.retain(part)));
        split.push(self.function.retain(value));
    }

    /// The parts of a value that the walk has passed, or the value itself if its type is not split.
    pub fn parts(&mut self, value: Value) -> Values {
        if self.function.is_constant(value) && self.phase.concerns(self.ty(value)) {
            return match self.phase {
                Phase::Aggregates => self.constant_leaves(value),
                Phase::Vectors => self.constant_vector(value),
                Phase::Integers => self.constant_words(value),
            };
        }
        if !self.is_split(self.ty(value)) {
            return Values::from_slice(&[value]);
        }
        let (start, length) = self.buffers.ranges[value.index()];
        self.buffers.parts[start as usize..][..length as usize]
            .iter()
            .map(|&part| self.function.resolve(part))
            .collect()
    }

    pub fn operand_parts(&mut self, value: Value, index: usize) -> Values {
        self.parts(self.function.operand(value, index))
    }

    /// The parts in exactly the types of [`Self::part_types`]. Only a mask can have others.
    fn canonical_parts(&mut self, value: Value) -> Values {
        let ty = self.ty(value);
        if self.phase == Phase::Vectors && vectors::is_mask(ty) {
            return self.mask_parts(value, vectors::layout(self.legality, ty).0.width());
        }
        self.parts(value)
    }

    fn split_arguments(&mut self) -> Result<()> {
        for argument in std::mem::take(&mut self.function.arguments) {
            if self.is_split(self.ty(argument)) {
                self.check_size(argument)?;
                let types = self.part_types(self.ty(argument));
                let parts: Values = types.into_iter().map(|ty| self.function.add_argument(ty)).collect();
                self.record(argument, &parts);
            } else {
                self.function[argument] = self.function[argument].with_extra(self.function.arguments.len() as u32);
                self.function.arguments.push(argument);
            }
        }
        Ok(())
    }

    fn fill_phis(&mut self, value: Value) {
        if self.function.op(value) != Op::Phi {
            return;
        }
        let phis = self.parts(value);
        for index in 0..self.function.operand_count(value) {
            self.current = self.function.last(self.function.predecessors(self.function[value].block())[index].block);
            for (&phi, part) in phis.iter().zip(self.canonical_parts(self.function.operand(value, index))) {
                self.function.push_phi_operand(phi, part);
            }
        }
    }

    fn split_call(&mut self, value: Value) -> Outcome {
        let (mut inst, operands) = (self.function[value], self.function.operand_list(value));
        let result = inst.ty;
        if !self.is_split(result) && !operands.iter().any(|&operand| self.is_split(self.ty(operand))) {
            return Outcome::Unchanged;
        }
        let flattened: Values = operands.iter().flat_map(|&operand| self.canonical_parts(operand)).collect();
        let mut call = value;
        let outcome = if !self.is_split(result) {
            self.function.rewrite(value, inst, &flattened);
            Outcome::Unchanged
        } else {
            let types = self.part_types(result);
            inst.ty = if let [only] = types[..] { only } else { Type::VOID };
            call = self.builder().build(inst, &flattened);
            if types.len() == 1 { Outcome::one(call) } else { Outcome::Parts(self.result_parts(call, result, 0)) }
        };
        if inst.op == Op::Call {
            let arguments = operands[1..].iter().map(|&operand| self.function.ty(operand));
            let earlier = self.originals.calls.remove(&value);
            self.originals
                .calls
                .insert(call, earlier.unwrap_or_else(|| std::iter::once(result).chain(arguments).collect()));
        }
        outcome
    }

    /// Each is numbered by the first of the legal parts that it will end as.
    fn result_parts(&mut self, call: Value, ty: Type, mut number: u32) -> Values {
        let types = self.part_types(ty);
        let make = |ty| {
            let part = self.builder().build(Inst::new(Op::Part, ty).with_extra(number), &[call]);
            number += legal_parts(&self.module.types, self.legality, ty).len() as u32;
            part
        };
        types.into_iter().map(make).collect()
    }

    /// A `select` with a scalar condition, or a `freeze`, of each part.
    pub fn for_each_part(&mut self, value: Value) -> Outcome {
        Outcome::Parts(if self.function.op(value) == Op::Freeze {
            self.operand_parts(value, 0).into_iter().map(|part| self.node(Op::Freeze, self.ty(part), &[part])).collect()
        } else {
            let condition = self.function.operand(value, 0);
            let pairs = self.operand_parts(value, 1).into_iter().zip(self.operand_parts(value, 2));
            pairs.map(|(if_true, if_false)| self.select(condition, if_true, if_false)).collect()
        })
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        self.function.before(self.current)
    }

    /// An instruction, or its value if that is constant.
    pub fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        // Poison must not spread from one part, or from padding, to others.
        let is_number = |&operand: &Value| self.function.op(operand) == Op::Int;
        let folded = operands.iter().all(is_number).then(|| fold(self.function, &self.module.types, inst, operands));
        let folded = folded.flatten().filter(|&constant| self.function.op(constant) == Op::Int);
        folded.unwrap_or_else(|| self.builder().build(inst, operands))
    }

    pub fn node(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.build(Inst::new(op, ty), operands)
    }

    /// Parts are often zero, and nothing tidies up after this pass at `-O0`.
    pub fn binary(&mut self, op: Op, mut left: Value, mut right: Value) -> Value {
        if op.is_commutative() && self.function.op(left) == Op::Int && !self.function.is_zero(right) {
            std::mem::swap(&mut left, &mut right);
        }
        match (op, self.function.as_i64(right)) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, Some(0)) | (Op::And, Some(-1)) => {
                left
            }
            (Op::And | Op::Mul | Op::UMulHigh, Some(0)) => right,
            (Op::Shl | Op::LShr | Op::AShr, _) if self.function.is_zero(left) => left,
            _ => self.node(op, self.ty(left), &[left, right]),
        }
    }

    pub fn binary_with(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.function.signed_int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn cast(&mut self, op: Op, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.node(op, ty, &[value]) }
    }

    pub fn resize(&mut self, extension: Op, value: Value, ty: Type) -> Value {
        self.cast(if self.ty(value).width() > ty.width() { Op::Trunc } else { extension }, value, ty)
    }

    /// Of scalars.
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.build(Inst::new(Op::ICmp, Type::I1).with_aux(predicate as u8), &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.function.as_u64(condition) {
            Some(0) => if_false,
            None if if_true != if_false => self.builder().select(condition, if_true, if_false),
            _ => if_true,
        }
    }
}
