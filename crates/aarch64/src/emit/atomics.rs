//! Expands atomic updates into loops of exclusive loads and stores.

use super::Assembler;
use crate::registers::{COPY_SCRATCH, SCRATCH, ZERO};
use crate::rows;
use lemmac_codegen::machine::{Opcode, Reg};
use lemmac_ir::{Access, Flags, Inst, Op, RmwOp, Type};

const NOT_EQUAL: i64 = 1;

/// By whether the access orders others, and then by the logarithm of its size.
const LOADS: [[Opcode; 4]; 2] = [
    [rows::LDXR_B, rows::LDXR_H, rows::LDXR_W, rows::LDXR_X],
    [rows::LDAXR_B, rows::LDAXR_H, rows::LDAXR_W, rows::LDAXR_X],
];
const STORES: [[Opcode; 4]; 2] = [
    [rows::STXR_B, rows::STXR_H, rows::STXR_W, rows::STXR_X],
    [rows::STLXR_B, rows::STLXR_H, rows::STLXR_W, rows::STLXR_X],
];

fn access_of(bits: i64) -> Access {
    Inst::new(Op::AtomicRmw, Type::VOID).with_flags(Flags(bits as u16)).access()
}

/// Loads `old`, stores the register that `compute` returns, and repeats until the store succeeds.
fn retry(
    assembler: &mut Assembler,
    [old, address]: [Reg; 2],
    bytes: i64,
    orders: [bool; 2],
    compute: impl FnOnce(&mut Assembler) -> Reg,
) {
    let (again, size) = (assembler.new_label(), bytes.ilog2() as usize);
    assembler.bind(again);
    assembler.put(LOADS[usize::from(orders[0])][size], &[old, address], [0; 3]);
    let new = compute(assembler);
    assembler.put(STORES[usize::from(orders[1])][size], &[COPY_SCRATCH, new, address], [0; 3]);
    assembler.put_branch(rows::CBNZ_W, COPY_SCRATCH, [0; 3], again);
}

pub(super) fn update(assembler: &mut Assembler, [old, address, operand, _]: [Reg; 4], [bytes, access, _]: [i64; 3]) {
    let (ordering, op) = (access_of(access).ordering(), access_of(access).rmw_op());
    retry(assembler, [old, address], bytes, [ordering.acquires(), ordering.releases()], |assembler| {
        let mut binary = |opcode| assembler.put(opcode, &[SCRATCH, old, operand], [0; 3]);
        match op {
            RmwOp::Xchg => return operand,
            RmwOp::Add => binary(rows::ADD_X),
            RmwOp::Sub => binary(rows::SUB_X),
            RmwOp::And | RmwOp::Nand => binary(rows::AND_X),
            RmwOp::Or => binary(rows::ORR_X),
            RmwOp::Xor => binary(rows::EOR_X),
            _ => {
                let (extension, keeps_old) = match op {
                    RmwOp::Max => (rows::SBFX_X, 12),
                    RmwOp::Min => (rows::SBFX_X, 11),
                    RmwOp::UMax => (rows::UBFX_X, 8),
                    _ => (rows::UBFX_X, 3),
                };
                assembler.put(extension, &[SCRATCH, old], [0, 8 * bytes, 0]);
                assembler.put(rows::CMP_X, &[SCRATCH, operand], [0; 3]);
                assembler.put(rows::CSEL_X, &[SCRATCH, SCRATCH, operand], [keeps_old, 0, 0]);
            }
        }
        if op == RmwOp::Nand {
            assembler.put(rows::ORN_X, &[SCRATCH, ZERO, SCRATCH], [0; 3]);
        }
        SCRATCH
    });
}

pub(super) fn exchange(
    assembler: &mut Assembler,
    [old, address, expected, new]: [Reg; 4],
    [bytes, access, _]: [i64; 3],
) {
    let (access, done) = (access_of(access), assembler.new_label());
    let orders = [access.ordering().acquires() || access.failure_ordering().acquires(), access.ordering().releases()];
    retry(assembler, [old, address], bytes, orders, |assembler| {
        assembler.put(rows::CMP_X, &[old, expected], [0; 3]);
        assembler.put_branch(rows::B_IF, ZERO, [NOT_EQUAL, 0, 0], done);
        new
    });
    assembler.bind(done);
}
