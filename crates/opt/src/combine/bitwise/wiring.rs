//! Expressions that only move the bits of one value: constant shifts, rotates and masks, casts, and reversals.
//!
//! Each bit of the result is traced to a constant or to a bit of the source. A few short sequences of steps are then
//! tried on each value that stays alive, and constants mend the bits that they leave wrong. This is also how byte swaps
//! and bit reversals are recognized, in whatever order they were written.

use crate::combine::Walk;
use crate::combine::cone::Cone;
use crate::facts::BitFacts;
use lemmac_ir::{ApInt, Function, Inst, Op, Type, Value, low_mask};
use smallvec::SmallVec;
use std::ops::Range;

const MAX_WIDTH: u32 = 128;
const MAX_OPERATIONS: u8 = 48;

/// Zero, one, or twice a bit's position in the source plus two. Its lowest bit complements it.
type Wire = u16;
/// From the lowest bit up.
type Wires = SmallVec<[Wire; 64]>;
/// An operation with its amount, or a cast with its width. `FShl` is a rotate.
type Step = (Op, usize);
type Steps = SmallVec<[Step; 6]>;

fn is_variable(wire: Wire) -> bool {
    wire > 1
}

/// `None` if the step is not valid at this width.
fn apply((op, amount): Step, wires: &[Wire]) -> Option<Wires> {
    let width = wires.len();
    let fill = if matches!(op, Op::AShr | Op::SExt) { wires[width - 1] } else { 0 };
    let at = |position: usize| wires.get(position).copied().unwrap_or(fill);
    Some(match op {
        Op::Trunc | Op::ZExt | Op::SExt => (0..amount).map(at).collect(),
        Op::BitReverse => wires.iter().rev().copied().collect(),
        Op::BSwap if width.is_multiple_of(16) => wires.rchunks(8).flatten().copied().collect(),
        _ if op == Op::BSwap || amount >= width => return None,
        Op::Shl => (0..width).map(|position| at(position.wrapping_sub(amount))).collect(),
        Op::FShl => wires[width - amount..].iter().chain(&wires[..width - amount]).copied().collect(),
        _ => (amount..width + amount).map(at).collect(),
    })
}

fn combine(op: Op, left: Wire, right: Wire) -> Option<Wire> {
    match (op, left.min(right), left.max(right)) {
        (Op::And, 0, _) => Some(0),
        (Op::Or, 1, _) => Some(1),
        (Op::And, 1, other) | (Op::Or, 0, other) => Some(other),
        (Op::Xor, constant @ (0 | 1), other) => Some(other ^ constant),
        _ => None,
    }
}

fn constant_amount(function: &Function, value: Value) -> Option<usize> {
    let amount = function.operand(value, function.operand_count(value) - 1);
    let bits = (function.op(amount) == Op::Int).then(|| function.bits_of(amount).to_u128())??;
    (bits < function.ty(value).width().into()).then_some(bits as usize)
}

/// The operands whose bits an instruction only moves.
fn moved_operands(function: &Function, facts: &mut BitFacts, value: Value) -> Range<usize> {
    let (inst, operand) = (&function[value], |index| function.operand(value, index));
    let count = match inst.op {
        Op::Trunc => usize::from(function.ty(operand(0)).width() <= MAX_WIDTH),
        Op::ZExt | Op::SExt | Op::BSwap | Op::BitReverse => 1,
        Op::Shl | Op::LShr | Op::AShr if constant_amount(function, value).is_some() => 1,
        Op::FShl if constant_amount(function, value).is_some() => 2,
        Op::And | Op::Or | Op::Xor if function.op(operand(1)) == Op::Int => 2,
        Op::Or if inst.ty.width() > 64 => 2,
        Op::Or => {
            let zeros = facts.known_bits(function, operand(0)).zero | facts.known_bits(function, operand(1)).zero;
            2 * usize::from(zeros == low_mask(inst.ty.width()))
        }
        _ => 0,
    };
    0..count
}

/// The wires of each node, in a cone with one source.
fn trace(function: &Function, facts: &mut BitFacts, cone: &Cone) -> Option<SmallVec<[Wires; 6]>> {
    let mut traced: SmallVec<[Wires; 6]> = SmallVec::new();
    for node in &cone.nodes {
        let (op, width) = (function.op(node.value), function.ty(node.value).width());
        let operand = |index: usize| &traced[usize::from(node.operands[index])][..];
        let wires = match op {
            Op::Int => {
                let bits = function.bits_of(node.value).to_u128()?;
                (0..width).map(|position| (bits >> position) as Wire & 1).collect()
            }
            _ if node.is_leaf() => {
                let known = facts.known_bits(function, node.value);
                let (fixed, ones) = (u128::from(known.zero | known.one), u128::from(known.one));
                let wire = |at| if fixed >> at & 1 != 0 { (ones >> at) as Wire & 1 } else { 2 * at as Wire + 2 };
                (0..width).map(wire).collect()
            }
            Op::And | Op::Or | Op::Xor => operand(0)
                .iter()
                .zip(operand(1))
                .map(|(&left, &right)| combine(op, left, right))
                .collect::<Option<_>>()?,
            Op::FShl => {
                let kept = width as usize - constant_amount(function, node.value)?;
                operand(1)[kept..].iter().chain(&operand(0)[..kept]).copied().collect()
            }
            Op::Shl | Op::LShr | Op::AShr => apply((op, constant_amount(function, node.value)?), operand(0))?,
            _ => apply((op, width as usize), operand(0))?,
        };
        traced.push(wires);
    }
    Some(traced)
}

/// The operations with constants that turn `wires` into `target`.
fn mend(wires: &[Wire], target: &[Wire]) -> Option<SmallVec<[(Op, u128); 2]>> {
    let (mut cleared, mut set, mut flipped, mut raised, mut lowered) = (0u128, 0u128, 0u128, 0u128, 0u128);
    for (position, (&found, &wanted)) in wires.iter().zip(target).enumerate() {
        *match (found, wanted) {
            _ if found == wanted => continue,
            (0, 1) => &mut raised,
            (1, 0) => &mut lowered,
            (_, 0) => &mut cleared,
            (_, 1) => &mut set,
            _ if found == wanted ^ 1 => &mut flipped,
            _ => return None,
        } |= 1 << position;
    }
    let (mask, last) = match (cleared, set) {
        (0, 0) if flipped | raised != 0 => (0, (Op::Xor, flipped | raised | lowered)),
        _ if flipped != 0 => (cleared | set | lowered, (Op::Xor, flipped | set | raised)),
        _ => (cleared | lowered, (Op::Or, set | raised)),
    };
    // The canonical mask has no bit that is zero anyway.
    let kept = wires.iter().rev().fold(0, |high, &wire| high << 1 | u128::from(wire != 0)) & !mask;
    Some((mask != 0).then_some((Op::And, kept)).into_iter().chain((last.1 != 0).then_some(last)).collect())
}

struct Plan {
    base: Value,
    steps: Steps,
    constants: SmallVec<[(Op, u128); 2]>,
}

struct Search<'a> {
    target: &'a [Wire],
    /// A plan must have fewer instructions.
    limit: usize,
    best: Option<Plan>,
}

fn resize(extension: Op, from: usize, to: usize) -> Option<Step> {
    (from != to).then_some((if from > to { Op::Trunc } else { extension }, to))
}

impl Search<'_> {
    /// Tries `rest` after `prefix`, which makes `wires` of `base`.
    fn attempt(&mut self, base: Value, prefix: &[Step], wires: &[Wire], rest: &[Option<Step>]) -> Option<()> {
        let rest = rest.iter().flatten().copied().filter(|step| step.1 != 0);
        let length = Some(prefix.len() + rest.clone().count()).filter(|&length| length < self.limit)?;
        let result = rest.clone().try_fold(Wires::from_slice(wires), |wires, step| apply(step, &wires))?;
        let constants = mend(&result, self.target).filter(|constants| length + constants.len() < self.limit)?;
        self.limit = length + constants.len();
        self.best = Some(Plan { base, steps: prefix.iter().copied().chain(rest).collect(), constants });
        Some(())
    }

    /// Tries the shifts and casts that bring the target's lowest variable bit to its place.
    fn try_shifts(&mut self, base: Value, prefix: &[Step], wires: &[Wire]) -> Option<()> {
        let (from, to) = (wires.len(), self.target.len());
        let origin = |wanted: Wire| wires.iter().position(|&wire| wire | 1 == wanted | 1);
        let place = self.target.iter().position(|&wire| is_variable(wire))?;
        let (lowest, highest) =
            (origin(self.target[place])?, origin(*self.target.iter().rfind(|&&wire| is_variable(wire))?)?);
        for extension in [Op::ZExt, Op::SExt].into_iter().take(1 + usize::from(from < to)) {
            let cast = resize(extension, from, to);
            self.attempt(base, prefix, wires, &[cast]);
            let shifts: &[Op] = if lowest > place { &[Op::LShr, Op::AShr] } else { &[Op::Shl] };
            for &shift in shifts.iter().filter(|_| lowest != place) {
                let shift = Some((shift, lowest.abs_diff(place)));
                self.attempt(base, prefix, wires, &[shift, cast]);
                cast.and_then(|_| self.attempt(base, prefix, wires, &[cast, shift]));
            }
            // A field that is sign-extended where it lies.
            let field = |width: usize| {
                let up = width.checked_sub(highest + 1).filter(|&up| up != 0)?;
                Some([Some((Op::Shl, up)), Some((Op::AShr, (up + lowest).checked_sub(place)?))])
            };
            field(to).and_then(|[up, down]| self.attempt(base, prefix, wires, &[cast, up, down]));
            cast.and(field(from)).and_then(|[up, down]| self.attempt(base, prefix, wires, &[up, down, cast]));
        }
        let rotate = (highest < lowest && place < from).then(|| (Op::FShl, (place + from - lowest) % from))?;
        self.attempt(base, prefix, wires, &[Some(rotate), resize(Op::ZExt, from, to)])
    }

    fn try_reversals(&mut self, base: Value, wires: &[Wire]) {
        let needed = self.target.iter().max().map_or(0, |&wire| usize::from(wire / 2));
        for op in [Op::BSwap, Op::BitReverse] {
            for width in [wires.len(), self.target.len(), needed.next_power_of_two().max(8)] {
                let prefix: Steps = resize(Op::ZExt, wires.len(), width).into_iter().chain([(op, width)]).collect();
                if let Some(reversed) =
                    prefix.iter().try_fold(Wires::from_slice(wires), |wires, &step| apply(step, &wires))
                {
                    self.try_shifts(base, &prefix, &reversed);
                }
            }
        }
    }
}

impl Walk<'_> {
    pub(super) fn rewire(&mut self, root: Value) -> Option<Value> {
        let (function, facts) = (&*self.function, &mut self.state.facts);
        let ty = function.ty(root);
        let is_private = |value| function[value].uses() == 1 && function.op(value).is_pure();
        if ty.width() > MAX_WIDTH || !function.operands(root).any(is_private) {
            return None;
        }
        let sources =
            |cone: &Cone| cone.nodes.iter().filter(|node| node.is_leaf() && function.op(node.value) != Op::Int).count();
        let mut cone = Cone::gather(function, root, MAX_OPERATIONS, |value, _| moved_operands(function, facts, value));
        // The source may itself be made of several values.
        if sources(&cone) > 1 && cone.nodes.iter().any(|node| !node.is_leaf() && node.mentions > 1) {
            cone = Cone::gather(function, root, MAX_OPERATIONS, |value, depth| {
                let is_shared_union = depth != 0 && function.op(value) == Op::Or && function[value].uses() > 1;
                if is_shared_union { 0..0 } else { moved_operands(function, facts, value) }
            });
        }
        // Pairs of the common operations are left to the rules, which are faster.
        let is_rare = |value| {
            function.ty(value).width() > 64 || matches!(function.op(value), Op::BSwap | Op::BitReverse | Op::FShl)
        };
        let operations = cone.nodes.iter().filter(|node| !node.is_leaf());
        let is_worth_tracing = operations.clone().count() > 2 || operations.clone().any(|node| is_rare(node.value));
        if !is_worth_tracing || cone.dying_count() < 2 || sources(&cone) != 1 {
            return None;
        }
        let traced = trace(function, facts, &cone)?;
        let target = traced.last()?;
        let variables = target.iter().filter(|&&wire| is_variable(wire));
        if variables.clone().next().is_none() {
            let bits = target.iter().rev().fold(0, |high, &wire| high << 1 | u128::from(wire));
            return Some(self.function.number(ty, &ApInt::new(ty.width(), bits)));
        }
        let mut search = Search { target, limit: cone.dying_count() as usize, best: None };
        for (node, wires) in cone.nodes.iter().zip(&traced).filter(|(node, _)| !node.dies) {
            if search.try_shifts(node.value, &[], wires).is_none()
                && node.is_leaf()
                && function.op(node.value) != Op::Int
                && !variables.clone().is_sorted()
            {
                search.try_reversals(node.value, wires);
            }
        }
        search.best.map(|plan| self.build_plan(root, plan))
    }

    fn build_plan(&mut self, root: Value, plan: Plan) -> Value {
        let mut value = plan.base;
        for (op, amount) in plan.steps {
            let ty = self.function.ty(value);
            let ty = if op.is_cast() { ty.with_element(Type::int(amount as u32)) } else { ty };
            let mut operands: SmallVec<[Value; 3]> = SmallVec::from_elem(value, 1 + usize::from(op == Op::FShl));
            if op.arity() != Some(1) {
                operands.push(self.function.int(ty, amount as u64));
            }
            value = self.build(root, Inst::new(op, ty), &operands);
        }
        let ty = self.function.ty(root);
        for (op, bits) in plan.constants {
            let constant = self.function.number(ty, &ApInt::new(ty.width(), bits));
            value = self.build(root, Inst::new(op, ty), &[value, constant]);
        }
        value
    }
}
