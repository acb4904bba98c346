//! The bounded expression under an instruction, and the part of it that goes if the instruction is replaced.

use lemmac_ir::{Function, Value};
use smallvec::SmallVec;
use std::ops::Range;

pub(super) struct Node {
    pub(super) value: Value,
    /// The nodes of the operands that were followed. A leaf has none.
    pub(super) operands: SmallVec<[u8; 3]>,
    /// How often the cone's own nodes use it.
    pub(super) mentions: u32,
    /// How many of those uses go with the root.
    pub(super) dying_uses: u32,
    /// It is the root, or an inner node that nothing else keeps alive.
    pub(super) dies: bool,
}

impl Node {
    pub(super) fn is_leaf(&self) -> bool {
        self.operands.is_empty()
    }
}

/// Each value once, after its operands, so the root is last.
pub(super) struct Cone {
    pub(super) nodes: SmallVec<[Node; 12]>,
    /// How many more nodes may be opened. It bounds the recursion.
    room: u8,
}

impl Cone {
    /// `follows` gives the operands to look into, for a value at a depth. At most `room` values are not leaves.
    pub(super) fn gather(
        function: &Function,
        root: Value,
        room: u8,
        mut follows: impl FnMut(Value, u32) -> Range<usize>,
    ) -> Self {
        debug_assert!(room < u8::MAX / 3);
        let mut cone = Self { nodes: SmallVec::new(), room };
        cone.add(function, root, 0, &mut follows);
        let nodes = &mut cone.nodes[..];
        for index in (0..nodes.len()).rev() {
            let (operands, [node, ..]) = nodes.split_at_mut(index) else { break };
            node.dies = node.value == root || !node.is_leaf() && node.dying_uses == function[node.value].uses();
            for &operand in &node.operands {
                operands[usize::from(operand)].mentions += 1;
                operands[usize::from(operand)].dying_uses += u32::from(node.dies);
            }
        }
        cone
    }

    fn add(
        &mut self,
        function: &Function,
        value: Value,
        depth: u32,
        follows: &mut impl FnMut(Value, u32) -> Range<usize>,
    ) -> u8 {
        if let Some(known) = self.nodes.iter().position(|node| node.value == value) {
            return known as u8;
        }
        let followed = if self.room == 0 { 0..0 } else { follows(value, depth) };
        self.room -= u8::from(!followed.is_empty());
        let operands =
            followed.map(|index| self.add(function, function.operand(value, index), depth + 1, follows)).collect();
        self.nodes.push(Node { value, operands, mentions: 0, dying_uses: 0, dies: false });
        self.nodes.len() as u8 - 1
    }

    pub(super) fn dying_count(&self) -> u32 {
        self.nodes.iter().filter(|node| node.dies).count() as u32
    }
}
