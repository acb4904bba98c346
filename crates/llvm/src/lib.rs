//! Readers and writers for LLVM's text and bitcode.
//!
//! This crate is internal to lemmac and has no stable interface.

mod bitcode;
mod common;
mod conventions;
mod print;
mod spelling;
mod text;

pub use bitcode::write_bitcode;
pub use print::{print_function, print_lines, print_module};

use lemmac_ir::{Bodies, Module, Result};

#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// Whether to keep the names of arguments, instructions and blocks.
    pub keep_names: bool,
    pub keep_debug_info: bool,
    /// Whether a call of a pure intrinsic with attributes on its values, or of `llvm.assume` with a bundle, stays a call.
    pub keep_annotated_intrinsics: bool,
    /// The data layout for a module that states none.
    pub default_layout: fn(triple: &str) -> Option<&'static str>,
    /// Takes the place of the module's own triple.
    pub triple: Option<String>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            keep_names: false,
            keep_debug_info: false,
            keep_annotated_intrinsics: false,
            default_layout: |_| None,
            triple: None,
        }
    }
}

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// Reads a module from text or bitcode.
pub fn read<'a>(input: &'a [u8], options: &ReadOptions) -> Result<(Module, Box<dyn Bodies + 'a>)> {
    if input.starts_with(&BITCODE_MAGIC[..3]) || input.starts_with(WRAPPER_MAGIC) {
        return bitcode::read(input, options);
    }
    let (module, bodies) = text::read(input, options)?;
    Ok((module, Box::new(lemmac_ir::StoredBodies::new(bodies))))
}
