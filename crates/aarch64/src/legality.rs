//! The types and vector operations that Armv8.0 has.

use crate::{AArch64, neon};
use lemmac_codegen::Legality;
use lemmac_ir::{Builder, Op, Type, Types, Value};

impl Legality for AArch64 {
    fn vector_widths(&self) -> [u32; 2] {
        [64, 128]
    }

    fn is_lane_type(&self, element: Type) -> bool {
        matches!(element, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::HALF | Type::FLOAT | Type::DOUBLE)
    }

    /// `rules/select_vectors.rules` must select all of these.
    fn is_selectable(&self, op: Op, result: Type, operand: Type) -> bool {
        use Op::*;
        let (from, to) = (operand.width(), result.width());
        match op {
            Freeze | BitSelect | Splat | Add | Sub | And | Or | Xor | Shl | LShr | AShr | Abs | CtPop | BitReverse
            | SAddSat | UAddSat | SSubSat | USubSat | MaskEq | MaskSgt | MaskSge | MaskUgt | MaskUge | ReduceAdd => {
                true
            }
            Mul | SMin | SMax | UMin | UMax | Ctlz | ReduceSMin | ReduceSMax | ReduceUMin | ReduceUMax => from <= 32,
            ZExt | SExt | FPExt | UMulLong | SMulLong => to == 2 * from && operand.total_width() == 64,
            Trunc | FPTrunc => from == 2 * to && operand.total_width() == 128,
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum
            | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven | MaskOeq | MaskOgt | MaskOge | SIToFP
            | UIToFP | FPToSI | FPToUI | FPToSISat | FPToUISat => from == to && from >= 32,
            _ => false,
        }
    }

    fn shuffle(&self, builder: &mut Builder, result: Type, sources: [Value; 2], picks: &[Option<u32>]) -> Value {
        neon::shuffle(builder, result, sources, picks)
    }

    fn lower_intrinsic(
        &self,
        builder: &mut Builder,
        types: &Types,
        name: &str,
        result: Type,
        arguments: &[Value],
    ) -> Option<Value> {
        let name = name.strip_prefix("aarch64.")?;
        neon::lower_extension(builder, name, result, arguments)
            .or_else(|| neon::lower_intrinsic(builder, types, name, result, arguments))
    }

    fn va_list_size(&self) -> u64 {
        32
    }

    fn wide_compare_exchange(&self) -> &'static str {
        "__aarch64_cas16_acq_rel"
    }
}
