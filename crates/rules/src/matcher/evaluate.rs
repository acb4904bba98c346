//! Evaluates the expressions and types of a compiled rule.

use super::number::{Number, Outcome, Stop, apply};
use super::{Attempt, Facts};
use crate::compile::code::term;
use crate::{Builtin, Property, Relation};
use lemmac_ir::{ApInt, Kind, MAX_INT_WIDTH, Op, Type, Value};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_apfloat::{Float, FloatConvert, ieee};

/// The bits in `ty` of the double with these bits, if `ty` holds it exactly.
pub fn exact_float_bits(bits: u64, ty: Type) -> Option<u128> {
    fn convert<Target: Float>(number: ieee::Double) -> Option<u128>
    where
        ieee::Double: FloatConvert<Target>,
    {
        let mut is_inexact = false;
        let converted: Target = number.convert(&mut is_inexact).value;
        (!is_inexact).then(|| converted.to_bits())
    }
    let number = ieee::Double::from_bits(bits.into());
    match ty.kind() {
        Kind::Half => convert::<ieee::Half>(number),
        Kind::BFloat => convert::<ieee::BFloat>(number),
        Kind::Float => convert::<ieee::Single>(number),
        Kind::Double => Some(bits.into()),
        Kind::Fp128 => convert::<ieee::Quad>(number),
        _ => None,
    }
}

impl<F: Facts> Attempt<'_, F> {
    /// The value of an expression, if it is defined and fits.
    #[inline]
    pub(super) fn small(&mut self, at: usize) -> Option<i128> {
        match self.evaluate::<i128>(at) {
            Err(Stop::Overflow) => self.big(at)?.to_i128(),
            outcome => outcome.ok(),
        }
    }

    /// The low bits of an expression's value.
    pub(super) fn bits(&mut self, at: usize, width: u32) -> Option<ApInt> {
        match self.evaluate::<i128>(at) {
            Err(Stop::Overflow) => Some(ApInt::from_bigint(width, &self.big(at)?)),
            outcome => Some(ApInt::from_signed(width, outcome.ok()?)),
        }
    }

    #[cold]
    fn big(&mut self, at: usize) -> Option<BigInt> {
        self.evaluate(at).ok()
    }

    /// Leaves are most of an expression, so they cost no call.
    #[inline(always)]
    fn evaluate<N: Number>(&mut self, at: usize) -> Outcome<N> {
        const UNSIGNED: u8 = term::PROPERTY + Property::Unsigned as u8;
        const SIGNED: u8 = term::PROPERTY + Property::Signed as u8;
        let [tag, node, ..] = self.code[at].to_le_bytes();
        match tag {
            term::BYTE => Ok(i128::from(node).into()),
            term::SMALL => Ok(i128::from(self.code[at + 1] as i32).into()),
            UNSIGNED if let Some(bits) = self.host.function().as_u64(self.node(node)) => Ok(i128::from(bits).into()),
            SIGNED if let Some(bits) = self.host.function().as_i64(self.node(node)) => Ok(i128::from(bits).into()),
            term::WIDTH if let Some(width) = self.plain_width(at + 1) => Ok(i128::from(width).into()),
            _ => self.evaluate_compound(at),
        }
    }

    /// The width of a type that is an integer node's.
    #[inline(always)]
    fn plain_width(&self, at: usize) -> Option<u32> {
        let [tag, node, ..] = self.code[at].to_le_bytes();
        (tag == term::TYPE_OF)
            .then(|| self.host.function().ty(self.node(node)))
            .filter(|ty| ty.is_int())
            .map(Type::width)
    }

    fn evaluate_compound<N: Number>(&mut self, at: usize) -> Outcome<N> {
        let [tag, node, ..] = self.code[at].to_le_bytes();
        if tag >= term::BUILTIN {
            return self.call(Builtin::ALL[(tag - term::BUILTIN) as usize], at + 1);
        }
        let value = self.node(node);
        if tag >= term::PROPERTY {
            return self.property(Property::ALL[(tag - term::PROPERTY) as usize], value);
        }
        let inst = self.host.function()[value];
        let number: i128 = match tag {
            term::LARGE => self.code[at + 1..at + 5].iter().rev().fold(0, |high, &low| high << 32 | i128::from(low)),
            term::FLOAT_BITS => {
                let bits = u64::from(self.code[at + 1]) | u64::from(self.code[at + 2]) << 32;
                let bits = self.type_at(at + 3).and_then(|ty| exact_float_bits(bits, ty)).ok_or(Stop::Undefined)?;
                return N::read(&ApInt::new(128, bits), false);
            }
            term::WIDTH => {
                self.type_at(at + 1).filter(|ty| ty.is_int() || ty.is_float()).ok_or(Stop::Undefined)?.width().into()
            }
            term::LANES => self.type_at(at + 1).ok_or(Stop::Undefined)?.lanes().into(),
            term::RELATION => {
                let [relation, other, ..] = self.code[at + 1].to_le_bytes();
                let other = self.node(other);
                self.host.relates(Relation::ALL[relation as usize], value, other).into()
            }
            term::FLAGS => inst.flags.0.into(),
            term::SWAPPED_PREDICATE if inst.op == Op::ICmp => inst.int_predicate().swapped() as i128,
            term::SWAPPED_PREDICATE => inst.float_predicate().swapped() as i128,
            _ => unreachable!("tag {tag} starts no expression"),
        };
        Ok(number.into())
    }

    #[inline]
    fn call<N: Number>(&mut self, builtin: Builtin, first: usize) -> Outcome<N> {
        let (left, second) = (self.evaluate::<N>(first)?, first + self.length(first));
        match builtin {
            Builtin::And if left.is_zero() => Ok(left),
            Builtin::Or if !left.is_zero() => Ok(N::one()),
            Builtin::And | Builtin::Or => Ok(i128::from(!self.evaluate::<N>(second)?.is_zero()).into()),
            Builtin::Choose => self.evaluate(if left.is_zero() { second + self.length(second) } else { second }),
            _ => {
                let right = if builtin.arity() == 1 { N::zero() } else { self.evaluate(second)? };
                apply(builtin, left, right)
            }
        }
    }

    fn property<N: Number>(&mut self, property: Property, value: Value) -> Outcome<N> {
        let function = self.host.function();
        let number: u64 = match property {
            Property::Unsigned | Property::Signed => {
                return N::read(&function.bits_of(value), property == Property::Signed);
            }
            Property::Predicate => function[value].aux.into(),
            Property::Extra => function[value].extra().into(),
            Property::IsConstant => function.is_constant(value).into(),
            Property::OneUse => (function[value].uses() == 1).into(),
            Property::KnownZero => self.host.known_bits(value).zero,
            Property::KnownOne => self.host.known_bits(value).one,
            Property::SignBits => self.host.sign_bits(value).into(),
            Property::NeverPoison => self.host.is_never_poison(value).into(),
            Property::SingleBit => self.host.is_power_of_two(value, false).into(),
            Property::SingleBitOrZero => self.host.is_power_of_two(value, true).into(),
            Property::FreeToInvert => self.host.nots_saved_by_inverting(value).is_some().into(),
            Property::AbsorbsNot => (self.host.nots_saved_by_inverting(value) > Some(0)).into(),
            Property::LowMask | Property::HighMask => self.host.is_mask(value, property == Property::LowMask).into(),
            Property::NonZero => self.host.is_non_zero(value).into(),
            Property::UnsignedMin | Property::UnsignedMax | Property::SignedMin | Property::SignedMax => {
                return self.bound(property, value);
            }
            Property::Classes => self.host.classes(value).0.into(),
            Property::KeepsSubnormals => self.host.keeps_subnormals(value).into(),
            Property::InLoop => self.host.is_in_loop(value).into(),
            Property::BindsLocally => self.host.binds_locally(value).into(),
            Property::Alignment => self.host.alignment(value),
        };
        Ok(i128::from(number).into())
    }

    /// With nothing known, it is the type's own limit.
    fn bound<N: Number>(&mut self, property: Property, value: Value) -> Outcome<N> {
        let ty = self.host.function().ty(value);
        let (signed, is_upper) = property.as_bound().filter(|_| ty.is_int()).ok_or(Stop::Undefined)?;
        if let Some((low, high)) = self.host.range(value, signed) {
            return Ok(if is_upper { high } else { low }.into());
        }
        let size = N::power_of_two(ty.width() - u32::from(signed))?;
        Ok(match (is_upper, signed) {
            (true, _) => size - N::one(),
            (false, true) => -size,
            (false, false) => N::zero(),
        })
    }

    pub(super) fn type_at(&mut self, at: usize) -> Option<Type> {
        let [tag, field, ..] = self.code[at].to_le_bytes();
        let root = self.host.function().ty(self.nodes[0]);
        let lift = |ty: Type| if field != 0 { root.with_element(ty) } else { ty };
        Some(match tag {
            term::TYPE_OF => self.host.function().ty(self.node(field)),
            term::CONCRETE => lift(Type(self.code[at + 1])),
            term::BOOL_OF => self.type_at(at + 1)?.with_element(Type::I1),
            term::ELEMENT_OF => self.type_at(at + 1)?.scalar(),
            term::BITS_OF => self
                .type_at(at + 1)
                .filter(|ty| ty.is_int() || ty.is_float())
                .map(|ty| ty.with_element(Type::int(ty.width())))?,
            _ => lift(Type::int(
                self.small(at + 1)?.try_into().ok().filter(|width| (1..=MAX_INT_WIDTH).contains(width))?,
            )),
        })
    }
}
