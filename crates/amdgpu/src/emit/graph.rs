//! The blocks of real instructions in their final order, and data flow over them.

use super::instruction::Instruction;
use lemmac_codegen::machine::{MBlock, Opcode};

/// A block's instructions without its branches, which depend on the layout.
pub struct Block {
    pub body: Vec<Instruction>,
    /// A conditional branch's opcode, and its target.
    pub branch: Option<(Opcode, MBlock)>,
    /// Where it goes otherwise, or `NONE` if it returns.
    pub next: MBlock,
}

impl Block {
    fn successors(&self) -> impl Iterator<Item = MBlock> + use<> {
        self.branch.map(|branch| branch.1).into_iter().chain(self.next.is_some().then_some(self.next))
    }
}

/// What may be under way in the hardware at some point of the code.
pub trait Tracker: Clone {
    /// Adds what another path brings, and says whether that was anything.
    fn join(&mut self, other: &Self) -> bool;

    /// Passes an instruction, and appends whatever it needs before it.
    fn step(&mut self, instruction: &Instruction, before: &mut Vec<Instruction>);
}

/// Puts new instructions before those with the given indices, which must not fall.
pub fn weave(body: &mut Vec<Instruction>, additions: Vec<(usize, Instruction)>) {
    let (mut unmoved, mut free) = (body.len(), body.len() + additions.len());
    body.reserve_exact(additions.len());
    body.resize_with(free, || Instruction::new(Opcode::JUMP, &[], &[], [0; 3]));
    for (index, addition) in additions.into_iter().rev() {
        while unmoved > index {
            (unmoved, free) = (unmoved - 1, free - 1);
            body.swap(unmoved, free);
        }
        free -= 1;
        body[free] = addition;
    }
}

/// A block's number is its place in the code.
pub struct Graph {
    pub blocks: Vec<Block>,
}

impl Graph {
    /// Leads branches past the blocks that only jump, and drops what is then out of reach.
    pub fn new(mut blocks: Vec<Block>, order: &[MBlock]) -> Self {
        let mut destinations: Vec<MBlock> = (0..blocks.len()).map(MBlock::new).collect();
        let follow = |destinations: &mut [MBlock], mut block: MBlock| {
            while destinations[block.index()] != block {
                destinations[block.index()] = destinations[destinations[block.index()].index()];
                block = destinations[block.index()];
            }
            block
        };
        for &id in &order[1..] {
            let block = &blocks[id.index()];
            if block.body.is_empty() && block.branch.is_none() && block.next.is_some() {
                destinations[id.index()] = follow(&mut destinations, block.next);
            }
        }
        let mut numbers = vec![MBlock::NONE; blocks.len()];
        let mut is_reached = vec![false; blocks.len()];
        let mut pending = vec![order[0]];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id.index()], true) {
                pending.extend(blocks[id.index()].successors().map(|next| follow(&mut destinations, next)));
            }
        }
        let kept: Vec<MBlock> = order.iter().copied().filter(|id| is_reached[id.index()]).collect();
        kept.iter().enumerate().for_each(|(place, id)| numbers[id.index()] = MBlock::new(place));
        let mut number = |id: MBlock| if id.is_some() { numbers[follow(&mut destinations, id).index()] } else { id };
        let blocks = kept.iter().map(|id| {
            let block = &mut blocks[id.index()];
            let next = number(block.next);
            let branch = block.branch.map(|(opcode, target)| (opcode, number(target)));
            Block { body: std::mem::take(&mut block.body), branch: branch.filter(|branch| branch.1 != next), next }
        });
        Self { blocks: blocks.collect() }
    }

    /// Rewrites each block from its state on entry, and again whenever that grows. States never shrink, so this ends.
    pub fn rewrite<State: Tracker>(&mut self, start: State) {
        let count = self.blocks.len();
        let (mut entries, mut additions, mut is_stale) =
            (vec![None; count], vec![Vec::new(); count], vec![false; count]);
        let mut before = Vec::new();
        (entries[0], is_stale[0]) = (Some(start), true);
        while is_stale.contains(&true) {
            for (index, block) in self.blocks.iter().enumerate() {
                if !std::mem::take(&mut is_stale[index]) {
                    continue;
                }
                let mut state = entries[index].clone().expect("a block is stale only once it is reached");
                additions[index].clear();
                for (position, instruction) in block.body.iter().enumerate() {
                    state.step(instruction, &mut before);
                    if !before.is_empty() {
                        additions[index].extend(before.drain(..).map(|addition| (position, addition)));
                    }
                }
                for next in block.successors() {
                    is_stale[next.index()] |= match &mut entries[next.index()] {
                        Some(entry) => entry.join(&state),
                        absent => absent.replace(state.clone()).is_none(),
                    };
                }
            }
        }
        self.blocks.iter_mut().zip(additions).for_each(|(block, additions)| weave(&mut block.body, additions));
    }
}
