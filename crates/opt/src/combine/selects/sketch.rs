//! A small expression that is not built yet, so that a search can weigh and test many before it builds one.

use crate::combine::Walk;
use crate::combine::compares::dying;
use lemmac_ir::{Function, Inst, IntPredicate, Op, Type, Value, low_mask};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Existing(Value),
    Number(u64),
    /// Its operands are the expressions that end just before it.
    Operation(Op, u8),
}

/// In postfix order, each step with its type.
#[derive(Clone)]
pub(super) struct Sketch(SmallVec<[(Step, Type); 10]>);

impl Sketch {
    pub(super) fn of(function: &Function, value: Value) -> Self {
        Self(smallvec::smallvec![(Step::Existing(value), function.ty(value))])
    }

    pub(super) fn number(ty: Type, bits: u64) -> Self {
        Self(smallvec::smallvec![(Step::Number(bits & low_mask(ty.width())), ty)])
    }

    pub(super) fn ty(&self) -> Type {
        self.0[self.0.len() - 1].1
    }

    fn join(&self, op: Op, aux: u8, ty: Type, others: &[&Self]) -> Self {
        let mut steps = self.0.clone();
        others.iter().for_each(|other| steps.extend_from_slice(&other.0));
        steps.push((Step::Operation(op, aux), ty));
        Self(steps)
    }

    pub(super) fn binary(&self, op: Op, right: &Self) -> Self {
        self.join(op, 0, self.ty(), &[right])
    }

    pub(super) fn with_number(&self, op: Op, right: u64) -> Self {
        self.binary(op, &Self::number(self.ty(), right))
    }

    pub(super) fn not(&self) -> Self {
        self.with_number(Op::Xor, u64::MAX)
    }

    pub(super) fn abs(&self, minimum_is_poison: bool) -> Self {
        self.binary(Op::Abs, &Self::number(Type::I1, minimum_is_poison.into()))
    }

    pub(super) fn compare(&self, predicate: IntPredicate, right: &Self) -> Self {
        self.join(Op::ICmp, predicate as u8, self.ty().with_element(Type::I1), &[right])
    }

    pub(super) fn three_way(&self, op: Op, right: &Self, ty: Type) -> Self {
        self.join(op, 0, ty, &[right])
    }

    pub(super) fn select(&self, if_true: &Self, if_false: &Self) -> Self {
        self.join(Op::Select, 0, if_true.ty(), &[if_true, if_false])
    }

    /// Truncated, or extended with `extension`.
    pub(super) fn resize(&self, extension: Op, ty: Type) -> Self {
        match self.ty().width().cmp(&ty.width()) {
            std::cmp::Ordering::Less => self.join(extension, 0, ty, &[]),
            std::cmp::Ordering::Equal => self.clone(),
            std::cmp::Ordering::Greater => self.join(Op::Trunc, 0, ty, &[]),
        }
    }

    /// How many instructions it has.
    pub(super) fn cost(&self) -> usize {
        self.0.iter().filter(|(step, _)| matches!(step, Step::Operation(..))).count()
    }

    pub(super) fn existing(&self) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(|&(step, _)| if let Step::Existing(value) = step { Some(value) } else { None })
    }

    /// Computes each step from its type, its operands and the first operand's type.
    pub(super) fn evaluate<T: Copy>(&self, mut compute: impl FnMut(Step, Type, &[T], Type) -> Option<T>) -> Option<T> {
        let (mut results, mut types) = (SmallVec::<[T; 8]>::new(), SmallVec::<[Type; 8]>::new());
        for &(step, ty) in &self.0 {
            let first = results.len() - if let Step::Operation(op, _) = step { op.arity()? } else { 0 };
            let result = compute(step, ty, &results[first..], types.get(first).copied().unwrap_or(ty))?;
            results.truncate(first);
            results.push(result);
            types.truncate(first);
            types.push(ty);
        }
        results.pop()
    }
}

/// How many instructions die if `root` is replaced by something that uses only `kept`.
pub(super) fn saving(function: &Function, root: Value, kept: &[Value]) -> usize {
    dying(function, root, kept) as usize
}

impl Walk<'_> {
    pub(super) fn is_cheaper(&self, sketch: &Sketch, root: Value) -> bool {
        sketch.cost() < saving(self.function, root, &sketch.existing().collect::<SmallVec<[Value; 8]>>())
    }

    pub(super) fn build_sketch(&mut self, anchor: Value, sketch: &Sketch) -> Option<Value> {
        sketch.evaluate(|step, ty, operands, _| {
            Some(match step {
                Step::Existing(value) => value,
                Step::Number(bits) => self.function.int(ty, bits),
                Step::Operation(op, aux) => self.build(anchor, Inst::new(op, ty).with_aux(aux), operands),
            })
        })
    }
}
