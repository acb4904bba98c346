//! Removes compares whose flags are there already, or can come from arithmetic. It runs before registers are allocated.
//!
//! Selection repeats a compare before each instruction that tests it. Within a block, a first sweep drops a compare
//! that equals the last one, and a second merges a compare with the sum or the mask that has its operands, or whose
//! result it compares with zero.

use crate::accesses::remove;
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Immediate, MInst, MachineFunction, Opcode, Operand, Traits};
use std::ops::Range;

/// How many instructions away a partner is sought.
const WINDOW: usize = 12;
const FLAGS: Traits = Traits::WRITES_FLAGS.with(Traits::READS_FLAGS);

/// By condition code, the one that means the same under other flags.
type Translation = [i8; 14];
const NONE: i8 = -1;
/// From `cmp a, b` to `cmp b, a`.
const SWAPPED: Translation = [0, 1, 9, 8, NONE, NONE, NONE, NONE, 3, 2, 13, 12, 11, 10];
/// From `cmp a, #0` to the sum that made `a`, whose carry and overflow are its own.
const FROM_SUM: Translation = [0, 1, NONE, NONE, 4, 5, NONE, NONE, 1, 0, 5, 4, NONE, NONE];
/// The same for a mask, which clears the overflow as the compare does.
const FROM_MASK: Translation = [0, 1, NONE, NONE, 4, 5, NONE, NONE, 1, 0, 10, 11, 12, 13];

/// For a sum or a mask: the row that sets only its flags, and the one that gives both.
fn relatives(opcode: Opcode) -> Option<(Opcode, Opcode)> {
    Some(match opcode {
        rows::AND_W => (rows::TST_W, rows::ANDS_W),
        rows::AND_X => (rows::TST_X, rows::ANDS_X),
        rows::AND_IMM_W => (rows::TST_IMM_W, rows::ANDS_IMM_W),
        rows::AND_IMM_X => (rows::TST_IMM_X, rows::ANDS_IMM_X),
        rows::BIC_W => (rows::TST_NOT_W, rows::BICS_W),
        rows::BIC_X => (rows::TST_NOT_X, rows::BICS_X),
        _ if is_sum(opcode) => {
            let position = opcode.0 - rows::ADD_W.0;
            (Opcode(rows::CMN_W.0 + position), Opcode(rows::ADDS_W.0 + position))
        }
        _ => return None,
    })
}

fn is_sum(opcode: Opcode) -> bool {
    (rows::ADD_W.0..=rows::SUB_SXTW_X.0).contains(&opcode.0)
}

/// Whether its flags depend only on its operands, and are all that it does.
fn is_compare(inst: &MInst) -> bool {
    (rows::CMN_W.0..=rows::CMP_SXTW_X.0).contains(&inst.opcode.0)
        || (rows::TST_W.0..=rows::TST_IMM_X.0).contains(&inst.opcode.0)
        || (rows::FCMP_S.0..=rows::FCMP_ZERO_D.0).contains(&inst.opcode.0)
        || inst.opcode == rows::CMP_WIDE
}

/// It leaves marks in place of what it removes, for [`crate::accesses::merge`] to sweep away.
pub fn reuse(function: &mut MachineFunction) {
    let mut compares = Vec::new();
    for block in function.block_ids() {
        let block = function[block].insts.start as usize..function[block].insts.end as usize;
        let mut last = None;
        for index in block.clone() {
            let inst = &function.insts[index];
            if !inst.traits.any(Traits::WRITES_FLAGS) {
                continue;
            }
            if !is_compare(inst) {
                last = None;
            } else if last.is_some_and(|last| serves_for(function, last, index..block.end)) {
                remove(&mut function.insts[index]);
            } else {
                last = Some(index);
                compares.push(index);
            }
        }
        for index in compares.drain(..) {
            merge_with_arithmetic(function, block.clone(), index);
        }
    }
}

/// Whether the flags of `earlier` will do for the compare at the start of `rest`, whose readers it then adapts.
fn serves_for(function: &mut MachineFunction, earlier: usize, rest: Range<usize>) -> bool {
    let (first, second) = (&function.insts[earlier], &function.insts[rest.start]);
    if (first.opcode, first.immediates) != (second.opcode, second.immediates) {
        return false;
    }
    let (old, new) = (function.operands_of(first), function.operands_of(second));
    old == new
        || matches!(first.opcode, rows::CMP_W | rows::CMP_X)
            && old.iter().eq(new.iter().rev())
            && translate_readers(&mut function.insts[rest.start + 1..rest.end], &SWAPPED)
}

/// Changes the conditions that read the flags as they are at the start, if it can change them all.
fn translate_readers(insts: &mut [MInst], translation: &Translation) -> bool {
    let end = insts.iter().position(|inst| inst.traits.any(Traits::WRITES_FLAGS)).map_or(insts.len(), |at| at + 1);
    let translated = |inst: &MInst| {
        let position = ROWS[inst.opcode.row()].immediates.iter().position(|kind| *kind == Immediate::Condition)?;
        let code = translation[inst.immediates[position] as usize];
        (code != NONE).then_some((position, i64::from(code)))
    };
    let is_reader = |inst: &MInst| inst.traits.any(Traits::READS_FLAGS);
    if !insts[..end].iter().all(|inst| !is_reader(inst) || translated(inst).is_some()) {
        return false;
    }
    for inst in insts[..end].iter_mut().filter(|inst| is_reader(inst)) {
        if let Some((position, code)) = translated(inst) {
            inst.immediates[position] = code;
        }
    }
    true
}

fn merge_with_arithmetic(function: &mut MachineFunction, block: Range<usize>, index: usize) {
    let compare = function.insts[index];
    let setter_of = |inst: &MInst| relatives(inst.opcode).filter(|_| !inst.traits.any(Traits::USES_FRAME));
    let is_twin = |function: &MachineFunction, inst: &MInst, test: Opcode| {
        let (sources, compared) = (&function.operands_of(inst)[1..], function.operands_of(&compare));
        let commutes = matches!(test, rows::CMN_W | rows::CMN_X | rows::TST_W | rows::TST_X);
        (test, inst.immediates) == (compare.opcode, compare.immediates)
            && (sources == compared || commutes && sources.iter().eq(compared.iter().rev()))
    };
    let is_with_zero = matches!(compare.opcode, rows::CMP_IMM_W | rows::CMP_IMM_X) && compare.immediates[0] == 0;
    let width = |inst: &MInst| ROWS[inst.opcode.row()].registers[0].style;
    let first = |function: &MachineFunction, inst: &MInst| -> Operand { function.operands_of(inst)[0] };
    // An earlier partner stays where it is, so nothing in between may touch the flags.
    for earlier in (block.start.max(index.saturating_sub(WINDOW))..index).rev() {
        let inst = function.insts[earlier];
        if inst.traits.any(FLAGS) {
            break;
        }
        let Some((test, setter)) = setter_of(&inst) else { continue };
        let translation = if is_sum(inst.opcode) { &FROM_SUM } else { &FROM_MASK };
        if is_twin(function, &inst, test)
            || is_with_zero
                && first(function, &inst).vreg == first(function, &compare).vreg
                && width(&inst) == width(&compare)
                && translate_readers(&mut function.insts[index + 1..block.end], translation)
        {
            function.insts[earlier] = MInst { opcode: setter, traits: Traits::WRITES_FLAGS, ..inst };
            return remove(&mut function.insts[index]);
        }
    }
    for later in index + 1..block.end.min(index + WINDOW) {
        let inst = function.insts[later];
        if let Some((test, setter)) = setter_of(&inst)
            && is_twin(function, &inst, test)
        {
            function.insts[index] = MInst { opcode: setter, traits: Traits::WRITES_FLAGS, ..inst };
            return remove(&mut function.insts[later]);
        }
    }
}

#[test]
fn relatives_have_the_same_form() {
    for opcode in (rows::ADD_W.0..=rows::SUB_SXTW_X.0).map(Opcode) {
        let (name, (test, setter)) = (ROWS[opcode.row()].name, relatives(opcode).unwrap());
        assert_eq!(ROWS[test.row()].name, name.replace("ADD", "CMN").replace("SUB", "CMP"));
        assert_eq!(ROWS[setter.row()].name, name.replace("ADD", "ADDS").replace("SUB", "SUBS"));
    }
}

#[test]
fn translated_conditions_agree() {
    use lemmac_rules::{Meanings, build_script::sources};
    let meanings = Meanings::parse(&sources("instructions", "table")).unwrap_or_else(|error| panic!("{error}"));
    let holds = |code: i64, flags: u32| meanings.truth_table(code).unwrap() >> flags & 1;
    let pack = |bits: [bool; 4]| bits.into_iter().fold(0, |flags, bit| flags << 1 | u32::from(bit));
    let subtracting = |left: i8, right: i8| {
        let (difference, overflows) = left.overflowing_sub(right);
        pack([difference < 0, difference == 0, left as u8 >= right as u8, overflows])
    };
    for (left, right) in (-128..=127).flat_map(|left| [-128, -3, -1, 0, 1, 5, 127].map(|right| (left, right))) {
        let masked: i8 = left & right;
        let cases = [
            (SWAPPED, subtracting(left, right), subtracting(right, left)),
            (FROM_SUM, subtracting(left.wrapping_sub(right), 0), subtracting(left, right)),
            (FROM_MASK, subtracting(masked, 0), pack([masked < 0, masked == 0, false, false])),
        ];
        for (translation, before, after) in cases {
            for (old, new) in (0..).zip(translation).filter(|pair| pair.1 != NONE) {
                assert_eq!(holds(old, before), holds(new.into(), after), "code {old} on {left} and {right}");
            }
        }
    }
}
