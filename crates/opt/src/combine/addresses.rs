//! Address arithmetic and comparisons of pointers, which depend on strides and on objects and so are no rules.

use super::Walk;
use crate::alias::split_offset;
use lemmac_ir::{Attr, Flags, Function, GlobalKind, Inst, IntPredicate, Linkage, MdKind, Op, Type, Value, sign_extend};
use smallvec::SmallVec;

/// How far two pointers are followed to a base that they share, and how many of all those steps may be variable.
const MAX_STEPS: usize = 4;
const MAX_VARIABLE_STEPS: usize = 2;

/// A pointer, and those that it is steps from.
fn bases(function: &Function, pointer: Value) -> impl Iterator<Item = Value> {
    let base = |&step: &Value| (function.op(step) == Op::PtrAdd).then(|| function.operand(step, 0));
    std::iter::successors(Some(pointer), base).take(MAX_STEPS)
}

fn step(like: &Inst, stride: u32, flags: Flags) -> Inst {
    Inst::new(Op::PtrAdd, like.ty).with_extra(stride).with_flags(flags)
}

impl Walk<'_> {
    /// A constant step is in bytes, and follows no other constant step.
    pub(super) fn simplify_step(&mut self, value: Value) -> Option<Value> {
        let inst = self.function[value];
        let (base, index) = (self.function.operand(value, 0), self.function.operand(value, 1));
        let index_type = self.function.ty(index);
        if self.function.op(base) == Op::Poison || self.function.op(index) == Op::Poison {
            return Some(self.function.poison(inst.ty));
        }
        let Some(count) = self.function.as_i64(index) else {
            return (self.split_constant_index(value).or_else(|| self.undo_exact_division(value)))
                .or_else(|| self.cancel_steps(value));
        };
        let offset = count.wrapping_mul(inst.extra().into());
        if offset == 0 {
            return Some(base);
        }
        if inst.extra() != 1 {
            let bytes = self.function.signed_int(index_type, offset);
            return Some(self.build(value, step(&inst, 1, inst.flags), &[base, bytes]));
        }
        let inner = self.function[base];
        if inner.op != Op::PtrAdd || inner.extra() != 1 {
            return None;
        }
        let inner_offset = self.function.as_i64(self.function.operand(base, 1))?;
        let fits =
            inner_offset.checked_add(offset).is_some_and(|sum| sum == sign_extend(sum as u64, index_type.width()));
        let flags = if fits { inst.flags & inner.flags } else { Flags::NONE };
        let bytes = self.function.signed_int(index_type, inner_offset.wrapping_add(offset));
        Some(self.build(value, step(&inst, 1, flags), &[self.function.operand(base, 0), bytes]))
    }

    /// A stride multiplies back what an exact division took from the index.
    fn undo_exact_division(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let (inst, [base, index]) = (function[value], [0, 1].map(|position| function.operand(value, position)));
        let constant = || function.as_i64(function.operand(index, 1)).and_then(|number| u32::try_from(number).ok());
        let divisor = match function.op(index) {
            Op::AShr | Op::LShr => 1u32.checked_shl(constant()?)?,
            Op::SDiv | Op::UDiv => constant()?,
            _ => return None,
        };
        (function[index].flags.has(Flags::EXACT) && divisor == inst.extra()).then_some(())?;
        let is_signed = matches!(function.op(index), Op::AShr | Op::SDiv);
        let flags = if is_signed { inst.flags.without(Flags::NUW) } else { Flags::NONE };
        Some(self.build(value, step(&inst, 1, flags), &[base, function.operand(index, 0)]))
    }

    /// `(p + i) + (j - i)` is `p + j`, and so is `(p + (j - i)) + i`.
    fn cancel_steps(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let (inst, inner) = (function[value], function.operand(value, 0));
        (function.op(inner) == Op::PtrAdd && function[inner].extra() == inst.extra()).then_some(())?;
        let [first, second] = [inner, value].map(|step| function.operand(step, 1));
        let minuend = |difference, subtracted| {
            (function.op(difference) == Op::Sub && function.operand(difference, 1) == subtracted)
                .then(|| function.operand(difference, 0))
        };
        let total = minuend(first, second).or_else(|| minuend(second, first))?;
        Some(self.build(value, step(&inst, inst.extra(), Flags::NONE), &[function.operand(inner, 0), total]))
    }

    /// `p[i + C]` is `(p + i)[C]`, so that neighbouring elements share the variable part.
    fn split_constant_index(&mut self, value: Value) -> Option<Value> {
        let (inst, index) = (self.function[value], self.function.operand(value, 1));
        let extension = self.function[index];
        let is_signed = extension.op == Op::SExt || extension.op == Op::ZExt && extension.flags.has(Flags::NNEG);
        let sum = if is_signed { self.function.operand(index, 0) } else { index };
        let addition = self.function[sum];
        let is_disjoint = addition.op == Op::Or && addition.flags.has(Flags::DISJOINT);
        if addition.op != Op::Add && !is_disjoint
            || addition.uses() != 1
            || extension.uses() != 1
            || sum != index && !addition.flags.has(Flags::NSW) && !is_disjoint
        {
            return None;
        }
        let constant = self.function.as_i64(self.function.operand(sum, 1))?;
        let mut variable = self.function.operand(sum, 0);
        if sum != index {
            variable = self.build(value, Inst::new(Op::SExt, extension.ty), &[variable]);
        }
        let plain = step(&inst, inst.extra(), Flags::NONE);
        let inner = self.build(value, plain, &[self.function.operand(value, 0), variable]);
        let constant = self.function.signed_int(extension.ty, constant);
        Some(self.build(value, plain, &[inner, constant]))
    }

    /// The difference of two pointers that are a few steps from one base.
    pub(super) fn simplify_pointer_difference(&mut self, value: Value) -> Option<Value> {
        let (function, ty) = (&*self.function, self.function.ty(value));
        let pointer = |index| {
            let operand = function.operand(value, index);
            let cast = if function.op(operand) == Op::Trunc { function.operand(operand, 0) } else { operand };
            (function.op(cast) == Op::PtrToInt).then(|| function.operand(cast, 0))
        };
        let (end, start) = (pointer(0)?, pointer(1)?);
        let index_type = self.module.types.index_type(function.ty(end));
        if function.ty(end) != function.ty(start) || ty.width() > index_type.width() || index_type.width() > 64 {
            return None;
        }
        let ((end_base, end_offset), (start_base, start_offset)) =
            (split_offset(function, end), split_offset(function, start));
        if end_base == start_base {
            return Some(self.function.signed_int(ty, end_offset.wrapping_sub(start_offset)));
        }
        let base = bases(function, end).find(|&base| bases(function, start).any(|other| other == base))?;
        let steps_of =
            |pointer, op| bases(function, pointer).take_while(|&step| step != base).map(move |step| (step, op));
        let steps: SmallVec<[_; 8]> = steps_of(end, Op::Add).chain(steps_of(start, Op::Sub)).collect();
        if steps.iter().filter(|step| !function.is_constant(function.operand(step.0, 1))).count() > MAX_VARIABLE_STEPS {
            return None;
        }
        // Each partial sum of two such steps is a distance within one object.
        let is_within = steps.len() <= 2 && steps.iter().all(|step| function[step.0].flags.has(Flags::INBOUNDS));
        let exact = if is_within { Flags::NSW } else { Flags::NONE };
        let mut total = self.function.zero(index_type);
        for (step, op) in steps {
            let (inst, index) = (self.function[step], self.function.operand(step, 1));
            let stride = self.function.int(index_type, inst.extra().into());
            let flags = if inst.flags.has(Flags::NUSW) { Flags::NSW } else { Flags::NONE } | inst.flags & Flags::NUW;
            let bytes = self.build(value, Inst::new(Op::Mul, index_type).with_flags(flags), &[index, stride]);
            total = self.build(value, Inst::new(op, index_type).with_flags(exact), &[total, bytes]);
        }
        Some(self.zero_extend_or_truncate(value, total, ty))
    }

    /// The address of a pointer that was made from an integer. The other way round would lose where a pointer is from.
    pub(super) fn simplify_address_of(&mut self, cast: Value) -> Option<Value> {
        let (function, types) = (&*self.function, &self.module.types);
        let (ty, pointer) = (function.ty(cast), function.operand(cast, 0));
        let (inst, address_type) = (function[pointer], types.index_type(function.ty(pointer)));
        let is_step = inst.op == Op::PtrAdd && inst.uses() == 1;
        let base = if is_step { function.operand(pointer, 0) } else { pointer };
        if !matches!(function.op(base), Op::IntToPtr | Op::Zero)
            || types.layout().non_integral_address_spaces.contains(&inst.ty.address_space())
            || types.bits_of(address_type) != types.bits_of(inst.ty)
        {
            return None;
        }
        let integer =
            if function.op(base) == Op::Zero { self.function.zero(address_type) } else { function.operand(base, 0) };
        let mut address = self.zero_extend_or_truncate(cast, integer, address_type);
        if is_step {
            let factors = [self.function.operand(pointer, 1), self.function.int(address_type, inst.extra().into())];
            let bytes = self.build(cast, Inst::new(Op::Mul, address_type), &factors);
            address = self.build(cast, Inst::new(Op::Add, address_type), &[address, bytes]);
        }
        Some(self.zero_extend_or_truncate(cast, address, ty))
    }

    fn zero_extend_or_truncate(&mut self, anchor: Value, value: Value, ty: Type) -> Value {
        let op = match self.function.ty(value).width().cmp(&ty.width()) {
            std::cmp::Ordering::Less => Op::ZExt,
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Op::Trunc,
        };
        self.build(anchor, Inst::new(op, ty), &[value])
    }

    pub(super) fn simplify_pointer_compare(&mut self, compare: Value) -> Option<Value> {
        let inst = self.function[compare];
        let (left, right) = (self.function.operand(compare, 0), self.function.operand(compare, 1));
        let predicate = inst.int_predicate();
        if left == right {
            return Some(self.function.int(inst.ty, predicate.holds(std::cmp::Ordering::Equal).into()));
        }
        if !predicate.is_equality() {
            return None;
        }
        let ((left_base, left_offset), (right_base, right_offset)) =
            (split_offset(self.function, left), split_offset(self.function, right));
        let equal = if left_base == right_base {
            let width = self.module.types.index_type(self.function.ty(left)).width().min(64);
            sign_extend(left_offset.wrapping_sub(right_offset) as u64, width) == 0
        } else if self.function.op(right) == Op::Zero && self.is_never_null(left) {
            false
        } else {
            return None;
        };
        Some(self.function.int(inst.ty, (equal == (predicate == IntPredicate::Eq)).into()))
    }

    /// Whether an object may lie at null.
    pub(super) fn may_point_to_null(&self, pointer: lemmac_ir::Type) -> bool {
        pointer.address_space() != 0 || self.module.attributes(self.function.id).function.has(Attr::NullPointerIsValid)
    }

    pub(super) fn is_never_null(&self, pointer: Value) -> bool {
        let (module, function) = (self.module, &*self.function);
        let attributes = module.attributes(function.id);
        if self.may_point_to_null(function.ty(pointer)) {
            return false;
        }
        let inst = &function[pointer];
        let is_promised = |set: &lemmac_ir::AttrSet| set.has(Attr::NonNull) || set.int("dereferenceable") > Some(0);
        match inst.op {
            Op::Alloca => true,
            Op::Global => {
                let (id, offset) = function.global_of(pointer);
                let global = &module[id];
                global.linkage != Linkage::ExternWeak
                    && matches!(global.kind, GlobalKind::Variable { .. } | GlobalKind::Function { .. })
                    && (offset == 0
                        || !global.is_function() && offset as u64 <= module.types.size_of(global.value_type))
            }
            // No object lies at null, so only a step of zero stays in bounds there.
            Op::PtrAdd if inst.flags.has(Flags::INBOUNDS) => {
                function.as_i64(function.operand(pointer, 1)).is_some_and(|offset| offset != 0)
                    || function.op(function.operand(pointer, 0)) == Op::Alloca
            }
            Op::Argument => is_promised(attributes.parameter(inst.extra() as usize)),
            Op::Call => module.call_attributes(function, pointer).iter().any(|list| is_promised(&list.result)),
            Op::Load => function.attachment(pointer, MdKind::NONNULL).is_some(),
            _ => false,
        }
    }

    /// A call of `llvm.objectsize`. Unless `settle` is set, an unknown size is left for later.
    pub(super) fn object_size(&mut self, call: Value, settle: bool) -> Option<Value> {
        let (module, ty) = (self.module, self.function.ty(call));
        if !ty.is_scalar_int() || self.function.operand_count(call) < 3 {
            return None;
        }
        let (base, offset) = split_offset(self.function, self.function.operand(call, 1));
        let size = match self.function.op(base) {
            Op::Alloca => (self.function.as_u64(self.function.operand(base, 0)))
                .and_then(|count| count.checked_mul(module.types.size_of(self.function[base].extra_type()))),
            Op::Global => Some(&module[self.function.global_of(base).0])
                .filter(|global| matches!(global.kind, GlobalKind::Variable { .. }))
                .filter(|global| global.is_definition() && !global.linkage.is_interposable())
                .map(|global| module.types.size_of(global.value_type)),
            _ => None,
        };
        let wants_minimum = self.function.as_u64(self.function.operand(call, 2))? != 0;
        match size.filter(|&size| size <= lemmac_ir::low_mask(ty.width())) {
            Some(size) => Some(self.function.int(ty, size.saturating_sub(offset as u64))),
            None => settle.then(|| self.function.signed_int(ty, if wants_minimum { 0 } else { -1 })),
        }
    }
}
