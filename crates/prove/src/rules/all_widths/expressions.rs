//! A rule's expressions as polynomials. A path goes on only where they are defined.

use super::claim::Claim;
use super::polynomial::{Polynomial, constant};
use super::{Run, Step, Stop, Value};
use crate::rules::scope::{each_flag, of_constant, solution};
use lemmac_ir::IntPredicate;
use lemmac_rules::{Builtin, Expr, NodeId, Property, Relation, compute};

impl Run<'_, '_, '_> {
    /// A constant of the pattern, if the conditions give it a form.
    pub(super) fn constant(&mut self, node: NodeId) -> Step<Option<Value>> {
        let conditions = &self.rule.conditions;
        let is_closed = |solution: &&Expr| {
            let mut is_closed = true;
            solution.walk(&mut |inner| {
                is_closed &= !matches!(inner, Expr::Property(..) | Expr::Relation(..) | Expr::HasFlags(_))
            });
            is_closed
        };
        if let Some(solution) = conditions.iter().filter_map(|condition| solution(condition, node)).find(is_closed) {
            return self.number(solution).map(|value| Some(Value::modular(value)));
        }
        for (test, less) in [(Builtin::IsPowerOfTwo, 0), (Builtin::IsMask, 1)] {
            if conditions.contains(&of_constant(test, node)) {
                let exponent = self.path.natural()?;
                self.path.assume(exponent.less(&(&self.width(node) + &constant(less))))?;
                let (reading, size) = (&self.path.power(&exponent)? - &constant(less), self.range(node, false)?.1);
                self.path.assume(reading.less(&size))?;
                return Ok(Some(Value::exact(reading, false)));
            }
        }
        Ok(None)
    }

    /// Only what follows from a fact by arithmetic is kept.
    fn fact(&mut self, property: Property, node: NodeId) -> Step<Polynomial> {
        let (is_poison, width) = (self.value(node)?.is_none(), self.width(node));
        if property == Property::NeverPoison {
            return Ok(constant(!is_poison && self.path.either()?));
        }
        if property.as_bound().is_some() || property == Property::NonZero {
            return self.range_fact(property, node, is_poison);
        }
        let (fact, size) = (self.path.natural()?, self.range(node, false)?.1);
        let holds = match property {
            Property::SignBits => {
                self.path.assume(fact.less(&width))?;
                let bound = self.path.power(&fact)?;
                let holds =
                    if is_poison { Claim::Known(true) } else { self.read(node, true)?.is_within(&-&bound, &bound) };
                return self.path.assume(holds).map(|()| &width - &fact);
            }
            Property::KnownZero | Property::KnownOne if is_poison => fact.less(&size),
            Property::KnownZero => (&fact + &self.read(node, false)?).less(&size),
            Property::KnownOne => fact.at_most(&self.read(node, false)?),
            _ => return Err(Stop::GiveUp),
        };
        self.path.assume(holds).map(|()| fact)
    }

    fn range_fact(&mut self, property: Property, node: NodeId, is_poison: bool) -> Step<Polynomial> {
        let Some((signed, is_upper)) = property.as_bound() else {
            let is_known = self.path.either()?;
            if is_known && !is_poison {
                let reading = self.read(node, false)?;
                self.path.assume(constant(0).less(&reading))?;
            }
            return Ok(constant(is_known));
        };
        let (low, high) = self.range(node, signed)?;
        let bound = &low + &self.path.natural()?;
        self.path.assume(bound.less(&high))?;
        if !is_poison {
            let reading = self.read(node, signed)?;
            self.path.assume(if is_upper { reading.at_most(&bound) } else { bound.at_most(&reading) })?;
        }
        Ok(bound)
    }

    /// Only an order is kept.
    fn relation(&mut self, relation: Relation, [left, right]: [NodeId; 2]) -> Step<Polynomial> {
        let (predicate, is_known) = (relation.predicate(), self.path.either()?);
        if relation.complements() != [false; 2] || self.rule.nodes[left].ty != self.rule.nodes[right].ty {
            return Err(Stop::GiveUp);
        }
        if is_known && self.value(left)?.is_some() && self.value(right)?.is_some() {
            let (left, right) = (self.read(left, predicate.is_signed())?, self.read(right, predicate.is_signed())?);
            self.path.assume(match predicate {
                IntPredicate::Ne => left.equals(&right).negated(),
                IntPredicate::Ult | IntPredicate::Slt => left.less(&right),
                _ => left.at_most(&right),
            })?;
        }
        Ok(constant(is_known))
    }

    fn power_of_two(&mut self, exponent: &Polynomial) -> Step<Polynomial> {
        self.path.assume(constant(0).at_most(exponent))?;
        self.path.power(exponent)
    }

    fn is_power_of_two(&mut self, number: &Polynomial) -> Step<Claim> {
        if self.path.is_power(number) || !self.path.decide(constant(0).less(number))? {
            return Ok(Claim::Known(self.path.is_power(number)));
        }
        let exponent = self.path.count(number, false)?;
        Ok(number.at_most(&self.path.power(&exponent)?))
    }

    fn holds(&mut self, condition: &Expr) -> Step<bool> {
        let holds = self.condition(condition)?;
        self.path.decide(holds)
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Step<Claim> {
        use Builtin::*;
        let (builtin, arguments) = match condition {
            Expr::Apply(Not, arguments) => return Ok(self.condition(&arguments[0])?.negated()),
            Expr::Apply(builtin @ (And | Or), arguments) => {
                let first = self.holds(&arguments[0])?;
                return if first == (*builtin == Or) { Ok(Claim::Known(first)) } else { self.condition(&arguments[1]) };
            }
            Expr::Apply(builtin, arguments) if is_test(*builtin) => (*builtin, arguments),
            other => return Ok(self.number(other)?.equals(&constant(0)).negated()),
        };
        let (left, zero, one) = (self.number(&arguments[0])?, constant(0), constant(1));
        let right = arguments.get(1).map_or(Ok(constant(0)), |right| self.number(right))?;
        Ok(match builtin {
            Equal => left.equals(&right),
            NotEqual => left.equals(&right).negated(),
            Less => left.less(&right),
            LessOrEqual => left.at_most(&right),
            Greater => right.less(&left),
            GreaterOrEqual => right.at_most(&left),
            Divides if self.path.decide(left.equals(&zero))? => Claim::Known(false),
            Divides => self.path.divide(&right, &left)?.1.equals(&zero),
            IsPowerOfTwo => self.is_power_of_two(&left)?,
            IsMask => self.is_power_of_two(&(&left + &one))?,
            // With a width that is not valid, the matcher may say no without looking at it.
            _ if !self.path.proves(zero.less(&right))? => return Err(Stop::GiveUp),
            FitsUnsigned => left.is_within(&zero, &self.power_of_two(&right)?),
            _ => {
                let half = self.power_of_two(&(&right - &one))?;
                left.is_within(&-&half, &half)
            }
        })
    }

    pub(super) fn number(&mut self, expression: &Expr) -> Step<Polynomial> {
        Ok(match expression {
            Expr::Number(number) => constant(*number),
            Expr::Width(ty) => self.widths[*ty].clone(),
            Expr::FloatBits(..) | Expr::Lanes(_) => return Err(Stop::GiveUp),
            Expr::HasFlags(flags) => {
                let mut all_have = true;
                for node in 0..=self.rule.root {
                    let marked = self.rule.operation(node).map(|operation| operation.optional_flags & *flags);
                    for (_, flag) in each_flag(marked.unwrap_or_default()) {
                        all_have &= self.flags_of(node)?.has(flag);
                    }
                }
                constant(all_have)
            }
            Expr::Property(Property::Unsigned, node) => self.read(*node, false)?,
            Expr::Property(Property::Signed, node) => self.read(*node, true)?,
            Expr::Property(Property::Predicate, node) => constant(self.predicate_of(*node)? as u8),
            Expr::Property(..) | Expr::Relation(..)
                if let Some(known) = self.facts.iter().find(|known| known.0 == *expression) =>
            {
                known.1.clone()
            }
            Expr::Property(property, node) => {
                let fact = self.fact(*property, *node)?;
                self.facts.push((expression.clone(), fact.clone()));
                fact
            }
            Expr::Relation(relation, nodes) => {
                let fact = self.relation(*relation, *nodes)?;
                self.facts.push((expression.clone(), fact.clone()));
                fact
            }
            Expr::Apply(Builtin::Choose, arguments) => {
                let chosen = if self.holds(&arguments[0])? { 1 } else { 2 };
                self.number(&arguments[chosen])?
            }
            Expr::Apply(builtin, _) if is_test(*builtin) => constant(self.holds(expression)?),
            Expr::Apply(builtin, arguments) => {
                let arguments = arguments.iter().map(|argument| self.number(argument)).collect::<Step<Vec<_>>>()?;
                match arguments.iter().map(Polynomial::value).collect::<Option<Vec<_>>>() {
                    Some(values) => {
                        constant(compute(*builtin, |index| values.get(index).cloned()).ok_or(Stop::Vacuous)?)
                    }
                    None => self.apply(*builtin, &arguments[0], &arguments[arguments.len() - 1])?,
                }
            }
        })
    }

    /// `left & right`, if one is a mask of low ones.
    pub(super) fn masked(&mut self, left: &Polynomial, right: &Polynomial) -> Step<Polynomial> {
        let mut orders = [(left, right), (right, left)].into_iter().map(|(number, mask)| (number, mask + &constant(1)));
        let (number, size) = orders.find(|(_, size)| self.path.is_power(size)).ok_or(Stop::GiveUp)?;
        self.path.modulo(number, &size)
    }

    fn apply(&mut self, builtin: Builtin, left: &Polynomial, right: &Polynomial) -> Step<Polynomial> {
        use Builtin::*;
        let (zero, one) = (constant(0), constant(1));
        Ok(match builtin {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide | Remainder => {
                self.path.assume(right.equals(&zero).negated())?;
                let (quotient, remainder) = self.path.divide(left, right)?;
                if builtin == Divide { quotient } else { remainder }
            }
            PowerOfTwo => self.power_of_two(left)?,
            Ones => &self.power_of_two(left)? - &one,
            ShiftLeft => left * &self.power_of_two(right)?,
            ShiftRight | Wrap => {
                let size = self.power_of_two(right)?;
                if builtin == Wrap { self.path.modulo(left, &size)? } else { self.path.floor(left, &size)? }
            }
            WrapSigned => {
                let half = self.power_of_two(&(right - &one))?;
                &self.path.modulo(&(left + &half), &(&half + &half))? - &half
            }
            BitNot => &-left - &one,
            BitAnd => self.masked(left, right)?,
            Min | Max => if self.path.decide(left.less(right))? == (builtin == Min) { left } else { right }.clone(),
            Magnitude => self.path.split_sign(left)?.0,
            Log2 | TrailingZeros => {
                self.path.assume(zero.less(left))?;
                self.path.count(left, builtin == TrailingZeros)?
            }
            PopCount if self.path.is_power(&(left + &one)) => self.path.count(&(left + &one), false)?,
            _ => return Err(Stop::GiveUp),
        })
    }
}

fn is_test(builtin: Builtin) -> bool {
    use Builtin::*;
    let compares = matches!(builtin, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual);
    compares || matches!(builtin, And | Or | Not | Divides | IsPowerOfTwo | IsMask | FitsUnsigned | FitsSigned)
}
