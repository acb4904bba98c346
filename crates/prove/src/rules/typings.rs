//! The types at which a rule is proved, when it is not proved for all widths at once.

use super::scope::closed_value;
use lemmac_ir::{Compound, MAX_INT_WIDTH, Op, Type, Types, overflow_check, reduction_step};
use lemmac_rules::{Allowed, Derived, Domain, Expr, Rule, RuleKind, Shape, TypeId, is_well_typed};
use num_traits::ToPrimitive;

pub(super) const USUAL_WIDTHS: &[u32] = &[1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];
/// A range's end beyond this is not tried.
pub(super) const MAX_WIDTH: u32 = 128;
const FLOATS: [Type; 3] = [Type::HALF, Type::FLOAT, Type::DOUBLE];
const MAX_COMBINATIONS: usize = 1 << 20;

/// A type for each of a rule's [`TypeId`]s. One that nothing has is `void`.
pub(super) type Typing = Vec<Type>;

pub(super) fn selects(rule: &Rule) -> bool {
    matches!(rule.kind, RuleKind::Select | RuleKind::Condition)
}

fn candidates(rule: &Rule, ty: TypeId, widths: &[u32]) -> Vec<Type> {
    let info = &rule.types[ty];
    let mut found: Vec<Type> = widths.iter().map(|&width| Type::int(width)).collect();
    if let Allowed::Listed(ranges) = &info.allowed {
        let ends = |&(low, high): &(Type, Type)| [low, if high.width() <= MAX_WIDTH { high } else { low }];
        found.retain(|&ty| info.allowed.contains(ty));
        found.extend(ranges.iter().flat_map(ends));
    } else if selects(rule) {
        // Selection sees only what fits a register.
        found.retain(|ty| ty.width() <= 64);
        found.extend(FLOATS.into_iter().chain([Type::FP128]));
        let elements = [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().chain(FLOATS);
        found.extend(elements.flat_map(|element| [64, 128].map(|bits| element.with_lanes(bits / element.width()))));
    } else {
        found.extend(FLOATS.into_iter().chain((rule.kind == RuleKind::Combine).then_some(Type::PTR)));
        if !rule.lifts_to_vectors || mentions_lanes(rule) {
            let shapes = [(1, 4), (4, 2), (8, 2), (8, 8), (16, 4), (32, 2)];
            found.extend(shapes.map(|(width, lanes)| Type::int(width).with_lanes(lanes)));
            found.push(Type::FLOAT.with_lanes(2));
        }
    }
    found.retain(|&ty| {
        info.allowed.contains(ty)
            && match info.domain {
                Domain::Int => ty.is_int(),
                Domain::Float => ty.is_float(),
                Domain::Unknown => true,
            }
    });
    found.sort_unstable();
    found.dedup();
    found
}

/// Every expression on which a rule's correctness rests.
pub(super) fn expressions(rule: &Rule) -> Vec<&Expr> {
    let mut found: Vec<&Expr> = rule.conditions.iter().chain(&rule.condition_code).collect();
    for node in &rule.nodes {
        match &node.shape {
            Shape::Literal(value) => found.push(value),
            Shape::Operation(operation) => {
                found.extend(operation.predicate.iter().chain(&operation.extra));
                found.extend(operation.conditional_flags.iter().map(|(_, condition)| condition));
            }
            Shape::Instruction { arguments, .. } => {
                found.extend(arguments.iter().filter_map(|argument| match argument {
                    lemmac_rules::Argument::Immediate(value) => Some(value),
                    _ => None,
                }));
            }
            Shape::Variable | Shape::Constant => {}
        }
    }
    found
}

pub(super) fn mentions(rule: &Rule, is_sought: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expressions(rule).into_iter().for_each(|expression| expression.walk(&mut |inner| found |= is_sought(inner)));
    found
}

pub(super) fn mentions_lanes(rule: &Rule) -> bool {
    mentions(rule, |expression| matches!(expression, Expr::Lanes(_)))
}

/// Whether a type's width depends on the constants of the pattern, so that each width is tried in turn.
fn is_guessed(derived: &Derived) -> bool {
    let mut found = false;
    if let Derived::IntOfWidth(width) = derived {
        width.walk(&mut |inner| found |= matches!(inner, Expr::Property(..) | Expr::Relation(..) | Expr::HasFlags(_)));
    }
    found
}

/// The type that the operations on `ty` fix: an address in selection, and the nothing that a store gives.
fn fixed(rule: &Rule, ty: TypeId) -> Option<Type> {
    let root = rule.operation(rule.root).filter(|root| !root.op.is_pure() && !root.op.is_constant())?;
    if rule.nodes[rule.root].ty == ty && matches!(root.op, Op::Store | Op::CondBr) {
        return Some(Type::VOID);
    }
    (root.op.has_access() && rule.nodes[*root.operands.last()?].ty == ty).then_some(Type::I64)
}

/// The type of the operands, if `ty` is the pair that an operation `with.overflow` makes of them.
fn checked_type(rule: &Rule, ty: TypeId) -> Option<TypeId> {
    let mut operations =
        (0..rule.nodes.len()).filter(|&node| rule.nodes[node].ty == ty).filter_map(|node| rule.operation(node));
    operations.find(|operation| overflow_check(operation.op).is_some()).map(|found| rule.nodes[found.operands[0]].ty)
}

/// Whether each of its values is tried, as it follows from nothing else.
pub(super) fn is_free(rule: &Rule, ty: TypeId) -> bool {
    let info = &rule.types[ty];
    let is_derived = match &info.derived {
        Some(Derived::BoolOf(other)) if *other == ty => false,
        Some(derived) if is_guessed(derived) => return true,
        derived => derived.is_some(),
    };
    let is_chosen = info.allowed.single().is_some() || rule.witness(ty).is_some() && !is_derived;
    is_chosen && fixed(rule, ty).is_none() && checked_type(rule, ty).is_none()
}

fn derive(rule: &Rule, types: &mut Types, ty: TypeId, typing: &[Type]) -> Option<Type> {
    let known = |other: TypeId| Some(typing[other]).filter(|&other| other != Type::VOID);
    if let Some(value) = checked_type(rule, ty) {
        let fields = [known(value)?, known(value)?.with_element(Type::I1)].into();
        return Some(types.intern(Compound::Struct { fields, packed: false }));
    }
    match rule.types[ty].derived.as_ref()? {
        Derived::BoolOf(other) => Some(known(*other)?.with_element(Type::I1)),
        Derived::ElementOf(other) => Some(known(*other)?.scalar()),
        Derived::BitsOf(other) => {
            known(*other).filter(|ty| ty.is_int() || ty.is_float()).map(|ty| ty.with_element(Type::int(ty.width())))
        }
        Derived::IntOfWidth(width) => {
            closed_value(width, typing)?.to_u32().filter(|width| (1..=MAX_INT_WIDTH).contains(width)).map(Type::int)
        }
    }
}

/// A type has only one derivation, so two operations on lanes may disagree about it.
pub(super) fn is_valid(types: &Types, op: Op, result: Type, operands: &[Type]) -> bool {
    let has_right_element = match op {
        Op::InsertElement => operands[1] == result.scalar(),
        _ if op == Op::ExtractElement || reduction_step(op).is_some() => operands[0].scalar() == result,
        _ => true,
    };
    has_right_element && is_well_typed(types, op, result, operands)
}

/// Fills in the types that follow from the free ones, and says whether the pattern can have them all.
fn complete(rule: &Rule, types: &mut Types, typing: &mut Typing) -> bool {
    let all = 0..rule.types.len();
    for ty in (0..4).flat_map(|_| all.clone()) {
        if typing[ty] == Type::VOID {
            typing[ty] = fixed(rule, ty).or_else(|| derive(rule, types, ty, typing)).unwrap_or_default();
        }
    }
    for ty in all.filter(|&ty| rule.witness(ty).is_some() && fixed(rule, ty) != Some(Type::VOID)) {
        let info = &rule.types[ty];
        // A select's one condition may choose between whole vectors.
        let may_be_scalar = !rule.lifts_to_vectors && matches!(info.derived, Some(Derived::BoolOf(_)));
        let disagrees = derive(rule, types, ty, typing).is_some_and(|derived| derived != typing[ty]);
        if !info.allowed.contains(typing[ty]) || disagrees && !(may_be_scalar && typing[ty] == Type::I1) {
            return false;
        }
    }
    rule.nodes.iter().enumerate().all(|(index, node)| {
        let ty = typing[node.ty];
        match &node.shape {
            Shape::Instruction { .. } => true,
            Shape::Literal(_) if !rule.is_pattern(index) => ty.is_int() || ty.is_float(),
            _ if !rule.is_pattern(index) => ty != Type::VOID,
            Shape::Operation(operation) if matches!(operation.op, Op::ZExtLoad | Op::SExtLoad) => {
                matches!(operation.extra, Some(Expr::Number(memory)) if Type(memory as u32).width() < ty.width())
            }
            Shape::Operation(operation) if operation.op == Op::Global => ty == Type::I64 || ty.is_ptr(),
            Shape::Operation(operation) if !operation.op.is_pure() && !operation.op.is_constant() => true,
            Shape::Operation(operation) => {
                let operands: Vec<Type> =
                    operation.operands.iter().map(|&operand| typing[rule.nodes[operand].ty]).collect();
                !operands.contains(&Type::VOID) && is_valid(types, operation.op, ty, &operands)
            }
            Shape::Constant => ty.is_int() || ty.is_float() && rule.types[node.ty].domain == Domain::Float,
            Shape::Literal(Expr::Number(number)) => {
                let spare =
                    if *number < 0 { number >> (ty.width().clamp(1, 64) - 1) } else { number >> ty.width().min(64) };
                ty.is_int() && spare == number >> 127
            }
            _ => ty != Type::VOID,
        }
    })
}

/// Smallest first. `None` if there are too many.
pub(super) fn typings(rule: &Rule, types: &mut Types, widths: &[u32]) -> Option<Vec<Typing>> {
    let choices: Vec<Vec<Type>> = (0..rule.types.len())
        .map(|ty| if is_free(rule, ty) { candidates(rule, ty, widths) } else { vec![Type::VOID] })
        .collect();
    let count = choices.iter().try_fold(1usize, |count, choice| count.checked_mul(choice.len()));
    let mut found = Vec::new();
    for mut index in 0..count.filter(|&count| count <= MAX_COMBINATIONS)? {
        let mut typing = Typing::new();
        for choice in &choices {
            typing.push(choice[index % choice.len()]);
            index /= choice.len();
        }
        if complete(rule, types, &mut typing) {
            found.push(typing);
        }
    }
    found.sort_by_key(|typing| {
        let sizes = typing.iter().map(|ty| if ty.is_ptr() { 64 } else { ty.total_width() });
        (sizes.clone().max(), sizes.sum::<u32>())
    });
    Some(found)
}

/// Whether [`typings`] leaves out no type at which the rule fires.
pub(super) fn are_all_named(rule: &Rule) -> bool {
    (0..rule.types.len()).filter(|&ty| is_free(rule, ty)).all(|ty| match &rule.types[ty].allowed {
        Allowed::Listed(ranges) => ranges.iter().all(|(low, high)| low == high),
        _ => false,
    })
}

/// The free types, as a verdict shows them.
pub(super) fn describe(rule: &Rule, typing: &[Type]) -> String {
    let free = (0..rule.types.len()).filter(|&ty| is_free(rule, ty));
    let shown = free.filter(|&ty| ty == rule.main_type || rule.types[ty].allowed.single() != Some(Type::I1));
    shown.map(|ty| typing[ty].to_string()).collect::<Vec<_>>().join("/")
}
