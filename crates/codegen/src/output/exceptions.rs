//! A function's table in `.gcc_except_table`, which tells its personality where each call unwinds to and what is
//! caught there.
//!
//! After a header come the call sites, the chains of actions, the types from the last to the first, and the lists of
//! types that filters allow.

use super::unwind::{INDIRECT_RELATIVE_32, signed, unsigned};
use lemmac_ir::GlobalId;
use rustc_hash::FxHashMap;

/// DWARF's `DW_EH_PE_omit` and `DW_EH_PE_uleb128`.
const OMITTED: u8 = 0xff;
const LEB128: u8 = 0x01;
const TYPE_SIZE: usize = 4;

/// A type that is `NONE` stands for all.
pub enum Clause {
    Catch(GlobalId),
    Filter(Vec<GlobalId>),
}

/// What the landing pads of one function catch.
#[derive(Default, Debug)]
pub struct Handlers {
    pub personality: GlobalId,
    types: Vec<GlobalId>,
    numbers: FxHashMap<GlobalId, u32>,
    actions: Vec<u8>,
    /// By the numbers in a chain of actions, one more than its offset.
    chains: FxHashMap<Vec<i64>, u32>,
    filters: Vec<u8>,
}

/// Calls that unwind alike.
#[derive(Clone, Copy, Debug)]
pub struct CallRange {
    pub start: u32,
    pub end: u32,
    /// From the function's start, or zero for none.
    pub landing_pad: u32,
    pub actions: u32,
}

#[derive(Clone, Debug)]
pub struct ExceptionTable {
    pub personality: GlobalId,
    pub bytes: Vec<u8>,
    /// Each offset holds the distance to a word with the global's address. They ascend.
    pub types: Vec<(u32, GlobalId)>,
}

impl Handlers {
    /// What a landing pad is given for an exception that is caught as this type.
    pub fn number_of(&mut self, ty: GlobalId) -> u32 {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32
        })
    }

    /// Returns what a call site says to ask for these clauses.
    pub fn add_actions(&mut self, clauses: &[Clause], cleans_up: bool) -> u32 {
        if clauses.is_empty() {
            return 0;
        }
        let mut chain: Vec<i64> = clauses.iter().map(|clause| self.add_clause(clause)).collect();
        chain.extend(cleans_up.then_some(0));
        *self.chains.entry(chain).or_insert_with_key(|chain| {
            let start = self.actions.len() as u32;
            for (position, &number) in chain.iter().enumerate() {
                signed(&mut self.actions, number);
                // The distance from this byte to the next action.
                self.actions.push(u8::from(position + 1 < chain.len()));
            }
            start + 1
        })
    }

    fn add_clause(&mut self, clause: &Clause) -> i64 {
        match clause {
            Clause::Catch(ty) => self.number_of(*ty).into(),
            Clause::Filter(types) => {
                let start = self.filters.len() as i64;
                for &ty in types {
                    let number = self.number_of(ty);
                    unsigned(&mut self.filters, number.into());
                }
                self.filters.push(0);
                -1 - start
            }
        }
    }

    /// `calls` must hold every call of the function, in order: one that is left out ends the program if it unwinds.
    pub fn table(&self, calls: &[CallRange]) -> ExceptionTable {
        let mut sites = Vec::new();
        for alike in
            calls.chunk_by(|left, right| (left.landing_pad, left.actions) == (right.landing_pad, right.actions))
        {
            let CallRange { start, landing_pad, actions, .. } = alike[0];
            for field in [start, alike[alike.len() - 1].end - start, landing_pad, actions] {
                unsigned(&mut sites, field.into());
            }
        }
        let mut body = vec![LEB128];
        unsigned(&mut body, sites.len() as u64);
        body.extend(sites.iter().chain(&self.actions));

        let mut bytes = vec![OMITTED];
        if self.types.is_empty() && self.filters.is_empty() {
            bytes.push(OMITTED);
        } else {
            bytes.push(INDIRECT_RELATIVE_32);
            unsigned(&mut bytes, (body.len() + TYPE_SIZE * self.types.len()) as u64);
        }
        bytes.extend(body);
        let mut types = Vec::new();
        for &ty in self.types.iter().rev() {
            types.extend(ty.is_some().then_some((bytes.len() as u32, ty)));
            bytes.extend([0; TYPE_SIZE]);
        }
        bytes.extend(&self.filters);
        ExceptionTable { personality: self.personality, bytes, types }
    }
}
