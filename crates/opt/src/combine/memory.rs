//! Loads and stores: forwarding, stores that change nothing or are overwritten, and small copies.
//!
//! Equal addresses are one value after numbering, so each address keeps a list of its accesses, newest first. The
//! newest that dominates a load supplies its value, unless a write in between may reach the address.

use super::versions::Version;
use super::{Walk, initializers};
use crate::alias::Location;
use lemmac_ir::{Inst, KnownBits, MdKind, Op, Type, Value, low_mask};

#[derive(Clone, Copy)]
struct Access {
    value: Value,
    /// Of memory just after it.
    version: Version,
    /// The count of [`Accesses::observers`] at the time.
    observers: u32,
    /// One more than the index of the previous access to the address.
    previous: u32,
}

#[derive(Default)]
pub(super) struct Accesses {
    all: Vec<Access>,
    /// By address, one more than the index of its newest access.
    newest: Vec<u32>,
    pub(super) version: Version,
    /// Counts the instructions so far that may read memory or leave the block.
    pub(super) observers: u32,
}

impl Accesses {
    pub(super) fn reset(&mut self) {
        self.all.clear();
        self.newest.clear();
        self.observers = 0;
    }
}

impl Walk<'_> {
    fn record_access(&mut self, address: Value, value: Value, version: Version) {
        let accesses = &mut self.state.accesses;
        if address.index() >= accesses.newest.len() {
            accesses.newest.resize(self.function.value_count(), 0);
        }
        let previous = std::mem::replace(&mut accesses.newest[address.index()], accesses.all.len() as u32 + 1);
        accesses.all.push(Access { value, version, observers: accesses.observers, previous });
    }

    /// The newest access to `address` that dominates `user`. Newer ones never dominate anything again, and are dropped.
    fn dominating_access(&mut self, address: Value, user: Value) -> Option<Access> {
        let newest = self.state.accesses.newest.get_mut(address.index())?;
        loop {
            let access = self.state.accesses.all[newest.checked_sub(1)? as usize];
            let block = self.function[access.value].block();
            if block.is_some() && self.dominators.dominates(block, self.function[user].block()) {
                return Some(access);
            }
            *newest = access.previous;
        }
    }

    fn is_unchanged_since(&mut self, earlier: Access, user: Value) -> bool {
        let (module, function, state) = (self.module, &*self.function, &mut *self.state);
        if earlier.version == state.accesses.version {
            return true;
        }
        let place = Location::of(module, function, user);
        let place = if function.op(user) == Op::Store { place.of_any_type() } else { place };
        let clobbers = |writer| state.aliases.may_write(module, function, writer, &place);
        state.versions.is_unchanged(function, self.dominators, earlier.version, state.accesses.version, clobbers)
    }

    /// Whether a plain load would read the same again at `user`, in its own block.
    pub(super) fn can_repeat_load(&mut self, load: Value, user: Value) -> bool {
        let access = self.dominating_access(self.function.operand(load, 0), user);
        self.function[load].block() == self.function[user].block()
            && access.is_some_and(|access| access.value == load && access.version == self.state.accesses.version)
    }

    /// What a load read, or a store wrote.
    fn accessed_value(&self, access: Value) -> Value {
        if self.function.op(access) == Op::Store { self.function.operand(access, 0) } else { access }
    }

    pub(super) fn simplify_load(&mut self, load: Value) -> Option<Value> {
        let (inst, address) = (self.function[load], self.function.operand(load, 0));
        if inst.access().is_plain() {
            if let Some(value) = self.known_contents(load).or_else(|| self.chosen_contents(load)) {
                return Some(value);
            }
            self.record_access(address, load, self.state.accesses.version);
        }
        self.state.accesses.observers += 1;
        if inst.ty.is_int() {
            self.promise_range(load);
        }
        None
    }

    #[inline]
    fn known_contents(&mut self, load: Value) -> Option<Value> {
        let (ty, address) = (self.function.ty(load), self.function.operand(load, 0));
        if self.function.op(address) == Op::Global
            && let Some(constant) = initializers::read(self.module, self.function, address, ty)
        {
            return Some(constant);
        }
        let earlier = self.dominating_access(address, load)?;
        self.forward(earlier, load)
    }

    /// A load from a select of two addresses whose contents are known is a select of those.
    fn chosen_contents(&mut self, load: Value) -> Option<Value> {
        let (ty, address) = (self.function.ty(load), self.function.operand(load, 0));
        if self.function.op(address) != Op::Select {
            return None;
        }
        let operands = self.function.operand_list(address);
        self.function.retain(address);
        let mut contents = |arm: Value| {
            self.function.set_operand(load, 0, arm);
            self.known_contents(load)
        };
        let arms = contents(operands[1]).and_then(|if_true| Some([operands[0], if_true, contents(operands[2])?]));
        self.function.set_operand(load, 0, address);
        self.function.release(address);
        Some(self.build(load, Inst::new(Op::Select, ty), &arms?))
    }

    fn forward(&mut self, earlier: Access, load: Value) -> Option<Value> {
        let value = self.accessed_value(earlier.value);
        let (from, to) = (self.function.ty(value), self.function.ty(load));
        let is_number = |ty: Type| (ty.is_int() || ty.is_float()) && !ty.is_vector() && ty.width().is_multiple_of(8);
        let conversion = if from == to {
            None
        } else if !is_number(from) || !is_number(to) || value == earlier.value {
            // Part of a load may be defined although the whole is poison.
            return None;
        } else if from.width() == to.width() {
            Some(Op::BitCast)
        } else if from.is_int() && to.is_int() && from.width() > to.width() && !self.module.types.layout().big_endian {
            Some(Op::Trunc)
        } else {
            return None;
        };
        if !self.is_unchanged_since(earlier, load) {
            return None;
        }
        if value == earlier.value {
            self.keep_common_promises(value, load);
        }
        Some(conversion.map_or(value, |op| self.build(load, Inst::new(op, to), &[value])))
    }

    /// `kept` is about to stand for `merged` too, so it may be poison only where both were.
    pub(super) fn keep_common_promises(&mut self, kept: Value, merged: Value) {
        let had_range = self.function.attachment(kept, MdKind::RANGE).is_some();
        self.function.retain_attachments(kept, |function, kind, node| {
            matches!(kind, MdKind::TBAA | MdKind::NOUNDEF) || function.attachment(merged, kind) == Some(node)
        });
        if had_range && self.function.attachment(kept, MdKind::RANGE).is_none() {
            self.state.facts.forget(kept);
            self.state.facts.forget_all();
        }
    }

    /// Tells the facts about a load's `!range`.
    fn promise_range(&mut self, load: Value) -> Option<()> {
        let (metadata, width) = (&self.module.metadata, self.function.ty(load).width());
        let [low, end] = *metadata.operands(self.function.attachment(load, MdKind::RANGE)?) else { return None };
        let bound = |node| self.module.constants.as_u64(metadata.constant(node)?);
        let (low, high) = (bound(low)?, bound(end)?.wrapping_sub(1) & low_mask(width));
        (low <= high && width <= 64).then(|| self.state.facts.promise_bits(load, KnownBits::in_range(low, high, width)))
    }

    pub(super) fn visit_store(&mut self, store: Value) {
        let (value, address) = (self.function.operand(store, 0), self.function.operand(store, 1));
        if !self.function[store].access().is_plain() {
            self.state.accesses.observers += 1;
            return;
        }
        // Whatever the memory holds is one of the values that poison could become.
        if self.function.op(value) == Op::Poison {
            return self.function.remove(store);
        }
        if let Some(earlier) = self.dominating_access(address, store) {
            let earlier_value = self.accessed_value(earlier.value);
            if earlier_value == value && self.is_unchanged_since(earlier, store) {
                return self.function.remove(store);
            }
            let size = |value| self.module.types.store_size(self.function.ty(value));
            if self.function.op(earlier.value) == Op::Store
                && earlier.observers == self.state.accesses.observers
                && size(earlier_value) <= size(value)
            {
                self.function.remove(earlier.value);
            }
        }
        self.record_access(address, store, Version::after(store));
    }

    /// A `memcpy`, `memmove` or `memset` of a register's size becomes a store.
    pub(super) fn visit_transfer(&mut self, transfer: Value) {
        let inst = self.function[transfer];
        let [destination, source, length] = [0, 1, 2].map(|index| self.function.operand(transfer, index));
        let length = self.function.as_u64(length);
        if inst.access().is_plain() && (length == Some(0) || source == destination) {
            return self.function.remove(transfer);
        }
        let byte = self.function.as_u64(source);
        let is_simple = inst.access().is_plain() && (inst.op != Op::MemSet || byte.is_some());
        let Some(length @ (1 | 2 | 4 | 8)) = length.filter(|_| is_simple) else {
            self.state.accesses.observers += 1;
            return;
        };
        let (ty, (destination_align, source_align)) = (Type::int(8 * length as u32), inst.transfer_aligns());
        let value = match byte {
            Some(byte) => self.function.int(ty, byte * (u64::MAX / 0xff)),
            None => self.build(transfer, Inst::new(Op::Load, ty).with_align(source_align), &[source]),
        };
        let store = Inst::new(Op::Store, Type::VOID).with_align(destination_align);
        self.function.rewrite(transfer, store, &[value, destination]);
        self.function.clear_attachments(transfer);
        self.visit_store(transfer);
    }
}
