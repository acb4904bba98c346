//! Atomic and volatile accesses, and fences, by the memory model for gfx11 in LLVM's "User Guide for AMDGPU Backend".
//!
//! To release is to wait for all earlier accesses. To acquire is to wait for the access itself, and then to invalidate
//! the caches that the scope's other waves do not share.

use super::{Selector, memory, operand, using};
use crate::emit::counter;
use crate::frame::{Scope, Space, domain_of};
use crate::registers::{Bank, shape};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Role, VReg};
use lemmac_ir::{Access, Inst, Op, Ordering, Result, RmwOp, Value};

const GLC: i64 = 1;
const DLC: i64 = 4;

/// In the order of the table's list, where each has a row for 32 bits and one for 64.
const UPDATES: [RmwOp; 9] =
    [RmwOp::Add, RmwOp::Sub, RmwOp::And, RmwOp::Or, RmwOp::Xor, RmwOp::Max, RmwOp::Min, RmwOp::UMax, RmwOp::UMin];

fn synchronize(selector: &mut Selector, counters: u8, acquired: Scope) {
    selector.emit(rows::SYNCHRONIZE, VReg::NONE, &[], [counters.into(), acquired as i64, 0]);
}

/// The widest scope in which the access can be seen.
fn scope_of(access: Access) -> Scope {
    match domain_of(access) {
        _ if access.ordering() < Ordering::Monotonic => Scope::Wave,
        (Space::Private, _) => Scope::Wave,
        (Space::Local, scope) => scope.max(Scope::WorkGroup),
        (_, scope) => scope,
    }
}

fn has_ordering(inst: Inst, wanted: Ordering) -> bool {
    let implies = |ordering| ordering == wanted || ordering >= Ordering::AcqRel;
    let (access, failure) = (inst.access(), (inst.op == Op::CmpXchg).then(|| inst.access().failure_ordering()));
    scope_of(access) != Scope::Wave && (implies(access.ordering()) || failure.is_some_and(implies))
}

/// What goes before an access.
pub(super) fn release(selector: &mut Selector, inst: Inst) {
    if has_ordering(inst, Ordering::Release) {
        synchronize(selector, counter::ALL, Scope::Wave);
    }
}

/// What follows an access. `returns` says whether its instruction has a result.
pub(super) fn acquire(selector: &mut Selector, inst: Inst, returns: bool) {
    let (access, vector) = (inst.access(), if returns { counter::LOADS } else { counter::STORES });
    let counters = match domain_of(access).0 {
        Space::Local => counter::SHARED,
        Space::Flat => vector | counter::SHARED,
        _ => vector,
    };
    if inst.op != Op::Store && has_ordering(inst, Ordering::Acquire) {
        // No load from before may refill a line after it is invalidated.
        synchronize(selector, counters | counter::LOADS, scope_of(access));
    } else if access.is_volatile() && counters != counter::SHARED {
        synchronize(selector, vector, Scope::Wave);
    }
}

/// Of a load or a store.
pub(super) fn cache_bits(inst: Inst) -> i64 {
    let (access, is_load) = (inst.access(), inst.op != Op::Store);
    let is_coherent = is_load && (access.is_volatile() || scope_of(access) != Scope::Wave);
    let bits = i64::from(is_coherent) * GLC + i64::from(access.is_volatile()) * DLC;
    if domain_of(access).0 == Space::Local { 0 } else { bits }
}

pub(super) fn check_alignment(selector: &Selector, inst: Inst, size: u32) -> Result<()> {
    if inst.access().ordering() != Ordering::NotAtomic && inst.align() < size.into() {
        return Err(selector.refuse("an atomic access that is not aligned to its size, on AMDGPU,"));
    }
    Ok(())
}

pub(super) fn fence(selector: &mut Selector, fence: Value) {
    let inst = selector.function[fence];
    let scope = domain_of(inst.access()).1;
    let acquired = if has_ordering(inst, Ordering::Acquire) { scope } else { Scope::Wave };
    synchronize(selector, if scope == Scope::Wave { 0 } else { counter::ALL }, acquired);
}

/// An `atomicrmw` or a `cmpxchg`. Preparation has left only those that have an instruction.
pub(super) fn update(selector: &mut Selector, value: Value) -> Result<()> {
    let inst = selector.function[value];
    let (space, words, compares) = (domain_of(inst.access()).0, inst.ty.width() / 32, inst.op == Op::CmpXchg);
    check_alignment(selector, inst, 4 * words)?;
    let [silent, returning, exchange] = match space {
        Space::Local => [rows::DS_UPDATE_ADD_32, rows::DS_FETCH_ADD_32, rows::DS_FETCH_SWAP_32],
        Space::Flat => [rows::FLAT_UPDATE_ADD_32, rows::FLAT_FETCH_ADD_32, rows::FLAT_FETCH_SWAP_32],
        _ => [rows::GLOBAL_UPDATE_ADD_32, rows::GLOBAL_FETCH_ADD_32, rows::GLOBAL_FETCH_SWAP_32],
    };
    let (first, position) = match UPDATES.iter().position(|&op| !compares && op == inst.access().rmw_op()) {
        Some(position) => (if inst.uses() == 0 { silent } else { returning }, position as u16),
        None if compares && space == Space::Local => (rows::DS_COMPARE_SWAP_32, 0),
        None => (exchange, compares.into()),
    };
    let opcode = Opcode(first.0 + 2 * position + words as u16 - 1);
    let returns = ROWS[opcode.row()].has_result;

    let ([vector, scalar], offset) = memory::address(selector, space, selector.function.operand(value, 0))?;
    let mut inputs = vec![vector, operand(selector, value, 1)?];
    if compares {
        inputs.insert(1, operand(selector, value, 2)?);
    }
    if compares && space != Space::Local {
        let both = selector.temporary(shape(Bank::Vector, 2 * words));
        let operands = [Operand::new(Role::Def, both), inputs[1], inputs[2]];
        selector.push(rows::GROUP, ROWS[rows::GROUP.row()].traits, &operands, [0; 3]);
        inputs = vec![vector, using(both)];
    }
    inputs.extend((space != Space::Local).then_some(scalar));
    let result = if returns { selector.result(value) } else { VReg::NONE };
    release(selector, inst);
    selector.emit(opcode, result, &inputs, [offset, i64::from(returns && space != Space::Local) * GLC, 0]);
    acquire(selector, inst, returns);
    Ok(())
}
