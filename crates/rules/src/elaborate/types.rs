//! Infers a rule's types by merging the classes of nodes that must have the same one.

use crate::syntax::{Parsed, mistake};
use crate::{Allowed, Argument, Derived, Domain, Expr, Rule, RuleKind, Shape, TypeId, TypeInfo};
use lemmac_ir::{Op, Type};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct TypeSolver {
    parents: Vec<TypeId>,
    classes: Vec<Class>,
    names: FxHashMap<String, TypeId>,
}

#[derive(Clone)]
struct Class {
    allowed: Option<Allowed>,
    domain: Domain,
    derived: Option<Derived>,
}

impl TypeSolver {
    pub fn fresh(&mut self) -> TypeId {
        self.parents.push(self.parents.len());
        self.classes.push(Class { allowed: None, domain: Domain::Unknown, derived: None });
        self.parents.len() - 1
    }

    fn find(&self, mut ty: TypeId) -> TypeId {
        while self.parents[ty] != ty {
            ty = self.parents[ty];
        }
        ty
    }

    fn class(&mut self, ty: TypeId) -> &mut Class {
        let root = self.find(ty);
        &mut self.classes[root]
    }

    pub fn name_unless_taken(&mut self, name: &str, ty: TypeId) -> TypeId {
        *self.names.entry(name.into()).or_insert(ty)
    }

    pub fn named(&self, name: &str, offset: usize) -> Parsed<TypeId> {
        self.names
            .get(name)
            .map_or_else(|| mistake(offset, format!("the pattern has no type named '{name}'")), |&ty| Ok(ty))
    }

    pub fn derive(&mut self, ty: TypeId, derived: Derived) {
        self.class(ty).derived.get_or_insert(derived);
    }

    pub fn require(&mut self, ty: TypeId, domain: Domain, offset: usize) -> Parsed<()> {
        let known = &mut self.class(ty).domain;
        if *known == Domain::Unknown {
            *known = domain;
        } else if domain != Domain::Unknown && *known != domain {
            return mistake(offset, "this would have to be both an integer and a float");
        }
        Ok(())
    }

    pub fn restrict(&mut self, ty: TypeId, allowed: &Allowed, offset: usize) -> Parsed<()> {
        let mut allowed = allowed.clone();
        if let Allowed::Listed(ranges) = &mut allowed {
            if let Some(Allowed::Listed(known)) = &self.class(ty).allowed {
                let overlaps = |new: &(Type, Type)| {
                    known.iter().map(|old| (new.0.max(old.0), new.1.min(old.1))).collect::<Vec<_>>()
                };
                *ranges = merged(ranges.iter().flat_map(overlaps).filter(|(low, high)| low <= high));
            }
            if ranges.is_empty() {
                return mistake(offset, "no type satisfies both this and the rest of the rule");
            } else if ranges.iter().all(|range| range.0.is_float()) {
                self.require(ty, Domain::Float, offset)?;
            } else if ranges.iter().all(|range| range.0.is_int()) {
                self.require(ty, Domain::Int, offset)?;
            }
        } else if self.class(ty).allowed.is_some() {
            return Ok(());
        }
        self.class(ty).allowed = Some(allowed);
        Ok(())
    }

    pub fn unify(&mut self, left: TypeId, right: TypeId, offset: usize) -> Parsed<()> {
        let (left, right) = (self.find(left), self.find(right));
        let Class { allowed, domain, derived } = self.classes[right].clone();
        self.parents[right] = left;
        self.require(left, domain, offset)?;
        derived.into_iter().for_each(|derived| self.derive(left, derived));
        allowed.map_or(Ok(()), |allowed| self.restrict(left, &allowed, offset))
    }

    /// One type for each id. Those left open take the defaults in turn, and then `i64`.
    pub fn concrete(&self, defaults: &[(TypeId, Type)]) -> Vec<Type> {
        let mut chosen: Vec<_> = self.classes.iter().map(|class| class.allowed.as_ref()?.single()).collect();
        let derive = |ty: TypeId, chosen: &[Option<Type>]| match self.classes[ty].derived.as_ref()? {
            Derived::BoolOf(other) => Some(chosen[self.find(*other)]?.with_element(Type::I1)),
            Derived::ElementOf(other) => Some(chosen[self.find(*other)]?.scalar()),
            Derived::BitsOf(other) => chosen[self.find(*other)].map(|ty| ty.with_element(Type::int(ty.width()))),
            Derived::IntOfWidth(width) => {
                let width = u32::try_from(crate::meaning::number(width, &[], &[])?).ok()?;
                (1..=lemmac_ir::MAX_INT_WIDTH).contains(&width).then(|| Type::int(width))
            }
        };
        let open = |ty: TypeId, chosen: &[Option<Type>]| chosen[ty].is_none() && self.parents[ty] == ty;
        let mut defaults = defaults.iter().map(|&(ty, default)| (self.find(ty), default));
        loop {
            let derived =
                (0..chosen.len()).filter(|&ty| open(ty, &chosen)).find_map(|ty| Some((ty, derive(ty, &chosen)?)));
            let Some((ty, found)) = derived.or_else(|| defaults.find(|&(ty, _)| open(ty, &chosen))) else {
                return (0..chosen.len()).map(|ty| chosen[self.find(ty)].unwrap_or(Type::I64)).collect();
            };
            chosen[ty] = Some(found);
        }
    }

    /// Numbers the classes densely, writes them into the rule, and checks that each one can be found when it fires.
    pub fn finish(self, rule: &mut Rule, offset: usize) -> Parsed<()> {
        let roots: Vec<TypeId> = (0..self.parents.len()).filter(|&ty| self.find(ty) == ty).collect();
        let dense = |ty: &mut TypeId| *ty = roots.partition_point(|&root| root < self.find(*ty));
        let is_checked = |operation: &crate::Operation| lemmac_ir::overflow_check(operation.op).is_some();
        let lifts = |node: &crate::Node| match &node.shape {
            Shape::Operation(operation) if is_checked(operation) => true,
            Shape::Operation(member) if member.op == Op::ExtractValue => {
                rule.operation(member.operands[0]).is_some_and(is_checked)
            }
            Shape::Operation(operation) => operation.op.is_lanewise() || operation.op == Op::Poison,
            _ => true,
        };
        let names_vector = |class: &Class| matches!(&class.allowed, Some(Allowed::Listed(ranges)) if ranges.iter().any(|range| range.0.is_vector()));
        let is_combine = matches!(rule.kind, RuleKind::Combine | RuleKind::Keep);
        rule.lifts_to_vectors = is_combine && rule.nodes.iter().all(lifts) && !self.classes.iter().any(names_vector);
        for &root in &roots {
            let Class { allowed, domain, mut derived } = self.classes[root].clone();
            match &mut derived {
                Some(Derived::BoolOf(ty) | Derived::ElementOf(ty) | Derived::BitsOf(ty)) => dense(ty),
                Some(Derived::IntOfWidth(width)) => renumber(width, &dense),
                None => {}
            }
            let default = if is_combine || derived.is_some() { Allowed::Any } else { Allowed::Scalars };
            let name = self.names.iter().filter(|(_, ty)| self.find(**ty) == root).map(|(name, _)| name).min().cloned();
            rule.types.push(TypeInfo { name, allowed: allowed.unwrap_or(default), domain, derived });
        }
        dense(&mut rule.main_type);
        rule.nodes.iter_mut().for_each(|node| dense(&mut node.ty));
        for_each_expression(rule, |expression| renumber(expression, &dense));
        let is_built = |node: &&crate::Node| !matches!(node.shape, Shape::Instruction { .. });
        let mut needed: Vec<TypeId> = rule.nodes.iter().filter(is_built).map(|node| node.ty).collect();
        for_each_expression(rule, |expression| types_in(expression, &mut needed));
        if needed.iter().any(|&ty| !is_determined(rule, ty, 0)) {
            return mistake(
                offset,
                "a type in the result does not follow from the pattern; write it, as in 'zext:i32 x'",
            );
        }
        Ok(())
    }
}

/// Ranges that overlap would multiply with each intersection.
fn merged(ranges: impl Iterator<Item = (Type, Type)>) -> Vec<(Type, Type)> {
    let mut all: Vec<(Type, Type)> = Vec::new();
    for (low, high) in ranges {
        match all.iter_mut().find(|known| known.0 <= high && low <= known.1) {
            Some(known) => *known = (known.0.min(low), known.1.max(high)),
            None => all.push((low, high)),
        }
    }
    all
}

fn types_in(expression: &Expr, found: &mut Vec<TypeId>) {
    expression.walk(&mut |inner| {
        if let Expr::Width(ty) | Expr::Lanes(ty) | Expr::FloatBits(_, ty) = inner {
            found.push(*ty);
        }
    });
}

fn is_determined(rule: &Rule, ty: TypeId, depth: usize) -> bool {
    let info = &rule.types[ty];
    if rule.witness(ty).is_some() || info.allowed.single().is_some() {
        return true;
    }
    let mut inputs = Vec::new();
    match &info.derived {
        Some(Derived::BoolOf(other) | Derived::ElementOf(other) | Derived::BitsOf(other)) => inputs.push(*other),
        Some(Derived::IntOfWidth(width)) => types_in(width, &mut inputs),
        None => return false,
    }
    depth < 4 && inputs.iter().all(|&input| is_determined(rule, input, depth + 1))
}

fn renumber(expression: &mut Expr, dense: &impl Fn(&mut TypeId)) {
    match expression {
        Expr::Width(ty) | Expr::Lanes(ty) | Expr::FloatBits(_, ty) => dense(ty),
        Expr::Apply(_, arguments) => arguments.iter_mut().for_each(|argument| renumber(argument, dense)),
        _ => {}
    }
}

fn for_each_expression(rule: &mut Rule, mut visit: impl FnMut(&mut Expr)) {
    rule.conditions.iter_mut().chain(&mut rule.profit).chain(&mut rule.condition_code).for_each(&mut visit);
    for node in &mut rule.nodes {
        match &mut node.shape {
            Shape::Literal(value) => visit(value),
            Shape::Operation(operation) => {
                operation.predicate.iter_mut().chain(&mut operation.extra).for_each(&mut visit);
                operation.conditional_flags.iter_mut().for_each(|(_, condition)| visit(condition));
            }
            Shape::Instruction { arguments, .. } => {
                for argument in arguments {
                    if let Argument::Immediate(value) = argument {
                        visit(value);
                    }
                }
            }
            Shape::Variable | Shape::Constant => {}
        }
    }
}

/// Which of an operation's types are the same: equal letters, with the result first. `i` and `j` are integers, `f`
/// and `g` floats, `b` is `i1` in the shape of the first operand or the result, `e` is the element of `v`, and other
/// letters are any type.
pub(crate) fn signature(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        Poison | Undef | Zero | Global => "a",
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | SMin | SMax | UMin
        | UMax | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat | UMulHigh | SMulHigh => "iii",
        CtPop | BSwap | BitReverse => "ii",
        Abs | Ctlz | Cttz => "ii1",
        FShl | FShr => "iiii",
        SCmp | UCmp => "jii",
        ICmp => "baa",
        FCmp => "bff",
        IsFpClass => "bfm",
        FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven => "ff",
        FAdd | FSub | FMul | FDiv | FRem | CopySign | MinNum | MaxNum | Minimum | Maximum => "fff",
        Fma | FMulAdd => "ffff",
        Trunc | ZExt | SExt => "ji",
        FPTrunc | FPExt => "gf",
        FPToUI | FPToSI | FPToUISat | FPToSISat => "if",
        UIToFP | SIToFP => "fi",
        PtrToInt | PtrToAddr | ZExtLoad | SExtLoad => "ia",
        IntToPtr => "ai",
        AddrSpaceCast | BitCast | Load | ExtractValue => "ac",
        Select => "abaa",
        Freeze | ThreadLocalAddress => "aa",
        PtrAdd | PtrMask => "aai",
        InsertValue => "aac",
        ExtractElement => "evi",
        InsertElement => "vvei",
        Splat => "ve",
        MaskEq | MaskSgt | MaskSge | MaskUgt | MaskUge => "iii",
        MaskOeq | MaskOgt | MaskOge => "iff",
        BitSelect => "aiaa",
        UMulLong | SMulLong => "jii",
        UAddPairs | SAddPairs => "ji",
        LowHalf | HighHalf => "ac",
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax | ReduceUMin
        | ReduceUMax | ReduceFMin | ReduceFMax => "ev",
        SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => "aii",
        Store => "acd",
        CondBr => "a1",
        _ => return None,
    })
}
