//! Terms, and the boolean operations on them.
//!
//! A term is an index into its thread's table, where equal terms are stored once. Operations on constants are
//! computed at once, so a formula of booleans and bit-vectors is also its own evaluator. Floats are never computed.

use super::Format;
use num_bigint::BigInt;
use num_traits::Zero;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Sort {
    Bool,
    Bits(u32),
    Int,
    Real,
    Float(Format),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Head {
    /// A bit-vector's unsigned reading, or 0 or 1 for a boolean.
    Constant(BigInt),
    Variable(usize),
    /// A function of SMT-LIB, and the numbers that index it.
    Function(&'static str, SmallVec<[u32; 2]>),
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub(super) struct Node {
    pub head: Head,
    pub sort: Sort,
    pub arguments: SmallVec<[Term; 3]>,
}

#[derive(Default)]
struct Table {
    nodes: Vec<Rc<Node>>,
    known: FxHashMap<Rc<Node>, Term>,
}

thread_local!(static TABLE: RefCell<Table> = RefCell::default());

/// Runs `work` with an empty table of terms, and frees it afterwards. No term may enter or leave.
pub fn with_fresh_terms<T>(work: impl FnOnce() -> T) -> T {
    let outer = TABLE.take();
    let result = work();
    TABLE.set(outer);
    result
}

/// `==` compares the terms themselves; [`Term::equals`] builds an equation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Term(pub(super) u32, PhantomData<*const ()>);

impl Term {
    pub(super) fn intern(head: Head, sort: Sort, arguments: &[Term]) -> Self {
        let node = Rc::new(Node { head, sort, arguments: arguments.into() });
        TABLE.with_borrow_mut(|Table { nodes, known }| {
            *known.entry(node.clone()).or_insert_with(|| {
                nodes.push(node);
                Term(nodes.len() as u32 - 1, PhantomData)
            })
        })
    }

    pub(super) fn node(self) -> Rc<Node> {
        TABLE.with_borrow(|table| table.nodes[self.0 as usize].clone())
    }

    pub(super) fn call(function: &'static str, sort: Sort, arguments: &[Term]) -> Self {
        Self::intern(Head::Function(function, SmallVec::new()), sort, arguments)
    }

    pub(super) fn indexed(function: &'static str, indices: &[u32], sort: Sort, arguments: &[Term]) -> Self {
        Self::intern(Head::Function(function, indices.into()), sort, arguments)
    }

    /// Its arguments, if it is a call of `function`.
    pub(super) fn arguments_of(self, function: &str) -> Option<SmallVec<[Term; 3]>> {
        let node = self.node();
        matches!(node.head, Head::Function(name, _) if name == function).then(|| node.arguments.clone())
    }

    /// A new variable, distinct from all others.
    pub fn variable(sort: Sort) -> Self {
        Self::intern(Head::Variable(TABLE.with_borrow(|table| table.nodes.len())), sort, &[])
    }

    pub fn truth(holds: bool) -> Self {
        Self::intern(Head::Constant(u8::from(holds).into()), Sort::Bool, &[])
    }

    pub fn sort(self) -> Sort {
        self.node().sort
    }

    /// A constant's value: a bit-vector's unsigned reading, or 0 or 1 for a boolean.
    pub fn value(self) -> Option<BigInt> {
        match &self.node().head {
            Head::Constant(value) => Some(value.clone()),
            _ => None,
        }
    }

    pub fn as_truth(self) -> Option<bool> {
        self.value().map(|value| !value.is_zero())
    }

    pub fn negated(self) -> Self {
        match (self.as_truth(), self.arguments_of("not")) {
            (Some(holds), _) => Self::truth(!holds),
            (_, Some(inner)) => inner[0],
            _ => Self::call("not", Sort::Bool, &[self]),
        }
    }

    fn connect(self, other: Self, function: &'static str, absorbing: bool) -> Self {
        match (self.as_truth(), other.as_truth()) {
            (Some(known), _) => [other, self][usize::from(known == absorbing)],
            (_, Some(known)) => [self, other][usize::from(known == absorbing)],
            _ if self == other => self,
            _ if self == other.negated() => Self::truth(absorbing),
            _ => Self::call(function, Sort::Bool, &[self.min(other), self.max(other)]),
        }
    }

    pub fn and(self, other: Self) -> Self {
        self.connect(other, "and", false)
    }

    pub fn or(self, other: Self) -> Self {
        self.connect(other, "or", true)
    }

    pub fn implies(self, other: Self) -> Self {
        self.negated().or(other)
    }

    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(Self::truth(true), Self::and)
    }

    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(Self::truth(false), Self::or)
    }

    /// Of any sort. As floats, all NaNs are equal and the two zeros are not.
    pub fn equals(self, other: Self) -> Self {
        debug_assert_eq!(self.sort(), other.sort());
        match (self.value(), other.value()) {
            _ if self == other => Self::truth(true),
            (Some(_), Some(_)) => Self::truth(false),
            (Some(_), None) => other.equals(self),
            (None, Some(value)) if self.sort() == Sort::Bool => [self, self.negated()][usize::from(value.is_zero())],
            (None, Some(_))
                if let Some(parts) = self.arguments_of("ite")
                    && parts[1..].iter().all(|part| part.value().is_some()) =>
            {
                parts[0].choose(parts[1].equals(other), parts[2].equals(other))
            }
            _ => Self::call("=", Sort::Bool, &[self.min(other), self.max(other)]),
        }
    }

    pub fn differs(self, other: Self) -> Self {
        self.equals(other).negated()
    }

    /// If this holds `then`, else `otherwise`.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        debug_assert_eq!(then.sort(), otherwise.sort());
        match self.as_truth() {
            Some(holds) => [otherwise, then][usize::from(holds)],
            None if then == otherwise => then,
            None if then.sort() == Sort::Bool && (then.value().is_some() || otherwise.value().is_some()) => {
                match (then.as_truth(), otherwise.as_truth()) {
                    (Some(true), _) => self.or(otherwise),
                    (Some(false), _) => self.negated().and(otherwise),
                    (_, Some(true)) => self.implies(then),
                    _ => self.and(then),
                }
            }
            None => Self::call("ite", then.sort(), &[self, then, otherwise]),
        }
    }

    /// This term and all inside it, each once, with arguments before their users.
    pub(super) fn parts(roots: &[Self]) -> Vec<Self> {
        let (mut seen, mut pending) = (FxHashSet::default(), roots.to_vec());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(&term.node().arguments);
            }
        }
        let mut parts: Vec<_> = seen.into_iter().collect();
        parts.sort_unstable();
        parts
    }

    pub fn variables(self) -> Vec<Self> {
        Self::parts(&[self]).into_iter().filter(|part| matches!(part.node().head, Head::Variable(_))).collect()
    }

    /// Replaces terms, and computes what becomes constant.
    pub fn substitute(self, replacements: &[(Self, Self)]) -> Self {
        let mut replaced: FxHashMap<Self, Self> = replacements.iter().copied().collect();
        for part in Self::parts(&[self]) {
            let node = part.node();
            if let Head::Function(function, indices) = &node.head
                && !replaced.contains_key(&part)
                && node.arguments.iter().any(|argument| replaced.contains_key(argument))
            {
                let new = |argument: &Self| replaced.get(argument).copied().unwrap_or(*argument);
                let arguments: SmallVec<[Self; 3]> = node.arguments.iter().map(new).collect();
                replaced.insert(part, Self::rebuild(function, indices, node.sort, &arguments));
            }
        }
        replaced.get(&self).copied().unwrap_or(self)
    }

    fn rebuild(function: &'static str, indices: &[u32], sort: Sort, arguments: &[Self]) -> Self {
        match (function, arguments) {
            ("not", &[inner]) => inner.negated(),
            ("and", &[left, right]) => left.and(right),
            ("or", &[left, right]) => left.or(right),
            ("=", &[left, right]) => left.equals(right),
            ("ite", &[condition, then, otherwise]) => condition.choose(then, otherwise),
            ("extract", &[whole]) => whole.extract(indices[1], indices[0] - indices[1] + 1),
            ("zero_extend", &[narrow]) => narrow.zext_or_trunc(narrow.width() + indices[0]),
            ("sign_extend", &[narrow]) => narrow.sext_or_trunc(narrow.width() + indices[0]),
            ("concat", &[high, low]) => high.concat(low),
            ("bvnot", &[inner]) => inner.complement(),
            ("bvult" | "bvslt", &[left, right]) => left.less(right, function == "bvslt"),
            (_, &[left, right]) if function.starts_with("bv") => left.combine(function, right),
            _ => Self::indexed(function, indices, sort, arguments),
        }
    }

    /// That this holds whatever `variables` are. A few booleans are written out, which solvers find easier.
    pub fn for_all(mut self, variables: &[Self]) -> Self {
        const MAX_WRITTEN_OUT: usize = 6;
        let (used, mut bound, mut written_out) = (self.variables(), Vec::new(), 0);
        for &variable in variables.iter().filter(|variable| used.contains(variable)) {
            if variable.sort() == Sort::Bool && written_out < MAX_WRITTEN_OUT {
                self = Self::all([false, true].map(|holds| self.substitute(&[(variable, Self::truth(holds))])));
                written_out += 1;
            } else {
                bound.push(variable);
            }
        }
        if bound.is_empty() { self } else { Self::call("forall", Sort::Bool, &[&[self], &bound[..]].concat()) }
    }
}
