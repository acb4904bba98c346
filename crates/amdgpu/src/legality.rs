//! The vectors that fit one or two registers. Wider ones are split, and their accesses merged again later.

use crate::AmdGpu;
use crate::frame::{Space, domain_of};
use lemmac_codegen::{Atomics, Legality};
use lemmac_ir::{Access, Builder, Op, Type, Types, Value};

impl Legality for AmdGpu {
    fn vector_widths(&self) -> [u32; 2] {
        [32, 64]
    }

    fn is_lane_type(&self, element: Type) -> bool {
        matches!(element, Type::I8 | Type::I16 | Type::HALF)
    }

    fn is_selectable(&self, op: Op, result: Type, _operand: Type) -> bool {
        use Op::*;
        match op {
            Add | Sub | Mul | SMin | SMax | UMin | UMax | FAdd | FMul | MinNum | MaxNum | Fma | FMulAdd => {
                result.width() == 16
            }
            Shl | LShr | AShr | SAddSat | SSubSat | UAddSat | USubSat => result.width() == 16,
            // With `xor`, more operations would be spelled out in vectors, which does not pay for bytes.
            Xor | FNeg | FAbs | FSub => result.width() == 16,
            And | Or => true,
            _ => matches!(op, InsertElement | ExtractElement | Splat | Freeze),
        }
    }

    fn has_jump_tables(&self) -> bool {
        false
    }

    fn has_run_time_library(&self) -> bool {
        false
    }

    fn has_vector_masks(&self) -> bool {
        false
    }

    fn shuffle(&self, builder: &mut Builder, result: Type, sources: [Value; 2], picks: &[Option<u32>]) -> Value {
        let (lanes, mut vector) = (builder.ty(sources[0]).lanes(), builder.poison(result));
        for (lane, pick) in (0..).zip(picks).filter_map(|(lane, pick)| Some((lane, (*pick)?))) {
            let (from, to) = (builder.int(Type::I64, (pick % lanes).into()), builder.int(Type::I64, lane));
            let element = builder.node(Op::ExtractElement, result.scalar(), &[sources[(pick / lanes) as usize], from]);
            vector = builder.node(Op::InsertElement, result, &[vector, element, to]);
        }
        vector
    }

    fn lower_intrinsic(
        &self,
        builder: &mut Builder,
        _: &Types,
        name: &str,
        result: Type,
        arguments: &[Value],
    ) -> Option<Value> {
        crate::select::lower_intrinsic(builder, name, result, arguments)
    }

    fn atomics(&self, access: Access) -> Atomics {
        if domain_of(access).0 == Space::Private { Atomics::Needless } else { Atomics::OfWords }
    }

    fn va_list_size(&self) -> u64 {
        8
    }

    fn wide_compare_exchange(&self) -> &'static str {
        "__atomic_compare_exchange_16"
    }
}
