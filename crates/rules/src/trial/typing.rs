//! The types at which a rule is tried.

use super::values::Random;
use crate::{Allowed, Derived, Domain, Expr, Rule, Shape, TypeId};
use lemmac_ir::{Compound, Op, Type, Types, overflow_check};

const SMALL_WIDTHS: [u32; 4] = [1, 2, 3, 4];
const LARGE_WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];
/// How many choices with only small types are kept, and how many others.
const MAX_TYPINGS: (usize, usize) = (12, 3);
const MAX_COMBINATIONS: usize = 4096;

/// Whether LLVM, or after code generation has made pointers integers the DAG, accepts these types.
pub fn is_well_typed(types: &Types, op: Op, result: Type, operands: &[Type]) -> bool {
    let Some(&source) = operands.first() else { return op != Op::Zero || result.is_ptr() };
    let (from, to) = (source.width(), result.width());
    let same_shape = source.lanes() == result.lanes();
    match op {
        Op::Trunc => same_shape && source.is_int() && result.is_int() && from > to,
        Op::ZExt | Op::SExt => same_shape && source.is_int() && result.is_int() && from < to,
        Op::FPTrunc => same_shape && from > to,
        Op::FPExt => same_shape && from < to,
        Op::PtrToInt | Op::PtrToAddr => same_shape && source.is_ptr(),
        Op::IntToPtr => same_shape && result.is_ptr(),
        Op::BitCast => types.bits_of(source) == types.bits_of(result) && source.is_ptr() == result.is_ptr(),
        Op::BSwap => source == result && to.is_multiple_of(16),
        Op::ICmp => same_shape && !source.is_float() && source == operands[1] && result.scalar() == Type::I1,
        Op::FCmp => same_shape && source == operands[1] && result.scalar() == Type::I1,
        Op::SCmp | Op::UCmp => same_shape && to > 1,
        Op::Select => operands[1..] == [result; 2] && (source == Type::I1 || source == result.with_element(Type::I1)),
        Op::Abs | Op::Ctlz | Op::Cttz => source == result && operands[1] == Type::I1,
        Op::IsFpClass => same_shape && operands[1] == Type::I32,
        Op::PtrAdd | Op::PtrMask => !result.is_float() && types.bits_of(result) == types.bits_of(operands[1]),
        Op::ExtractValue | Op::InsertValue => source.is_aggregate(),
        Op::Splat => result.is_vector() && source == result.scalar(),
        Op::InsertElement => result.is_vector() && !operands[2].is_vector(),
        Op::ExtractElement => source.is_vector() && !operands[1].is_vector(),
        Op::LowHalf | Op::HighHalf => result.is_vector() && source.total_width() == 2 * result.total_width(),
        Op::UAddPairs | Op::SAddPairs => result.is_vector() && source.lanes() == 2 * result.lanes() && to == 2 * from,
        Op::UMulLong | Op::SMulLong => result.is_vector() && same_shape && to == 2 * from,
        Op::BitSelect => {
            source.is_vector() && source.total_width() == result.total_width() && operands[1..] == [result; 2]
        }
        Op::MaskEq
        | Op::MaskSgt
        | Op::MaskSge
        | Op::MaskUgt
        | Op::MaskUge
        | Op::MaskOeq
        | Op::MaskOgt
        | Op::MaskOge => source.is_vector() && same_shape && from == to,
        op if op.is_cast() => same_shape,
        op if op.is_lanewise() => operands.iter().all(|&operand| operand == result),
        op => overflow_check(op).is_some() || source.is_vector(),
    }
}

fn candidates(rule: &Rule, ty: TypeId) -> Vec<Type> {
    let info = &rule.types[ty];
    let ints = SMALL_WIDTHS.iter().chain(&LARGE_WIDTHS).map(|&width| Type::int(width));
    let floats = [Type::HALF, Type::FLOAT, Type::DOUBLE];
    let mut found: Vec<Type> = match (&info.allowed, info.domain) {
        (Allowed::Listed(ranges), _) => {
            let ends = ranges.iter().flat_map(|&(low, high)| [low, high]).filter(|ty| ty.width() <= 256);
            ints.filter(|&ty| info.allowed.contains(ty)).chain(ends).collect()
        }
        (_, Domain::Int) => ints.collect(),
        (_, Domain::Float) => floats.into(),
        (_, Domain::Unknown) => ints.chain([Type::FLOAT, Type::DOUBLE, Type::PTR]).collect(),
    };
    if !rule.lifts_to_vectors && info.allowed == Allowed::Any {
        found.extend(found.clone().into_iter().filter(|ty| ty.width() <= 32).map(|ty| ty.with_lanes(2)));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The type that follows from others, if it does. A computed width is guessed instead, and checked by the matcher.
fn derive(rule: &Rule, types: &mut Types, ty: TypeId, chosen: &[Option<Type>]) -> Option<Option<Type>> {
    let overflow = (0..=rule.root).filter(|&node| rule.nodes[node].ty == ty).filter_map(|node| rule.operation(node));
    if let Some(operation) = overflow.into_iter().find(|operation| overflow_check(operation.op).is_some()) {
        let pair =
            |value: Type| Compound::Struct { fields: [value, value.with_element(Type::I1)].into(), packed: false };
        return Some(chosen[rule.nodes[operation.operands[0]].ty].map(|value| types.intern(pair(value))));
    }
    match *rule.types[ty].derived.as_ref()? {
        Derived::BoolOf(other) if other != ty => Some(chosen[other].map(|other| other.with_element(Type::I1))),
        Derived::ElementOf(other) => Some(chosen[other].map(Type::scalar)),
        Derived::BitsOf(other) => Some(chosen[other].map(|other| other.with_element(Type::int(other.width().max(1))))),
        Derived::BoolOf(_) | Derived::IntOfWidth(_) => None,
    }
}

/// The type of each node of the pattern, if they fit together.
fn complete(rule: &Rule, types: &mut Types, mut chosen: Vec<Option<Type>>) -> Option<Vec<Type>> {
    for ty in (0..3).flat_map(|_| 0..rule.types.len()) {
        if chosen[ty].is_none() {
            chosen[ty] = derive(rule, types, ty, &chosen).flatten();
        }
    }
    let nodes: Vec<Type> = rule.nodes[..=rule.root].iter().map(|node| chosen[node.ty]).collect::<Option<_>>()?;
    let fits = |(node, &ty): (&crate::Node, &Type)| match &node.shape {
        Shape::Operation(operation) => {
            let operands: Vec<Type> = operation.operands.iter().map(|&operand| nodes[operand]).collect();
            is_well_typed(types, operation.op, ty, &operands)
        }
        Shape::Constant => ty.is_int() || rule.types[node.ty].domain == Domain::Float,
        Shape::Literal(Expr::Number(number)) => {
            ty.is_int() && (ty.width() >= 64 || number >> ty.width() == number >> 127)
        }
        _ => true,
    };
    rule.nodes.iter().zip(&nodes).all(fits).then_some(nodes)
}

/// The types of the pattern's nodes for each trial, smallest first.
pub(super) fn typings(rule: &Rule, types: &mut Types, random: &mut Random) -> Vec<Vec<Type>> {
    let unknown = vec![None; rule.types.len()];
    let mut combinations = vec![unknown.clone()];
    for ty in (0..rule.types.len()).filter(|&ty| rule.witness(ty).is_some()) {
        let is_fixed = rule.types[ty].allowed.single().is_some();
        if is_fixed || derive(rule, types, ty, &unknown).is_none() {
            let with =
                |chosen: &[Option<Type>], candidate| [&chosen[..ty], &[Some(candidate)], &chosen[ty + 1..]].concat();
            let candidates = candidates(rule, ty);
            let grown =
                candidates.iter().flat_map(|&candidate| combinations.iter().map(move |old| with(old, candidate)));
            combinations = grown.take(MAX_COMBINATIONS).collect();
        }
    }
    let complete = combinations.iter().filter_map(|chosen| Some((complete(rule, types, chosen.clone())?, chosen)));
    let (mut small, mut large): (Vec<_>, Vec<_>) =
        complete.partition(|(nodes, _)| nodes.iter().all(|ty| ty.is_scalar_int() && ty.width() <= 4));
    small.sort_by_key(|(nodes, _)| nodes.iter().map(|ty| ty.width()).max());
    let spare = if small.is_empty() { MAX_TYPINGS.0 } else { 0 };
    for (list, limit) in [(&mut small, MAX_TYPINGS.0), (&mut large, MAX_TYPINGS.1 + spare)] {
        while list.len() > limit {
            list.remove(random.below(list.len() as u64) as usize);
        }
    }
    let on_vectors = small.last().or(large.first()).filter(|_| rule.lifts_to_vectors).and_then(|(_, chosen)| {
        self::complete(rule, types, chosen.iter().map(|ty| ty.map(|ty| ty.with_lanes(2))).collect())
    });
    small.into_iter().chain(large).map(|(nodes, _)| nodes).chain(on_vectors).collect()
}
