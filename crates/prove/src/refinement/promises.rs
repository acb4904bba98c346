//! What attributes and metadata promise of a value, as steps that make it poison or undefined behaviour otherwise.
//! One that is not known here is refused, since it might change the verdict.

use super::program::{Flattener, Refusal, StepId};
use lemmac_ir::{ApInt, Attr, AttrSet, Attribute, FloatClasses, Inst, IntPredicate, MdKind, Op, Type, Value};
use num_bigint::BigInt;

/// These say only how a value is passed, or what is done with memory, which the function does not touch.
const IDLE_ATTRIBUTES: [&str; 11] = [
    "signext",
    "zeroext",
    "inreg",
    "noext",
    "immarg",
    "noalias",
    "nofree",
    "captures",
    "readnone",
    "readonly",
    "writeonly",
];
const IDLE_METADATA: [&str; 5] = ["dbg", "prof", "annotation", "unpredictable", "nosanitize"];

fn name_of(attribute: &Attribute) -> String {
    match attribute {
        Attribute::Word(name) | Attribute::Int(name, _) | Attribute::Type(name, _) | Attribute::Text(name, _) => {
            name.to_string()
        }
        Attribute::String(name, _) => String::from_utf8_lossy(name).into(),
    }
}

/// Refuses the attributes that change what a function without memory or calls computes, but for `noreturn` and
/// `speculatable`.
pub(super) fn require_plain_function(attributes: &AttrSet) -> Result<(), Refusal> {
    let matters = |attribute: &&Attribute| match attribute {
        Attribute::String(name, value) if name.starts_with(b"denormal-fp-math") => {
            !matches!(&**value, b"ieee" | b"ieee,ieee")
        }
        Attribute::String(name, value) => name.ends_with(b"-fp-math") && &**value == b"true",
        other => name_of(other) == "naked",
    };
    attributes.all().iter().find(matters).map_or(Ok(()), |found| Err(format!("the attribute '{}'", name_of(found))))
}

/// From `i8 -32, 16`.
fn range_in(text: &str, width: u32) -> Option<[ApInt; 2]> {
    let (low, high) = text.split_once(' ')?.1.split_once(',')?;
    let bound = |text: &str| Some(ApInt::from_bigint(width, &text.trim().parse::<BigInt>().ok()?));
    Some([bound(low)?, bound(high)?])
}

impl Flattener<'_> {
    /// Each range holds its first bound, and not its second.
    fn within(&mut self, value: StepId, ranges: &[[ApInt; 2]]) -> StepId {
        let ty = self.ty(value);
        let mut result = self.constant(ty, None);
        for [low, high] in ranges {
            let [low, size] = [low.clone(), high.sub(low)].map(|bits| self.constant(ty, Some(bits)));
            let distance = self.operation(Inst::new(Op::Sub, ty), &[value, low]);
            let is_inside = self.compare(IntPredicate::Ult, distance, size);
            result = self.select(is_inside, value, result);
        }
        result
    }

    pub(super) fn with_attributes(&mut self, mut value: StepId, attributes: &AttrSet) -> Result<StepId, Refusal> {
        let ty = self.ty(value);
        for attribute in attributes.all() {
            let name = name_of(attribute);
            value = match (&*name, attribute) {
                ("range", Attribute::Text(_, text))
                    if ty.is_int()
                        && let Some(range) = range_in(text, ty.width()) =>
                {
                    self.within(value, &[range])
                }
                ("nofpclass", Attribute::Text(_, text))
                    if ty.is_float()
                        && let Some(mask) = FloatClasses::from_words(text) =>
                {
                    let others = self.constant(Type::I32, Some(ApInt::new(32, (!mask).0.into())));
                    let is_other =
                        self.operation(Inst::new(Op::IsFpClass, ty.with_element(Type::I1)), &[value, others]);
                    self.poison_unless(is_other, value)
                }
                ("nonnull", _) => {
                    let null = self.constant(ty, Some(ApInt::new(self.program.types.bits_of(ty.scalar()), 0)));
                    let is_other = self.compare(IntPredicate::Ne, value, null);
                    self.poison_unless(is_other, value)
                }
                (name, _) if name == "noundef" || IDLE_ATTRIBUTES.contains(&name) => value,
                _ => return Err(format!("the attribute '{name}'")),
            };
        }
        Ok(if attributes.has(Attr::NoUndef) { self.defined(value) } else { value })
    }

    pub(super) fn with_metadata(&mut self, mut step: StepId, value: Value) -> Result<StepId, Refusal> {
        let (metadata, constants) = (&self.module.metadata, &self.module.constants);
        for (kind, node) in self.function.attachments(value) {
            let name = String::from_utf8_lossy(&metadata.kinds[kind.0 as usize]);
            let is_bound =
                |&bound: &Value| constants.op(bound) == Op::Int && constants.ty(bound) == self.ty(step).scalar();
            let bound = |&node| metadata.constant(node).filter(is_bound).map(|bound| constants.bits_of(bound));
            match metadata.operands(node).iter().map(bound).collect::<Option<Vec<_>>>() {
                Some(bounds) if kind == MdKind::RANGE => step = self.within(step, bounds.as_chunks().0),
                _ if IDLE_METADATA.contains(&&*name) => {}
                _ => return Err(format!("the metadata '!{name}'")),
            }
        }
        Ok(step)
    }

    /// A call of a pure intrinsic stays a call only to keep its attributes.
    pub(super) fn call(&mut self, call: Value) -> Result<StepId, Refusal> {
        let function = self.function;
        let Some(callee) = self.module.direct_callee(function, call) else { return Err("an indirect call".into()) };
        let name = self.module[callee].display_name();
        let attributes = &self.module[function.call_site(call).attributes];
        let op = match Op::of_intrinsic(name.as_bytes()) {
            Some(Op::Assume) => return Err("an operand bundle".into()),
            Some(op) if op.is_pure() && op != Op::ThreadLocalAddress && !attributes.function.has(Attr::NoReturn) => op,
            _ => return Err(format!("a call of @{name}")),
        };
        let mut operands = Vec::new();
        for (index, argument) in function.operands(call).skip(1).enumerate() {
            let operand = self.operand(argument)?;
            operands.push(self.with_attributes(operand, attributes.parameter(index))?);
        }
        let (inst, types) = (function[call], operands.iter().map(|&operand| self.ty(operand)).collect::<Vec<_>>());
        if !lemmac_ir::fits_signature(self.program.types, op, inst.ty, &types) {
            return Err(format!("an unusual call of @{name}"));
        }
        let result = self.checked_operation(Inst::new(op, inst.ty).with_flags(inst.flags), &operands)?;
        self.with_attributes(result, &attributes.result)
    }
}
