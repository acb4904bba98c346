//! The types and vector operations that Armv8.0 has.

use crate::AArch64;
use lemmac_codegen::Legality;
use lemmac_ir::{Builder, Op, Type, Value};

impl Legality for AArch64 {
    fn vector_widths(&self) -> [u32; 2] {
        [64, 128]
    }

    fn is_lane_type(&self, element: Type) -> bool {
        matches!(element, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::HALF | Type::FLOAT | Type::DOUBLE)
    }

    fn is_selectable(&self, _op: Op, _result: Type, _operand: Type) -> bool {
        false
    }

    fn shuffle(&self, _: &mut Builder, _: Type, _: [Value; 2], _: &[Option<u32>]) -> Option<Value> {
        None
    }

    fn va_list_size(&self) -> u64 {
        32
    }

    fn wide_compare_exchange(&self) -> &'static str {
        "__aarch64_cas16_acq_rel"
    }
}
