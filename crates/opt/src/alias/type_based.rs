//! Type-based alias metadata, in the struct-path form that clang writes.
//!
//! A tag is (outer type, accessed type, offset). A type lists its members with their offsets, and a scalar type has
//! its parent as its one member. Two accesses can meet only if one's path leads through the other's outer type.

use lemmac_ir::{MdId, Module};

/// Longer paths are taken to alias, which also ends cycles.
const MAX_PATH: usize = 64;

#[derive(Clone, Copy)]
struct Tag {
    outer: MdId,
    accessed: MdId,
    offset: u64,
}

enum Path {
    /// It met the other tag's outer type, or could not be followed.
    Decided {
        may_alias: bool,
    },
    EndsAt(MdId),
}

fn number(module: &Module, node: MdId) -> Option<u64> {
    module.constants.as_u64(module.metadata.constant(node)?)
}

fn read_tag(module: &Module, node: MdId) -> Option<Tag> {
    let [outer, accessed, offset, ..] = *module.metadata.operands(node) else { return None };
    // Types of the newer form, which have sizes, do not start with their name.
    module.metadata.string(*module.metadata.operands(outer).first()?)?;
    Some(Tag { outer, accessed, offset: number(module, offset)? })
}

fn follow(module: &Module, from: Tag, other: Tag) -> Path {
    let (mut ty, mut offset) = (from.outer, from.offset);
    for _ in 0..MAX_PATH {
        if ty == other.outer {
            let is_whole = ty == from.accessed || other.outer == other.accessed;
            return Path::Decided { may_alias: is_whole || offset == other.offset };
        }
        let members = module.metadata.operands(ty).get(1..).unwrap_or_default();
        if members.is_empty() {
            return Path::EndsAt(ty);
        }
        let start = |member: &[MdId]| member.get(1).and_then(|&node| number(module, node)).unwrap_or(0);
        let Some(member) = members.chunks(2).take_while(|member| start(member) <= offset).last() else { break };
        (ty, offset) = (member[0], offset - start(member));
    }
    Path::Decided { may_alias: true }
}

pub(super) fn may_alias(module: &Module, first: MdId, second: MdId) -> bool {
    let (Some(first), Some(second)) = (read_tag(module, first), read_tag(module, second)) else { return true };
    match (follow(module, first, second), follow(module, second, first)) {
        (Path::Decided { may_alias }, _) | (_, Path::Decided { may_alias }) => may_alias,
        // Different roots are different languages, which promise nothing about each other.
        (Path::EndsAt(first_root), Path::EndsAt(second_root)) => first_root != second_root,
    }
}
