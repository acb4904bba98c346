//! Demanded bits: drops the operations that change only bits which nobody reads.
//!
//! One pass from users to operands gathers the bits that each value's users read. Only the operations listed here
//! report what they read, so a value with any other user, a phi included, is read in full. A second pass, forwards,
//! makes the changes, and takes the flags from whatever now sees other values in its unread bits.

use crate::facts::BitFacts;
use lemmac_ir::{Flags, Function, Op, Value, low_mask};

#[derive(Clone, Copy, Default)]
struct Demand {
    bits: u64,
    /// The uses that have not said what they read.
    silent_uses: u32,
    simpler: Option<Simpler>,
    /// Its unread bits are no longer what they were.
    is_changed: bool,
}

#[derive(Default)]
pub(super) struct DemandedBits {
    /// Each after its operands.
    operations: Vec<Value>,
    /// By value. Only the entries of `operations` mean anything.
    demands: Vec<Demand>,
    /// In the last run.
    pub(super) has_changed: bool,
}

/// All bits up to the highest one set: carries only move upwards.
fn and_below(bits: u64) -> u64 {
    low_mask(64 - bits.leading_zeros())
}

/// The bits of an operand that decide the bits `read` of the result.
fn operand_demand(function: &Function, value: Value, index: usize, read: u64) -> u64 {
    let inst = &function[value];
    let width = function.ty(function.operand(value, index)).width();
    let last = function.operand_count(value) - 1;
    let constant = (index < last).then(|| function.as_u64(function.operand(value, last)));
    let sign_if = |beyond: u64| u64::from(read & !beyond != 0) << (width.min(64) - 1);
    match (inst.op, constant.flatten()) {
        (Op::And, Some(mask)) => read & mask,
        (Op::Or, Some(mask)) => read & !mask,
        (Op::And | Op::Or | Op::Xor | Op::Trunc | Op::ZExt, _) => read,
        (Op::Select, _) if index != 0 => read,
        (Op::Mul, Some(factor)) if factor != 0 => and_below(read >> factor.trailing_zeros()),
        (Op::Add | Op::Sub | Op::Mul, _) => and_below(read),
        (Op::SExt, _) => read | sign_if(low_mask(width)),
        (Op::Shl, Some(amount)) if amount < width.into() => read >> amount,
        (Op::LShr, Some(amount)) if amount < width.into() => read << amount,
        (Op::AShr, Some(amount)) if amount < width.into() => read << amount | sign_if(low_mask(width) >> amount),
        (Op::Shl, None) if index == 0 => and_below(read),
        (Op::LShr | Op::AShr, None) if index == 0 => read | read.wrapping_neg(),
        (Op::BSwap, _) => read.swap_bytes() >> (64 - width),
        (Op::BitReverse, _) => read.reverse_bits() >> (64 - width),
        (Op::FShl, Some(amount)) if (1..width.into()).contains(&amount) => {
            if index == 0 {
                read >> amount
            } else {
                read << (u64::from(width) - amount)
            }
        }
        (Op::FShl | Op::FShr, _) if index == 2 && width.is_power_of_two() => u64::from(width - 1),
        _ => u64::MAX,
    }
}

#[derive(Clone, Copy)]
enum Simpler {
    Operand(u8),
    Opcode(Op),
    /// Every bit that is read is known.
    Constant(u64),
}

fn simplify(function: &Function, facts: &mut BitFacts, value: Value, read: u64) -> Option<Simpler> {
    let inst = &function[value];
    let known = facts.known_bits(function, value);
    if read & !(known.zero | known.one) == 0 {
        return Some(Simpler::Constant(known.one & read));
    }
    let mut operand = |index| facts.known_bits(function, function.operand(value, index));
    match inst.op {
        Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub => {
            let both = [operand(0), operand(1)];
            let passes = |&kept: &usize| {
                let (own, other) = (both[kept], both[1 - kept]);
                match inst.op {
                    Op::And => read & !(other.one | own.zero) == 0,
                    Op::Or => read & !(other.zero | own.one) == 0,
                    Op::Xor => read & !other.zero == 0,
                    // A negation keeps the lowest bit that can be set.
                    Op::Sub if kept == 1 => and_below(read) & !other.zero == 0 && and_below(read) >> 1 & !own.zero == 0,
                    _ => {
                        and_below(read) & !other.zero == 0
                            || inst.op == Op::Add
                                && read & !other.zero == 0
                                && and_below(read) & !(own.zero | other.zero) == 0
                    }
                }
            };
            (0..2).find(passes).map(|kept| Simpler::Operand(kept as u8))
        }
        Op::SExt => {
            let source = function.ty(function.operand(value, 0));
            (read & !low_mask(source.width()) == 0).then_some(Simpler::Opcode(Op::ZExt))
        }
        Op::Mul => {
            let factor = function.as_u64(function.operand(value, 1))?;
            (factor & and_below(read) == 1).then_some(Simpler::Operand(0))
        }
        Op::SRem => {
            let divisor = function.as_u64(function.operand(value, 1)).filter(|divisor| divisor.is_power_of_two())?;
            (read < divisor).then_some(Simpler::Operand(0))
        }
        Op::UMin | Op::UMax => {
            let bound = function.as_u64(function.operand(value, 1))?;
            let changed = if inst.op == Op::UMax { bound } else { !bound & low_mask(inst.ty.width()) };
            (read & and_below(changed) == 0).then_some(Simpler::Operand(0))
        }
        Op::Shl => {
            let amount = function.as_u64(function.operand(value, 1))?;
            let signs = u64::from(facts.sign_bits(function, function.operand(value, 0))).checked_sub(amount)?;
            (read & low_mask(inst.ty.width() - signs as u32) == 0).then_some(Simpler::Operand(0))
        }
        Op::AShr if read & low_mask(inst.ty.width() - facts.sign_bits(function, function.operand(value, 0))) == 0 => {
            Some(Simpler::Operand(0))
        }
        Op::AShr => {
            let amount = function.as_u64(function.operand(value, 1)).filter(|&amount| amount < 64)?;
            (read & !(low_mask(inst.ty.width()) >> amount) == 0).then_some(Simpler::Opcode(Op::LShr))
        }
        _ => None,
    }
}

impl DemandedBits {
    /// Takes each instruction that the walk keeps, after its operands.
    #[inline]
    pub(super) fn note(&mut self, function: &Function, value: Value) {
        use Op::*;
        let inst = &function[value];
        if (matches!(inst.op, Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt | Select)
            || matches!(inst.op, SRem | UMin | UMax | BSwap | BitReverse | FShl | FShr))
            && inst.ty.is_int()
            && inst.ty.width() <= 64
        {
            self.operations.push(value);
        }
    }

    pub(super) fn run(&mut self, function: &mut Function, facts: &mut BitFacts) {
        self.operations.retain(|&value| function.is_live(value));
        self.demands.resize(self.demands.len().max(function.value_count()), Demand::default());
        for &value in &self.operations {
            function.resolve_operands(value);
            self.demands[value.index()] = Demand { silent_uses: function[value].uses(), ..Demand::default() };
        }
        let mut first_change = self.operations.len();
        for position in (0..self.operations.len()).rev() {
            if self.plan(function, facts, self.operations[position]) {
                first_change = position;
            }
        }
        self.has_changed = first_change < self.operations.len();
        self.apply(function, first_change);
        self.operations.clear();
    }

    /// Returns whether the instruction is to change.
    fn plan(&mut self, function: &Function, facts: &mut BitFacts, value: Value) -> bool {
        let (all, demand) = (low_mask(function.ty(value).width()), &mut self.demands[value.index()]);
        let read = if demand.silent_uses == 0 { demand.bits & all } else { all };
        let simpler = if read == all { None } else { simplify(function, facts, value, read) };
        (demand.bits, demand.simpler) = (read, simpler);
        match simpler {
            Some(Simpler::Operand(index)) => self.report(function.operand(value, index.into()), read),
            Some(Simpler::Constant(_)) => {}
            Some(Simpler::Opcode(_)) | None => {
                for (index, operand) in function.operands(value).enumerate() {
                    self.report(operand, operand_demand(function, value, index, read));
                }
            }
        }
        simpler.is_some()
    }

    fn report(&mut self, operand: Value, read: u64) {
        let demand = &mut self.demands[operand.index()];
        demand.bits |= read;
        demand.silent_uses = demand.silent_uses.wrapping_sub(1);
    }

    fn apply(&mut self, function: &mut Function, first_change: usize) {
        let affected = &self.operations[first_change..];
        for &value in affected {
            let Demand { bits, simpler, .. } = self.demands[value.index()];
            // A replaced operand is still stored under its old id, which carries the mark.
            let sees_change = function.raw_operands(value).iter().any(|used| self.demands[used.index()].is_changed);
            if sees_change {
                function[value].flags = Flags::NONE;
            }
            let ty = function.ty(value);
            self.demands[value.index()].is_changed = simpler.is_some() || sees_change && bits != low_mask(ty.width());
            match simpler.filter(|_| function.is_live(value)) {
                Some(Simpler::Operand(index)) => function.replace(value, function.operand(value, index.into())),
                Some(Simpler::Constant(known)) => {
                    let constant = function.int(ty, known);
                    function.replace(value, constant);
                }
                Some(Simpler::Opcode(op)) => function[value].op = op,
                None => {}
            }
        }
        affected.iter().for_each(|value| self.demands[value.index()].is_changed = false);
    }
}
