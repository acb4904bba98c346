//! Whether an instruction may write what a load reads.
//!
//! An address is split into a base and a constant offset, and further into the object that it points into. Accesses
//! are apart if they have one base and ranges that do not overlap, if their objects are distinct, if one object is a
//! local whose address never escapes, or if their type-based metadata says so.

mod type_based;

use lemmac_ir::{Attr, Effects, Function, GlobalKind, MdId, MdKind, Module, Op, Ordering, Value};
use rustc_hash::FxHashMap;

/// The longest chain of address arithmetic that is followed.
const MAX_STEPS: usize = 12;

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The address without its constant offsets. For a global it is any address in that global.
    base: Value,
    offset: i64,
    /// The base without its variable offsets. It is still address arithmetic if the chain was too long.
    object: Value,
    size: Option<u64>,
    tag: Option<MdId>,
}

/// Splits an address into a base and the constant number of bytes past it. For a global the bytes count from its start.
pub fn split_offset(function: &Function, mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let index = (function.op(address) == Op::PtrAdd).then(|| function.as_i64(function.operand(address, 1)));
        let Some(index) = index.flatten() else { break };
        offset = offset.wrapping_add(index.wrapping_mul(function[address].extra().into()));
        address = function.operand(address, 0);
    }
    if function.op(address) == Op::Global {
        offset = offset.wrapping_add(function.global_of(address).1);
    }
    (address, offset)
}

fn is_arithmetic(op: Op) -> bool {
    matches!(op, Op::PtrAdd | Op::Gep)
}

fn underlying_object(function: &Function, mut address: Value) -> Value {
    for _ in 0..MAX_STEPS {
        if !is_arithmetic(function.op(address)) {
            break;
        }
        address = function.operand(address, 0);
    }
    address
}

fn is_same_base(function: &Function, first: Value, second: Value) -> bool {
    let global = |value| (function.op(value) == Op::Global).then(|| function.global_of(value).0);
    first == second || global(first).is_some() && global(first) == global(second)
}

impl Location {
    fn new(function: &Function, address: Value, size: Option<u64>) -> Self {
        let (base, offset) = split_offset(function, address);
        Self { base, offset, object: underlying_object(function, base), size, tag: None }
    }

    /// Of a load or a store.
    pub fn of(module: &Module, function: &Function, access: Value) -> Self {
        let is_store = function.op(access) == Op::Store;
        let size = module.types.store_size(function.ty(if is_store { function.operand(access, 0) } else { access }));
        let address = function.operand(access, is_store.into());
        Self { tag: function.attachment(access, MdKind::TBAA), ..Self::new(function, address, Some(size)) }
    }

    /// For questions about a store, which may change the type that the memory has.
    pub fn of_any_type(self) -> Self {
        Self { tag: None, ..self }
    }
}

/// Its buffers are reused from function to function.
#[derive(Default)]
pub struct Aliases {
    /// The allocas whose address escapes, sorted; found when first needed.
    escaping: Vec<Value>,
    /// `Some(false)` if some address could not be traced, so that any alloca may escape.
    escapes_traced: Option<bool>,
    by_tags: FxHashMap<(MdId, MdId), bool>,
}

impl Aliases {
    /// Starts on a function. Call it again after a change that gives an alloca's address a new kind of use.
    pub fn reset(&mut self) {
        self.escapes_traced = None;
        self.by_tags.clear();
    }

    /// Whether any instruction `writer` may change what the plain load `load` reads. Values in both addresses are taken
    /// to be the same at both, so one of the two must not vary between them.
    pub fn may_clobber(&mut self, module: &Module, function: &Function, writer: Value, load: Value) -> bool {
        self.may_write(module, function, writer, &Location::of(module, function, load))
    }

    pub fn may_write(&mut self, module: &Module, function: &Function, writer: Value, place: &Location) -> bool {
        if !is_writer(module, function, writer) || is_constant_memory(module, function, place.object) {
            return false;
        }
        let inst = &function[writer];
        let operand = |index| function.operand(writer, index);
        let written = match inst.op {
            Op::Store if inst.access().ordering() == Ordering::NotAtomic => Location::of(module, function, writer),
            Op::MemCpy | Op::MemMove | Op::MemSet => Location::new(function, operand(0), function.as_u64(operand(2))),
            Op::LifetimeStart | Op::LifetimeEnd => Location::new(function, operand(0), None),
            Op::Call | Op::Invoke
                if module.call_effects(function, writer).intersect(Effects::WRITES_OTHER) == Effects::NONE =>
            {
                return function.operands(writer).skip(1).filter(|&argument| function.ty(argument).is_ptr()).any(
                    |argument| self.may_overlap(module, function, &Location::new(function, argument, None), place),
                );
            }
            Op::StackRestore => return true,
            _ => return !self.is_private(function, place.object),
        };
        self.may_overlap(module, function, &written, place)
    }

    fn may_overlap(&mut self, module: &Module, function: &Function, first: &Location, second: &Location) -> bool {
        if is_same_base(function, first.base, second.base) {
            let (Some(first_size), Some(second_size)) = (first.size, second.size) else { return true };
            let index_bits = module.types.index_type(function.ty(first.base)).width();
            let distance = |from: i64, to: i64| to.wrapping_sub(from) as u64 & lemmac_ir::low_mask(index_bits);
            return distance(first.offset, second.offset) < first_size
                || distance(second.offset, first.offset) < second_size;
        }
        let (one, other) = (first.object, second.object);
        let are_different = !is_same_base(function, one, other)
            && !is_arithmetic(function.op(one))
            && !is_arithmetic(function.op(other));
        if are_different && are_distinct_objects(module, function, one, other) {
            return false;
        }
        if let (Some(first), Some(second)) = (first.tag, second.tag)
            && first != second
            && !*self.by_tags.entry((first, second)).or_insert_with(|| type_based::may_alias(module, first, second))
        {
            return false;
        }
        !(are_different && (self.is_private(function, one) || self.is_private(function, other)))
    }

    /// Whether it is an alloca that only plain accesses through its own address can reach.
    fn is_private(&mut self, function: &Function, object: Value) -> bool {
        if function.op(object) != Op::Alloca {
            return false;
        }
        if self.escapes_traced.is_none() {
            self.escapes_traced = Some(self.find_escapes(function));
        }
        self.escapes_traced == Some(true) && self.escaping.binary_search(&object).is_err()
    }

    fn find_escapes(&mut self, function: &Function) -> bool {
        self.escaping.clear();
        for user in (0..function.value_count()).map(Value::new) {
            let inst = &function[user];
            let is_ordered = || inst.access().ordering() != Ordering::NotAtomic;
            let exposed = match inst.op {
                _ if inst.block().is_none() => continue,
                Op::Load | Op::PtrAdd | Op::Gep | Op::ICmp | Op::LifetimeStart | Op::LifetimeEnd => continue,
                Op::MemCpy | Op::MemMove | Op::MemSet | Op::Br | Op::CondBr => continue,
                Op::Store if !is_ordered() => 1,
                _ => usize::MAX,
            };
            for operand in function.operands(user).take(exposed).filter(|&operand| function.ty(operand).is_ptr()) {
                let object = underlying_object(function, operand);
                match function.op(object) {
                    Op::Alloca => self.escaping.push(object),
                    op if is_arithmetic(op) => return false,
                    _ => {}
                }
            }
        }
        self.escaping.sort_unstable();
        true
    }
}

/// Whether it may change memory, or make another thread's changes visible.
#[inline]
pub fn is_writer(module: &Module, function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Call | Op::Invoke => module.call_effects(function, value).writes(),
        Op::Load => inst.access().ordering() > Ordering::Unordered,
        Op::LifetimeStart | Op::LifetimeEnd => true,
        op => op.may_write(),
    }
}

fn is_constant_memory(module: &Module, function: &Function, object: Value) -> bool {
    function.op(object) == Op::Global
        && matches!(module[function.global_of(object).0].kind, GlobalKind::Variable { constant: true, .. })
}

/// Requires two different values that are no address arithmetic.
fn are_distinct_objects(module: &Module, function: &Function, first: Value, second: Value) -> bool {
    // No argument can point to these.
    let is_local = |value: Value| match function.op(value) {
        Op::Alloca => true,
        Op::Argument => module.attributes(function.id).parameter(function[value].extra() as usize).has(Attr::NoAlias),
        Op::Call => module.call_attributes(function, value).iter().any(|list| list.result.has(Attr::NoAlias)),
        _ => false,
    };
    let is_variable = |value: Value| {
        function.op(value) == Op::Global
            && matches!(module[function.global_of(value).0].kind, GlobalKind::Variable { .. })
    };
    let is_outside = |value: Value| matches!(function.op(value), Op::Argument | Op::Global);
    match (is_local(first), is_local(second)) {
        (true, true) => true,
        (true, false) => is_outside(second),
        (false, true) => is_outside(first),
        (false, false) => is_variable(first) && is_variable(second),
    }
}
