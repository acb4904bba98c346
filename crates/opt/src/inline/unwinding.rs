//! When the call that is inlined was an `invoke`, whatever unwinds out of the copy must reach its landing pad.

use lemmac_ir::{Attr, Block, Edge, Function, Inst, Module, Op, TailKind, Type, Value};
use smallvec::SmallVec;

/// `pad` is the invoke's edge to its landing pad, and `copies` are the copied calls, landing pads and resumes.
pub fn connect(module: &Module, caller: &mut Function, copies: &[Value], pad: Edge) {
    let outer = caller.previous(caller.first_insertion_point(pad.block));
    for &copy in copies.iter().rev() {
        match caller.op(copy) {
            Op::Call if may_unwind(module, caller, copy) => make_invoke(caller, copy, pad),
            // The unwinder stops in a frame only for what its innermost pad asks for.
            Op::LandingPad => {
                let clauses: SmallVec<[Value; 4]> = caller.operands(copy).chain(caller.operands(outer)).collect();
                caller.rewrite(copy, caller[copy].with_extra(caller[copy].extra() | caller[outer].extra()), &clauses);
            }
            _ => {}
        }
    }
    let resumes: SmallVec<[Value; 4]> = copies.iter().copied().filter(|&copy| caller.op(copy) == Op::Resume).collect();
    if resumes.is_empty() {
        return;
    }
    let mut operands: SmallVec<[Value; 8]> =
        caller.phis(pad.block).map(|phi| caller.operand(phi, pad.index as usize)).collect();
    let (handler, phis) = separate_handler(caller, pad.block);
    for resume in resumes {
        operands.push(caller.operand(resume, 0));
        caller.add_edge(caller[resume].block(), handler);
        phis.iter().zip(&operands).for_each(|(&phi, &operand)| caller.push_phi_operand(phi, operand));
        operands.pop();
        caller.rewrite(resume, Inst::new(Op::Br, Type::VOID), &[]);
    }
}

fn may_unwind(module: &Module, caller: &Function, call: Value) -> bool {
    let target = caller.operand(call, 0);
    !module.call_has(caller, call, Attr::NoUnwind)
        && !module.direct_callee(caller, call).is_some_and(|id| module[id].name.starts_with(b"llvm."))
        && (caller.op(target) != Op::Asm || caller.asm_of(target).unwinds)
}

fn make_invoke(caller: &mut Function, call: Value, pad: Edge) {
    let block = caller[call].block();
    let rest = caller.split_block(caller.next(call));
    caller[call].op = Op::Invoke;
    caller.call_site_mut(call).tail = TailKind::None;
    caller.add_edge(block, rest);
    caller.add_edge(block, pad.block);
    let mut phi = caller.first(pad.block);
    while caller.op(phi) == Op::Phi {
        caller.push_phi_operand(phi, caller.operand(phi, pad.index as usize));
        phi = caller.next(phi);
    }
}

/// Moves the code after a landing pad to a block that a plain branch may enter. Returns that block and its phis, which
/// stand for the pad's phis and then for the exception.
fn separate_handler(caller: &mut Function, pad: Block) -> (Block, SmallVec<[Value; 8]>) {
    let handler = caller.split_block(caller.first_insertion_point(pad));
    let values: SmallVec<[Value; 8]> = caller.instructions(pad).collect();
    for &value in &values {
        // The old value keeps its users, so it is the one that becomes the phi.
        let twin = caller.duplicate_instruction(value, &caller.operand_list(value));
        caller.place_at_end(twin, pad);
        caller.unlink(value);
        caller.place_at_start(value, handler);
        caller.rewrite(value, Inst::new(Op::Phi, caller.ty(value)), &[twin]);
    }
    caller.at_end(pad, caller[caller.last(pad)].loc).jump(handler);
    (handler, values)
}
