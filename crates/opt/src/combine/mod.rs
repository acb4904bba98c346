//! The combine walk: one pass in dominator order that folds constants, applies rules, numbers values, forwards loads
//! and folds branches, and then one backwards for demanded bits.
//!
//! Operands are simplified before their users, and new instructions as they are built, so there is no worklist.
//! What a loop's phis learn from their back edges waits for the next walk.
//!
//! Only a thorough walk makes the deeper searches. On real programs they cost much and find little.

mod addresses;
mod arithmetic;
mod bitwise;
mod branches;
mod byte_loads;
mod calls;
mod choices;
mod compares;
mod conditions;
mod cone;
mod demanded;
mod floats;
mod freeze;
mod initializers;
mod inversion;
mod library;
mod members;
mod memory;
mod numbering;
mod phis;
mod rules;
mod selects;
mod unreached;
mod vectors;
mod versions;

pub(crate) use compares::declare_checked_pairs;

use crate::alias::Aliases;
use crate::facts::BitFacts;
use crate::floats::FloatFacts;
use lemmac_ir::{Attr, Block, Dominators, Function, Inst, KnownBits, Module, Op, Value, fold, reduction_step};
use lemmac_rules::Additions;
use smallvec::SmallVec;
use versions::Version;

/// How many instructions may be built for one of the input's. It ends any cycle of rewrites, and bounds the recursion.
const BUILD_BUDGET: u32 = 64;

/// How often the walk may run when it is a pass by itself.
const MAX_WALKS: usize = 6;

/// Its buffers are reused from function to function.
#[derive(Default)]
pub struct Combiner {
    state: State,
}

#[derive(Default)]
struct State {
    additions: Option<&'static Additions>,
    is_thorough: bool,
    facts: BitFacts,
    floats: FloatFacts,
    aliases: Aliases,
    conditions: conditions::Conditions,
    numbering: numbering::Numbering,
    versions: versions::Versions,
    accesses: memory::Accesses,
    demanded: demanded::DemandedBits,
    trial: selects::trial::Trial,
    /// By block.
    visited: Vec<bool>,
    is_unreached: Vec<bool>,
    /// What was built for the current instruction, kept alive until that is done.
    held: Vec<Value>,
    reachable: Vec<Block>,
}

struct Walk<'a> {
    module: &'a Module,
    function: &'a mut Function,
    /// Of the graph before any branch was folded, which only adds to what dominates.
    dominators: &'a Dominators,
    state: &'a mut State,
    edits_blocks: bool,
    changed_blocks: bool,
    budget: u32,
}

impl Combiner {
    pub fn new(additions: Option<&'static Additions>) -> Self {
        Self { state: State { additions, ..State::default() } }
    }

    /// Returns whether it removed edges. It also removes the blocks that are unreachable, but merges none.
    /// Every block must be reachable at the start.
    pub fn run(
        &mut self,
        module: &Module,
        function: &mut Function,
        dominators: &Dominators,
        is_thorough: bool,
    ) -> bool {
        self.state.is_thorough = is_thorough;
        self.walk(module, function, dominators, true)
    }

    /// Whether the last walk ended with changes that it has not looked at again.
    pub fn has_loose_ends(&self) -> bool {
        self.state.demanded.has_changed
    }

    /// Leaves blocks and edges alone, as LLVM's InstCombine does. No later walk follows, so it repeats while it
    /// changes something.
    pub fn run_keeping_blocks(&mut self, module: &Module, function: &mut Function) {
        self.state.is_thorough = true;
        let dominators = Dominators::of(function);
        let sizes = |function: &Function| {
            // Trials use up ids, so only those that are in the code count.
            let live = dominators.preorder().iter().flat_map(|&block| function.instructions(block));
            live.fold((0, 0), |(count, ids), value| {
                (count + 1, ids + value.index() + function.operands(value).map(Value::index).sum::<usize>())
            })
        };
        for _ in 0..MAX_WALKS {
            let before = sizes(function);
            self.walk(module, function, &dominators, false);
            calls::remove_unused(module, function);
            if sizes(function) == before && !self.state.demanded.has_changed {
                break;
            }
        }
    }

    fn walk(&mut self, module: &Module, function: &mut Function, dominators: &Dominators, edits_blocks: bool) -> bool {
        let state = &mut self.state;
        let mut walk = Walk { module, function, dominators, state, edits_blocks, changed_blocks: false, budget: 0 };
        walk.start();
        for &block in dominators.preorder() {
            if walk.is_cut_off(block) {
                walk.function.remove_block(block);
            } else if edits_blocks {
                walk.visit_block(block);
            } else {
                walk.empty_if_unreached(block);
                walk.visit_block(block);
                walk.poison_untaken_edges(block);
            }
        }
        let changed_blocks = walk.changed_blocks;
        if changed_blocks {
            function.reverse_postorder(&mut state.reachable);
            function.remove_unreachable_blocks(&state.reachable);
        }
        state.demanded.run(function, &mut state.facts);
        changed_blocks
    }
}

impl Walk<'_> {
    fn start(&mut self) {
        let state = &mut *self.state;
        let instructions = state.versions.compute(self.module, self.function, self.dominators);
        state.numbering.reset(instructions / 2);
        state.facts.reset(self.function);
        state.floats.reset(&self.module.attributes(self.function.id).function, state.is_thorough);
        state.aliases.reset();
        state.conditions.reset();
        state.accesses.reset();
        state.is_unreached.clear();
        state.is_unreached.resize(self.function.block_count(), false);
        state.visited.clear();
        state.visited.resize(self.function.block_count(), false);
        for (position, parameter) in (0..).zip(&self.module.attributes(self.function.id).parameters) {
            if parameter.has(Attr::NoUndef) {
                state.facts.promise_defined_argument(position);
            }
        }
        self.dominators.preorder().iter().for_each(|&block| self.record_hint(block));
    }

    fn visit_block(&mut self, block: Block) {
        self.state.visited[block.index()] = true;
        self.state.conditions.enter(self.function, self.dominators, block);
        self.state.floats.enter(self.function, self.dominators, block);
        self.state.accesses.version = self.state.versions.on_entry(block);
        self.state.accesses.observers += 1;
        let mut value = self.function.first(block);
        while value.is_some() {
            if self.function.op(value) == Op::Gep {
                let previous = self.function.previous(value);
                self.function.flatten_address(&self.module.types, value);
                value = if previous.is_some() { self.function.next(previous) } else { self.function.first(block) };
                continue;
            }
            if !self.function.remove_if_unused(value) {
                self.visit(value);
            }
            value = self.function.next(value);
        }
    }

    fn visit(&mut self, value: Value) {
        self.budget = BUILD_BUDGET;
        self.function.resolve_operands(value);
        let op = self.function.op(value);
        if op != Op::Phi {
            self.substitute_constants(value);
            self.substitute_choices(value);
        }
        match op {
            Op::Store => self.visit_store(value),
            Op::MemCpy | Op::MemMove | Op::MemSet => self.visit_transfer(value),
            Op::CondBr => self.visit_conditional_branch(value),
            Op::Switch => self.visit_switch(value),
            Op::Assume => self.visit_assume(value),
            Op::Phi if self.sink_common_operation(value) => {}
            Op::Ret => {
                self.restrict_returned_float(value);
                self.visit_operation(value);
            }
            _ => self.visit_operation(value),
        }
        if self.state.versions.is_write(value) {
            self.state.accesses.version = Version::after(value);
        }
        self.release_held();
    }

    fn visit_operation(&mut self, mut value: Value) {
        let first_new = self.function.value_count();
        let mut found = self.simplify(value);
        while let Some(simpler) = found {
            self.replace(value, simpler);
            self.release_held();
            value = self.function.resolve(simpler);
            // While the old instruction stood, no operand that it shared with the new one was "used once".
            let function = &*self.function;
            let is_private = |operand| function[operand].uses() == 1 && function.op(operand).is_pure();
            let is_new = value.index() >= first_new && function.op(value).is_pure();
            if self.budget == 0 || !is_new || !function.operands(value).any(is_private) {
                break;
            }
            self.function.resolve_operands(value);
            found = self.simplify_pure(value).filter(|&again| again != value);
        }
    }

    #[inline]
    fn release_held(&mut self) {
        while let Some(built) = self.state.held.pop() {
            self.function.release(built);
        }
    }

    /// Puts constants for the operands that dominating branches have tested.
    #[inline]
    fn substitute_constants(&mut self, value: Value) {
        if !self.state.conditions.knows_constants() {
            return;
        }
        for index in 0..self.function.operand_count(value) {
            if let Some(constant) = self.state.conditions.constant(self.function.raw_operands(value)[index])
                && !matches!(self.function.op(value), Op::LifetimeStart | Op::LifetimeEnd | Op::Ret)
            {
                self.function.set_operand(value, index, constant);
                self.state.facts.forget(value);
            }
        }
    }

    fn visit_assume(&mut self, assume: Value) {
        let (condition, block) = (self.function.operand(assume, 0), self.function[assume].block());
        if self.function.as_u64(condition) == Some(1) {
            self.function.remove(assume);
        } else {
            self.state.floats.assume(self.function, condition, block);
            self.state.conditions.assume(self.function, condition, block);
        }
    }

    /// A new instruction inherits the name of the one that it replaces.
    fn replace(&mut self, old: Value, new: Value) {
        let names = &mut self.function.names.values;
        if !names.is_empty()
            && !self.state.held.is_empty()
            && new.index() > old.index()
            && !names.contains_key(&new)
            && let Some(name) = names.remove(&old)
            && !self.function.is_constant(new)
        {
            self.function.names.values.insert(new, name);
        }
        self.function.replace(old, new);
    }

    /// A simplified instruction before `anchor`, or an existing value that equals it. The result stays alive until the
    /// walk leaves the current instruction.
    fn build(&mut self, anchor: Value, inst: Inst, operands: &[Value]) -> Value {
        if self.state.trial.is_running() {
            return self.imagine(anchor, inst, operands);
        }
        let value = self.function.insert_before(anchor, inst, operands);
        self.simplify_new(value)
    }

    fn simplify_new(&mut self, value: Value) -> Value {
        debug_assert!(
            self.budget != 0 || self.state.additions.is_some(),
            "the rewrites of {:?} do not end",
            self.function[value]
        );
        // It gets its use first, so that "used once" means for it what it will mean when its user exists.
        self.state.held.push(self.function.retain(value));
        if lemmac_ir::Budget::Rewrites.allows(self.budget != 0) {
            self.budget -= 1;
            if let Some(simpler) = self.simplify(value) {
                self.function.replace(value, simpler);
            }
        }
        self.function.resolve(value)
    }

    /// What can stand for an instruction whose operands are resolved and simplified. If nothing can, the instruction
    /// is recorded for those that follow.
    fn simplify(&mut self, value: Value) -> Option<Value> {
        match self.function.op(value) {
            Op::Load => self.simplify_load(value),
            Op::Call => self.simplify_call(value),
            Op::Phi => self.simplify_phi(value).or_else(|| self.recall_condition(value)).or_else(|| self.number(value)),
            op if op.is_pure() => {
                let simpler = self.simplify_pure(value).or_else(|| self.number(value));
                if simpler.is_none() {
                    self.state.demanded.note(self.function, value);
                }
                simpler
            }
            _ => {
                self.state.accesses.observers += 1;
                None
            }
        }
    }

    fn simplify_pure(&mut self, value: Value) -> Option<Value> {
        let operands = self.function.raw_operands(value);
        if self.function.is_constant(operands[0]) {
            let (inst, operands) = (self.function[value], SmallVec::<[Value; 4]>::from_slice(operands));
            if let Some(constant) = fold(self.function, &self.module.types, inst, &operands) {
                return Some(constant);
            }
            if (inst.op.is_commutative() || matches!(inst.op, Op::ICmp | Op::FCmp))
                && (!self.function.is_constant(operands[1]) || self.function.op(operands[0]) == Op::Zero)
            {
                self.swap_operands(value);
            }
        }
        if self.function.ty(value).is_vector()
            && let Some(poison) = self.fill_constant_lanes(value)
        {
            return Some(poison);
        }
        if self.state.is_thorough {
            self.infer_flags(value);
        }
        let first = self.function.operand(value, 0);
        let special = match self.function.op(value) {
            Op::PtrAdd => return self.simplify_step(value),
            Op::ExtractValue => return self.simplify_extract_value(value),
            Op::InsertValue => return self.simplify_insert_value(value),
            Op::Expect => return Some(first),
            // Callees are finished before they are inlined, so no later walk would know more.
            Op::IsConstant => return self.edits_blocks.then(|| self.function.bool(false)),
            Op::ExtractElement => self.simplify_extract_element(value),
            Op::ICmp => self.simplify_compare(value).or_else(|| self.compare_packed_lanes(value)),
            Op::FCmp if !self.state.floats.is_strict => self.decide_float_compare(value),
            Op::Or => self.merge_loads(value),
            Op::Xor => self.sink_not(value),
            Op::PtrToInt => self.simplify_address_of(value),
            Op::Sub => self.simplify_pointer_difference(value),
            Op::Freeze => self.simplify_freeze(value),
            Op::Select => self.function.as_u64(first).map(|taken| self.function.operand(value, 2 - taken as usize)),
            op if reduction_step(op).is_some() => self.simplify_reduction(value),
            _ => None,
        };
        special
            .or_else(|| self.propagate_poison(value))
            .or_else(|| self.fold_known_bits(value))
            .or_else(|| self.fold_tested(value))
            .or_else(|| self.join_conditions(value))
            .or_else(|| self.apply_rules(value))
            .or_else(|| self.simplify_floats(value))
            .or_else(|| self.simplify_bitwise(value))
            .or_else(|| self.simplify_arithmetic(value))
            .or_else(|| self.rearrange_lanes(value))
            .or_else(|| self.fold_into_choice(value))
            .or_else(|| self.merge_phis(value))
            .or_else(|| self.state.is_thorough.then(|| self.simplify_choices(value))?)
            .or_else(|| self.regroup_conditions(value))
    }

    fn swap_operands(&mut self, value: Value) {
        self.function.swap_operands(value);
        let inst = &mut self.function[value];
        match inst.op {
            Op::ICmp => inst.aux = inst.int_predicate().swapped() as u8,
            Op::FCmp => inst.aux = inst.float_predicate().swapped() as u8,
            _ => {}
        }
    }

    fn propagate_poison(&mut self, value: Value) -> Option<Value> {
        let (inst, operands) = (&self.function[value], self.function.raw_operands(value));
        let strict = if inst.op == Op::Select { &operands[..1] } else { operands };
        let is_poison = strict.iter().any(|&operand| self.function.op(operand) == Op::Poison);
        (is_poison && inst.op.is_lanewise() && inst.op != Op::Freeze)
            .then(|| self.function.poison(self.function.ty(value)))
    }

    fn fold_known_bits(&mut self, value: Value) -> Option<Value> {
        let ty = self.function.ty(value);
        let known = ty.is_int().then(|| self.state.facts.known_bits(self.function, value))?;
        known.as_constant(ty.width()).map(|bits| self.function.int(ty, bits))
    }

    /// With what holds at the current place.
    fn known_bits(&mut self, value: Value) -> KnownBits {
        let (ty, known) = (self.function.ty(value), self.state.facts.known_bits(self.function, value));
        if !ty.is_int() || ty.width() > 64 {
            return known;
        }
        let known = self.bits_from_tested(value).map_or(known, |tested| tested.both(known));
        let known = KnownBits { zero: known.zero, one: known.one & !known.zero };
        if self.state.conditions.knows(value) { self.tested_bits(value, known) } else { known }
    }

    /// An equal instruction that dominates this one. It keeps only the flags and the metadata that both have.
    fn number(&mut self, value: Value) -> Option<Value> {
        let known = self.state.numbering.find_or_add(self.function, self.dominators, value)?;
        let common = self.function[known].flags & self.function[value].flags;
        if std::mem::replace(&mut self.function[known].flags, common) != common || self.function.op(value) == Op::Phi {
            self.state.facts.forget_all();
        }
        self.keep_common_promises(known, value);
        Some(self.state.conditions.constant(known).unwrap_or(known))
    }
}
