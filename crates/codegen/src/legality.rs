//! What preparation and type legalization ask about a target.

use lemmac_ir::{Access, Builder, Op, Type, Types, Value};

/// Which atomic updates some memory has instructions for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Atomics {
    OfAnyWidth,
    /// Those of 32 and 64 bits.
    OfWords,
    /// None, as no other thread can see it.
    Needless,
}

/// Every target has integers of 1 to 64 bits, `half`, `float`, `double` and `fp128`, 64-bit pointers, little-endian
/// memory and unaligned access.
pub trait Legality {
    /// The bits in its narrow and its wide vectors. The second is twice the first.
    fn vector_widths(&self) -> [u32; 2];

    /// Whether vectors of both widths can hold this scalar. Every such vector can be loaded, stored, passed, bitcast,
    /// written as a constant, and have a lane at a constant index inserted or extracted.
    fn is_lane_type(&self, element: Type) -> bool;

    /// Whether selection takes `op` on legal vectors. `operand` is the type of the first operand. For an insert or an
    /// extract, the question is about an index that is not constant.
    fn is_selectable(&self, op: Op, result: Type, operand: Type) -> bool;

    /// Builds a shuffle of two legal vectors of one type into the legal vector `result`. Some lane is picked.
    fn shuffle(&self, builder: &mut Builder, result: Type, sources: [Value; 2], picks: &[Option<u32>]) -> Value;

    /// Builds what a call of `llvm.NAME` gives, or `NONE` if that is `void`. With `None` the call stays, for selection.
    fn lower_intrinsic(
        &self,
        builder: &mut Builder,
        types: &Types,
        name: &str,
        result: Type,
        arguments: &[Value],
    ) -> Option<Value>;

    fn has_jump_tables(&self) -> bool {
        true
    }

    /// Without it, integers of 65 to 128 bits are divided and converted as wider ones are.
    fn has_run_time_library(&self) -> bool {
        true
    }

    /// Without them, a vector of `i1` is its scalars.
    fn has_vector_masks(&self) -> bool {
        true
    }

    fn atomics(&self, _access: Access) -> Atomics {
        Atomics::OfAnyWidth
    }

    fn va_list_size(&self) -> u64;

    /// A library function `i128 (i128 expected, i128 new, ptr)` that compares and exchanges, and returns the old value.
    fn wide_compare_exchange(&self) -> &'static str;

    fn is_legal_vector(&self, ty: Type) -> bool {
        ty.is_vector() && self.is_lane_type(ty.scalar()) && self.vector_widths().contains(&ty.total_width())
    }
}
