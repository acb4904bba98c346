//! The verifier: what every pass may assume of its input and must keep true.
//!
//! It runs on all text input, so it takes linear time and its messages are meant for users.

mod globals;
mod instructions;
mod signatures;
mod structure;
#[cfg(test)]
mod tests;

pub use globals::verify_module;
pub use instructions::verify_instructions;
pub use signatures::*;
pub use structure::verify_structure;

use crate::{Compound, Error, Function, Module, Result, Type, Types, Value};

/// Checks a body's structure, then its types.
pub fn verify_function(module: &Module, function: &Function) -> Result<()> {
    let global = &module[function.id];
    verify_structure(function).and_then(|()| instructions::verify_types(module, function)).map_err(|error| {
        Error::at(error.offset.or(global.offset), format!("{} (in '@{}')", error.message, global.display_name()))
    })
}

#[cold]
fn fault<T>(function: &Function, value: Value, message: impl Into<String>) -> Result<T> {
    Err(Error::at(function.input_offset(value), message))
}

/// A type as LLVM spells it, for a message. Long or deep parts are left out.
pub fn describe_type(types: &Types, ty: Type) -> String {
    describe(types, ty, 3)
}

fn describe(types: &Types, ty: Type, levels: u32) -> String {
    const SHOWN_MEMBERS: usize = 8;
    let list = |members: &[Type], goes_on: bool| {
        let shown = members.iter().take(SHOWN_MEMBERS).map(|&member| describe(types, member, levels - 1));
        let rest = (goes_on || members.len() > SHOWN_MEMBERS).then(|| "...".to_owned());
        shown.chain(rest).collect::<Vec<_>>().join(", ")
    };
    if let Some(name) = types.struct_name(ty).filter(|name| !name.is_empty()) {
        return format!("%{}", String::from_utf8_lossy(name));
    }
    match types.compound(ty) {
        None => ty.to_string(),
        Some(_) if levels == 0 => "...".to_owned(),
        Some(Compound::Opaque) => "opaque".to_owned(),
        Some(Compound::Struct { fields, packed: false }) => format!("{{ {} }}", list(fields, false)),
        Some(Compound::Struct { fields, packed: true }) => format!("<{{ {} }}>", list(fields, false)),
        Some(Compound::Array { element, length }) => format!("[{length} x {}]", list(&[*element], false)),
        Some(Compound::Function(signature)) => {
            format!("{} ({})", list(&[signature.result], false), list(&signature.parameters, signature.variadic))
        }
    }
}
