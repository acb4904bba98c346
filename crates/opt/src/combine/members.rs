//! Extracting a member or a lane that was just inserted, and inserting a member to no effect.

use super::Walk;
use lemmac_ir::{Op, Value, overflow_check};

/// How many inserts one extract looks through.
const MAX_INSERTS: usize = 32;
/// How many members an aggregate may have that is found to be a copy.
const MAX_COPIED: u32 = 4;

impl Walk<'_> {
    pub(super) fn simplify_extract_value(&mut self, value: Value) -> Option<Value> {
        let (inst, whole) = (self.function[value], self.function.operand(value, 0));
        if overflow_check(self.function.op(whole)).is_some() {
            return self.extract_checked_member(value).or_else(|| self.apply_rules(value));
        }
        let mut source = whole;
        for _ in 0..MAX_INSERTS {
            if self.function.op(source) != Op::InsertValue {
                break;
            }
            if self.function[source].extra() == inst.extra() {
                return Some(self.function.operand(source, 1));
            }
            source = self.function.operand(source, 0);
        }
        (source != whole).then(|| self.build(value, inst, &[source]))
    }

    pub(super) fn simplify_insert_value(&mut self, insert: Value) -> Option<Value> {
        let function = &*self.function;
        let (inst, [whole, member]) = (function[insert], [0, 1].map(|index| function.operand(insert, index)));
        if function.op(member) == Op::Poison || self.source_of_member(insert) == Some(whole) {
            return Some(whole);
        }
        if let Some(original) = self.copied_aggregate(insert) {
            return Some(original);
        }
        let mut later = insert;
        for _ in 0..MAX_INSERTS {
            let earlier = self.function.operand(later, 0);
            if self.function.op(earlier) != Op::InsertValue || self.function[earlier].uses() != 1 {
                break;
            }
            if self.function[earlier].extra() == inst.extra() {
                self.function.set_operand(later, 0, self.function.operand(earlier, 0));
                self.state.facts.forget_all();
                break;
            }
            later = earlier;
        }
        None
    }

    /// The aggregate from whose same place an insert takes its member.
    fn source_of_member(&self, insert: Value) -> Option<Value> {
        let (function, member) = (&*self.function, self.function.operand(insert, 1));
        let is_in_place =
            function.op(member) == Op::ExtractValue && function[member].extra() == function[insert].extra();
        is_in_place.then(|| function.operand(member, 0)).filter(|&source| function.ty(source) == function.ty(insert))
    }

    /// The aggregate whose members a chain of inserts copies, all of them and in order.
    fn copied_aggregate(&self, last: Value) -> Option<Value> {
        let (original, count) = (self.source_of_member(last)?, self.function[last].extra() + 1);
        (count <= MAX_COPIED && self.module.types.member_count(self.function.ty(last)) == count.into()).then_some(())?;
        (0..count).rev().try_fold(last, |insert, place| {
            let is_next = self.function.op(insert) == Op::InsertValue && self.function[insert].extra() == place;
            (is_next && self.source_of_member(insert) == Some(original)).then(|| self.function.operand(insert, 0))
        })?;
        Some(original)
    }

    pub(super) fn simplify_extract_element(&mut self, value: Value) -> Option<Value> {
        let (inst, whole, index) =
            (self.function[value], self.function.operand(value, 0), self.function.operand(value, 1));
        let wanted = self.function.as_u64(index)?;
        let (mut source, mut lane) = (whole, wanted);
        for _ in 0..MAX_INSERTS {
            if lane >= self.function.ty(source).lanes().into() {
                return Some(self.function.poison(inst.ty));
            }
            match self.function.op(source) {
                Op::InsertElement => match self.function.as_u64(self.function.operand(source, 2)) {
                    Some(inserted) if inserted == lane => return Some(self.function.operand(source, 1)),
                    Some(_) => source = self.function.operand(source, 0),
                    None => break,
                },
                Op::ShuffleVector => {
                    let Some(picked) = self.function.shuffle_mask(source)[lane as usize] else {
                        return Some(self.function.poison(inst.ty));
                    };
                    let lanes = self.function.ty(self.function.operand(source, 0)).lanes();
                    (source, lane) =
                        (self.function.operand(source, usize::from(picked >= lanes)), (picked % lanes).into());
                }
                _ => break,
            }
        }
        (source != whole).then(|| {
            let index = self.function.int(lemmac_ir::Type::I64, lane);
            self.build(value, inst, &[source, index])
        })
    }
}
