//! Where a loop carries a place's value in a slot, and nothing else in it can see that place, it stores only on leaving.

use super::is_exiting;
use crate::alias::Aliases;
use lemmac_ir::{Block, Dominators, Edge, Function, LoopId, Loops, Module, Op, Value};
use smallvec::SmallVec;

const MAX_EXITS: usize = 3;

pub(super) struct Sinking {
    slot: Value,
    /// The first has run whenever the loop is left, so no path gains a store.
    stores: SmallVec<[Value; 2]>,
    /// By their sources.
    exits: SmallVec<[Edge; MAX_EXITS]>,
}

pub(super) struct Body<'a> {
    pub loops: &'a Loops,
    pub id: LoopId,
    pub blocks: &'a [Block],
}

impl Sinking {
    /// Requires that only `stores` write the place, that each also writes `slot`, and that its loads read that instead.
    pub fn plan(
        module: &Module,
        function: &Function,
        (dominators, aliases): (&Dominators, &mut Aliases),
        Body { loops, id, blocks }: Body,
        slot: Value,
        mut stores: SmallVec<[Value; 2]>,
    ) -> Option<Self> {
        let mut exits = SmallVec::<[Edge; MAX_EXITS]>::new();
        for &block in blocks.iter().filter(|&&block| is_exiting(function, loops, id, block)) {
            let leaving = (0..).zip(function.successors(block)).filter(|(_, edge)| !loops.contains(id, edge.block));
            exits.extend(leaving.map(|(index, _)| Edge { block, index }));
        }
        let is_sure =
            |&store: &Value| exits.iter().all(|exit| dominators.dominates(function[store].block(), exit.block));
        let sure = stores.iter().position(is_sure).filter(|_| (1..=MAX_EXITS).contains(&exits.len()))?;
        stores.swap(0, sure);
        let mut is_blind = |value: Value| match function.op(value) {
            Op::Phi | Op::Br | Op::CondBr | Op::Switch => true,
            Op::Store => function[value].access().is_plain(),
            Op::Load => {
                function[value].access().is_plain()
                    && (function.operand(value, 0) == slot
                        || stores.iter().all(|&store| !aliases.may_clobber(module, function, store, value)))
            }
            op => op.is_pure(),
        };
        let is_unseen = blocks.iter().flat_map(|&block| function.instructions(block)).all(&mut is_blind);
        is_unseen.then_some(Self { slot, stores, exits })
    }

    /// It splits edges. It does nothing if an outer loop has taken the stores.
    pub fn apply(self, function: &mut Function) {
        let Self { slot, stores, exits } = self;
        if !stores.iter().all(|&store| function.is_live(store)) {
            return;
        }
        let (ty, address) = (function.ty(function.operand(stores[0], 0)), function.operand(stores[0], 1));
        let align = function[stores[0]].align();
        for exit in exits {
            let landing = function.split_edge(exit.block, exit.index as usize);
            let mut builder = function.before(function.last(landing));
            let value = builder.load(ty, slot, 1);
            builder.store(value, address, align);
        }
        stores.into_iter().for_each(|store| function.remove(store));
    }
}
