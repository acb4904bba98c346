//! Laws of the functions that are calls in the IR, so that no rule can name them: exponentials, logarithms, powers,
//! `ldexp` and the trigonometric ones.
//!
//! A constant is folded only where the result is exact, so nothing depends on the host's library.

use crate::combine::Walk;
use crate::floats::{Math, MathCall};
use lemmac_ir::{Flags, FloatClasses, FloatFormat, Inst, Op, Type, Value};

/// These promise something of operands, which the parts of a regrouped power need not keep.
const PROMISES: Flags = Flags(Flags::NNAN.0 | Flags::NINF.0);

impl Walk<'_> {
    #[inline]
    pub(in crate::combine) fn math_call(&self, value: Value) -> Option<MathCall> {
        MathCall::of(self.module, self.function, value).filter(|_| !self.state.floats.is_strict)
    }

    pub(in crate::combine) fn simplify_math_call(&mut self, call: Value, math: MathCall) -> Option<Value> {
        let (inst, MathCall { kind, first, last }) = (self.function[call], math);
        if [first, last].iter().any(|&argument| self.function.op(argument) == Op::Poison) {
            return Some(self.function.poison(inst.ty));
        }
        if let Some(constant) = self.only_float_result(call) {
            return Some(constant);
        }
        let (whole, inner) = (self.whole_argument(last), self.math_call(first));
        let regroups = inst.flags.has(Flags::REASSOC);
        match (kind, inner.map(|inner| (inner.kind, inner.first))) {
            (Math::Power | Math::WholePower, _) => self.simplify_power(call, math, whole),
            (Math::Scaling, _) if self.function.op(first) == Op::Undef => Some(self.real_constant(call, f64::NAN)),
            (Math::Scaling, _) if self.function.op(last) == Op::Undef => Some(first),
            (Math::Scaling, _) => self.scale_by_constant(call, first, whole?),
            (Math::Exponential(_) | Math::Cosine | Math::HyperbolicCosine, _) if whole == Some(0) => {
                Some(self.real_constant(call, 1.0))
            }
            (Math::Logarithm(_), _) if whole == Some(1) => Some(self.real_constant(call, 0.0)),
            (Math::Cosine | Math::HyperbolicCosine, _) => self.drop_sign_of_operand(call, 1),
            (Math::Canonical, Some((Math::Canonical, _))) => Some(first),
            (Math::Canonical, _) if self.function.op(first) == Op::Float => {
                let is_plain =
                    self.keeps_subnormals(call) || !self.float_classes(first).meets(FloatClasses::SUBNORMALS);
                is_plain.then_some(first)
            }
            (Math::Exponential(outer), Some((Math::Logarithm(base), argument)))
            | (Math::Logarithm(outer), Some((Math::Exponential(base), argument)))
                if regroups && outer == base =>
            {
                Some(argument)
            }
            (Math::Logarithm(outer), Some((Math::Exponential(base), argument)))
                if regroups && inst.flags.has(Flags::AFN) =>
            {
                let ratio = self.real_constant(call, base / outer);
                Some(self.build(call, Inst::new(Op::FMul, inst.ty).with_flags(inst.flags), &[argument, ratio]))
            }
            _ => None,
        }
    }

    fn whole_argument(&mut self, argument: Value) -> Option<i64> {
        match self.function.op(argument) {
            Op::Float if self.float_classes(argument).is_within(FloatClasses::ZEROS) => Some(0),
            Op::Float => self.whole_constant(argument),
            _ => self.function.as_i64(argument),
        }
    }

    /// The nearest constant of the anchor's type.
    fn real_constant(&mut self, anchor: Value, number: f64) -> Value {
        let ty = self.function.ty(anchor);
        let double = self.float_constant(ty.with_element(Type::DOUBLE), number.to_bits().into());
        match ty.width() {
            64 => double,
            width => self.build(anchor, Inst::new(if width < 64 { Op::FPTrunc } else { Op::FPExt }, ty), &[double]),
        }
    }

    fn simplify_power(&mut self, call: Value, math: MathCall, exponent: Option<i64>) -> Option<Value> {
        let (inst, base) = (self.function[call], math.first);
        let operation = |op| Inst::new(op, inst.ty).with_flags(inst.flags);
        if exponent == Some(0) || self.whole_argument(base) == Some(1) {
            return Some(self.real_constant(call, 1.0));
        }
        match exponent? {
            1 => Some(base),
            2 => Some(self.build(call, operation(Op::FMul), &[base, base])),
            -1 => {
                let one = self.real_constant(call, 1.0);
                // `nsz` on a quotient would also free the sign of an infinity.
                let quotient = Inst::new(Op::FDiv, inst.ty).with_flags(inst.flags.without(Flags::NSZ));
                Some(self.build(call, quotient, &[one, base]))
            }
            exponent if exponent % 2 == 0 => self.drop_sign_of_operand(call, 1),
            _ => None,
        }
    }

    /// A product with a power of two rounds once, as `ldexp` does.
    fn scale_by_constant(&mut self, call: Value, scaled: Value, exponent: i64) -> Option<Value> {
        let inst = self.function[call];
        let format = FloatFormat::of(inst.ty)?;
        let biased = exponent
            .checked_add(format.bias().into())
            .filter(|biased| (1..=2 * i64::from(format.bias())).contains(biased))?;
        let factor = self.float_constant(inst.ty, biased as u128 * format.least_normal());
        Some(self.build(call, Inst::new(Op::FMul, inst.ty).with_flags(inst.flags), &[scaled, factor]))
    }

    /// A compare sees no difference that `canonicalize` makes.
    pub(super) fn compare_without_canonical_form(&mut self, compare: Value) -> Option<Value> {
        let operands = [0, 1].map(|side| self.function.operand(compare, side));
        let plain = operands.map(|operand| {
            self.math_call(operand).filter(|math| math.kind == Math::Canonical).map_or(operand, |math| math.first)
        });
        (plain != operands && self.keeps_subnormals(plain[0])).then(|| self.build_like(compare, compare, &plain))
    }

    /// A product or a quotient of powers that share their base or their exponent, under `reassoc`.
    #[inline]
    pub(super) fn join_powers(&mut self, root: Value) -> Option<Value> {
        let sides = [0, 1].map(|side| self.function.operand(root, side));
        if !self.function[root].flags.has(Flags::REASSOC)
            || sides.iter().all(|&side| self.function.op(side) != Op::Call)
        {
            return None;
        }
        let dies = |side: &Value| self.function[*side].uses() == 1 + u32::from(sides[0] == sides[1]);
        let dying = sides.map(|side| Some(side).filter(dies));
        let mut joined = dying.into_iter().flatten().filter_map(|power| self.join_with_power(root, power, sides));
        joined.next().or_else(|| self.multiply_by_inverse_power(root, sides))
    }

    fn join_with_power(&mut self, root: Value, power: Value, sides: [Value; 2]) -> Option<Value> {
        let (inst, math, callee) = (self.function[root], self.math_call(power)?, self.function.operand(power, 0));
        let (is_product, flags) = (inst.op == Op::FMul, inst.flags.without(PROMISES));
        let operation = |op| Inst::new(op, inst.ty).with_flags(flags);
        let sum = operation(if is_product { Op::FAdd } else { Op::FSub });
        let like = sides.map(|side| self.math_call(side).filter(|_| self.function.operand(side, 0) == callee));
        let operands = match (math.kind, like) {
            (Math::Exponential(_), [Some(left), Some(right)]) => {
                vec![callee, self.build(root, sum, &[left.last, right.last])]
            }
            (Math::Power, [Some(left), Some(right)])
                if is_product && left.last == right.last && left.first != right.first =>
            {
                vec![callee, self.build(root, operation(Op::FMul), &[left.first, right.first]), left.last]
            }
            (Math::Power | Math::WholePower, _) => {
                let mut exponent_of = |side: usize| match like[side] {
                    Some(other) if other.first == math.first => Some(other.last),
                    _ if sides[side] != math.first => None,
                    _ if math.kind == Math::Power => Some(self.real_constant(root, 1.0)),
                    _ => Some(self.function.int(self.function.ty(math.last), 1)),
                };
                let exponents = [exponent_of(0)?, exponent_of(1)?];
                let exponent = if math.kind == Math::Power {
                    self.build(root, sum, &exponents)
                } else {
                    self.join_whole_exponents(root, exponents)?
                };
                vec![callee, math.first, exponent]
            }
            _ => return None,
        };
        Some(self.build_call(root, power, flags, &operands))
    }

    /// Their sum for a product, or their difference for a quotient, if that cannot wrap.
    fn join_whole_exponents(&mut self, root: Value, exponents: [Value; 2]) -> Option<Value> {
        let ty = Some(self.function.ty(exponents[0])).filter(|ty| ty.width() > 1)?;
        let (left, right) = (self.bounds(exponents[0])?.range(true), self.bounds(exponents[1])?.range(true));
        let (op, low, high) = match self.function.op(root) {
            Op::FMul => (Op::Add, left.0 + right.0, left.1 + right.1),
            _ => (Op::Sub, left.0 - right.1, left.1 - right.0),
        };
        let limit = 1 << (ty.width() - 1);
        (-limit <= low && high < limit).then(|| self.build(root, Inst::new(op, ty).with_flags(Flags::NSW), &exponents))
    }

    fn multiply_by_inverse_power(&mut self, root: Value, [top, power]: [Value; 2]) -> Option<Value> {
        let (inst, math) = (self.function[root], self.math_call(power)?);
        let is_wanted = inst.op == Op::FDiv && inst.flags.has(Flags::ARCP) && self.function[power].uses() == 1;
        if !is_wanted
            || !matches!(math.kind, Math::Exponential(_) | Math::Power)
            || !self.float_negates_freely(math.last)
        {
            return None;
        }
        let (mut operands, flags) = (self.function.operand_list(power), inst.flags.without(PROMISES));
        *operands.last_mut()? = self.negate_float(root, math.last);
        let inverse = self.build_call(root, power, flags, &operands);
        Some(self.build(root, Inst::new(Op::FMul, inst.ty).with_flags(flags), &[top, inverse]))
    }
}
