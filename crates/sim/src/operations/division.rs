//! The three helpers around the Newton steps of a correctly rounded division.
//!
//! AMD's pseudocode gives only an upward scale for `v_div_fmas`, and scales a huge denominator up, with which no
//! sequence could divide. The scales here are those that undo each other, and the tests compare LLVM's sequence with
//! the host's division on every range of exponents.

use crate::number::{Kind, exponent_of, narrow_fma, power_of_two};

fn step(kind: Kind) -> i32 {
    if kind == Kind::F64 { 128 } else { 64 }
}

fn biased_exponent(kind: Kind, real: f64) -> i32 {
    (exponent_of(real) + kind.bias()).max(0)
}

/// Scales one of the two operands away from denormals. The flag says that the quotient is scaled too.
pub fn prescale(kind: Kind, operand: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    let (up, down) = (operand * power_of_two(step(kind)), operand * power_of_two(-step(kind)));
    let only = |chosen: f64, scaled: f64| if operand == chosen { scaled } else { operand };
    let is_tiny = |real: f64| real.abs() < kind.smallest_normal();
    let (widest_gap, tiny_exponent) = if kind == Kind::F64 { (768, 53) } else { (96, 23) };
    if numerator == 0.0 || denominator == 0.0 {
        return (f64::NAN, false);
    }
    if biased_exponent(kind, numerator) - biased_exponent(kind, denominator) >= widest_gap {
        return (only(denominator, up), true);
    }
    match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
        _ if is_tiny(denominator) => (up, false),
        (true, true) => (only(denominator, down), true),
        (true, false) => (down, false),
        (false, true) => (only(numerator, up), true),
        _ if biased_exponent(kind, numerator) <= tiny_exponent => (up, false),
        _ => (operand, false),
    }
}

/// A fused multiply-add that undoes the quotient's scale before it rounds.
pub fn last_step(kind: Kind, error: f64, reciprocal: f64, quotient: f64, is_scaled: bool) -> f64 {
    let exponent = if quotient.abs() >= 1.0 { step(kind) } else { -step(kind) };
    let factor = if is_scaled { power_of_two(exponent) } else { 1.0 };
    if kind != Kind::F64 {
        return narrow_fma(error, reciprocal, quotient) * factor;
    }
    let sum = error.mul_add(reciprocal, quotient);
    let is_halfway = factor < 1.0 && (sum - sum * factor / factor).abs() == power_of_two(step(kind) - 1075);
    // Halfway between two denormals, what the first rounding dropped decides.
    let dropped = if is_halfway { (error / factor).mul_add(reciprocal, (quotient - sum) / factor) } else { 0.0 };
    factor
        * if dropped == 0.0 {
            sum
        } else if dropped > 0.0 {
            sum.next_up()
        } else {
            sum.next_down()
        }
}

pub fn fix_up(kind: Kind, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    if [numerator, denominator].iter().any(|operand| *operand == 0.0 || !operand.is_finite()) {
        return numerator / denominator;
    }
    let gap = biased_exponent(kind, numerator) - biased_exponent(kind, denominator);
    let magnitude = match quotient.abs() {
        _ if gap < -kind.bias() - kind.fraction_width() as i32 && kind != Kind::F16 => 0.0,
        overflowed if overflowed.is_nan() => f64::INFINITY,
        magnitude => magnitude,
    };
    magnitude.copysign(numerator.signum() * denominator.signum())
}
