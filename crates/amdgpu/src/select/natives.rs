//! The `llvm.amdgcn.*` intrinsics that are one instruction on one lane's operands. They become `Machine` nodes, whose
//! `extra` holds the row and its modifiers.

use super::{Selector, using};
use crate::encoding::modifier::{CLAMP, NEGATE};
use crate::rows::*;
use lemmac_codegen::machine::Opcode;
use lemmac_ir::{Builder, Function, Inst, Op, Result, Type, Value};
use smallvec::SmallVec;

const I1: Type = Type::I1;
const I32: Type = Type::I32;
const F16: Type = Type::HALF;
const F32: Type = Type::FLOAT;
const F64: Type = Type::DOUBLE;
const I16X2: Type = Type::I16.with_lanes(2);
const F16X2: Type = F16.with_lanes(2);
const SIGNED: i64 = 3 * NEGATE;

/// The name, the row, the result and the operands. Each `i1` operand is an option.
const NATIVES: &[(&str, Opcode, Type, &[Type])] = &[
    ("ubfe", V_UBFE, I32, &[I32; 3]),
    ("sbfe", V_SBFE, I32, &[I32; 3]),
    ("alignbit", V_ALIGN, I32, &[I32; 3]),
    ("alignbyte", V_ALIGNBYTE_B32, I32, &[I32; 3]),
    ("perm", V_PERM_B32, I32, &[I32; 3]),
    ("lerp", V_LERP_U8, I32, &[I32; 3]),
    ("sad.u8", V_SAD_U8, I32, &[I32; 3]),
    ("sad.hi.u8", V_SAD_HI_U8, I32, &[I32; 3]),
    ("sad.u16", V_SAD_U16, I32, &[I32; 3]),
    ("msad.u8", V_MSAD_U8, I32, &[I32; 3]),
    ("sffbh", V_CLS_I32, I32, &[I32]),
    ("mul.u24", V_MUL_U24, I32, &[I32; 2]),
    ("mul.i24", V_MUL_I24, I32, &[I32; 2]),
    ("mulhi.u24", V_MUL_HI_U32_U24, I32, &[I32; 2]),
    ("mulhi.i24", V_MUL_HI_I32_I24, I32, &[I32; 2]),
    ("rcp", V_RCP_F16, F16, &[F16]),
    ("rcp", V_RCP_F32, F32, &[F32]),
    ("rcp", V_RCP_F64, F64, &[F64]),
    ("rsq", V_RSQ_F16, F16, &[F16]),
    ("rsq", V_RSQ_F32, F32, &[F32]),
    ("rsq", V_RSQ_F64, F64, &[F64]),
    ("sqrt", V_SQRT_F16, F16, &[F16]),
    ("sqrt", V_SQRT_F32, F32, &[F32]),
    ("sqrt", V_SQRT_F64, F64, &[F64]),
    ("exp2", V_EXP_F16, F16, &[F16]),
    ("exp2", V_EXP_F32, F32, &[F32]),
    ("log", V_LOG_F16, F16, &[F16]),
    ("log", V_LOG_F32, F32, &[F32]),
    ("sin", V_SIN_F16, F16, &[F16]),
    ("sin", V_SIN_F32, F32, &[F32]),
    ("cos", V_COS_F16, F16, &[F16]),
    ("cos", V_COS_F32, F32, &[F32]),
    ("fract", V_FRACT_F16, F16, &[F16]),
    ("fract", V_FRACT_F32, F32, &[F32]),
    ("fract", V_FRACT_F64, F64, &[F64]),
    ("frexp.mant", V_FREXP_MANT_F16, F16, &[F16]),
    ("frexp.mant", V_FREXP_MANT_F32, F32, &[F32]),
    ("frexp.mant", V_FREXP_MANT_F64, F64, &[F64]),
    ("frexp.exp", V_FREXP_EXP_F16, Type::I16, &[F16]),
    ("frexp.exp", V_FREXP_EXP_F32, I32, &[F32]),
    ("frexp.exp", V_FREXP_EXP_F64, I32, &[F64]),
    ("class", V_CLASS_F16, I1, &[F16, I32]),
    ("class", V_CLASS_F32, I1, &[F32, I32]),
    ("class", V_CLASS_F64, I1, &[F64, I32]),
    ("fmed3", V_MEDIAN_F16, F16, &[F16; 3]),
    ("fmed3", V_MEDIAN_F32, F32, &[F32; 3]),
    ("fmul.legacy", V_FMUL_LEGACY, F32, &[F32; 2]),
    ("fma.legacy", V_FMA_LEGACY, F32, &[F32; 3]),
    ("div.fixup", V_DIV_FIXUP_F16, F16, &[F16; 3]),
    ("div.fixup", V_DIV_FIXUP_F32, F32, &[F32; 3]),
    ("div.fixup", V_DIV_FIXUP_F64, F64, &[F64; 3]),
    ("trig.preop", V_TRIG_PREOP, F64, &[F64, I32]),
    ("cvt.pkrtz", V_CVT_PK_RTZ_F16_F32, F16X2, &[F32; 2]),
    ("cvt.pknorm.i16", V_CVT_PK_NORM_I16_F32, I16X2, &[F32; 2]),
    ("cvt.pknorm.u16", V_CVT_PK_NORM_U16_F32, I16X2, &[F32; 2]),
    ("cvt.pk.i16", V_CVT_PK_I16_I32, I16X2, &[I32; 2]),
    ("cvt.pk.u16", V_CVT_PK_U16_U32, I16X2, &[I32; 2]),
    ("cvt.pk.u8", V_CVT_PK_U8_F32, I32, &[F32, I32, I32]),
    ("fdot2", V_DOT2_F32_F16, F32, &[F16X2, F16X2, F32, I1]),
    ("fdot2", V_DOT2_F32_BF16, F32, &[I16X2, I16X2, F32, I1]),
    ("udot4", V_DOT4_U32_U8, I32, &[I32, I32, I32, I1]),
    ("udot8", V_DOT8_U32_U4, I32, &[I32, I32, I32, I1]),
    ("sdot4", V_DOT4_I32_IU8, I32, &[I32, I32, I32, I1]),
    ("sdot8", V_DOT8_I32_IU4, I32, &[I32, I32, I32, I1]),
    ("sudot4", V_DOT4_I32_IU8, I32, &[I1, I32, I1, I32, I32, I1]),
    ("sudot8", V_DOT8_I32_IU4, I32, &[I1, I32, I1, I32, I32, I1]),
];

pub(super) fn select(selector: &mut Selector, node: Value) -> Result<()> {
    let operands = selector.function.operand_list(node).into_iter();
    let inputs: SmallVec<[_; 3]> = operands.map(|input| selector.register(input).map(using)).collect::<Result<_>>()?;
    let (extra, result) = (selector.function[node].extra(), selector.result(node));
    selector.emit(Opcode(extra as u16), result, &inputs, [0, (extra >> 16).into(), 0]);
    Ok(())
}

pub fn machine(builder: &mut Builder, row: Opcode, ty: Type, operands: &[Value]) -> Value {
    builder.build(Inst::new(Op::Machine, ty).with_extra(row.0.into()), operands)
}

/// Whether an intrinsic's name is `stem` with any types after it, however a generator spells those.
pub(super) fn is_named(name: &str, stem: &str) -> bool {
    let is_type = |word: &str| {
        let digits = word.trim_start_matches(['v', 'i', 'b', 'f', 'p']);
        digits.starts_with(|letter: char| letter.is_ascii_digit()) || ["half", "float", "double"].contains(&word)
    };
    let rest = name.strip_prefix(stem);
    rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(|rest| rest.split('.').all(is_type)))
}

/// Takes the name after `llvm.amdgcn.`.
pub fn is_native(name: &str) -> bool {
    NATIVES.iter().any(|native| is_named(name, native.0))
}

/// The sum of the `bits` whose options are true, unless one is not constant.
pub(super) fn modifiers_of(function: &Function, options: &[Value], bits: &[i64]) -> Option<i64> {
    options.iter().zip(bits).map(|(&option, bit)| Some(function.as_u64(option)? as i64 * bit)).sum()
}

/// What a call of `llvm.NAME` gives, if this module knows it.
pub fn lower_intrinsic(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let name = name.strip_prefix("amdgcn.")?;
    let types: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| builder.ty(argument)).collect();
    let &(stem, row, ..) =
        NATIVES.iter().find(|native| (native.2, native.3) == (result, &types) && is_named(name, native.0))?;
    if matches!(row, V_UBFE | V_SBFE)
        && let Some(field) = fixed_field(builder, arguments, row == V_SBFE)
    {
        return Some(field);
    }
    let (options, operands): (Vec<Value>, Vec<Value>) = arguments.iter().partition(|&&value| builder.ty(value) == I1);
    let bits: &[i64] = if options.len() == 1 { &[CLAMP] } else { &[NEGATE, NEGATE << 1, CLAMP] };
    let modifiers = modifiers_of(builder, &options, bits)? | if stem.starts_with("sdot") { SIGNED } else { 0 };
    Some(
        builder
            .build(Inst::new(Op::Machine, result).with_extra(u32::from(row.0) | (modifiers as u32) << 16), &operands),
    )
}

/// A field at a constant place is two shifts, which rules can simplify and scalar instructions can compute.
fn fixed_field(builder: &mut Builder, arguments: &[Value], is_signed: bool) -> Option<Value> {
    let length = builder.as_i64(arguments[2])? & 31;
    if length == 0 {
        return Some(builder.int(I32, 0));
    }
    let start = builder.as_i64(arguments[1])? & 31;
    if !is_signed {
        let shifted = builder.binary_with(Op::LShr, arguments[0], start);
        return Some(builder.binary_with(Op::And, shifted, (1 << length) - 1));
    }
    let above = (32 - start - length).max(0);
    let raised = builder.binary_with(Op::Shl, arguments[0], above);
    Some(builder.binary_with(Op::AShr, raised, above + start))
}
