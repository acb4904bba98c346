//! Versions of memory: a new one after each write, and at each join where different ones meet.
//!
//! The versions form a graph, built before the walk. To learn whether a place changed between a dominating access and
//! here, a search goes back from the current version to the earlier one, and asks about each write on the way.

use crate::alias::is_writer;
use lemmac_ir::{Block, Dominators, Function, Module, Value};

/// How many writes and joins one search may pass.
const SEARCH_BUDGET: u32 = 96;

/// The write that made it, or the block at whose start it arises.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Version(u32);

impl Version {
    const JOIN: u32 = 1 << 31;

    fn at_start_of(block: Block) -> Self {
        Self(block.0 | Self::JOIN)
    }

    pub(super) fn after(writer: Value) -> Self {
        Self(writer.0)
    }
}

#[derive(Clone, Copy, Default)]
struct BlockVersions {
    entry: Version,
    exit: Version,
    /// The last search that passed this block's join.
    search: u32,
}

#[derive(Default)]
pub(super) struct Versions {
    blocks: Vec<BlockVersions>,
    /// By value: for a write, the version before it and the last search that passed it. Zero searches mean no write.
    writes: Vec<(Version, u32)>,
    searches: u32,
    pending: Vec<Version>,
}

impl Versions {
    /// Returns the number of instructions.
    pub(super) fn compute(&mut self, module: &Module, function: &Function, dominators: &Dominators) -> usize {
        self.blocks.clear();
        self.blocks.resize(function.block_count(), BlockVersions::default());
        self.writes.clear();
        self.writes.resize(function.value_count(), Default::default());
        self.searches = 1;
        let mut count = 0;
        for &block in dominators.reverse_postorder() {
            let mut incoming = function.predecessors(block).iter().map(|edge| {
                let is_earlier = dominators.position(edge.block) < dominators.position(block);
                is_earlier.then(|| self.blocks[edge.block.index()].exit)
            });
            let common = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
            let entry = common.unwrap_or(Version::at_start_of(block));
            let mut exit = entry;
            for value in function.instructions(block) {
                count += 1;
                if is_writer(module, function, value) {
                    self.writes[value.index()] = (std::mem::replace(&mut exit, Version::after(value)), 1);
                }
            }
            self.blocks[block.index()] = BlockVersions { entry, exit, search: 0 };
        }
        count
    }

    #[inline]
    pub(super) fn on_entry(&self, block: Block) -> Version {
        self.blocks[block.index()].entry
    }

    #[inline]
    pub(super) fn is_write(&self, value: Value) -> bool {
        self.writes.get(value.index()).is_some_and(|write| write.1 != 0)
    }

    /// Whether no write that `clobbers` runs between a place with version `earlier` and one that it dominates.
    pub(super) fn is_unchanged(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        earlier: Version,
        current: Version,
        mut clobbers: impl FnMut(Value) -> bool,
    ) -> bool {
        self.searches += 1;
        self.pending.clear();
        self.pending.push(current);
        let mut budget = SEARCH_BUDGET;
        while let Some(version) = self.pending.pop() {
            if version == earlier {
                continue;
            }
            if version.0 & Version::JOIN == 0 {
                let (writer, (before, search)) = (Value(version.0), &mut self.writes[version.0 as usize]);
                if std::mem::replace(search, self.searches) != self.searches {
                    if budget == 0 || function.is_live(writer) && clobbers(writer) {
                        return false;
                    }
                    budget -= 1;
                    self.pending.push(*before);
                }
                continue;
            }
            let block = Block(version.0 & !Version::JOIN);
            if std::mem::replace(&mut self.blocks[block.index()].search, self.searches) != self.searches {
                let sources = function.predecessors(block);
                let Some(rest) = budget.checked_sub(sources.len() as u32).filter(|_| !sources.is_empty()) else {
                    return false;
                };
                budget = rest;
                let reachable = sources.iter().filter(|edge| dominators.is_reachable(edge.block));
                self.pending.extend(reachable.map(|edge| self.blocks[edge.block.index()].exit));
            }
        }
        true
    }
}
