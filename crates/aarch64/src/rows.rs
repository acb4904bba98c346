//! The instruction table, generated from `instructions/`: `ROWS`, and an opcode for each row.

use crate::encoding::*;
use crate::registers::kind;
use lemmac_codegen::machine::{Immediate, Opcode, Row, Traits};

include!(concat!(env!("OUT_DIR"), "/rows.rs"));

/// It searches the whole table.
pub fn named(name: &str) -> Option<Opcode> {
    ROWS.iter().position(|row| row.name == name).map(|index| Opcode::of_row(index as u16))
}
