//! Logic on `i1` in which selects keep poison from showing.
//!
//! An expression of up to four leaves gets a truth table in which each leaf is false, true or poison. Rows that cannot
//! occur, because one leaf implies another, are of no concern, nor are those in which the expression is poison. A search
//! then looks for at most two operations that are right in the other rows.

use super::sketch::{Sketch, saving};
use crate::combine::Walk;
use lemmac_ir::{Flags, Function, Op, Value};
use smallvec::SmallVec;

const MAX_LEAVES: usize = 4;
const MAX_COST: usize = 2;
const ALL_ROWS: u128 = (1 << 81) - 1;

/// The rows in which a value is true, and those in which it is false. In the others it is poison.
#[derive(Clone, Copy)]
struct Table {
    ones: u128,
    zeros: u128,
}

const FALSE: Table = Table { ones: 0, zeros: ALL_ROWS };
const LEAVES: [Table; MAX_LEAVES] = [Table::leaf(1), Table::leaf(3), Table::leaf(9), Table::leaf(27)];

impl Table {
    const fn leaf(period: u32) -> Self {
        let (mut zeros, mut row) = (0, 0);
        while row < 81 {
            zeros |= ((row / period).is_multiple_of(3) as u128) << row;
            row += 1;
        }
        Self { ones: zeros << period, zeros }
    }

    fn defined(self) -> u128 {
        self.ones | self.zeros
    }

    fn not(self) -> Self {
        Self { ones: self.zeros, zeros: self.ones }
    }

    fn rows(self, outcome: bool) -> u128 {
        if outcome { self.ones } else { self.zeros }
    }

    fn within(self, rows: u128) -> Self {
        Self { ones: self.ones & rows, zeros: self.zeros & rows }
    }

    fn select(self, if_true: Self, if_false: Self) -> Self {
        let (if_true, if_false) = (if_true.within(self.ones), if_false.within(self.zeros));
        Self { ones: if_true.ones | if_false.ones, zeros: if_true.zeros | if_false.zeros }
    }
}

/// The rows in which a value may be true, may be false, and may be poison.
#[derive(Clone, Copy)]
struct Goal {
    one: u128,
    zero: u128,
    poison: u128,
}

impl Goal {
    fn not(self) -> Self {
        Self { one: self.zero, zero: self.one, ..self }
    }

    fn met_in(self, table: Table) -> u128 {
        table.ones & self.one | table.zeros & self.zero | self.poison
    }

    /// Asks for nothing outside these rows.
    fn only_in(self, rows: u128) -> Self {
        let rest = ALL_ROWS & !rows;
        Self { one: self.one | rest, zero: self.zero | rest, poison: self.poison | rest }
    }

    /// The goal of a value that gives `if_true` or `if_false`, or else poison.
    fn of_choice(self, if_true: Table, if_false: Table) -> Self {
        Self { one: self.met_in(if_true), zero: self.met_in(if_false), ..self }
    }
}

type Pool = [(Table, Sketch)];

/// An expression of exactly this cost.
fn search(pool: &Pool, goal: Goal, cost: usize) -> Option<Sketch> {
    if goal.one | goal.zero != ALL_ROWS {
        return None;
    }
    let Some(rest) = cost.checked_sub(1) else {
        return pool.iter().find(|(table, _)| goal.met_in(*table) == ALL_ROWS).map(|(_, sketch)| sketch.clone());
    };
    let usable = || pool[2..].iter().filter(|(table, _)| table.defined() | goal.poison == ALL_ROWS);
    let bitwise = |&(table, ref left): &(Table, Sketch)| {
        let all = FALSE.not().within(table.defined());
        let forms = [(Op::And, table, all.not()), (Op::Or, all, table), (Op::Xor, table.not(), table)];
        forms.into_iter().find_map(|(op, if_true, if_false)| {
            Some(left.binary(op, &search(pool, goal.of_choice(if_true, if_false), rest)?))
        })
    };
    let on_leaf = |(table, condition): &(Table, Sketch)| {
        (0..=rest).find_map(|share| {
            let if_true = search(pool, goal.only_in(table.ones), share)?;
            Some(condition.select(&if_true, &search(pool, goal.only_in(table.zeros), rest - share)?))
        })
    };
    let between_leaves = |if_true: &(Table, Sketch)| {
        pool.iter().find_map(|if_false| {
            Some(search(pool, goal.of_choice(if_true.0, if_false.0), rest)?.select(&if_true.1, &if_false.1))
        })
    };
    (search(pool, goal.not(), rest).map(|inner| inner.not()))
        .or_else(|| usable().find_map(bitwise))
        .or_else(|| usable().find_map(on_leaf))
        .or_else(|| pool.iter().filter(|_| rest != 0).find_map(between_leaves))
}

#[derive(Default)]
struct Tree {
    leaves: SmallVec<[Value; MAX_LEAVES]>,
    /// Leaves and operations, each after its operands.
    nodes: SmallVec<[(Value, Table); 12]>,
    /// Whether a value is used twice.
    repeats: bool,
}

impl Tree {
    fn gather(&mut self, function: &Function, value: Value, depth: u32) -> Option<Table> {
        if let Some(bit) = function.as_u64(value) {
            return Some(if bit == 0 { FALSE } else { FALSE.not() });
        }
        if let Some(&(_, table)) = self.nodes.iter().find(|node| node.0 == value) {
            self.repeats = true;
            return Some(table);
        }
        let inst = &function[value];
        let mut operand = |index| self.gather(function, function.operand(value, index), depth - 1);
        let table = match inst.op {
            Op::Select if depth != 0 && function.ty(function.operand(value, 0)) == inst.ty => {
                operand(0)?.select(operand(1)?, operand(2)?)
            }
            Op::And | Op::Or | Op::Xor if depth != 0 => {
                let (left, right) = (operand(0)?, operand(1)?);
                let table = match inst.op {
                    Op::And => left.select(right, FALSE),
                    Op::Or => left.select(FALSE.not(), right),
                    _ => left.select(right.not(), right),
                };
                let overlap = if inst.flags.has(Flags::DISJOINT) { left.ones & right.ones } else { 0 };
                table.within(right.defined() & !overlap)
            }
            _ => {
                self.leaves.push(value);
                *LEAVES.get(self.leaves.len() - 1)?
            }
        };
        self.nodes.push((value, table));
        Some(table)
    }
}

impl Walk<'_> {
    pub(super) fn minimize_booleans(&mut self, root: Value) -> Option<Value> {
        let (tree, table) = [4, 3, 2].into_iter().find_map(|depth| {
            let mut tree = Tree::default();
            tree.gather(self.function, root, depth).map(|table| (tree, table))
        })?;
        let operations = tree.nodes.len() - tree.leaves.len();
        if operations == 0 || operations == 1 && tree.leaves.len() == 2 && !tree.repeats {
            return None;
        }
        let (related, possible) = self.possible_rows(&tree.leaves);
        if !tree.repeats && !related {
            return None;
        }
        let (function, ty) = (&*self.function, self.function.ty(root));
        let goal = Goal { one: table.ones, zero: table.zeros, poison: 0 }.only_in(possible & table.defined());
        let constants = [(FALSE, Sketch::number(ty, 0)), (FALSE.not(), Sketch::number(ty, 1))];
        let nodes = tree.nodes[..tree.nodes.len() - 1].iter();
        let entry = |&(value, table): &(Value, Table)| (table, Sketch::of(function, value));
        let stays = |node: &&(Value, Table)| tree.leaves.contains(&node.0) || function[node.0].uses() > 1;
        let mut pool: Vec<_> = constants.into_iter().chain(nodes.clone().filter(stays).map(entry)).collect();
        let staying = pool.len();
        pool.extend(nodes.filter(|node| !stays(node)).map(entry));
        let best = search(&pool, goal, 0).or_else(|| {
            (1..saving(function, root, &[]).min(MAX_COST + 1))
                .find_map(|cost| search(&pool[..staying], goal, cost).filter(|found| self.is_cheaper(found, root)))
        })?;
        self.build_sketch(root, &best)
    }

    /// Whether a leaf says anything of another's value, and the rows that can occur.
    fn possible_rows(&mut self, leaves: &[Value]) -> (bool, u128) {
        let (mut related, mut possible) = (false, ALL_ROWS);
        for (&leaf, table) in leaves.iter().zip(LEAVES) {
            if self.state.facts.is_never_poison(self.function, leaf) {
                possible &= table.defined();
            }
            for (&other, other_table) in leaves.iter().zip(LEAVES).filter(|(other, _)| **other != leaf) {
                for outcome in [false, true] {
                    if let Some(implied) = self.implied(leaf, outcome, other) {
                        related = true;
                        possible &= !(table.rows(outcome) & other_table.rows(!implied));
                    }
                }
                if self.is_guarded(leaf, &[other]) {
                    possible &= table.defined() | !other_table.defined();
                }
            }
        }
        (related, possible)
    }
}
