//! The functions that other targets take from a library. There is none here, so they are spelled out.
//!
//! Exponentials, logarithms and sines build on the hardware's estimates for `float`, which are good to about one unit
//! in the last place and know no subnormals. The others are exact.

use super::{all_values, is_placed};
use crate::rows::*;
use crate::select::machine;
use lemmac_codegen::machine::Opcode;
use lemmac_codegen::prepare::build::{Build, split_before};
use lemmac_ir::FloatPredicate::{self, *};
use lemmac_ir::{ApInt, Builder, Flags, Function, Inst, IntPredicate, Module, Op, Type, Value};
use smallvec::SmallVec;
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

/// One result, or two for the functions that return a pair.
type Results = SmallVec<[Value; 2]>;

pub(super) fn expand(module: &Module, function: &mut Function) {
    for value in all_values(function) {
        let (name, first) = match function.op(value) {
            _ if !is_placed(function, value) => continue,
            Op::FRem => ("frem", 0),
            Op::IsFpClass => ("class", 0),
            Op::Call
                if let Some(id) = module.direct_callee(function, value)
                    && let Some(name) = module[id].name.strip_prefix(b"llvm.") =>
            {
                (str::from_utf8(name).ok().and_then(|name| name.split('.').next()).unwrap_or_default(), 1)
            }
            _ => continue,
        };
        let (ty, arguments) = (function.ty(value), &function.operand_list(value)[first..]);
        let member = |index| module.types.member(ty, index);
        let results: Vec<Type> = if ty.is_aggregate() { (0..3).map_while(member).collect() } else { vec![ty] };
        let types: Vec<Type> = arguments.iter().map(|&argument| function.ty(argument)).collect();
        if !is_known(name, &types, &results) {
            continue;
        }
        let results = Code { function, anchor: value }.by_lanes(name, arguments, &results);
        let builder = &mut function.before(value);
        let result = match results[..] {
            [only] => only,
            _ => (0..).zip(results).fold(builder.poison(ty), |whole, (index, member)| {
                builder.build(Inst::new(Op::InsertValue, ty).with_extra(index), &[whole, member])
            }),
        };
        function.replace(value, result);
    }
}

/// The types in an intrinsic's name are not read, so its operands must have the right ones.
fn is_known(name: &str, arguments: &[Type], results: &[Type]) -> bool {
    let Some(&ty) = arguments.first().filter(|ty| ty.is_float() && ty.width() <= 64) else { return false };
    let is_integer = |other: Type| other.is_int() && other.width() <= 64 && other.lanes() == ty.lanes();
    match (name, &arguments[1..], results) {
        ("lround" | "llround" | "lrint" | "llrint", [], &[result]) => is_integer(result),
        ("class", _, _) => ty.scalar() != Type::BFLOAT,
        _ if results.first() != Some(&ty) => false,
        ("exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "sin" | "cos", [], [_]) => ty.width() < 64,
        ("sincos", [], &[_, second]) => second == ty && ty.width() < 64,
        ("pow", &[exponent], [_]) => exponent == ty && ty.width() < 64,
        ("frem" | "minimumnum" | "maximumnum", &[other], [_]) | ("modf", [], &[_, other]) => other == ty,
        ("canonicalize", [], [_]) => true,
        ("powi", &[exponent], [_]) => exponent.is_scalar_int(),
        ("ldexp", &[exponent], [_]) | ("frexp", [], &[_, exponent]) => is_integer(exponent),
        _ => false,
    }
}

/// Builds before one instruction, whose block a loop may split.
struct Code<'a> {
    function: &'a mut Function,
    anchor: Value,
}

impl Code<'_> {
    fn builder(&mut self) -> Builder<'_> {
        self.function.before(self.anchor)
    }

    fn node(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = self.function.ty(operands[0]);
        self.builder().node(op, ty, operands)
    }

    /// Of the type of `model`, which is `float` or `double`.
    fn number(&mut self, model: Value, number: f64) -> Value {
        let ty = self.function.ty(model);
        let bits = if ty == Type::FLOAT { (number as f32).to_bits().into() } else { number.to_bits() };
        self.function.number(ty, &ApInt::new(ty.width(), bits.into()))
    }

    fn with(&mut self, op: Op, left: Value, number: f64) -> Value {
        let right = self.number(left, number);
        self.node(op, &[left, right])
    }

    fn test(&mut self, predicate: FloatPredicate, left: Value, number: f64) -> Value {
        let right = self.number(left, number);
        self.builder().fcmp(predicate, left, right)
    }

    fn choose(&mut self, condition: Value, number: f64, otherwise: Value) -> Value {
        let chosen = self.number(otherwise, number);
        self.builder().select(condition, chosen, otherwise)
    }

    /// Of two `float`s.
    fn either(&mut self, condition: Value, chosen: f64, otherwise: f32) -> Value {
        let otherwise = self.function.number(Type::FLOAT, &ApInt::new(32, otherwise.to_bits().into()));
        self.choose(condition, chosen, otherwise)
    }

    /// Of the rows for `float` and `double`, the one that suits the first operand.
    fn row(&mut self, rows: &[Opcode], operands: &[Value]) -> Value {
        let ty = self.function.ty(operands[0]);
        machine(&mut self.builder(), rows[usize::from(ty == Type::DOUBLE)], ty, operands)
    }

    fn by_lanes(&mut self, name: &str, arguments: &[Value], types: &[Type]) -> Results {
        if !types[0].is_vector() {
            return self.scalar(name, arguments, types);
        }
        let scalars: Vec<Type> = types.iter().map(|ty| ty.scalar()).collect();
        let mut vectors: Results = types.iter().map(|&ty| self.function.poison(ty)).collect();
        for lane in 0..types[0].lanes() {
            let builder = &mut self.builder();
            let pick =
                |&whole: &Value| if builder.ty(whole).is_vector() { builder.extract_lane(whole, lane) } else { whole };
            let lanes: Results = arguments.iter().map(pick).collect();
            for (vector, element) in vectors.iter_mut().zip(self.scalar(name, &lanes, &scalars)) {
                *vector = self.builder().insert_lane(*vector, element, lane);
            }
        }
        vectors
    }

    /// Where 16 bits have no instruction, it computes in `float`.
    fn scalar(&mut self, name: &str, arguments: &[Value], types: &[Type]) -> Results {
        let ty = self.function.ty(arguments[0]);
        let direct = match (name, ty) {
            ("exp2", Type::HALF) => Some(V_EXP_F16),
            ("log2", Type::HALF) => Some(V_LOG_F16),
            ("class", _) => Some([V_CLASS_F16, V_CLASS_F32, V_CLASS_F64][ty.width().ilog2() as usize - 4]),
            _ => None,
        };
        if let Some(row) = direct {
            return [machine(&mut self.builder(), row, types[0], arguments)][..].into();
        }
        let builder = &mut self.builder();
        let widen = |&argument: &Value| match builder.ty(argument) {
            Type::HALF | Type::BFLOAT => builder.cast(Op::FPExt, argument, Type::FLOAT),
            _ => argument,
        };
        let wide: Results = arguments.iter().map(widen).collect();
        let is_loose = ty == Type::HALF || self.function[self.anchor].flags.has(Flags::AFN);
        let results = self.compute(name, [wide[0], wide[wide.len() - 1]], types[0], is_loose);
        let builder = &mut self.builder();
        let narrow = |(result, &ty): (Value, &Type)| match ty.is_float() {
            true => builder.cast(Op::FPTrunc, result, ty),
            false => builder.resize(Op::SExt, result, ty),
        };
        results.into_iter().zip(types).map(narrow).collect()
    }

    fn compute(&mut self, name: &str, [first, second]: [Value; 2], result: Type, is_loose: bool) -> Results {
        let only = match name {
            "sincos" => return [V_SIN_F32, V_COS_F32].map(|row| self.of_angle(row, first)).into(),
            "frexp" => return [self.row(&[V_FREXP_MANT_F32, V_FREXP_MANT_F64], &[first]), self.exponent(first)].into(),
            "modf" => return self.fraction_and_whole(first).into(),
            "sin" => self.of_angle(V_SIN_F32, first),
            "cos" => self.of_angle(V_COS_F32, first),
            "exp2" => self.power_of_two(first),
            "exp" => self.exponential(first, LOG2_E, is_loose),
            "exp10" => self.exponential(first, LOG2_10, is_loose),
            "log2" => self.binary_logarithm(first),
            "log" => self.logarithm(first, LN_2, is_loose),
            "log10" => self.logarithm(first, LOG10_2, is_loose),
            "pow" => self.power(first, second),
            "powi" => self.whole_power(first, second),
            "frem" => self.remainder(first, second),
            "ldexp" => self.scaled(first, second),
            "canonicalize" => self.quiet(first),
            // The instructions order zeros, and pass over a NaN once it is quiet.
            "minimumnum" | "maximumnum" => {
                let rows =
                    if name == "minimumnum" { [V_MINNUM_F32, V_MINNUM_F64] } else { [V_MAXNUM_F32, V_MAXNUM_F64] };
                let operands = [first, second].map(|operand| self.quiet(operand));
                self.row(&rows, &operands)
            }
            _ => {
                let whole = self.node(if name.ends_with("round") { Op::Round } else { Op::Rint }, &[first]);
                self.builder().cast(Op::FPToSISat, whole, result)
            }
        };
        [only][..].into()
    }

    fn quiet(&mut self, value: Value) -> Value {
        self.row(&[V_MAXNUM_F32, V_MAXNUM_F64], &[value, value])
    }

    /// The instructions take turns, not radians.
    fn of_angle(&mut self, row: Opcode, angle: Value) -> Value {
        let turns = self.with(Op::FMul, angle, TAU.recip());
        self.row(&[row], &[turns])
    }

    fn exponent(&mut self, value: Value) -> Value {
        let row = if self.function.ty(value) == Type::DOUBLE { V_FREXP_EXP_F64 } else { V_FREXP_EXP_F32 };
        machine(&mut self.builder(), row, Type::I32, &[value])
    }

    fn scaled(&mut self, value: Value, mut exponent: Value) -> Value {
        let builder = &mut self.builder();
        if builder.ty(exponent).width() > 32 {
            exponent = builder.binary_with(Op::SMin, exponent, i32::MAX.into());
            exponent = builder.binary_with(Op::SMax, exponent, i32::MIN.into());
        }
        let exponent = builder.resize(Op::SExt, exponent, Type::I32);
        self.row(&[V_LDEXP_F32, V_LDEXP_F64], &[value, exponent])
    }

    fn fraction_and_whole(&mut self, value: Value) -> [Value; 2] {
        let (whole, size) = (self.node(Op::FTrunc, &[value]), self.node(Op::FAbs, &[value]));
        let (fraction, is_infinite) = (self.node(Op::FSub, &[value, whole]), self.test(Oeq, size, f64::INFINITY));
        let fraction = self.choose(is_infinite, 0.0, fraction);
        [self.node(Op::CopySign, &[fraction, value]), whole]
    }

    fn power_of_two(&mut self, exponent: Value) -> Value {
        let is_subnormal = self.test(Olt, exponent, -126.0);
        let (shift, factor) = (self.either(is_subnormal, 64.0, 0.0), self.either(is_subnormal, 0.5f64.powi(64), 1.0));
        let shifted = self.node(Op::FAdd, &[exponent, shift]);
        let power = self.row(&[V_EXP_F32], &[shifted]);
        self.node(Op::FMul, &[power, factor])
    }

    fn binary_logarithm(&mut self, value: Value) -> Value {
        let is_subnormal = self.test(Olt, value, f32::MIN_POSITIVE.into());
        let (factor, shift) = (self.either(is_subnormal, 2f64.powi(32), 1.0), self.either(is_subnormal, 32.0, 0.0));
        let scaled = self.node(Op::FMul, &[value, factor]);
        let logarithm = self.row(&[V_LOG_F32], &[scaled]);
        self.node(Op::FSub, &[logarithm, shift])
    }

    /// The rounded product with a constant, and nearly all that it lacks.
    fn long_product(&mut self, value: Value, factor: f64) -> [Value; 2] {
        let (high, low) = (self.number(value, factor), self.number(value, factor - f64::from(factor as f32)));
        let product = self.node(Op::FMul, &[value, high]);
        let negated = self.node(Op::FNeg, &[product]);
        let error = self.node(Op::Fma, &[value, high, negated]);
        [product, self.node(Op::Fma, &[value, low, error])]
    }

    /// Two to the power of `exponent * factor`. The product's whole part goes straight to the result's exponent.
    fn exponential(&mut self, exponent: Value, factor: f64, is_loose: bool) -> Value {
        if is_loose {
            let product = self.with(Op::FMul, exponent, factor);
            return self.power_of_two(product);
        }
        let [product, error] = self.long_product(exponent, factor);
        let whole = self.node(Op::RoundEven, &[product]);
        let fraction = self.node(Op::FSub, &[product, whole]);
        let fraction = self.node(Op::FAdd, &[fraction, error]);
        let (power, whole) =
            (self.row(&[V_EXP_F32], &[fraction]), self.builder().cast(Op::FPToSISat, whole, Type::I32));
        let power = self.scaled(power, whole);
        let (is_tiny, is_huge) = (self.test(Olt, product, -160.0), self.test(Ogt, product, 160.0));
        let power = self.choose(is_tiny, 0.0, power);
        self.choose(is_huge, f64::INFINITY, power)
    }

    fn logarithm(&mut self, value: Value, factor: f64, is_loose: bool) -> Value {
        let binary = self.binary_logarithm(value);
        if is_loose {
            return self.with(Op::FMul, binary, factor);
        }
        let (parts, size) = (self.long_product(binary, factor), self.node(Op::FAbs, &[binary]));
        let (sum, is_finite) = (self.node(Op::FAdd, &parts), self.test(Olt, size, f64::INFINITY));
        self.builder().select(is_finite, sum, binary)
    }

    /// With C's special cases.
    fn power(&mut self, base: Value, exponent: Value) -> Value {
        let size = self.node(Op::FAbs, &[base]);
        let logarithm = self.binary_logarithm(size);
        // This product is zero if either factor is, so that 1 to any power, and anything to the power 0, is 1.
        let product = self.row(&[V_FMUL_LEGACY], &[logarithm, exponent]);
        let power = self.power_of_two(product);
        let [is_fractional, has_fractional_half] = [1.0, 0.5].map(|factor| {
            let part = self.with(Op::FMul, exponent, factor);
            let whole = self.node(Op::FTrunc, &[part]);
            self.builder().fcmp(Une, part, whole)
        });
        let signed = self.node(Op::CopySign, &[power, base]);
        let if_whole = self.builder().select(has_fractional_half, signed, power);
        let (is_negative, is_finite) = (self.test(Olt, base, 0.0), self.test(Olt, size, f64::INFINITY));
        let has_no_root = self.node(Op::And, &[is_negative, is_finite]);
        let if_fractional = self.choose(has_no_root, f64::NAN, power);
        self.builder().select(is_fractional, if_fractional, if_whole)
    }

    /// Builds `while goes_on(state) { state = step(state) }`, and returns the last state.
    fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        goes_on: impl FnOnce(&mut Self, [Value; N]) -> Value,
        step: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let (anchor, loc) = (self.anchor, self.function[self.anchor].loc);
        let (head, tail) = split_before(self.function, anchor);
        let [header, body] = [(); 2].map(|()| self.function.add_block());
        self.function.at_end(head, loc).jump(header);
        let state = start.map(|first| self.function.add_phi(header, self.function.ty(first), &[first]));
        let unknown = self.function.poison(Type::I1);
        self.function.at_end(header, loc).branch(unknown, body, tail);
        self.function.at_end(body, loc).jump(header);
        self.anchor = self.function.last(header);
        let condition = goes_on(self, state);
        self.function.set_operand(self.anchor, 0, condition);
        self.anchor = self.function.last(body);
        for (phi, next) in state.into_iter().zip(step(self, state)) {
            self.function.push_phi_operand(phi, next);
        }
        self.anchor = anchor;
        state
    }

    /// By repeated squaring.
    fn whole_power(&mut self, base: Value, exponent: Value) -> Value {
        let (one, wraps) = (self.number(base, 1.0), self.function.bool(false));
        let start = [one, base, self.node(Op::Abs, &[exponent, wraps])];
        let goes_on = |code: &mut Self, [.., bits]: [Value; 3]| code.builder().compare_with(IntPredicate::Ne, bits, 0);
        let [power, ..] = self.repeat(start, goes_on, |code, [power, square, bits]| {
            let (product, next) = (code.node(Op::FMul, &[power, square]), code.node(Op::FMul, &[square, square]));
            let builder = &mut code.builder();
            let is_odd = builder.cast(Op::Trunc, bits, Type::I1);
            [builder.select(is_odd, product, power), next, builder.binary_with(Op::LShr, bits, 1)]
        });
        let (inverse, builder) = (self.node(Op::FDiv, &[one, power]), &mut self.builder());
        let is_negative = builder.compare_with(IntPredicate::Slt, exponent, 0);
        builder.select(is_negative, inverse, power)
    }

    /// Each round takes away a multiple of the divisor whose factor has few enough bits to be at most one too large.
    fn remainder(&mut self, dividend: Value, divisor: Value) -> Value {
        let digits = if self.function.ty(dividend) == Type::DOUBLE { 48 } else { 20 };
        let [size, divisor] = [dividend, divisor].map(|value| self.node(Op::FAbs, &[value]));
        let faults = [self.test(Uge, size, f64::INFINITY), self.test(Ule, divisor, 0.0)];
        let (is_undefined, least) = (self.node(Op::Or, &faults), self.exponent(divisor));
        let start = [self.choose(is_undefined, f64::NAN, size)];
        let goes_on = |code: &mut Self, [rest]: [Value; 1]| code.builder().fcmp(Oge, rest, divisor);
        let [rest] = self.repeat(start, goes_on, |code, [rest]| {
            let (exponent, builder) = (code.exponent(rest), &mut code.builder());
            let gap = builder.binary(Op::Sub, exponent, least);
            let shift = builder.binary_with(Op::USubSat, gap, digits);
            let step = code.scaled(divisor, shift);
            let quotient = code.node(Op::FDiv, &[rest, step]);
            let whole = code.node(Op::FTrunc, &[quotient]);
            let negated = code.node(Op::FNeg, &[whole]);
            let rest = code.node(Op::Fma, &[negated, step, rest]);
            let (restored, is_below) = (code.node(Op::FAdd, &[rest, step]), code.test(Olt, rest, 0.0));
            [code.builder().select(is_below, restored, rest)]
        });
        self.node(Op::CopySign, &[rest, dividend])
    }
}
