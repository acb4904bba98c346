//! What an atomic instruction leaves in memory, from the old value and up to two operands.

use super::Function::{Integer, Real};
use super::Operation;
use crate::number::Kind::{self, *};

/// Finds the operation by the stem and the type in an instruction's name.
pub fn operation(stem: &'static str, suffix: &str) -> Option<Operation> {
    let sources: &[Kind] = match suffix {
        "u32" | "b32" => &[U32; 3],
        "i32" => &[I32; 3],
        "f32" => &[F32; 3],
        "u64" | "b64" => &[U64; 3],
        "i64" => &[I64; 3],
        "f64" => &[F64; 3],
        _ => return None,
    };
    let function = match (stem, sources[0].is_float()) {
        ("add", true) => Real(|old, data, _| old + data),
        ("min", true) => Real(|old, data, _| super::float::min(old, data)),
        ("max", true) => Real(|old, data, _| super::float::max(old, data)),
        ("cmpswap" | "cmpstore", true) => Real(|old, data, expected| if old == expected { data } else { old }),
        ("cmpswap" | "cmpstore", _) => Integer(|old, data, expected| if old == expected { data } else { old }),
        ("swap" | "storexchg", _) => Integer(|_, data, _| data),
        ("add", _) => Integer(|old, data, _| old + data),
        ("sub", _) => Integer(|old, data, _| old - data),
        ("rsub", _) => Integer(|old, data, _| data - old),
        ("csub", _) => Integer(|old, data, _| (old - data).max(0)),
        ("min", _) => Integer(|old, data, _| old.min(data)),
        ("max", _) => Integer(|old, data, _| old.max(data)),
        ("and", _) => Integer(|old, data, _| old & data),
        ("or", _) => Integer(|old, data, _| old | data),
        ("xor", _) => Integer(|old, data, _| old ^ data),
        ("mskor", _) => Integer(|old, cleared, set| old & !cleared | set),
        ("inc", _) => Integer(|old, limit, _| if old >= limit { 0 } else { old + 1 }),
        ("dec", _) => Integer(|old, limit, _| if old == 0 || old > limit { limit } else { old - 1 }),
        _ => return None,
    };
    let count = if matches!(stem, "cmpswap" | "cmpstore" | "mskor") { 3 } else { 2 };
    Some(Operation { name: stem, result: sources[0], sources: &sources[..count], function })
}
