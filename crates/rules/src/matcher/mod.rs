//! Runs compiled rules on a function.

mod evaluate;
mod lanes;
mod number;
mod rewrite;
mod select;
mod sieve;

pub use evaluate::exact_float_bits;
pub use number::compute;
pub use rewrite::Rewriter;
pub use select::{Input, Selection, SelectionFacts, Step};

use crate::compile::code::step;
use crate::rule::MAX_NODES;
use crate::{Relation, RuleSet};
use lemmac_ir::{Flags, FloatClasses, Function, KnownBits, Op, Ordering, Type, Value, sign_extend};

/// The function that rules look at, and what analyses know of it. Knowing nothing is always right.
pub trait Facts {
    fn function(&self) -> &Function;

    /// Rules add their constants to it.
    fn function_mut(&mut self) -> &mut Function;

    fn known_bits(&mut self, value: Value) -> KnownBits;

    fn sign_bits(&mut self, value: Value) -> u32;

    fn is_never_poison(&mut self, value: Value) -> bool;

    fn is_power_of_two(&mut self, _value: Value, _or_zero: bool) -> bool {
        false
    }

    /// `None` unless the value is free to invert.
    fn nots_saved_by_inverting(&self, _value: Value) -> Option<u32> {
        None
    }

    /// The least and the greatest reading of an integer.
    fn range(&mut self, _value: Value, _signed: bool) -> Option<(i128, i128)> {
        None
    }

    fn is_non_zero(&mut self, value: Value) -> bool {
        self.known_bits(value).one != 0
    }

    /// Whether its set bits are a run, perhaps empty, at the low end or else at the high one.
    fn is_mask(&mut self, _value: Value, _is_low: bool) -> bool {
        false
    }

    fn relates(&mut self, _relation: Relation, _left: Value, _right: Value) -> bool {
        false
    }

    fn classes(&mut self, _value: Value) -> FloatClasses {
        FloatClasses::ALL
    }

    fn keeps_subnormals(&self, _value: Value) -> bool {
        false
    }

    /// Of a global.
    fn binds_locally(&self, _value: Value) -> bool {
        false
    }

    fn is_in_loop(&self, _value: Value) -> bool {
        false
    }

    /// Of a global, offset included.
    fn alignment(&self, _value: Value) -> u64 {
        1
    }

    /// Whether the instruction being selected may compute `value` itself.
    fn can_absorb(&self, _value: Value) -> bool {
        true
    }
}

/// One attempt to match at a root, which is node zero.
struct Attempt<'a, F> {
    code: &'a [u32],
    host: &'a mut F,
    nodes: [Value; MAX_NODES],
}

impl RuleSet {
    /// Whether a `keep` rule of this set matches at `root` and stands against the rule named `vetoed`.
    pub fn vetoes(&self, host: &mut impl Facts, root: Value, vetoed: &str) -> bool {
        let mut candidates = self.candidates(host.function(), root);
        let mut attempt = Attempt::new(self, host, root);
        candidates.any(|start| attempt.check(start).is_some_and(|at| self.name_at(at) == vetoed))
    }

    /// The name in a `COMMIT` step.
    fn name_at(&self, at: usize) -> &str {
        &self.names[(self.code[at] >> 8) as usize]
    }
}

fn is_literal(function: &Function, value: Value, literal: i64) -> bool {
    match function.as_u64(value) {
        Some(bits) if literal < 0 => sign_extend(bits, function.ty(value).width()) == literal,
        Some(bits) => bits == literal as u64,
        None => function.bits_of(value).to_i128() == Some(literal.into()),
    }
}

impl<'a, F: Facts> Attempt<'a, F> {
    #[inline]
    fn new(rules: &'a RuleSet, host: &'a mut F, root: Value) -> Self {
        Self { code: &rules.code, host, nodes: [root; MAX_NODES] }
    }

    #[inline]
    fn node(&self, slot: u8) -> Value {
        self.nodes[slot as usize % MAX_NODES]
    }

    /// The length of the expression or type at `at`.
    #[inline]
    fn length(&self, at: usize) -> usize {
        (self.code[at] >> 16) as usize
    }

    /// Runs a program's checks, and returns where its result starts if they all pass.
    #[inline(always)]
    fn check(&mut self, at: usize) -> Option<usize> {
        self.check_seeing(at, |host, user, position| host.function().fixed_operand(user, position))
    }

    /// The same, with each operand of an instruction given by `operand`.
    #[inline(always)]
    fn check_seeing(&mut self, first: usize, mut operand: impl FnMut(&mut F, Value, usize) -> Value) -> Option<usize> {
        let (code, mut at) = (self.code, first);
        loop {
            let [tag, a, b, c] = code[at].to_le_bytes();
            let (function, value) = (self.host.function(), self.node(a));
            at += 1;
            let holds = match tag {
                step::BIND => {
                    let user = self.node(b);
                    self.nodes[a as usize % MAX_NODES] = operand(self.host, user, c.into());
                    true
                }
                step::SAME => {
                    let user = self.node(b);
                    operand(self.host, user, c.into()) == value
                }
                step::BIND_OPERATION => {
                    let user = self.node(b);
                    let found = operand(self.host, user, usize::from(b) / MAX_NODES);
                    self.nodes[a as usize % MAX_NODES] = found;
                    self.host.function()[found].op as u8 == c
                }
                step::FLAGS => function[value].flags.has(Flags(u16::from_le_bytes([b, c]))),
                step::PREDICATE => function[value].aux == b,
                step::ONCE => function[value].uses() == 1,
                step::ATOMIC => (function[value].access().ordering() != Ordering::NotAtomic) == (b != 0),
                step::ABSORB => self.host.can_absorb(value),
                step::LITERAL => {
                    at += 1;
                    is_literal(function, value, (self.code[at - 1] as i32).into())
                }
                step::TYPE_IN => {
                    let Type(ty) = if c != 0 { function.ty(value).scalar() } else { function.ty(value) };
                    let ranges = &self.code[at..][..2 * b as usize];
                    at += ranges.len();
                    ranges.chunks_exact(2).any(|range| range[0] <= ty && ty <= range[1])
                }
                step::DOMAIN => [Type::is_int, Type::is_float][usize::from(b != 0)](function.ty(value)),
                step::SCALAR => !function.ty(value).is_vector(),
                step::SAME_TYPE => function.ty(value) == function.ty(self.node(b)),
                step::SAME_LANES => function.ty(value).lanes() == function.ty(self.nodes[0]).lanes(),
                step::CHECK => {
                    let start = at;
                    at += self.length(start);
                    self.small(start)? != 0
                }
                step::HAS_TYPE => {
                    let (start, actual) = (at, function.ty(value));
                    at += self.length(start);
                    self.type_at(start)? == actual
                }
                step::JUMP => {
                    at = code[at] as usize;
                    true
                }
                step::SETTLE_ZERO => {
                    let inst = &function[value];
                    if inst.ty.is_float() && inst.flags.has(Flags::NSZ) && function[self.node(b)].uses() > 1 {
                        self.host.function_mut()[value].flags = inst.flags.without(Flags::NSZ);
                        at = first;
                    }
                    true
                }
                _ => return Some(at - 1),
            };
            if !holds {
                return None;
            }
        }
    }

    /// Runs a `CONSTANT` or a `LEAF` step, and returns where the next step starts.
    fn make_constant(&mut self, at: usize) -> Option<usize> {
        let [tag, node, op, _] = self.code[at].to_le_bytes();
        let ty = self.type_at(at + 1)?;
        let mut next = at + 1 + self.length(at + 1);
        self.nodes[node as usize] = if tag == step::LEAF {
            if op == Op::Poison as u8 { self.host.function_mut().poison(ty) } else { self.host.function_mut().zero(ty) }
        } else {
            let bits = self.bits(next, Some(ty).filter(|ty| ty.is_int() || ty.is_float())?.width())?;
            next += self.length(next);
            self.host.function_mut().number(ty, &bits)
        };
        Some(next)
    }
}
