//! Integer operations on polynomials.

use super::claim::Claim;
use super::polynomial::{Polynomial, constant};
use super::{Run, Step, Stop, Value};
use crate::rules::scope::{each_flag, possible_flags};
use lemmac_ir::{Flags, IntPredicate, Op, Type};
use lemmac_rules::{Expr, NodeId, Operation, Rule};
use num_traits::ToPrimitive;

pub(super) fn is_supported(op: Op) -> bool {
    use Op::*;
    let is_arithmetic = matches!(op, Add | Sub | Mul | UMulHigh | SMulHigh | Shl | LShr | AShr | Abs | And | Or | Xor);
    is_arithmetic
        || op.may_trap()
        || matches!(op, Trunc | ZExt | SExt | ICmp | Select | SMin | SMax | UMin | UMax | Poison)
}

fn is_signed(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::SRem | Op::AShr | Op::SMulHigh | Op::SExt | Op::SMin | Op::SMax | Op::Abs)
}

/// Which reading makes the fewer cases.
pub(super) fn is_mostly_signed(rule: &Rule) -> bool {
    (0..=rule.root)
        .filter_map(|node| rule.operation(node))
        .any(|found| is_signed(found.op) || found.flags.has(Flags::NSW))
}

impl Run<'_, '_, '_> {
    /// Whether a node's types suit its operation.
    pub(super) fn is_valid(&self, node: NodeId) -> Claim {
        match self.rule.operation(node).filter(|operation| !operation.resizes) {
            Some(Operation { op: Op::Trunc, operands, .. }) => self.width(node).less(&self.width(operands[0])),
            Some(Operation { op: Op::ZExt | Op::SExt, operands, .. }) => {
                self.width(operands[0]).less(&self.width(node))
            }
            _ => Claim::Known(true),
        }
    }

    pub(super) fn flags_of(&mut self, node: NodeId) -> Step<Flags> {
        let operation = self.rule.operation(node).ok_or(Stop::GiveUp)?;
        if let Some(flags) = self.flags[node] {
            return Ok(flags);
        }
        let (mut flags, possible) = (operation.flags, possible_flags(operation.op, Type::I8, Type::I8));
        let is_pattern = self.rule.is_pattern(node);
        let open = if is_pattern && self.observed[node] { possible } else { possible & operation.optional_flags };
        for (_, flag) in each_flag(open.without(flags)) {
            let is_set =
                if is_pattern { self.path.either()? } else { self.number(&Expr::HasFlags(flag))? == constant(1) };
            flags = flags | if is_set { flag } else { Flags::NONE };
        }
        for (conditional, condition) in &operation.conditional_flags {
            let holds = self.condition(condition)?;
            flags = flags | if self.path.decide(holds)? { *conditional } else { Flags::NONE };
        }
        Ok(*self.flags[node].insert(flags))
    }

    pub(super) fn predicate_of(&mut self, node: NodeId) -> Step<IntPredicate> {
        if let Some(predicate) = self.predicates[node] {
            return Ok(predicate);
        }
        let mut index = 0;
        if let Some(written) = self.rule.operation(node).and_then(|operation| operation.predicate.as_ref()) {
            index = self.number(written)?.value().and_then(|value| value.to_usize()).ok_or(Stop::GiveUp)?;
        } else {
            while index + 1 < IntPredicate::ALL.len() && self.path.either()? {
                index += 1;
            }
        }
        Ok(*self.predicates[node].insert(*IntPredicate::ALL.get(index).ok_or(Stop::GiveUp)?))
    }

    /// Whether `node` escapes being poison.
    fn survives(&mut self, node: NodeId, condition: Claim) -> Step<bool> {
        if self.is_strict[node] { self.path.assume(condition).map(|()| true) } else { self.path.decide(condition) }
    }

    /// Anything may replace a pattern that is undefined behaviour, and a result must never be.
    fn must_hold(&mut self, node: NodeId, condition: Claim) -> Step<()> {
        if self.rule.is_pattern(node) {
            self.path.assume(condition)
        } else if self.path.proves(condition)? {
            Ok(())
        } else {
            Err(self.path.fail())
        }
    }

    fn divide(&mut self, node: NodeId, op: Op, dividend: NodeId, divisor: NodeId) -> Step<Option<Value>> {
        let (signed, is_poison) = (is_signed(op), self.value(dividend)?.is_none());
        let has_divisor = self.value(divisor)?.is_some();
        self.must_hold(node, Claim::Known(has_divisor))?;
        let bottom = self.read(divisor, signed)?;
        self.must_hold(node, bottom.equals(&constant(0)).negated())?;
        let size = self.path.split_sign(&bottom)?.0;
        self.path.assume(constant(0).less(&size))?;
        if signed {
            let least = self.range(node, true)?.0;
            let is_least = if is_poison { Claim::Known(true) } else { self.read(dividend, true)?.equals(&least) };
            self.must_hold(node, is_least.and(bottom.equals(&constant(-1))).negated())?;
        }
        if is_poison {
            return Ok(None);
        }
        let top = self.read(dividend, signed)?;
        let (quotient, remainder) = self.path.divide(&top, &bottom)?;
        let is_exact = Claim::Known(self.flags_of(node)?.has(Flags::EXACT)).implies(remainder.equals(&constant(0)));
        let result = if matches!(op, Op::UDiv | Op::SDiv) { quotient } else { remainder };
        Ok(self.survives(node, is_exact)?.then(|| Value::exact(result, signed)))
    }

    /// `compute` is given the reading to use, or `None` for any residue.
    fn wrapping(
        &mut self,
        node: NodeId,
        compute: impl Fn(&mut Self, Option<bool>) -> Step<Polynomial>,
    ) -> Step<Option<Value>> {
        let (flags, mut readings) = (self.flags_of(node)?, [None, None]);
        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            if flags.has(flag) {
                let (exact, (low, high)) = (compute(self, Some(signed))?, self.range(node, signed)?);
                if !self.survives(node, low.at_most(&exact))? || !self.survives(node, exact.less(&high))? {
                    return Ok(None);
                }
                readings[usize::from(signed)] = Some(exact);
            }
        }
        let residue = readings.iter().flatten().next().cloned().map_or_else(|| compute(self, None), Ok)?;
        Ok(Some(Value { residue, readings, is_fresh: false }))
    }

    fn operand(&mut self, node: NodeId, reading: Option<bool>) -> Step<Polynomial> {
        match reading {
            Some(signed) => self.read(node, signed),
            None => self.residue(node),
        }
    }

    fn compare(&mut self, node: NodeId, left: NodeId, right: NodeId) -> Step<Option<Value>> {
        use IntPredicate::*;
        let predicate = self.predicate_of(node)?;
        let signed = predicate.is_signed() || predicate.is_equality() && is_mostly_signed(self.rule);
        let (first, second) = (self.read(left, signed)?, self.read(right, signed)?);
        if self.flags_of(node)?.has(Flags::SAMESIGN) {
            let signs = [self.read(left, true)?, self.read(right, true)?].map(|reading| reading.less(&constant(0)));
            if !self.survives(
                node,
                signs[0].clone().implies(signs[1].clone()).and(signs[1].clone().implies(signs[0].clone())),
            )? {
                return Ok(None);
            }
        }
        let holds = self.path.decide(match predicate {
            Eq => first.equals(&second),
            Ne => first.equals(&second).negated(),
            Ugt | Sgt => second.less(&first),
            Uge | Sge => second.at_most(&first),
            Ult | Slt => first.less(&second),
            Ule | Sle => first.at_most(&second),
        })?;
        Ok(Some(Value::exact(constant(holds), false)))
    }

    fn shift(&mut self, node: NodeId, op: Op, shifted: NodeId, amount: NodeId) -> Step<Option<Value>> {
        let amount = self.read(amount, false)?;
        if !self.survives(node, amount.less(&self.width(node)))? {
            return Ok(None);
        }
        let scale = self.path.power(&amount)?;
        if op == Op::Shl {
            let value = self.wrapping(node, |this, reading| Ok(&this.operand(shifted, reading)? * &scale))?;
            let known = self.value(shifted)?.and_then(|value| self.path.exponent_of(value.readings[0].as_ref()?));
            let Some(exponent) = known.filter(|_| value.is_some()).map(|known| &known + &amount) else {
                return Ok(value);
            };
            // A single bit either stays a power of two or leaves.
            let stays = self.path.decide(exponent.less(&self.width(node)))?;
            return Ok(Some(Value::exact(if stays { self.path.power(&exponent)? } else { constant(0) }, false)));
        }
        let reading = self.read(shifted, op == Op::AShr)?;
        let result = if &amount + &constant(1) != self.width(node) {
            self.path.floor(&reading, &scale)?
        } else if op == Op::AShr {
            -&constant(self.path.decide(reading.less(&constant(0)))?)
        } else {
            constant(self.path.decide(scale.at_most(&reading))?)
        };
        self.assume_in_range(node, &result, op == Op::AShr)?;
        let is_exact =
            Claim::Known(self.flags_of(node)?.has(Flags::EXACT)).implies(reading.equals(&(&result * &scale)));
        Ok(self.survives(node, is_exact)?.then(|| Value::exact(result, op == Op::AShr)))
    }

    /// Tells the solver what holds of any reading.
    fn assume_in_range(&mut self, node: NodeId, reading: &Polynomial, signed: bool) -> Step<()> {
        let (low, high) = self.range(node, signed)?;
        self.path.assume(reading.is_within(&low, &high))
    }

    fn is_true(&mut self, node: NodeId) -> Step<bool> {
        let reading = self.read(node, false)?;
        self.path.decide(constant(0).less(&reading))
    }

    /// `None` is poison.
    pub(super) fn operation(&mut self, node: NodeId, operation: &Operation) -> Step<Option<Value>> {
        let (op, signed) = (operation.op, is_signed(operation.op));
        let values = operation.operands.iter().map(|&operand| self.value(operand)).collect::<Step<Vec<_>>>()?;
        let Some((&left, &right)) = operation.operands.first().zip(operation.operands.last()) else { return Ok(None) };
        if op.may_trap() {
            return self.divide(node, op, left, right);
        }
        if op == Op::Select && values[0].is_some() {
            let chosen = operation.operands[if self.is_true(left)? { 1 } else { 2 }];
            if self.value(chosen)?.is_some() {
                self.residue(chosen)?;
            }
            return self.value(chosen);
        }
        if values.iter().any(Option::is_none) {
            return Ok(None);
        }
        Ok(Some(match op {
            Op::Add | Op::Sub | Op::Mul | Op::Trunc => {
                return self.wrapping(node, |this, reading| {
                    let (left, right) = (this.operand(left, reading)?, this.operand(right, reading)?);
                    Ok(match op {
                        Op::Add => &left + &right,
                        Op::Sub => &left - &right,
                        Op::Mul => &left * &right,
                        _ => left,
                    })
                });
            }
            Op::Shl | Op::LShr | Op::AShr => return self.shift(node, op, left, right),
            Op::ICmp => return self.compare(node, left, right),
            Op::ZExt | Op::SExt
                if operation.resizes && !self.path.decide(self.width(left).less(&self.width(node)))? =>
            {
                Value::modular(self.residue(left)?)
            }
            Op::ZExt | Op::SExt => {
                let reading = self.read(left, signed)?;
                let half = self.range(left, true)?.1;
                let is_allowed = Claim::Known(self.flags_of(node)?.has(Flags::NNEG)).implies(reading.less(&half));
                let mut value = Value::exact(reading.clone(), signed);
                value.readings[1] = Some(reading);
                return Ok(self.survives(node, is_allowed)?.then_some(value));
            }
            Op::UMulHigh | Op::SMulHigh => {
                let (product, size) =
                    (&self.read(left, signed)? * &self.read(right, signed)?, self.range(node, false)?.1);
                let high = self.path.floor(&product, &size)?;
                self.assume_in_range(node, &high, signed)?;
                Value::exact(high, signed)
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let (first, second) = (self.read(left, signed)?, self.read(right, signed)?);
                let takes_first = self.path.decide(first.less(&second))? == matches!(op, Op::SMin | Op::UMin);
                Value::exact(if takes_first { first } else { second }, signed)
            }
            Op::Abs => {
                let (reading, least) = (self.read(left, true)?, self.range(node, true)?.0);
                let is_allowed = Claim::Known(self.is_true(right)?).implies(least.less(&reading));
                let magnitude = self.path.split_sign(&reading)?.0;
                return Ok(self.survives(node, is_allowed)?.then(|| Value::exact(magnitude, false)));
            }
            Op::Xor if values[1].as_ref().is_some_and(|mask| mask.residue == constant(-1)) => {
                Value::modular(&-&self.residue(left)? - &constant(1))
            }
            // Without carries, neither reading of a sum wraps.
            Op::Or if operation.flags.has(Flags::DISJOINT) && self.is_strict[node] => {
                let mut readings = [None, None];
                for signed in [false, true] {
                    let sum = &self.read(left, signed)? + &self.read(right, signed)?;
                    self.assume_in_range(node, &sum, signed)?;
                    readings[usize::from(signed)] = Some(sum);
                }
                Value { residue: readings[0].clone().ok_or(Stop::GiveUp)?, readings, is_fresh: false }
            }
            Op::And => {
                let (first, second) = (self.read(left, false)?, self.read(right, false)?);
                Value::exact(self.masked(&first, &second)?, false)
            }
            _ => return Err(Stop::GiveUp),
        }))
    }
}
