//! A strict simulator of RDNA 3 (gfx1100 to gfx1103, wave32), for compute kernels.
//!
//! It judges the compiler, so it shares nothing with it: it decodes the bytes of a code object, and launches a kernel
//! from the descriptor and metadata alone. Where hardware would go on with a wrong value, it stops and names the
//! instruction.
//!
//! ```text
//! let object = CodeObject::load(&bytes)?;
//! let mut arguments = [Argument::Buffer(vec![0; 256]), Argument::Value(7_u32.to_le_bytes().into())];
//! let counts = object.run(object.kernel("fill")?, &Launch::new([64, 1, 1], [32, 1, 1]), &mut arguments)?;
//! ```

/// Returns an error with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::Error(format!($($message)*))) };
}

mod bits;
mod code_object;
mod decode;
mod dispatch;
mod execute;
mod hazards;
mod kernel;
mod launch;
mod memory;
mod number;
mod operations;
mod ordering;
mod waits;
mod wave;

pub use code_object::CodeObject;
pub use decode::identify;
pub use dispatch::Counts;
pub use kernel::{Kernel, Parameter, ParameterKind};
pub use launch::{Argument, Launch};

/// Why a code object or a launch was refused, or which instruction did what it must not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
