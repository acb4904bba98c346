//! Calls of intrinsics that have no opcode. Hints go, mathematics becomes library calls, and the rest is left for the
//! target.

use super::build::{Build, Values};
use super::floats::{Family, call_family, libm, power_of_two, promote_half};
use super::{Context, masked};
use lemmac_ir::{Access, Builder, Inst, Op, Type, Types, Value};

/// `memcpy.inline` and `memset.inline` must not become calls, so a longer or a variable one is refused.
const MAX_INLINE_BYTES: u64 = 1 << 16;

impl Context<'_> {
    #[inline]
    pub(super) fn lower_call(&mut self, call: Value) {
        let callee = self.function.operand(call, 0);
        if self.function.op(callee) == Op::Global
            && let Some(name) = self.module[self.function.global_of(callee).0].name.strip_prefix(b"llvm.")
            && let Ok(name) = str::from_utf8(name)
        {
            self.lower_intrinsic(call, name);
        }
    }

    /// A call whose types do not fit its name is left alone, for selection to refuse.
    fn lower_intrinsic(&mut self, call: Value, name: &str) {
        let (ty, operands) = (self.function.ty(call), self.function.operand_list(call));
        let arguments = &operands[1..];
        let types: smallvec::SmallVec<[Type; 4]> = arguments.iter().map(|&value| self.function.ty(value)).collect();
        let mut words = name.split('.');
        let words = [(); 3].map(|()| words.next().unwrap_or(""));
        let builder = &mut self.function.before(call);
        let result = match (words, &types[..]) {
            (
                ["dbg" | "donothing" | "sideeffect" | "pseudoprobe" | "assume" | "lifetime", ..]
                | ["experimental", "noalias", _]
                | ["invariant", "end", _]
                | ["var" | "codeview", "annotation", _]
                | ["fake", "use", _],
                _,
            ) if ty == Type::VOID => return self.function.remove(call),
            (["invariant", "start", _], _) => builder.zero(ty),
            (["allow", "runtime" | "ubsan", _] | ["experimental", "widenable", _], _) if ty == Type::I1 => {
                builder.bool(true)
            }
            (
                ["expect" | "annotation", ..]
                | ["ptr", "annotation", _]
                | ["launder" | "strip", "invariant", _]
                | ["ssa", "copy", _]
                | ["arithmetic", "fence", _],
                [first, ..],
            ) if *first == ty => arguments[0],
            (["objectsize", ..], [_, Type::I1, ..]) if ty.is_int() => {
                let unknown = if builder.is_zero(arguments[1]) { -1 } else { 0 };
                builder.signed_int(ty, unknown)
            }
            ([kind @ ("memcpy" | "memset"), "inline", _], [Type::I64, source, _, Type::I1])
                if *source == (if kind == "memcpy" { Type::I64 } else { Type::I8 })
                    && builder.as_u64(arguments[2]).is_some_and(|bytes| bytes <= MAX_INLINE_BYTES) =>
            {
                let op = if kind == "memcpy" { Op::MemCpy } else { Op::MemSet };
                let access = Access::PLAIN.with_volatile(!builder.is_zero(arguments[3]));
                self.function.rewrite(call, Inst::new(op, Type::VOID).with_access(access), &arguments[..3]);
                return self.lower_transfer_within(call, MAX_INLINE_BYTES);
            }
            (["load", "relative", _], [Type::I64, offset]) if offset.is_scalar_int() && ty == Type::I64 => {
                let offset = builder.resize(Op::SExt, arguments[1], ty);
                let entry = builder.binary(Op::Add, arguments[0], offset);
                let distance = builder.load(Type::I32, entry, 4);
                let distance = builder.cast(Op::SExt, distance, ty);
                builder.binary(Op::Add, arguments[0], distance)
            }
            (["clear_cache", ..], [Type::I64, Type::I64]) if ty == Type::VOID => {
                builder.call_library("__clear_cache", ty, arguments);
                return self.function.remove(call);
            }
            (["masked", kind, _], _) => return masked::lower(self.function, call, kind).unwrap_or_default(),
            (["stepvector", ..] | ["experimental", "stepvector", _], []) if ty.is_int() && ty.is_vector() => {
                step_vector(builder, ty)
            }
            (["vector", "reverse", _] | ["experimental", "vector", "reverse"], &[only])
                if only == ty && ty.is_vector() =>
            {
                let picks: Values = (0..ty.lanes()).rev().map(|lane| builder.int(Type::I32, lane.into())).collect();
                let picks = builder.aggregate(ty.with_element(Type::I32), &picks);
                builder.node(Op::ShuffleVector, ty, &[arguments[0], arguments[0], picks])
            }
            (["get", "active", "lane"], &[base, limit])
                if base == limit
                    && base.is_scalar_int()
                    && base.width() <= 64
                    && ty.is_vector()
                    && ty.scalar() == Type::I1 =>
            {
                let wide = ty.with_element(base);
                let remaining = builder.binary(Op::USubSat, arguments[1], arguments[0]);
                let (steps, remaining) = (step_vector(builder, wide), builder.node(Op::Splat, wide, &[remaining]));
                builder.icmp(lemmac_ir::IntPredicate::Ult, steps, remaining)
            }
            _ if let Some(result) = self.legality.lower_intrinsic(builder, &self.module.types, name, ty, arguments) => {
                if result.is_none() {
                    return self.function.remove(call);
                }
                result
            }
            ([name, ..], [first, ..]) if first.is_float() => {
                let Some(result) = mathematics(&self.module.types, builder, name, ty, arguments) else { return };
                result
            }
            _ => return,
        };
        self.function.replace(call, result);
        self.function.remove_if_unused(result);
    }
}

fn step_vector(builder: &mut Builder, ty: Type) -> Value {
    let lanes: Values = (0..ty.lanes()).map(|lane| builder.int(ty.scalar(), lane.into())).collect();
    builder.aggregate(ty, &lanes)
}

fn mathematics(types: &Types, builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    macro_rules! families {
        ($($name:literal)*) => { match name { $($name => Some(libm!($name)),)* _ => None } };
    }
    let ty = builder.ty(arguments[0]);
    let second = arguments.get(1).map(|&argument| builder.ty(argument));
    match (name, second) {
        ("lround" | "llround" | "lrint" | "llrint", None) if result.is_int() && result.lanes() == ty.lanes() => {
            Some(call_family(builder, families!("lround" "llround" "lrint" "llrint")?, result, arguments))
        }
        ("frexp" | "modf" | "sincos", None) => pair(types, builder, name, result, arguments[0]),
        _ if result != ty || arguments.len() > 2 => None,
        ("canonicalize", None) => {
            let one = builder.number(ty, &power_of_two(ty, 0));
            Some(builder.binary(Op::FMul, arguments[0], one))
        }
        ("minimumnum" | "maximumnum", Some(other)) if other == ty => {
            let family = if name == "minimumnum" { libm!("fminimum_num") } else { libm!("fmaximum_num") };
            Some(call_family(builder, family, ty, arguments))
        }
        ("powi" | "ldexp", Some(exponent))
            if exponent.is_int() && exponent.width() <= 32 && [0, ty.lanes()].contains(&exponent.lanes()) =>
        {
            let family: Family = if name == "powi" { ["__powisf2", "__powidf2", "__powitf2"] } else { libm!("ldexp") };
            let exponent = builder.cast(Op::SExt, arguments[1], exponent.with_element(Type::I32));
            Some(call_family(builder, family, ty, &[arguments[0], exponent]))
        }
        (_, Some(other)) if other == ty => Some(call_family(builder, families!("pow" "atan2")?, ty, arguments)),
        (_, Some(_)) => None,
        (_, None) => {
            let family = families!(
                "sin" "cos" "tan" "asin" "acos" "atan" "sinh" "cosh" "tanh" "exp" "exp2" "exp10" "log" "log2" "log10"
            );
            Some(call_family(builder, family?, ty, arguments))
        }
    }
}

/// The functions with two results. The library returns the second through a pointer.
fn pair(types: &Types, builder: &mut Builder, name: &str, result: Type, argument: Value) -> Option<Value> {
    let ty = builder.ty(argument);
    let second = if name == "frexp" { ty.with_element(Type::I32) } else { ty };
    if !result.is_aggregate()
        || types.member_count(result) != 2
        || [0, 1].map(|index| types.member(result, index)) != [Some(ty), Some(second)]
    {
        return None;
    }
    let mut members = [builder.poison(ty), builder.poison(second)];
    if name == "sincos" {
        members = [libm!("sin"), libm!("cos")].map(|family| call_family(builder, family, ty, &[argument]));
    } else {
        let slot = builder.stack_slot(16, 16);
        let scalars = |builder: &mut Builder, argument| {
            let argument = promote_half(builder, argument);
            let (family, stored) =
                if name == "frexp" { (libm!("frexp"), Type::I32) } else { (libm!("modf"), builder.ty(argument)) };
            let returned = call_family(builder, family, ty.scalar(), &[argument, slot]);
            let stored = builder.load(stored, slot, 16);
            [returned, builder.cast(Op::FPTrunc, stored, second.scalar())]
        };
        if !ty.is_vector() {
            members = scalars(builder, argument);
        }
        for lane in 0..ty.lanes() {
            let scalar = builder.extract_lane(argument, lane);
            for (member, scalar) in members.iter_mut().zip(scalars(builder, scalar)) {
                *member = builder.insert_lane(*member, scalar, lane);
            }
        }
    }
    Some((0..).zip(members).fold(builder.poison(result), |whole, (index, member)| {
        builder.build(Inst::new(Op::InsertValue, result).with_extra(index), &[whole, member])
    }))
}
