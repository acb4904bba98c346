//! A shortest formula of `and`, `or`, `xor` and `not` for each function of three variables.
//!
//! A function is its truth table. Formulas are found in the order of their length, each from shorter ones.

use lemmac_ir::Op;
use std::sync::LazyLock;

pub(super) const VARIABLES: [u8; 3] = [0xaa, 0xcc, 0xf0];

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Constant,
    Variable(usize),
    /// Of two other functions. `not` is `xor` with all ones.
    Operation(Op, u8, u8),
}

#[derive(Clone, Copy)]
pub(super) struct Formula {
    pub(super) shape: Shape,
    pub(super) length: u8,
    /// How often it names each variable.
    pub(super) mentions: [u8; 3],
}

impl Formula {
    fn cost(&self) -> (u8, u8) {
        (self.length, self.mentions.iter().sum())
    }
}

pub(super) fn combine(op: Op, left: u64, right: u64) -> u64 {
    match op {
        Op::And => left & right,
        Op::Or => left | right,
        _ => left ^ right,
    }
}

pub(super) static FORMULAS: LazyLock<[Formula; 256]> = LazyLock::new(|| {
    let constant = Formula { shape: Shape::Constant, length: 0, mentions: [0; 3] };
    let mut formulas = [Formula { length: u8::MAX, ..constant }; 256];
    (formulas[0], formulas[255]) = (constant, constant);
    for (variable, table) in VARIABLES.into_iter().enumerate() {
        let formula = &mut formulas[usize::from(table)];
        *formula = Formula { shape: Shape::Variable(variable), ..constant };
        formula.mentions[variable] = 1;
    }
    let mut by_length: Vec<Vec<u8>> = Vec::new();
    while formulas.iter().any(|formula| formula.length == u8::MAX) {
        let inner = by_length.len();
        by_length.push((0..=255).filter(|&table| usize::from(formulas[usize::from(table)].length) == inner).collect());
        for shorter in 0..=inner / 2 {
            for &left in &by_length[inner - shorter] {
                for &right in &by_length[shorter] {
                    let parts = [left, right].map(|table| formulas[usize::from(table)].mentions);
                    let mentions = [0, 1, 2].map(|variable| parts[0][variable] + parts[1][variable]);
                    for op in [Op::And, Op::Or, Op::Xor] {
                        let found =
                            Formula { shape: Shape::Operation(op, left, right), length: inner as u8 + 1, mentions };
                        let best = &mut formulas[combine(op, left.into(), right.into()) as usize];
                        if best.length >= found.length && found.cost() < best.cost() {
                            *best = found;
                        }
                    }
                }
            }
        }
    }
    formulas
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_formula_computes_its_table_from_shorter_ones() {
        for (table, formula) in (0..=255u8).zip(FORMULAS.iter()) {
            match formula.shape {
                Shape::Constant => assert!(table == 0 || table == 255),
                Shape::Variable(variable) => assert_eq!(table, VARIABLES[variable]),
                Shape::Operation(op, left, right) => {
                    assert_eq!(combine(op, left.into(), right.into()), table.into());
                    assert_eq!(
                        formula.length,
                        FORMULAS[usize::from(left)].length + FORMULAS[usize::from(right)].length + 1
                    );
                }
            }
        }
    }
}
