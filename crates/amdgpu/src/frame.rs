//! What is known of one function beside its code.

use crate::flow::{Shape, Uniformity};
use lemmac_codegen::machine::Reg;
use lemmac_ir::Access;

#[derive(Default, Debug)]
pub struct Frame {
    pub is_kernel: bool,
    /// The first register of each of the function's arguments, once they are adapted and legalized. If it is empty,
    /// they take v0 and upwards in order.
    pub inputs: Vec<Reg>,
    pub uniformity: Uniformity,
    pub shape: Shape,
}

/// Where an access goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    Flat,
    Global,
    /// Global memory that nothing writes while the kernel runs, so that scalar loads may read it.
    Constant,
    /// LDS. The address is the low 32 bits of the operand, as for `Private`.
    Local,
    Private,
}

/// Who sees an atomic access or a fence in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Scope {
    System,
    Agent,
    WorkGroup,
    Wave,
}

/// Once pointers are integers, the scope field of an [`Access`] holds both of these.
pub fn with_domain(access: Access, space: Space, scope: Scope) -> Access {
    access.with_scope((space as usize) << 2 | scope as usize)
}

pub fn domain_of(access: Access) -> (Space, Scope) {
    const SPACES: [Space; 5] = [Space::Flat, Space::Global, Space::Constant, Space::Local, Space::Private];
    const SCOPES: [Scope; 4] = [Scope::System, Scope::Agent, Scope::WorkGroup, Scope::Wave];
    (SPACES[access.scope() >> 2], SCOPES[access.scope() & 3])
}
