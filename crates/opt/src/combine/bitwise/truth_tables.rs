//! Minimizes expressions of `and`, `or` and `xor` by their truth tables.
//!
//! Every node gets a table over the expression's leaves. Rows that cannot occur, or that make the root poison, do not
//! matter. The root is then sought as a function of any three nodes, for which the shortest formula is known. Poison
//! in any node reaches the root, so every such formula refines it. No formula names a node more often than the
//! expression did, so masking an uninitialized value stays right.

use super::formulas::{FORMULAS, Shape, combine};
use crate::combine::Walk;
use crate::combine::cone::Cone;
use crate::combine::inversion::is_all_ones;
use lemmac_ir::{Flags, Function, Inst, Op, Value, low_mask};
use smallvec::SmallVec;

const LEAF_TABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];
const MAX_OPERATIONS: u8 = 12;
const MAX_DEPTH: u32 = 5;

fn is_logic(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor)
}

/// Whether two values that are no `not` of each other still differ in every bit.
fn are_complements(function: &Function, left: Value, right: Value) -> bool {
    let (first, second) = (&function[left], &function[right]);
    let shares = |mine, theirs| function.operand(left, mine) == function.operand(right, theirs);
    let constant = |value, index| function.as_i64(function.operand(value, index));
    match (first.op, second.op) {
        (Op::ICmp, Op::ICmp) => {
            let inverse = first.int_predicate().inverse();
            second.int_predicate() == inverse && shares(0, 0) && shares(1, 1)
                || second.int_predicate() == inverse.swapped() && shares(0, 1) && shares(1, 0)
        }
        (Op::FCmp, Op::FCmp) => first.aux ^ second.aux == 15 && shares(0, 0) && shares(1, 1),
        (Op::Add, Op::Sub) => shares(0, 1) && constant(left, 1).is_some_and(|added| constant(right, 0) == Some(!added)),
        (Op::Sub, Op::Add) => are_complements(function, right, left),
        (Op::Int, Op::Int) if first.ty.width() > 64 => {
            function.bits_of(left).xor(&function.bits_of(right)).count_ones() == first.ty.width()
        }
        _ => false,
    }
}

struct Tables {
    cone: Cone,
    /// By node. An `add` or a `sub` at the root has that of `xor`, which it is if nothing carries.
    tables: SmallVec<[u64; 16]>,
    /// The rows that matter.
    rows: u64,
    /// Whether anything is there to exploit: a repeated node, two `not`s, or rows that do not matter.
    is_redundant: bool,
}

impl Tables {
    /// The root as a function of three nodes, if it is one: where it is one, and where it does not matter.
    fn project(&self, basis: [usize; 3]) -> Option<(u8, u8)> {
        let (target, mut ones, mut open) = (self.tables[self.tables.len() - 1], 0, 0);
        for row in 0..8 {
            let literal = |variable: usize| self.tables[basis[variable]] ^ (row >> variable & 1u64).wrapping_sub(1);
            let rows = self.rows & literal(0) & literal(1) & literal(2);
            match (rows & target != 0, rows & !target != 0) {
                (true, true) => return None,
                (true, false) => ones |= 1 << row,
                (false, false) => open |= 1 << row,
                (false, true) => {}
            }
        }
        Some((ones, open))
    }

    /// Three nodes and a function of them that costs less than the nodes that would die.
    fn cheapest(&self) -> Option<([usize; 3], u8)> {
        let nodes = &self.cone.nodes;
        // By node: the dying nodes that it would keep alive.
        let mut kept: SmallVec<[u32; 16]> = SmallVec::new();
        for (index, node) in nodes.iter().enumerate() {
            let below = node.operands.iter().fold(0, |all, &operand| all | kept[usize::from(operand)]);
            kept.push(below | u32::from(node.dies) << index);
        }
        let (mut best, mut least, count) = (None, self.cone.dying_count(), nodes.len() - 1);
        let above = |index: usize| (index + 1).min(count - 1)..count;
        let bases =
            (0..count).flat_map(|low| above(low).flat_map(move |mid| above(mid).map(move |top| [low, mid, top])));
        for basis in bases {
            let Some((ones, open)) = self.project(basis) else { continue };
            let choices = std::iter::successors(Some(open), |&choice| choice.checked_sub(1).map(|less| less & open));
            for table in choices.map(|choice| ones | choice) {
                let formula = &FORMULAS[usize::from(table)];
                let named = || basis.into_iter().zip(formula.mentions).filter(|&(_, mentions)| mentions != 0);
                let cost =
                    || u32::from(formula.length) + named().fold(0, |all, (node, _)| all | kept[node]).count_ones();
                if u32::from(formula.length) < least
                    && cost() < least
                    && named().all(|(node, mentions)| u32::from(mentions) <= nodes[node].mentions)
                {
                    (best, least) = (Some((basis, table)), cost());
                }
            }
        }
        best
    }
}

impl Walk<'_> {
    /// Also takes a sum or a difference of logic in which nothing carries.
    #[inline]
    pub(super) fn minimize_logic(&mut self, root: Value) -> Option<Value> {
        let function = &*self.function;
        let has_logic = function.operands(root).any(|operand| is_logic(function.op(operand)));
        has_logic.then(|| self.search_logic(root))?
    }

    fn search_logic(&mut self, root: Value) -> Option<Value> {
        let (inst, operands) = (self.function[root], self.function.operand_list(root));
        let tables = (2..=MAX_DEPTH).rev().find_map(|depth| self.tabulate(root, depth))?;
        if !tables.is_redundant {
            return None;
        }
        let sides = &tables.cone.nodes.last()?.operands;
        let [left, right] = [0, 1].map(|side| tables.tables[usize::from(sides[side])]);
        let carries = tables.rows & right & if inst.op == Op::Sub { !left } else { left } != 0;
        if carries && !is_logic(inst.op) {
            return None;
        }
        if let Some((basis, table)) = tables.cheapest() {
            return Some(self.build_formula(root, basis.map(|node| tables.cone.nodes[node].value), table));
        }
        let is_union = !carries && matches!(inst.op, Op::Add | Op::Xor) && !self.function.is_constant(operands[1]);
        is_union.then(|| self.build(root, Inst::new(Op::Or, inst.ty).with_flags(Flags::DISJOINT), &operands))
    }

    /// `None` if there are too many leaves.
    fn tabulate(&mut self, root: Value, max_depth: u32) -> Option<Tables> {
        let function = &*self.function;
        let follows =
            |value, depth| if depth == 0 || depth < max_depth && is_logic(function.op(value)) { 0..2 } else { 0..0 };
        let cone = Cone::gather(function, root, MAX_OPERATIONS, follows);
        let (mut tables, mut rows) = (SmallVec::<[u64; 16]>::new(), u64::MAX);
        let mut leaves: SmallVec<[Value; 6]> = SmallVec::new();
        for node in &cone.nodes {
            let inst = &function[node.value];
            tables.push(match node.operands[..] {
                [left, right] => {
                    let (left, right) = (tables[usize::from(left)], tables[usize::from(right)]);
                    if inst.op == Op::Or && inst.flags.has(Flags::DISJOINT) {
                        rows &= !(left & right);
                    }
                    combine(inst.op, left, right)
                }
                _ if is_all_ones(function, node.value) => u64::MAX,
                _ => {
                    leaves.push(node.value);
                    *LEAF_TABLES.get(leaves.len() - 1)?
                }
            });
        }
        let mut is_redundant = cone.nodes.iter().any(|node| node.mentions > 1);
        let all = low_mask(function.ty(root).width().min(64));
        for (later, &right) in leaves.iter().enumerate() {
            for (earlier, &left) in leaves[..later].iter().enumerate() {
                let (left_table, right_table) = (LEAF_TABLES[earlier], LEAF_TABLES[later]);
                if are_complements(function, left, right) {
                    rows &= left_table ^ right_table;
                    is_redundant = true;
                }
                let [left, right] = [left, right].map(|leaf| self.state.facts.known_bits(function, leaf));
                for (left_known, left_rows) in [(left.zero, left_table), (left.one, !left_table)] {
                    for (right_known, right_rows) in [(right.zero, right_table), (right.one, !right_table)] {
                        if left_known | right_known == all {
                            rows &= !(left_rows & right_rows);
                            is_redundant = true;
                        }
                    }
                }
            }
        }
        Some(Tables { cone, tables, rows, is_redundant })
    }

    /// Formulas are short, which bounds the recursion.
    fn build_formula(&mut self, root: Value, basis: [Value; 3], table: u8) -> Value {
        let ty = self.function.ty(root);
        match FORMULAS[usize::from(table)].shape {
            Shape::Constant => self.function.signed_int(ty, (table as i8).into()),
            Shape::Variable(variable) => basis[variable],
            Shape::Operation(op, left, right) => {
                let operands = [left, right].map(|part| self.build_formula(root, basis, part));
                self.build(root, Inst::new(op, ty), &operands)
            }
        }
    }
}
