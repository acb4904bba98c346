//! SOP1, SOP2, SOPC, SOPK and SOPP.

use super::{Body, Decoded, EXEC, Encoding, LITERAL, NULL};
use crate::operations::scalar::{ScalarOperation, sop1, sop2, sopc};

pub struct Arithmetic {
    pub operation: ScalarOperation,
    pub sources: [u32; 2],
    pub destination: u32,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// The result goes to EXEC, and the old EXEC to the destination.
    SavesExec,
    WritesExecToo,
    /// M0 is added to the register's number.
    IndexedSource,
    IndexedDestination,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Always,
    Scc(bool),
    /// Whether the mask in this register is to be zero.
    IsZero(u32, bool),
}

#[derive(Clone, Copy)]
pub enum Control {
    /// Changes only timing.
    Hint,
    VectorNop,
    /// The most operations that may stay in flight on each counter.
    Wait {
        loads: Option<u32>,
        stores: Option<u32>,
        shared: Option<u32>,
    },
    /// The field of `s_waitcnt_depctr`.
    WaitForAlu(u32),
    /// The level of the vector cache.
    Invalidate(u32),
    InvalidateScalars,
    Branch {
        condition: Condition,
        offset: i64,
    },
    /// Saves the next instruction's address, then goes to that in a pair of registers, or by an offset.
    Jump {
        link: u32,
        target: Option<u32>,
        offset: i64,
    },
    GetMode {
        destination: u32,
        start: u32,
        width: u32,
    },
    SetMode {
        source: u32,
        start: u32,
        width: u32,
    },
    Barrier,
    ReleaseVectors,
    Trap,
    End,
}

const MODE_REGISTER: u32 = 1;
const DEALLOCATE_VGPRS: u32 = 3;

fn control(name: &str, control: Control) -> Decoded {
    Some((name.into(), Body::Control(control)))
}

fn arithmetic(operation: ScalarOperation, sources: [u32; 2], destination: u32, form: Form) -> Decoded {
    Some((operation.name.into(), Body::Scalar(Arithmetic { operation, sources, destination, form })))
}

pub(super) fn decode(encoding: &mut Encoding) -> Decoded {
    let opcode = encoding.field(23, 7);
    match opcode {
        0x7f => program_control(encoding),
        0x7d => one_source(encoding),
        0x60..0x7d => with_immediate(encoding),
        _ => {
            let sources = [0, 8].map(|start| encoding.operand(encoding.field(start, 8)));
            if opcode == 0x7e {
                return arithmetic(sopc(encoding.field(16, 7))?, sources, NULL, Form::Plain);
            }
            arithmetic(sop2(opcode)?, sources, encoding.field(16, 7), Form::Plain)
        }
    }
}

fn one_source(encoding: &mut Encoding) -> Decoded {
    let (opcode, destination) = (encoding.field(8, 8), encoding.field(16, 7));
    let source = encoding.operand(encoding.field(0, 8));
    let indexed =
        |name, form| arithmetic(ScalarOperation::renamed(sop1(opcode & 1)?, name), [source, NULL], destination, form);
    match opcode {
        32..52 => arithmetic(sop1(opcode)?, [source, EXEC], destination, Form::SavesExec),
        52..56 => arithmetic(sop1(opcode)?, [source, EXEC], destination, Form::WritesExecToo),
        64 => indexed("s_movrels_b32", Form::IndexedSource),
        65 => indexed("s_movrels_b64", Form::IndexedSource),
        66 => indexed("s_movreld_b32", Form::IndexedDestination),
        67 => indexed("s_movreld_b64", Form::IndexedDestination),
        71 => control("s_getpc_b64", Control::Jump { link: destination, target: None, offset: 0 }),
        72 => control("s_setpc_b64", Control::Jump { link: NULL, target: Some(source), offset: 0 }),
        73 => control("s_swappc_b64", Control::Jump { link: destination, target: Some(source), offset: 0 }),
        // Only the code for `llvm.trap` asks for the doorbell, after an `s_trap` that has already stopped the run.
        76 if source == 128 => control("s_sendmsg_rtn_b32", Control::Trap),
        _ => arithmetic(sop1(opcode)?, [source, destination], destination, Form::Plain),
    }
}

fn with_immediate(encoding: &mut Encoding) -> Decoded {
    let (opcode, register) = (encoding.field(23, 5), encoding.field(16, 7));
    let (immediate, signed) = (encoding.field(0, 16), encoding.signed(0, 16));
    let (is_mode, start, width) = (immediate & 63 == MODE_REGISTER, encoding.field(6, 5), encoding.field(11, 5) + 1);
    if opcode <= 16 {
        encoding.literal = Some(if (9..15).contains(&opcode) { immediate } else { signed as u32 });
    }
    let update = |operation: ScalarOperation, name| {
        arithmetic(operation.renamed(name), [LITERAL, register], register, Form::Plain)
    };
    let count = Some(immediate & 63);
    match opcode {
        0 => update(sop1(0)?, "s_movk_i32"),
        2 => update(sop1(2)?, "s_cmovk_i32"),
        3..15 => {
            let (name, body) = arithmetic(sopc(opcode - 3)?, [register, LITERAL], NULL, Form::Plain)?;
            Some((name.replace("cmp", "cmpk"), body))
        }
        15 => update(sop2(2)?, "s_addk_i32"),
        16 => update(sop2(44)?, "s_mulk_i32"),
        17 if is_mode => control("s_getreg_b32", Control::GetMode { destination: register, start, width }),
        18 if is_mode => control("s_setreg_b32", Control::SetMode { source: register, start, width }),
        19 if is_mode => {
            control("s_setreg_imm32_b32", Control::SetMode { source: encoding.operand(LITERAL), start, width })
        }
        20 => control("s_call_b64", Control::Jump { link: register, target: None, offset: 4 * signed }),
        _ if register != NULL => None,
        24 => control("s_waitcnt_vscnt", Control::Wait { loads: None, stores: count, shared: None }),
        25 => control("s_waitcnt_vmcnt", Control::Wait { loads: count, stores: None, shared: None }),
        26 => control("s_waitcnt_expcnt", Control::Hint),
        27 => control("s_waitcnt_lgkmcnt", Control::Wait { loads: None, stores: None, shared: count }),
        _ => None,
    }
}

fn program_control(encoding: &mut Encoding) -> Decoded {
    let (immediate, offset) = (encoding.field(0, 16), 4 * encoding.signed(0, 16));
    let branch = |name, condition| control(name, Control::Branch { condition, offset });
    encoding.literal = Some(immediate);
    match encoding.field(16, 7) {
        0 => control("s_nop", Control::Hint),
        3 => control("s_sleep", Control::Hint),
        4 => control("s_set_inst_prefetch_distance", Control::Hint),
        5 => control("s_clause", Control::Hint),
        7 => control("s_delay_alu", Control::Hint),
        8 => control("s_waitcnt_depctr", Control::WaitForAlu(immediate)),
        9 => {
            let (loads, shared) = (Some(encoding.field(10, 6)), Some(encoding.field(4, 6)));
            control("s_waitcnt", Control::Wait { loads, stores: None, shared })
        }
        10 => control("s_wait_idle", Control::Wait { loads: Some(0), stores: Some(0), shared: Some(0) }),
        16 => control("s_trap", Control::Trap),
        17 => control("s_round_mode", Control::SetMode { source: LITERAL, start: 0, width: 4 }),
        18 => control("s_denorm_mode", Control::SetMode { source: LITERAL, start: 4, width: 4 }),
        31 => control("s_code_end", Control::Trap),
        2 => control("s_sethalt", Control::Trap),
        32 => branch("s_branch", Condition::Always),
        33 => branch("s_cbranch_scc0", Condition::Scc(false)),
        34 => branch("s_cbranch_scc1", Condition::Scc(true)),
        35 => branch("s_cbranch_vccz", Condition::IsZero(super::VCC, true)),
        36 => branch("s_cbranch_vccnz", Condition::IsZero(super::VCC, false)),
        37 => branch("s_cbranch_execz", Condition::IsZero(EXEC, true)),
        38 => branch("s_cbranch_execnz", Condition::IsZero(EXEC, false)),
        48 => control("s_endpgm", Control::End),
        52 => control("s_wakeup", Control::Hint),
        53 => control("s_setprio", Control::Hint),
        54 if immediate == DEALLOCATE_VGPRS => control("s_sendmsg", Control::ReleaseVectors),
        60 => control("s_icache_inv", Control::Hint),
        61 => control("s_barrier", Control::Barrier),
        _ => None,
    }
}
