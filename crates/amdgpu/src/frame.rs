//! What is known of one function beside its code.

use crate::flow::{Shape, Uniformity};
use crate::registers::{FRAME_POINTER, NULL, STACK_POINTER};
use lemmac_codegen::machine::Reg;
use lemmac_ir::{Access, Value};
use rustc_hash::FxHashMap;

pub const STACK_ALIGN: u64 = 16;
/// Vector registers for a cycle of copies, for a far offset, and for a scalar and its offset on the way to memory.
pub const SPILL_TEMPORARIES: u16 = 4;

#[derive(Default, Debug)]
pub struct Frame {
    pub is_kernel: bool,
    /// The first register of each of the function's arguments, once they are adapted.
    pub inputs: Vec<Reg>,
    /// The same for each call, but those of intrinsics.
    pub calls: FxHashMap<Value, Vec<Reg>>,
    pub has_dynamic_stack: bool,
    /// How many vector registers it may use.
    pub vector_limit: u16,
    pub uniformity: Uniformity,
    pub shape: Shape,
    /// Bytes of each lane's scratch memory, before spills.
    pub private_size: u32,
    /// Bytes of LDS that the kernel's variables take.
    pub lds_size: u32,
    /// With the hidden arguments.
    pub kernarg_size: u32,
    pub arguments: Vec<KernelArgument>,
    pub enabled: Enabled,
}

impl Frame {
    /// How many vector registers hold, in their lanes, all the scalars that it may have to save for its caller.
    pub fn holders_for_saves(&self) -> u16 {
        if self.is_kernel { 0 } else { 2 }
    }

    /// Whether it needs a stack pointer above its frame.
    pub fn moves_stack(&self) -> bool {
        self.has_dynamic_stack || !self.calls.is_empty()
    }

    /// What offsets in the frame count from.
    pub fn base(&self) -> Reg {
        match (self.is_kernel, self.moves_stack()) {
            (true, _) => NULL,
            (false, true) => FRAME_POINTER,
            (false, false) => STACK_POINTER,
        }
    }
}

/// What the hardware puts in registers when a kernel starts. The first four take two scalar registers each, from s0
/// on and in this order, and the ids of the work-group take one each after them.
#[derive(Clone, Copy, Default, Debug)]
pub struct Enabled {
    pub dispatch_pointer: bool,
    pub queue_pointer: bool,
    pub kernarg_pointer: bool,
    pub dispatch_id: bool,
    pub work_group_ids: [bool; 3],
    /// How many of the work-item's ids v0 holds. It always holds the first.
    pub work_item_dimensions: u8,
}

/// An entry of the metadata's `.args`.
#[derive(Clone, Default, Debug)]
pub struct KernelArgument {
    pub offset: u32,
    pub size: u32,
    pub align: u32,
    /// As the metadata spells it: `by_value`, `global_buffer`, `dynamic_shared_pointer`, `hidden_block_count_x`, ...
    pub kind: &'static str,
    /// Of a pointer: `global`, `constant`, `local`, `generic` or `private`.
    pub address_space: Option<&'static str>,
    /// Of a `dynamic_shared_pointer`.
    pub pointee_align: Option<u32>,
    /// Empty if it has none.
    pub name: String,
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

/// A plain load has no use for the `weak` bit. Here it says that nothing can have written global memory since the
/// kernel began, so that the scalar cache is not stale.
pub fn with_freshness(access: Access, is_fresh: bool) -> Access {
    access.with_weak(is_fresh)
}

pub fn is_fresh(access: Access) -> bool {
    access.is_weak()
}
