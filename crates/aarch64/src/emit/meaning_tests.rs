//! Runs every row that has a meaning under QEMU, and compares what it does with that meaning.
//!
//! One program holds a stub for each row and choice of immediates, and a record for each trial. It loads a record into
//! the registers, the flags and a small arena of memory, calls the stub, stores all of them back, and prints the lot.

use super::assembler::Assembler;
use super::tests::random_immediate;
use crate::registers::{GENERAL, v, x};
use crate::{AArch64, rows, rows::ROWS};
use lemmac_codegen::Target;
use lemmac_codegen::machine::{Opcode, Reg, Row, Traits};
use lemmac_codegen::output::{Symbol, Text};
use lemmac_ir::{Datum, Type};
use lemmac_rules::build_script::{rules, sources};
use lemmac_rules::{Effect, Meaning, Meanings, OperandKind, Random, Shape, Table, register_holding};
use std::process::Command;

const STUBS_PER_ROW: u32 = 14;
const TRIALS_PER_STUB: usize = 12;
/// For a row whose meaning may depend on rounding.
const TRIALS_PER_FLOAT_STUB: usize = 24;
const CORNERS: usize = 4;
const ARENA: u64 = 0x1000_0a00;

/// A record is eight slots of 16 bytes: four registers; the flags and whether a branch was taken; the arena's 32 bytes;
/// and the vector result. Stubs are in a list of their own.
type Record = [u128; 8];
const DRIVER: &str = "
    .globl _start
_start:
    adrp x20, records; add x20, x20, :lo12:records; mov x19, x20
    adrp x21, stubs; add x21, x21, :lo12:stubs
    adrp x22, arena; add x22, x22, :lo12:arena
1:  ldr x23, [x21], #8; cbz x23, 2f
    ldp q0, q1, [x20, #80]; stp q0, q1, [x22]
    ldp q0, q1, [x20]; ldp q2, q3, [x20, #32]
    ldr x0, [x20]; ldr x1, [x20, #16]; ldr x2, [x20, #32]; ldr x3, [x20, #48]
    ldr x8, [x20, #64]; lsl x8, x8, #28; msr nzcv, x8; mov x9, #0
    blr x23
    mrs x8, nzcv; lsr x8, x8, #28; stp x8, x9, [x20, #64]
    stp x0, xzr, [x20]; str q0, [x20, #112]
    ldp q0, q1, [x22]; stp q0, q1, [x20, #80]
    add x20, x20, #128; b 1b
2:  mov x0, #1; mov x1, x19; sub x2, x20, x19; mov x8, #64; svc #0
    add x19, x19, x0; cmp x19, x20; ccmp x0, #0, #4, lo; b.gt 2b
    mov x0, #0; mov x8, #93; svc #0
    .section .arena, \"aw\"
arena: .zero 32
    .data
    .p2align 4
records: .incbin \"records\"
    .text
";

struct Trial<'a> {
    meaning: &'a Meaning,
    row: usize,
    stub: u32,
    before: Record,
    operands: Vec<u128>,
}

struct Machine {
    table: Table,
    meanings: Meanings,
}

impl Machine {
    fn new() -> Self {
        let sources = sources("instructions", "table");
        let meanings = Meanings::parse(&sources).unwrap_or_else(|error| panic!("{error}"));
        Self { table: Table::parse(&sources).unwrap(), meanings }
    }

    /// Each operand of a meaning, with its position among the row's registers or among its immediates.
    fn operands(&self, row: usize) -> Vec<(&OperandKind, usize)> {
        let mut counts = [0, usize::from(ROWS[row].has_result)];
        let kinds = self.table.rows[row].inputs.iter().map(|input| &input.kind);
        let number = |kind| {
            let count = &mut counts[usize::from(matches!(kind, &OperandKind::Register(_)))];
            (kind, std::mem::replace(count, *count + 1))
        };
        kinds.filter(|kind| **kind != OperandKind::Label).map(number).collect()
    }

    /// Immediates that the row can encode. A symbol is an offset from the arena.
    fn immediates(&self, row: usize, meaning: &Meaning, stub: u32, random: &mut Random) -> [i64; 3] {
        let operands = self.operands(row);
        for _ in 0..100_000 {
            let (mut immediates, mut by_operand) = ([0; 3], vec![0; operands.len()]);
            for (node, (&(kind, position), operand)) in operands.iter().zip(&mut by_operand).enumerate() {
                *operand = match kind {
                    _ if let Some((_, value)) = meaning.case.filter(|case| case.0 == node) => value,
                    OperandKind::Immediate if ROWS[row].encode.is_none() || random.below(4) == 0 => {
                        random.number(Type::I64, 64, &[]).low_u64() as i64
                    }
                    OperandKind::Immediate => random_immediate(random),
                    OperandKind::Condition => stub.into(),
                    OperandKind::Symbol if !is_literal(row) => 16 * random.below(1024) as i64,
                    OperandKind::Register(_) => continue,
                    _ => 0,
                };
                immediates[position] = *operand;
            }
            if ROWS[row].fits(&immediates) {
                let is_admitted = meaning.admits(&by_operand);
                assert!(is_admitted, "{} encodes {immediates:?}, which its meaning rules out", ROWS[row].name);
                return immediates;
            }
        }
        panic!("no immediates fit {}", ROWS[row].name)
    }

    /// Each digit of `corner`, if there is one, picks the extreme value of one register.
    fn trial<'a>(
        &self,
        (row, meaning): (usize, &'a Meaning),
        stub: u32,
        immediates: [i64; 3],
        mut corner: Option<usize>,
        random: &mut Random,
    ) -> Trial<'a> {
        let kinds = self.operands(row);
        let mut before: Record = std::array::from_fn(|_| u128::from(random.word()) << 64 | u128::from(random.word()));
        before[4] = random.below(16).into();
        let mut operands: Vec<u128> = Vec::new();
        let mut hints = immediates.map(i128::from).to_vec();
        for (node, &(kind, position)) in kinds.iter().enumerate() {
            operands.push(match kind {
                OperandKind::Register(_) => {
                    let (ty, slot) = (meaning.type_of(node), slot(&ROWS[row], position));
                    let bits = match corner {
                        Some(digits) => extreme_value(ty, digits % CORNERS),
                        None => random.register(ty, &hints, operands.last().copied()),
                    };
                    corner = corner.map(|digits| digits / CORNERS);
                    hints.push(bits as i64 as i128);
                    before[slot] = before[slot].checked_shl(ty.total_width()).unwrap_or(0) | bits;
                    before[slot]
                }
                OperandKind::Condition => {
                    (self.meanings.truth_table(immediates[position]).unwrap() >> before[4]).into()
                }
                OperandKind::Symbol if is_literal(row) => before[5],
                OperandKind::Symbol => (ARENA as i64 + immediates[position]) as u128,
                _ => immediates[position] as u128,
            });
        }
        // Move the base so that the access lands in the arena.
        if let Effect::Load { address, .. } | Effect::Store { address, .. } = meaning.effect {
            let base = kinds.iter().position(|kind| *kind.0 == OperandKind::Register("X_SP".into())).unwrap();
            let reached = meaning.evaluate(&operands).unwrap()[address].bits().unwrap().low_u64();
            operands[base] = operands[base].wrapping_add((ARENA + 16).wrapping_sub(reached).into());
            before[kinds[base].1] = operands[base];
        }
        Trial { meaning, row, stub, before, operands }
    }

    fn write_stub(&self, assembler: &mut Assembler, row: usize, immediates: [i64; 3]) -> u32 {
        let (opcode, label) = (Opcode::of_row(row as u16), assembler.new_label());
        let bank = |position: usize| if ROWS[row].registers[position].class == GENERAL { x } else { v };
        let register = |position| bank(position)(slot(&ROWS[row], position) as u16);
        let registers: Vec<Reg> = (0..ROWS[row].registers.len()).map(register).collect();
        assembler.bind(label);
        match opcode {
            rows::CONSTANT_W | rows::CONSTANT_X => assembler.put_constant(opcode, registers[0], immediates[0]),
            rows::ADD_CARRY | rows::SUB_CARRY | rows::CMP_WIDE => {
                assembler.put_with_carry(opcode, &registers, immediates[0])
            }
            rows::ADDRESS => assembler.put_address(registers[0], (Symbol::ReadOnly, immediates[0]), true),
            rows::CHOOSE_Q => assembler.choose(registers[0], registers[2], immediates[0]),
            rows::LITERAL_D | rows::LITERAL_Q => assembler.load_literal(opcode, registers[0], 0),
            _ if ROWS[row].traits.any(Traits::CONDITIONAL) => {
                let taken = assembler.new_label();
                assembler.put_branch(opcode, x(0), immediates, taken);
                assembler.put(rows::RET, &[], [0; 3]);
                assembler.bind(taken);
                assembler.put(rows::MOVZ_X, &[x(9)], [1, 0, 0]);
            }
            _ if self.operands(row).iter().any(|operand| *operand.0 == OperandKind::Symbol) => {
                assembler.put_symbol(opcode, &registers, 0, (Symbol::ReadOnly, immediates[0]));
            }
            _ => assembler.put(opcode, &registers, immediates),
        }
        assembler.put(rows::RET, &[], [0; 3]);
        label
    }
}

/// Whether its symbol stands for a constant, and not for an address.
fn is_literal(row: usize) -> bool {
    matches!(Opcode::of_row(row as u16), rows::LITERAL_D | rows::LITERAL_Q)
}

fn slot(row: &Row, position: usize) -> usize {
    if row.registers[position].is_tied { 0 } else { position }
}

fn extreme_value(ty: Type, corner: usize) -> u128 {
    let ones = u128::MAX >> (128 - ty.width());
    let lane = lemmac_ir::ApInt::new(ty.width(), [0, ones, ones / 2, ones / 2 + 1][corner]);
    register_holding(ty, &Datum::Bits(lane)).unwrap()
}

/// What the meaning and the machine say of the result, the flags, the branch and the arena.
fn outcomes(meaning: &Meaning, trial: &Trial, after: &Record) -> Option<([u128; 4], [u128; 4])> {
    let (row, data) = (&ROWS[trial.row], meaning.evaluate(&trial.operands)?);
    let bits = |node| register_holding(meaning.type_of(node), &data[node]);
    (0..data.len()).try_for_each(|node| bits(node).map(drop))?;
    let result = if row.has_result { after[if row.registers[0].class == GENERAL { 0 } else { 7 }] } else { 0 };
    let (mut meant, mut done) =
        ([0, trial.before[4], trial.before[5], trial.before[6]], [result, after[4], after[5], after[6]]);
    match meaning.effect {
        Effect::Value(node) => [meant[0], done[0]] = [bits(node)?, result].map(|bits| meaning.settled(node, bits)),
        Effect::Flags(node) => meant[1] = bits(node)?,
        Effect::Branch(node) => meant[1] |= bits(node)? << 64,
        Effect::Load { memory, signed, result, .. } => {
            let loaded = lemmac_ir::ApInt::new(memory.total_width(), trial.before[6]);
            meant[0] = if signed { loaded.sext_or_trunc(result.width()) } else { loaded }.to_u128()?;
        }
        Effect::Store { value, .. } => {
            meant[3] =
                meant[3] & u128::MAX.checked_shl(meaning.type_of(value).total_width()).unwrap_or(0) | bits(value)?;
        }
    }
    Some((meant, done))
}

fn run(stubs: Assembler, trials: &[Trial]) -> Vec<Record> {
    let spell = |piece| match piece {
        Text::Plain(text) => text,
        Text::Label(label) => format!(".L{label}"),
        _ => "arena".into(),
    };
    let code: String = stubs.output.text.into_iter().map(spell).collect();
    let list: String = trials.iter().map(|trial| format!(".xword .L{}\n", trial.stub)).collect();
    let records: Vec<u8> = trials.iter().flat_map(|trial| trial.before).flat_map(u128::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.s"), format!("{DRIVER}{code}.data\nstubs:\n{list}.xword 0\n")).unwrap();
    std::fs::write(folder.path().join("records"), &records).unwrap();
    let link = format!("ld.lld-22 a.o -o a --section-start=.arena={ARENA:#x}");
    let commands = ["llvm-mc-22 -triple=aarch64 -filetype=obj a.s -o a.o", &link, "qemu-aarch64 -cpu cortex-a72 a"];
    let [_, _, printed] = commands.map(|command| {
        let words: Vec<_> = command.split(' ').collect();
        let output = Command::new(words[0]).args(&words[1..]).current_dir(folder.path()).output().unwrap();
        assert!(output.status.success(), "{command}: {:.3000}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    });
    assert_eq!(printed.len(), records.len());
    let slot = |record: &[u8], index: usize| u128::from_le_bytes(record[16 * index..][..16].try_into().unwrap());
    printed.chunks(128).map(|record| std::array::from_fn(|index| slot(record, index))).collect()
}

#[test]
fn every_row_does_what_it_means() {
    let (machine, mut random) = (Machine::new(), Random::default());
    let (mut assembler, mut trials) = (Assembler::new(0, 0, true), Vec::new());
    for (row, meaning) in
        (0..ROWS.len()).flat_map(|row| machine.meanings.cases(row).iter().map(move |case| (row, case)))
    {
        let count = if meaning.computes_floats() { TRIALS_PER_FLOAT_STUB } else { TRIALS_PER_STUB };
        // Each lane is a trial of its own.
        let lanes = (0..meaning.nodes.len()).map(|node| meaning.type_of(node).lanes() as usize).fold(1, usize::max);
        for stub in 0..STUBS_PER_ROW {
            let immediates = machine.immediates(row, meaning, stub, &mut random);
            let label = machine.write_stub(&mut assembler, row, immediates);
            let corners = (0..CORNERS * CORNERS).filter(|_| stub == 0).map(Some);
            let kinds = corners.chain(std::iter::repeat_n(None, count.div_ceil(lanes)));
            trials.extend(kinds.map(|corner| machine.trial((row, meaning), label, immediates, corner, &mut random)));
        }
    }
    let mut wrong = std::collections::BTreeMap::new();
    for (trial, after) in trials.iter().zip(run(assembler, &trials)) {
        let fault = match outcomes(trial.meaning, trial, &after) {
            Some((meant, done)) if meant == done => continue,
            Some((meant, done)) => format!("means {meant:x?} but does {done:x?}"),
            None => "has a meaning that is poison or undefined".into(),
        };
        wrong.insert(ROWS[trial.row].name, format!("on {:x?} {fault}", trial.operands));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_selected_row_has_a_meaning() {
    let machine = Machine::new();
    let mut missing = std::collections::BTreeSet::new();
    for node in rules("rules", &machine.table).iter().flat_map(|rule| &rule.nodes) {
        if let Shape::Instruction { row, arguments } = &node.shape
            && machine.meanings.of(*row, arguments).is_none()
        {
            missing.insert(ROWS[*row].name);
        }
    }
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn an_inverted_condition_holds_otherwise() {
    let meanings = Machine::new().meanings;
    for code in 0..STUBS_PER_ROW.into() {
        assert_eq!(meanings.truth_table(AArch64::invert_condition(code)), Some(!meanings.truth_table(code).unwrap()));
    }
}
