//! The words for floats in expressions. Each is short for arithmetic on integers.

use crate::{Builtin, Expr, NodeId, Property, TypeId};
use lemmac_ir::{FloatClasses, FloatPredicate};

fn apply(builtin: Builtin, left: Expr, right: Expr) -> Expr {
    Expr::Apply(builtin, vec![left, right])
}

/// A predicate, one of its four bits, or a set of classes.
pub(super) fn number_named(name: &str) -> Option<Expr> {
    let number = match name {
        "equal" => FloatPredicate::Oeq as u16,
        "greater" => FloatPredicate::Ogt as u16,
        "less" => FloatPredicate::Olt as u16,
        "unordered" => FloatPredicate::Uno as u16,
        "nans" => FloatClasses::NANS.0,
        "signaling_nans" => FloatClasses::SIGNALING_NANS.0,
        "infinities" => FloatClasses::INFINITIES.0,
        "normals" => FloatClasses::NORMALS.0,
        "subnormals" => FloatClasses::SUBNORMALS.0,
        "zeros" => FloatClasses::ZEROS.0,
        "negatives" => FloatClasses::NEGATIVES.0,
        "positives" => FloatClasses::POSITIVES.0,
        "negative_zero" => FloatClasses::NEGATIVE_ZERO.0,
        "positive_zero" => FloatClasses::POSITIVE_ZERO.0,
        _ => FloatPredicate::from_name(name)? as u16,
    };
    Some(Expr::Number(number.into()))
}

/// That the value has none of these classes.
pub(super) fn never(node: NodeId, classes: Expr) -> Expr {
    apply(Builtin::Equal, apply(Builtin::BitAnd, Expr::Property(Property::Classes, node), classes), Expr::Number(0))
}

/// The predicate with the same meaning once the operands change places.
pub(super) fn mirrored(predicate: Expr) -> Expr {
    let part = |mask: FloatPredicate| apply(Builtin::BitAnd, predicate.clone(), Expr::Number(mask as i128));
    let less = apply(Builtin::ShiftLeft, part(FloatPredicate::Ogt), Expr::Number(1));
    let greater = apply(Builtin::ShiftRight, part(FloatPredicate::Olt), Expr::Number(1));
    apply(Builtin::BitOr, part(FloatPredicate::Ueq), apply(Builtin::BitOr, less, greater))
}

/// A number that orders floats as their values do, and is 0 for both zeros.
pub(super) fn rank(bits: Expr, ty: TypeId) -> Expr {
    let sign = Expr::float(-0.0, ty);
    let negative = apply(Builtin::Subtract, sign.clone(), bits.clone());
    Expr::Apply(Builtin::Choose, vec![apply(Builtin::Less, bits.clone(), sign), bits, negative])
}

/// The power of two in a normal number. For a zero or a subnormal it is one below the least.
pub(super) fn exponent(bits: Expr, ty: TypeId) -> Expr {
    let (infinity, one) = (Expr::float(f64::INFINITY, ty), Expr::float(1.0, ty));
    let distance = apply(Builtin::Subtract, apply(Builtin::BitAnd, bits, infinity.clone()), one);
    apply(Builtin::ShiftRight, distance, Expr::Apply(Builtin::TrailingZeros, vec![infinity]))
}
