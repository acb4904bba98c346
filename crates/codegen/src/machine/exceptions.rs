//! Makes the call of an `invoke` the terminator of its block.
//!
//! Selection leaves a placeholder there, and the call in the normal successor. With the call as the terminator, nothing
//! can come between it and its landing pad, and the pad finds every value where the call has left it. The edge into a
//! pad can be split like any other, since the table of call sites names a pad for each call. Results arrive through an
//! `ENTRY` at the start of the normal successor, as the exception does in the pad.

use super::{MInst, MachineFunction, Opcode, Role, Traits};

/// The traits of the placeholder, whose immediate 1 the call takes over.
pub const INVOKE: Traits = Traits::TERMINATOR.with(Traits::CALL);

/// Requires reverse postorder, and that each normal successor has one predecessor and ends its calls with the invoke's.
pub(crate) fn make_calls_terminators(function: &mut MachineFunction) {
    let mut insts = Vec::with_capacity(function.insts.len());
    for block in function.block_ids() {
        let (start, placeholder) = (insts.len() as u32, *function.terminator(block));
        insts.extend_from_slice(function.insts_of(block));
        if placeholder.traits.any(Traits::CALL) {
            let normal = function[block].successors[0];
            let own = function.insts_of(normal);
            let position =
                own.iter().rposition(|inst| inst.traits.any(Traits::CALL) && !inst.traits.any(Traits::TERMINATOR));
            let position = position.expect("an invoke's call is in its normal successor");
            let mut call = own[position];
            insts.pop();
            insts.extend_from_slice(&own[..position]);

            let results = function.operands_of(&call).iter().take_while(|operand| operand.role != Role::Use).count();
            let arrival = MInst {
                opcode: Opcode::ENTRY,
                traits: Traits::ORDERED,
                clobbers: 0,
                operand_count: results as u16,
                immediates: [0; 3],
                ..call
            };
            call.first_operand += results as u32;
            call.operand_count -= results as u16;
            (call.traits, call.immediates[1]) = (call.traits | INVOKE, placeholder.immediates[1]);
            insts.push(call);

            let index = function[normal].insts.start + position as u32;
            function.insts[index as usize] = arrival;
            function[normal].insts.start = index + u32::from(results == 0);
        }
        function[block].insts = start..insts.len() as u32;
    }
    function.insts = insts;
}
