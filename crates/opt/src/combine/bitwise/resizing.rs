//! Computes the expression under a cast directly in the cast's type, where that leaves fewer casts.
//!
//! The low bits of sums, products and logic depend only on the low bits of their operands. Shifts to the right,
//! divisions and extremes also narrow if the bits that they lose are known. A widened expression has the right low
//! bits, and the rest are mended at the end unless they are known to be right too.

use crate::combine::Walk;
use crate::combine::cone::{Cone, Node};
use crate::facts::BitFacts;
use lemmac_ir::{Flags, Function, Inst, Op, Type, Value, low_mask};
use smallvec::SmallVec;
use std::ops::Range;

const MAX_OPERATIONS: u8 = 12;

fn is_resize(op: Op) -> bool {
    matches!(op, Op::Trunc | Op::ZExt | Op::SExt)
}

struct Question<'a> {
    function: &'a Function,
    facts: &'a mut BitFacts,
    /// The cast at the root.
    cast: Inst,
    /// The smaller of its two widths.
    narrow: u32,
}

impl Question<'_> {
    /// The greatest unsigned reading, if one is known that fits.
    fn greatest(&mut self, value: Value) -> Option<u64> {
        let (function, width) = (self.function, self.function.ty(value).width());
        match function.op(value) {
            _ if width <= 64 => Some(self.facts.known_bits(function, value).unsigned_range(width).1),
            Op::Int => function.bits_of(value).to_u128()?.try_into().ok(),
            Op::ZExt if function.ty(function.operand(value, 0)).width() <= 64 => {
                self.greatest(function.operand(value, 0))
            }
            _ => None,
        }
    }

    /// Whether a wide value is this extension of its narrow part.
    fn fits(&mut self, extension: Op, value: Value) -> bool {
        let function = self.function;
        if function.op(value) == extension && function.ty(function.operand(value, 0)).width() <= self.narrow {
            true
        } else if extension == Op::SExt {
            self.facts.sign_bits(function, value) > function.ty(value).width() - self.narrow
        } else {
            self.greatest(value).is_some_and(|greatest| greatest <= low_mask(self.narrow.min(64)))
        }
    }

    /// The operands that change their type with the instruction, if it can.
    fn resized_operands(&mut self, value: Value) -> Range<usize> {
        let (function, narrows) = (self.function, self.cast.op == Op::Trunc);
        let (op, operand) = (function.op(value), |index| function.operand(value, index));
        let extension = if matches!(op, Op::AShr | Op::SMin | Op::SMax) { Op::SExt } else { Op::ZExt };
        let can_resize = match op {
            // Nothing moves into a loop.
            _ if function[value].block() != self.cast.block() => false,
            Op::Select => return 1..3,
            Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor => true,
            // A wider product costs more than the casts that it saves.
            Op::Mul => narrows,
            Op::Shl if !narrows => function.as_u64(operand(1)).is_some_and(|amount| amount < self.narrow.into()),
            _ if !narrows => false,
            Op::Shl | Op::LShr | Op::AShr => {
                self.greatest(operand(1)).is_some_and(|amount| amount < self.narrow.into())
                    && (op == Op::Shl || self.fits(extension, operand(0)))
            }
            Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                self.fits(extension, operand(0)) && self.fits(extension, operand(1))
            }
            _ => false,
        };
        0..2 * usize::from(can_resize)
    }

    /// How many instructions an input of the expression adds by getting the new type. It may save one.
    fn input_cost(&self, node: &Node) -> i32 {
        let (function, inst) = (self.function, &self.function[node.value]);
        if !is_resize(inst.op) {
            return (!matches!(inst.op, Op::Int | Op::Aggregate)).into();
        }
        let needs_cast = function.ty(function.operand(node.value, 0)) != self.cast.ty;
        i32::from(needs_cast) - i32::from(node.dying_uses == inst.uses())
    }

    /// Whether the widened node is the root's extension of the old one, given the same of those before it.
    fn is_exact(&mut self, node: &Node, exact: &[bool]) -> bool {
        let (function, extension) = (self.function, self.cast.op);
        let inst = &function[node.value];
        if !node.dies {
            return match inst.op {
                Op::Trunc => self.fits(extension, function.operand(node.value, 0)),
                op => op != Op::SExt || extension == Op::SExt,
            };
        }
        let mut operands = node.operands.iter().map(|&operand| exact[usize::from(operand)]);
        match inst.op {
            Op::And if extension == Op::ZExt => operands.any(|is_exact| is_exact),
            Op::And | Op::Or | Op::Xor | Op::Select => operands.all(|is_exact| is_exact),
            _ => {
                inst.flags.has(if extension == Op::ZExt { Flags::NUW } else { Flags::NSW })
                    && operands.all(|is_exact| is_exact)
            }
        }
    }
}

impl Walk<'_> {
    pub(super) fn resize_expression(&mut self, root: Value) -> Option<Value> {
        let (function, cast) = (&*self.function, self.function[root]);
        let source = function.operand(root, 0);
        if function[source].uses() != 1
            || function.op(source).arity() < Some(2)
            || cast.op != Op::Trunc && cast.ty.width() > 64
        {
            return None;
        }
        let narrow = cast.ty.width().min(function.ty(source).width());
        let mut question = Question { function, facts: &mut self.state.facts, cast, narrow };
        let cone = Cone::gather(function, source, MAX_OPERATIONS, |value, _| question.resized_operands(value));
        let inputs = cone.nodes.iter().filter(|node| !node.dies && node.dying_uses != 0);
        let added: i32 = inputs.map(|node| question.input_cost(node)).sum();
        if cone.nodes.len() == 1 || added > 0 {
            return None;
        }
        let mut exact: SmallVec<[bool; 16]> = SmallVec::new();
        for node in &cone.nodes {
            let is_exact = cast.op == Op::Trunc || question.is_exact(node, &exact);
            exact.push(is_exact);
        }
        let spare = u64::from(cast.ty.width() - narrow);
        let mending: &[(Op, u64)] = match cast.op {
            _ if exact[exact.len() - 1] => &[],
            Op::ZExt => &[(Op::And, low_mask(narrow))],
            _ => &[(Op::Shl, spare), (Op::AShr, spare)],
        };
        if added + mending.len() as i32 > 0 {
            return None;
        }
        let mut value = self.build_resized(root, &cone);
        for &(op, bits) in mending {
            let constant = self.function.int(cast.ty, bits);
            value = self.build(root, Inst::new(op, cast.ty), &[value, constant]);
        }
        Some(value)
    }

    fn build_resized(&mut self, root: Value, cone: &Cone) -> Value {
        let cast = self.function[root];
        let mut resized: SmallVec<[Value; 16]> = SmallVec::new();
        for node in &cone.nodes {
            let op = self.function.op(node.value);
            let value = if node.dies {
                let condition = (op == Op::Select).then(|| self.function.operand(node.value, 0));
                let rest = node.operands.iter().map(|&operand| resized[usize::from(operand)]);
                let operands: SmallVec<[Value; 3]> = condition.into_iter().chain(rest).collect();
                self.build(root, Inst::new(op, cast.ty), &operands)
            } else if node.dying_uses == 0 {
                Value::NONE
            } else if is_resize(op) {
                let extension = if op == Op::Trunc { cast.op } else { op };
                self.build_resize(root, extension, self.function.operand(node.value, 0), cast.ty)
            } else {
                self.build_resize(root, cast.op, node.value, cast.ty)
            };
            resized.push(value);
        }
        resized[resized.len() - 1]
    }

    fn build_resize(&mut self, root: Value, extension: Op, value: Value, ty: Type) -> Value {
        match self.function.ty(value).width().cmp(&ty.width()) {
            std::cmp::Ordering::Less => self.build(root, Inst::new(extension, ty), &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.build(root, Inst::new(Op::Trunc, ty), &[value]),
        }
    }
}
