//! Runs every instruction that has a meaning on the simulator, and compares what it does with that meaning.
//!
//! Each row is inline assembly in a kernel that LLVM compiles. A work-group is one trial: it loads the operands from
//! its record, and stores the result there.

use crate::folder::Folder;
use lemmac_rules::{Effect, Meaning, Meanings, OperandKind, Random, Row, Source, Table, register_holding};
use lemmac_sim::{Argument, CodeObject, Launch};
use std::collections::BTreeMap;
use std::fmt::Write;

const TRIALS: usize = 160;
const CHOICES_OF_IMMEDIATES: usize = 6;
/// In words of 64 bits: the operands, and last the result.
const RECORD: usize = 5;

struct Stub<'a> {
    row: &'a Row,
    meaning: &'a Meaning,
    /// By operand.
    immediates: Vec<i64>,
}

/// Its constraint and its type.
fn register(kind: &OperandKind) -> (&'static str, &'static str) {
    let OperandKind::Register(name) = kind else { return ("s", "i32") };
    match name.as_str() {
        "V" | "SRC" | "PK" | "F16" | "F32" => ("v", "i32"),
        "V2" | "SRC2" | "F64" => ("v", "i64"),
        "S" | "MASK" | "LANES" => ("s", "i32"),
        "S2" => ("s", "i64"),
        other => panic!("this test does not know the kind {other}"),
    }
}

impl Stub<'_> {
    fn write(&self, name: &str, out: &mut String) {
        writeln!(
            out,
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %records) {{
             %trial = call i32 @llvm.amdgcn.workgroup.id.x()"
        )
        .unwrap();
        for slot in 0..RECORD {
            writeln!(
                out,
                "%at{slot} = getelementptr [{RECORD} x i64], ptr addrspace(1) %records, i32 %trial, i32 {slot}"
            )
            .unwrap();
        }
        let (bank, result_type) = self.row.result.as_ref().map_or(("s", "i32"), |result| register(&result.kind));
        let mut operands: Vec<String> = self.row.result.iter().map(|_| "$0".into()).collect();
        operands.extend(self.row.encoder.iter().filter(|code| code.contains("vop3_carry")).map(|_| "null".into()));
        let (mut constraints, mut arguments, mut before) = (format!("=&{bank}"), Vec::new(), String::new());
        for (slot, input) in self.row.inputs.iter().enumerate() {
            if input.kind == OperandKind::Immediate {
                operands.push(self.immediates[slot].to_string());
                continue;
            }
            let ((bank, ty), is_tied) = (register(&input.kind), input.modifier.as_deref() == Some("tied"));
            writeln!(out, "%operand{slot} = load {ty}, ptr addrspace(1) %at{slot}").unwrap();
            arguments.push(format!("{ty} %operand{slot}"));
            constraints += &format!(",{}", if is_tied { "0" } else { bank });
            match input.kind {
                OperandKind::Condition => before = format!("s_cmp_lg_u32 ${}, 0\n", arguments.len()),
                _ if is_tied => {}
                _ => operands.push(format!("${}", arguments.len())),
            }
        }
        let clamp = if self.row.name.ends_with(".sat") { " clamp" } else { "" };
        let after = if self.row.result.is_none() { "\ns_cselect_b32 $0, 1, 0" } else { "" };
        let text = format!("{before}{} {}{clamp}{after}", self.row.text, operands.join(", "));
        writeln!(
            out,
            "%result = call {result_type} asm \"{text}\", \"{constraints},~{{scc}}\"({})
             store {result_type} %result, ptr addrspace(1) %at{}
             ret void\n}}",
            arguments.join(", "),
            RECORD - 1
        )
        .unwrap();
    }

    /// The bits that the meaning does not read are random.
    fn record(&self, random: &mut Random) -> [u128; RECORD] {
        let (mut record, mut hints) = ([0; RECORD], Vec::new());
        for (slot, input) in self.row.inputs.iter().enumerate() {
            let ty = self.meaning.type_of(slot);
            record[slot] = match input.kind {
                OperandKind::Immediate => self.immediates[slot] as u128,
                OperandKind::Condition => random.below(2).into(),
                _ => {
                    let bits = random.register(ty, &hints, slot.checked_sub(1).map(|previous| record[previous]));
                    hints.push(bits as i64 as i128);
                    u128::from(random.word()) << ty.total_width() | bits
                }
            };
        }
        record
    }

    fn fault(&self, record: &[u128], result: u128) -> Option<String> {
        let (Effect::Value(node) | Effect::Flags(node)) = self.meaning.effect else {
            return Some("this test knows only values and flags".into());
        };
        let ty = self.meaning.type_of(node);
        let Some(meant) = self.meaning.evaluate(record).and_then(|data| register_holding(ty, &data[node])) else {
            return Some(format!("on {record:x?} its meaning is poison or undefined"));
        };
        let [meant, done] =
            [meant, result & ((1 << ty.total_width()) - 1)].map(|bits| self.meaning.settled(node, bits));
        (meant != done).then(|| format!("on {record:x?} it means {meant:#x} but gives {done:#x}"))
    }
}

fn stubs<'a>(row: &'a Row, meaning: &'a Meaning, random: &mut Random) -> Vec<Stub<'a>> {
    let has_immediates = row.inputs.iter().any(|input| input.kind == OperandKind::Immediate);
    let mut draw = |slot| match meaning.case {
        Some((operand, value)) if operand == slot => value,
        _ => (random.word() & random.word() & random.word() & 0xffff_ffff) as i64,
    };
    let draws = (0..100_000).map(|_| (0..row.inputs.len()).map(&mut draw).collect::<Vec<i64>>());
    let admitted = draws.filter(|immediates| meaning.admits(immediates));
    let count = if has_immediates { CHOICES_OF_IMMEDIATES } else { 1 };
    let stubs: Vec<_> = admitted.take(count).map(|immediates| Stub { row, meaning, immediates }).collect();
    assert!(!stubs.is_empty(), "no immediates fit {}", row.name);
    stubs
}

#[test]
fn every_row_does_what_it_means() {
    let source = |&(name, text): &(&str, &str)| Source { name: name.into(), text: text.into() };
    let sources: Vec<Source> = lemmac_amdgpu::TABLE_SOURCES.iter().map(source).collect();
    let (table, meanings) = (Table::parse(&sources).unwrap(), Meanings::parse(&sources).unwrap());
    let (mut random, mut all, mut module) = (Random::default(), Vec::new(), String::new());
    for (index, row) in table.rows.iter().enumerate().filter(|(_, row)| row.encoder.is_some()) {
        meanings.cases(index).iter().for_each(|meaning| all.extend(stubs(row, meaning, &mut random)));
    }
    all.iter().enumerate().for_each(|(index, stub)| stub.write(&format!("stub{index}"), &mut module));
    let folder = Folder::with(&module);
    folder.run("llc-22 -O1 -mcpu=gfx1100 -mattr=-real-true16 -filetype=obj a.ll -o a.o");
    let object = CodeObject::load(&folder.read("a.o")).unwrap();

    let mut wrong = BTreeMap::new();
    for (index, stub) in all.iter().enumerate() {
        let records: Vec<_> = (0..TRIALS).map(|_| stub.record(&mut random)).collect();
        let bytes = records.as_flattened().iter().flat_map(|&bits| (bits as u64).to_le_bytes());
        let (mut arguments, launch) = ([Argument::Buffer(bytes.collect())], Launch::new([TRIALS as u32, 1, 1], [1; 3]));
        object.run(object.kernel(&format!("stub{index}")).unwrap(), &launch, &mut arguments).expect(&stub.row.name);
        let [Argument::Buffer(bytes)] = arguments else { unreachable!() };
        let results = bytes.as_chunks().0.chunks(RECORD).map(|words| u64::from_le_bytes(words[RECORD - 1]));
        let fault = records.iter().zip(results).find_map(|(record, result)| stub.fault(record, result.into()));
        wrong.extend(fault.map(|fault| (&stub.row.name, fault)));
    }
    assert!(all.len() > 200 && wrong.is_empty(), "{wrong:#?}");
}
