//! Type legalization: afterwards every value is an integer of at most 64 bits, a float or one of the target's vectors.
//!
//! Three phases each remove one kind of type, and may make the kinds that later phases remove: aggregates become
//! their leaves, vectors become the target's vectors or scalars, and wide integers become 64-bit words. A phase walks
//! the function in reverse postorder and records the *parts* of each value that it splits. The split values stay, as
//! keys, until the phase ends. Phis, calls, returns and arguments are split alike in all phases.

mod aggregates;
mod integers;
mod pass;
mod simplify;
mod vectors;

use crate::Legality;
use lemmac_ir::{Function, Module, Op, Result, Type, Types, Value};
use pass::{Buffers, Pass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type PartTypes = SmallVec<[Type; 4]>;

/// The types, in order, of the values that stand for one of `ty` after legalization.
pub fn legal_parts(types: &Types, legality: &(impl Legality + ?Sized), ty: Type) -> PartTypes {
    let mut parts = PartTypes::new();
    aggregates::for_each_leaf(types, ty, 0, &mut |leaf, _| {
        let (part, count) = if leaf.is_vector() { vectors::layout(legality, leaf) } else { (leaf, 1) };
        let (part, words) = if is_wide(part) { (Type::I64, part.width().div_ceil(64)) } else { (part, 1) };
        parts.extend(std::iter::repeat_n(part, (count * words) as usize));
    });
    parts
}

#[inline]
fn is_wide(ty: Type) -> bool {
    ty.is_scalar_int() && ty.width() > 64
}

/// What the calls that legalization changed looked like, for the ABI to place their parts.
#[derive(Default, Debug)]
pub struct OriginalTypes {
    /// The result, then the arguments.
    calls: FxHashMap<Value, PartTypes>,
}

impl OriginalTypes {
    /// [`TypeLegalizer::run`] does this itself.
    pub fn clear(&mut self) {
        self.calls.clear();
    }

    /// Without the callee. A pointer is an `i64`, except inside an aggregate.
    pub fn arguments(&self, call: Value) -> Option<&[Type]> {
        self.calls.get(&call).map(|types| &types[1..])
    }

    pub fn result(&self, call: Value) -> Option<Type> {
        self.calls.get(&call).map(|types| types[0])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Aggregates,
    Vectors,
    Integers,
}

impl Phase {
    /// Whether the phase looks at instructions that make or take this type.
    #[inline]
    fn concerns(self, ty: Type) -> bool {
        match self {
            Self::Aggregates => ty.is_aggregate(),
            Self::Vectors => ty.is_vector(),
            Self::Integers => is_wide(ty),
        }
    }
}

#[derive(Default)]
pub struct TypeLegalizer {
    buffers: Buffers,
}

impl TypeLegalizer {
    /// Requires a function that [`crate::Preparer`] has seen.
    pub fn run(
        &mut self,
        module: &Module,
        function: &mut Function,
        legality: &impl Legality,
        originals: &mut OriginalTypes,
    ) -> Result<()> {
        self.legalize(module, function, legality, originals)
    }

    fn legalize(
        &mut self,
        module: &Module,
        function: &mut Function,
        legality: &dyn Legality,
        originals: &mut OriginalTypes,
    ) -> Result<()> {
        originals.clear();
        for phase in [Phase::Aggregates, Phase::Vectors, Phase::Integers] {
            let mut insts = (0..function.value_count()).map(|index| &function[Value::new(index)]);
            if insts.any(|inst| {
                phase.concerns(inst.ty) && inst.op > Op::Forward && (inst.uses() != 0 || !inst.op.is_constant())
            }) {
                Pass { module, function, legality, originals, buffers: &mut self.buffers, phase, current: Value::NONE }
                    .run()?;
            }
        }
        Ok(())
    }
}
