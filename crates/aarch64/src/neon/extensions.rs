//! Lowers the intrinsics of the optional extensions to the rows of the same names: checksums, cryptography and dot
//! products.

use super::machine_node;
use crate::AArch64;
use crate::registers::{GENERAL, NARROW_VECTOR};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::RegisterOperand;
use lemmac_codegen::prepare::build::Build;
use lemmac_codegen::{Legality, Target};
use lemmac_ir::{Builder, Op, Type, Value};
use smallvec::SmallVec;

/// `name` is without its `llvm.aarch64.`.
pub fn lower_extension(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let mut words = name.split('.');
    let row_name = match (words.next()?, words.next()) {
        (checksum, None) if checksum.starts_with("crc32") => checksum.to_ascii_uppercase(),
        ("crypto", Some(step)) if step.starts_with("aes") || step.starts_with("sha") => step.to_ascii_uppercase(),
        ("crypto", Some(step)) => return spell_out_sha3(builder, step, result, arguments),
        ("neon", Some("pmull64")) => "PMULL64".into(),
        ("neon", Some(product @ ("sdot" | "udot"))) if result.is_vector() => {
            product.to_ascii_uppercase() + if result.total_width() > 64 { ".vq" } else { ".vd" }
        }
        _ => return None,
    };
    let opcode = rows::named(&row_name)?;
    let kinds = ROWS[opcode.row()].registers;
    let given = [result].into_iter().chain(arguments.iter().map(|&argument| builder.ty(argument)));
    let types: SmallVec<[Type; 4]> = given.zip(kinds).map(|(ty, kind)| type_in(kind, ty)).collect::<Option<_>>()?;
    (kinds.len() == 1 + arguments.len()).then_some(())?;

    let inputs = arguments.iter().zip(&types[1..]).map(|(&argument, &ty)| builder.cast(Op::BitCast, argument, ty));
    let inputs: SmallVec<[Value; 3]> = inputs.collect();
    let node = machine_node(builder, opcode, types[0], &inputs, &[]);
    Some(builder.cast(Op::BitCast, node, result))
}

/// SHA-3's steps are plain logic.
fn spell_out_sha3(builder: &mut Builder, step: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let (vectors, rest) = arguments.split_at_checked(if matches!(step, "rax1" | "xar") { 2 } else { 3 })?;
    (result.is_int() && vectors.iter().all(|&vector| builder.ty(vector) == result)).then_some(())?;
    let rotate = |builder: &mut Builder, value, amount| {
        let amount = builder.int(result, amount);
        builder.node(Op::FShl, result, &[value, value, amount])
    };
    let mixed = match (step, vectors, rest) {
        ("eor3u" | "eor3s", &[_, second, third], []) => builder.binary(Op::Xor, second, third),
        ("bcaxu" | "bcaxs", &[_, kept, cleared], []) => {
            let mask = builder.not(cleared);
            builder.binary(Op::And, kept, mask)
        }
        ("rax1", &[_, second], []) => rotate(builder, second, 1),
        ("xar", &[first, second], &[right]) => {
            let (left, sum) = (builder.as_u64(right)?.wrapping_neg() % 64, builder.binary(Op::Xor, first, second));
            return Some(rotate(builder, sum, left));
        }
        _ => return None,
    };
    Some(builder.binary(Op::Xor, vectors[0], mixed))
}

/// An integer goes to a vector register as a float.
fn type_in(kind: &RegisterOperand, ty: Type) -> Option<Type> {
    match (ty, kind.class) {
        (Type::I32 | Type::I64, GENERAL) => Some(ty),
        (Type::I32, NARROW_VECTOR) => Some(Type::FLOAT),
        (Type::I64, NARROW_VECTOR) => Some(Type::DOUBLE),
        _ => (AArch64.is_legal_vector(ty) && AArch64::class_of(ty) == kind.class).then_some(ty),
    }
}
