//! What both readers share, so that a module's text and its bitcode give the same IR.
//!
//! Errors from here have no place; the text reader adds one.

mod aggregates;
mod attributes;
mod constants;
mod intrinsics;
mod types;

pub use aggregates::*;
pub use attributes::*;
pub use constants::*;
pub use intrinsics::*;
pub use types::*;

use crate::ReadOptions;
use lemmac_ir::{Access, DataLayout, DebugLocation, Error, Loc, MdField, MdId, MdNode, Metadata, Module, Result};

/// Refuses a feature by its name, such as "callbr".
#[cold]
pub fn unsupported(feature: impl std::fmt::Display) -> Error {
    Error::new(format!("{feature} is not supported"))
}

/// Sets the triple and the data layout from what the input states, which is empty where it states nothing.
pub fn set_target(module: &mut Module, triple: &str, layout: &str, options: &ReadOptions) -> Result<()> {
    module.triple = options.triple.as_deref().unwrap_or(triple).to_owned();
    let layout = if layout.is_empty() { (options.default_layout)(&module.triple).unwrap_or("") } else { layout };
    module.types.set_layout(DataLayout::parse(layout)?);
    Ok(())
}

/// The number that [`Access::with_scope`] takes for a scope's name.
pub fn sync_scope(module: &mut Module, name: &[u8]) -> Result<usize> {
    if name.is_empty() {
        return Ok(0);
    }
    if let Some(index) = module.sync_scopes.iter().position(|known| &**known == name) {
        return Ok(index + 1);
    }
    if module.sync_scopes.len() + 1 == Access::MAX_SCOPES {
        return Err(unsupported(format_args!("a module with more than {} sync scopes", Access::MAX_SCOPES - 1)));
    }
    module.sync_scopes.push(name.into());
    Ok(module.sync_scopes.len())
}

/// Checks an alignment in bytes.
pub fn alignment(bytes: u64) -> Result<u64> {
    if bytes.is_power_of_two() && bytes <= 1 << 32 {
        return Ok(bytes);
    }
    Err(Error::new(format!("the alignment {bytes} is not a power of two up to 2^32")))
}

/// What a `DILocation` says of the instruction at `input`. Any other node says nothing.
pub fn debug_location(metadata: &Metadata, node: MdId, input: Loc) -> Option<DebugLocation> {
    let MdNode::Special { name: "DILocation", fields, .. } = metadata.nodes.get(node.index())? else { return None };
    let mut location = DebugLocation { line: 0, column: 0, scope: MdId::NONE, inlined_at: MdId::NONE, input };
    for field in fields {
        match *field {
            ("line", MdField::Int(line)) => location.line = line as u32,
            ("column", MdField::Int(column)) => location.column = column as u32,
            ("scope", MdField::Node(scope)) => location.scope = scope,
            ("inlinedAt", MdField::Node(call)) => location.inlined_at = call,
            _ => {}
        }
    }
    Some(location)
}
