//! Extracting a member or a lane that was just inserted.

use super::Walk;
use lemmac_ir::{Op, Value, overflow_check};

/// How many inserts one extract looks through.
const MAX_INSERTS: usize = 32;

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
