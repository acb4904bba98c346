//! How LLVM 22 wants the opcodes that it has as intrinsics, in text and bitcode alike.

use lemmac_ir::{Compound, Function, Intrinsic, Kind, MANGLE_RESULT, Op, Type, Types, Value};

pub fn intrinsic_name(types: &Types, function: &Function, value: Value, intrinsic: Intrinsic) -> String {
    let typed = |&source: &u8| if source == MANGLE_RESULT { value } else { function.operand(value, source.into()) };
    let suffixes = intrinsic.mangling.iter().map(|source| format!(".{}", mangled(types, function.ty(typed(source)))));
    format!("llvm.{}{}", intrinsic.name, suffixes.collect::<String>())
}

fn mangled(types: &Types, ty: Type) -> String {
    let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
    match (ty.kind(), types.struct_name(ty), types.compound(ty)) {
        (_, Some(name), _) => format!("s_{}s", String::from_utf8_lossy(name)),
        (_, _, Some(Compound::Struct { fields, .. })) => {
            format!("sl_{}s", fields.iter().map(|&field| mangled(types, field)).collect::<String>())
        }
        (_, _, Some(Compound::Array { element, length })) => format!("a{length}{}", mangled(types, *element)),
        (Kind::Ptr, ..) => format!("{lanes}p{}", ty.address_space()),
        (Kind::BFloat, ..) => lanes + "bf16",
        (Kind::PpcFp128, ..) => lanes + "ppcf128",
        _ => format!("{lanes}{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.width()),
    }
}

/// LLVM 22 takes a lifetime marker only on an alloca, and drops older IR's others.
pub fn is_stray_lifetime(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::LifetimeStart | Op::LifetimeEnd)
        && !matches!(function.op(function.operand(value, 0)), Op::Alloca | Op::Poison)
}
