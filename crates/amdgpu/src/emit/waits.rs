//! Waits for each load just before its registers are next touched, and for no more loads than that takes.
//!
//! Vector memory and LDS each answer in order, so it is enough to know how many accesses followed a load. Scalar loads
//! and flat accesses answer in any order: while one is under way, only a wait for zero proves anything.

use super::graph::{Graph, Tracker};
use super::instruction::{Instruction, Span};
use crate::encoding::Format;
use crate::registers::NULL;
use crate::rows;
use lemmac_codegen::machine::Traits;

/// Sets of the hardware's counters of accesses under way.
pub mod counter {
    /// `vmcnt`
    pub const LOADS: u8 = 1;
    /// `lgkmcnt`, for LDS and scalar loads
    pub const SHARED: u8 = 2;
    /// `vscnt`
    pub const STORES: u8 = 4;
    pub const ALL: u8 = 7;
}

/// The counters that `s_waitcnt` has a field for, and where.
const FIELDS: [(u8, u32); 2] = [(counter::LOADS, 10), (counter::SHARED, 4)];
/// A field's value that asks for nothing.
const NO_WAIT: u8 = 63;
const NO_WAIT_FOR_EXPORTS: i64 = 7;

#[derive(Clone, Copy)]
struct Load {
    registers: Span,
    /// An index into `FIELDS`.
    field: usize,
    /// At least this many accesses have followed it through that counter.
    followers: u8,
}

#[derive(Clone, Default)]
struct Pending {
    loads: Vec<Load>,
    /// The counters that may not be zero, and those that may go down out of order.
    busy: u8,
    disordered: u8,
    /// A scalar load of memory that may change is under way. A store could overtake it.
    may_be_overtaken: bool,
}

pub fn insert(graph: &mut Graph, is_kernel: bool) {
    graph.rewrite(Pending { busy: if is_kernel { 0 } else { counter::STORES }, ..Pending::default() });
    for block in &mut graph.blocks {
        block.body.retain(|instruction| instruction.opcode != rows::SYNCHRONIZE);
    }
    // A caller may leave loads under way.
    if !is_kernel {
        graph.blocks[0].body.insert(0, Instruction::new(rows::WAIT, &[], &[], [0; 3]));
    }
}

/// The counters that an instruction raises, and whether it may finish out of order.
fn counters_of(instruction: &Instruction) -> (u8, bool) {
    let vector = if instruction.results.is_empty() { counter::STORES } else { counter::LOADS };
    match instruction.format() {
        Format::Smem => (counter::SHARED, true),
        Format::Ds => (counter::SHARED, false),
        Format::Flat => (vector | counter::SHARED, true),
        Format::Global | Format::Scratch => (vector, false),
        _ => (0, false),
    }
}

impl Pending {
    /// Waits for these counters to reach zero, and for the others to reach their limits.
    fn wait(&mut self, drained: u8, mut limits: [u8; 2], out: &mut Vec<Instruction>) {
        let mut bits = NO_WAIT_FOR_EXPORTS;
        for (limit, (counter, shift)) in limits.iter_mut().zip(FIELDS) {
            if drained & self.busy & counter != 0 || *limit != NO_WAIT && self.disordered & counter != 0 {
                *limit = 0;
            }
            if *limit == 0 {
                (self.busy, self.disordered) = (self.busy & !counter, self.disordered & !counter);
                self.may_be_overtaken &= counter != counter::SHARED;
            }
            bits |= i64::from(*limit) << shift;
        }
        if limits != [NO_WAIT; 2] {
            self.loads.retain(|load| load.followers < limits[load.field]);
            out.push(Instruction::new(rows::WAIT, &[], &[], [bits, 0, 0]));
        }
        if drained & self.busy & counter::STORES != 0 {
            self.busy &= !counter::STORES;
            out.push(Instruction::new(rows::WAIT_STORES, &[], &[NULL.into()], [0; 3]));
        }
    }

    fn issue(&mut self, results: &[Span], counters: u8, is_disordered: bool) {
        self.busy |= counters;
        self.disordered |= if is_disordered { counters } else { 0 };
        for field in (0..FIELDS.len()).filter(|&field| counters & FIELDS[field].0 != 0) {
            self.loads.retain_mut(|load| {
                load.followers = (load.followers + u8::from(load.field == field)).min(NO_WAIT - 1);
                load.field != field || !results.contains(&load.registers)
            });
            self.loads.extend(results.iter().map(|&registers| Load { registers, field, followers: 0 }));
        }
    }
}

impl Tracker for Pending {
    fn join(&mut self, other: &Self) -> bool {
        let mut has_grown = other.busy & !self.busy | other.disordered & !self.disordered != 0;
        (self.busy, self.disordered) = (self.busy | other.busy, self.disordered | other.disordered);
        has_grown |= other.may_be_overtaken && !std::mem::replace(&mut self.may_be_overtaken, true);
        for load in &other.loads {
            match self.loads.iter_mut().find(|known| (known.registers, known.field) == (load.registers, load.field)) {
                Some(known) if known.followers <= load.followers => continue,
                Some(known) => known.followers = load.followers,
                None => self.loads.push(*load),
            }
            has_grown = true;
        }
        has_grown
    }

    fn step(&mut self, instruction: &Instruction, out: &mut Vec<Instruction>) {
        let Instruction { opcode, results, inputs, immediates, .. } = instruction;
        if *opcode == rows::SYNCHRONIZE {
            return self.wait(immediates[0] as u8, [NO_WAIT; 2], out);
        }
        let ((counters, is_disordered), mut limits) = (counters_of(instruction), [NO_WAIT; 2]);
        for load in &self.loads {
            let touches = |spans: &[Span]| spans.iter().any(|span| span.overlaps(load.registers));
            // Two loads from vector memory write their registers in order.
            let may_overwrite = counters == FIELDS[load.field].0 && counters & !self.disordered == counter::LOADS;
            if touches(inputs) || !may_overwrite && touches(results) {
                limits[load.field] = limits[load.field].min(load.followers);
            }
        }
        let format = instruction.format();
        let is_store = matches!(format, Format::Global | Format::Flat) && instruction.row().traits.any(Traits::STORES);
        let drained = match *opcode {
            rows::RETURN => counter::LOADS | counter::SHARED,
            _ if is_store && self.may_be_overtaken => counter::SHARED,
            _ => 0,
        };
        if drained != 0 || limits != [NO_WAIT; 2] {
            self.wait(drained, limits, out);
        }
        self.issue(results, counters, is_disordered);
        self.may_be_overtaken |= format == Format::Smem && immediates[2] != 0;
        // A function waits for all loads as it starts and as it ends.
        if *opcode == rows::CALL {
            *self = Self { busy: counter::STORES, ..Self::default() };
        }
    }
}

/// The operand of `s_waitcnt`.
pub fn text(bits: i64) -> String {
    let [loads, shared] = FIELDS.map(|(_, shift)| bits >> shift & 63);
    let fields = [("vmcnt", loads, 63), ("expcnt", bits & 7, NO_WAIT_FOR_EXPORTS), ("lgkmcnt", shared, 63)];
    let given = fields.iter().filter(|field| field.1 != field.2).map(|(name, count, _)| format!("{name}({count})"));
    let text = given.collect::<Vec<_>>().join(" ");
    if text.is_empty() || bits & 8 != 0 { format!("{bits:#x}") } else { text }
}
