//! The intermediate representation: types, constants, functions, evaluation and the verifier.
//!
//! This crate is internal to lemmac and has no stable interface.

mod apint;
mod attributes;
mod budget;
mod data_layout;
mod dominators;
mod error;
mod eval;
mod floats;
mod function;
mod inst;
mod known_bits;
mod loops;
mod metadata;
mod module;
mod observer;
mod opcode;
mod types;
mod verify;

pub use apint::*;
pub use attributes::*;
pub use budget::*;
pub use data_layout::*;
pub use dominators::*;
pub use error::*;
pub use eval::*;
pub use floats::*;
pub use function::*;
pub use inst::*;
pub use known_bits::*;
pub use loops::*;
pub use metadata::*;
pub use module::*;
pub use observer::*;
pub use opcode::*;
pub use types::*;
pub use verify::*;

/// Declares a 32-bit index into a flat array, with `NONE` as its absent value and its default.
#[macro_export]
macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub const fn is_none(self) -> bool {
                self.0 == u32::MAX
            }

            #[inline]
            pub const fn is_some(self) -> bool {
                self.0 != u32::MAX
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "{}{}", stringify!($name), self.0 as i32)
            }
        }
    };
}
