//! What Advanced SIMD needs beyond rules: shuffles, and the intrinsics of `arm_neon.h`.

mod extensions;
mod intrinsics;
mod shuffles;

pub use extensions::lower_extension;
pub use intrinsics::lower_intrinsic;
pub use shuffles::shuffle;

use lemmac_codegen::machine::Opcode;
use lemmac_ir::{Builder, Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// The `SIZE` of the instruction table.
pub fn log_size(ty: Type) -> i64 {
    i64::from(ty.width().ilog2()) - 3
}

/// The first of two rows if `ty` is narrow, and else the second.
pub fn for_type(rows: [Opcode; 2], ty: Type) -> Opcode {
    rows[usize::from(ty.total_width() > 64)]
}

fn machine_node(builder: &mut Builder, opcode: Opcode, ty: Type, registers: &[Value], immediates: &[i64]) -> Value {
    let mut operands = SmallVec::<[Value; 6]>::from_slice(registers);
    operands.extend(immediates.iter().map(|&immediate| builder.signed_int(Type::I64, immediate)));
    builder.build(Inst::new(Op::Machine, ty).with_extra(opcode.0.into()), &operands)
}

/// Looks through what leaves the low bits of a vector register as they are.
pub fn holder(function: &Function, mut value: Value) -> Value {
    // A longer chain is not worth the time.
    for _ in 0..4 {
        let operand = |index| function.operand(value, index);
        let source = match function.op(value) {
            Op::LowHalf | Op::BitCast => operand(0),
            Op::ExtractElement if function.is_zero(operand(1)) => operand(0),
            Op::InsertElement if function.op(operand(0)) == Op::Undef && function.is_zero(operand(2)) => operand(1),
            _ => break,
        };
        if function.ty(source).is_scalar_int() {
            break;
        }
        value = source;
    }
    value
}
