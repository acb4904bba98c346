//! A function's body, in flat arrays.
//!
//! Values keep use counts and no use lists. [`Function::replace`] turns a value into a forward to another, and every
//! accessor follows forwards, so callers never see one. An instruction whose count falls to zero is removed at once,
//! and so on through its operands: [`Function::retain`] a value that you hold on to without using it.

mod addresses;
mod builder;
mod cfg;
mod compact;
mod constants;
mod hints;
mod loading;
mod side_tables;
mod variables;

pub use builder::*;
pub use cfg::*;
pub use side_tables::*;
pub use variables::*;

use crate::{Block, DebugLocation, DebugRecord, GlobalId, Inst, Loc, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    previous: Value,
    next: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The global whose body this is.
    pub id: GlobalId,
    pub arguments: Vec<Value>,
    insts: Vec<Inst>,
    links: Vec<Link>,
    pool: Vec<Value>,
    blocks: Vec<BlockData>,
    layout: Vec<Block>,
    /// Constants whose payload is their three slots.
    simple_constants: FxHashMap<(Op, Type, [Value; 3]), Value>,
    /// The others, by a hash of their contents.
    compound_constants: FxHashMap<u64, Value>,
    bytes: Vec<u8>,
    call_sites: Vec<CallSite>,
    asms: Vec<InlineAsm>,
    symbols: Vec<&'static str>,
    attachments: Attachments,
    /// Each with the location of the call that lemmac inlined it at, or `UNKNOWN`.
    debug_locations: Vec<(DebugLocation, Loc)>,
    variables: Variables,
    pub debug_records: Vec<DebugRecord>,
    pub names: Names,
    /// For each [`Op::JumpTable`], the position among its block's successors that each index leads to.
    pub jump_tables: Vec<Vec<u32>>,
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;
    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl std::ops::IndexMut<Value> for Function {
    /// For flags, type, alignment and location, or an opcode of the same arity.
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}

impl Function {
    /// A body with arguments of these types and no blocks.
    pub fn new(id: GlobalId, parameters: &[Type]) -> Self {
        let mut function = Self { id, ..Self::default() };
        for &ty in parameters {
            function.add_argument(ty);
        }
        function
    }

    pub fn add_argument(&mut self, ty: Type) -> Value {
        let argument = self.push(Inst::new(Op::Argument, ty).with_extra(self.arguments.len() as u32));
        self.arguments.push(argument);
        argument
    }

    pub fn reserve(&mut self, values: usize, blocks: usize) {
        self.insts.reserve(values);
        self.links.reserve(values);
        self.blocks.reserve(blocks);
        self.layout.reserve(blocks);
    }

    /// One more than the highest id, dead values included: the length for a dense side table.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self[value].op
    }

    /// False once it is removed or replaced.
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self[value].op > Op::Forward
    }

    /// What stands for `value` now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Forward {
            value = self[value].slots[0];
        }
        value
    }

    /// The operands as stored: they may be forwards, unless [`Self::resolve_operands`] has just run.
    #[inline]
    pub fn raw_operands(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        match inst.op.arity() {
            Some(count) => &inst.slots[..count],
            None => &self.pool[inst.slots[0].index()..][..inst.slots[1].index()],
        }
    }

    #[inline]
    fn raw_operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value.index()];
        match inst.op.arity() {
            Some(count) => &mut inst.slots[..count],
            None => &mut self.pool[inst.slots[0].index()..][..inst.slots[1].index()],
        }
    }

    #[inline]
    pub fn operand_count(&self, value: Value) -> usize {
        let inst = &self[value];
        inst.op.arity().unwrap_or(inst.slots[1].index())
    }

    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        debug_assert!(index < self.operand_count(value));
        let inst = &self[value];
        self.resolve(if inst.op.arity().is_some() {
            inst.slots[index]
        } else {
            self.pool[inst.slots[0].index() + index]
        })
    }

    /// [`Self::operand`] for an operation that is known to have a fixed arity.
    #[inline]
    pub fn fixed_operand(&self, value: Value, index: usize) -> Value {
        debug_assert!(self[value].op.arity().is_some_and(|arity| index < arity));
        self.resolve(self[value].slots[index])
    }

    #[inline]
    pub fn operands(&self, value: Value) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        self.raw_operands(value).iter().map(|&operand| self.resolve(operand))
    }

    /// The operands, free of the borrow.
    #[inline]
    pub fn operand_list(&self, value: Value) -> SmallVec<[Value; 4]> {
        self.operands(value).collect()
    }

    /// Stores each operand as what stands for it now, and shortens the chains of forwards on the way.
    #[inline]
    pub fn resolve_operands(&mut self, value: Value) {
        if self.raw_operands(value).iter().any(|&operand| self[operand].op == Op::Forward) {
            self.shorten_forwards(value);
        }
    }

    fn shorten_forwards(&mut self, value: Value) {
        for index in 0..self.operand_count(value) {
            let mut stored = self.raw_operands(value)[index];
            if self[stored].op == Op::Forward {
                let current = self.resolve(stored);
                self.raw_operands_mut(value)[index] = current;
                while stored != current {
                    stored = std::mem::replace(&mut self[stored].slots[0], current);
                }
            }
        }
    }

    #[inline]
    fn push(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        self.links.push(Link::default());
        Value::new(self.insts.len() - 1)
    }

    /// A new instruction in no block yet. It copies all of `inst` but its operands, uses and block.
    #[inline]
    pub fn create(&mut self, mut inst: Inst, operands: &[Value]) -> Value {
        inst.uses = 0;
        inst.block = Block::NONE;
        self.store_operands(&mut inst, operands);
        self.push(inst)
    }

    #[inline]
    fn store_operands(&mut self, inst: &mut Inst, operands: &[Value]) {
        if let Some(arity) = inst.op.arity() {
            debug_assert_eq!(arity, operands.len(), "operands of {:?}", inst.op);
            for (slot, &operand) in inst.slots.iter_mut().zip(operands) {
                *slot = self.retain(operand);
            }
            return;
        }
        inst.slots[0] = Value::new(self.pool.len());
        inst.slots[1] = Value::new(operands.len());
        if inst.op == Op::Phi {
            // A phi's third slot is its room in the pool.
            inst.slots[2] = inst.slots[1];
        }
        for &operand in operands {
            let operand = self.retain(operand);
            self.pool.push(operand);
        }
    }

    /// Makes `value` another operation where it stands, keeping its uses, location and side tables.
    pub fn rewrite(&mut self, value: Value, mut inst: Inst, operands: &[Value]) {
        let old_operands = SmallVec::<[Value; 4]>::from_slice(self.raw_operands(value));
        self.store_operands(&mut inst, operands);
        let old = self[value];
        self[value] = Inst { uses: old.uses, block: old.block, loc: old.loc, ..inst };
        for &operand in &old_operands {
            self.release(operand);
        }
    }

    #[inline]
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        let operand = self.retain(operand);
        let old = std::mem::replace(&mut self.raw_operands_mut(value)[index], operand);
        self.release(old);
    }

    /// Swaps the first two operands, and nothing else.
    pub fn swap_operands(&mut self, value: Value) {
        self.raw_operands_mut(value).swap(0, 1);
    }

    /// Counts one more use, and returns what stands for the value now.
    #[inline]
    pub fn retain(&mut self, value: Value) -> Value {
        let value = self.resolve(value);
        debug_assert!(self[value].op != Op::Dead, "{value:?} is used after its removal");
        self[value].uses += 1;
        value
    }

    /// Counts one use fewer, and removes the instruction if that was the last and it has no effect.
    #[inline]
    pub fn release(&mut self, value: Value) {
        if let Some(unused) = self.drop_use(value) {
            self.remove(unused);
        }
    }

    /// Counts one use fewer of a value that is about to get another, and returns what stands for it now.
    #[inline]
    pub fn release_without_removing(&mut self, value: Value) -> Value {
        let value = self.resolve(value);
        self[value].uses -= 1;
        value
    }

    #[inline]
    fn drop_use(&mut self, value: Value) -> Option<Value> {
        let value = self.resolve(value);
        let inst = &mut self[value];
        inst.uses -= 1;
        (inst.uses == 0 && inst.block.is_some() && inst.is_removable()).then_some(value)
    }

    /// Removes `value` if nothing uses it and it has no effect. Returns whether it did.
    #[inline]
    pub fn remove_if_unused(&mut self, value: Value) -> bool {
        let inst = &self[value];
        let unused = inst.uses == 0 && inst.block.is_some() && inst.is_removable();
        if unused {
            self.remove(value);
        }
        unused
    }

    /// Removes an instruction whatever its effect. Its remaining users, if any, must be about to go too.
    /// Removing a terminator leaves its block's edges alone.
    pub fn remove(&mut self, value: Value) {
        self.retire(value, Op::Dead, Value::NONE);
    }

    /// Makes every user of `old` use `new`, and removes `old`. `new` must not use `old`.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && self.is_live(old) && self.is_live(new));
        // The extra use keeps `new` alive while `old` lets go of its operands, so that the caller can still hold it.
        self[new].uses += std::mem::take(&mut self[old].uses) + 1;
        self.retire(old, Op::Forward, new);
        self[new].uses -= 1;
    }

    fn retire(&mut self, value: Value, tombstone: Op, target: Value) {
        let mut unused: SmallVec<[Value; 8]> = SmallVec::new();
        let mut next = Some((value, tombstone));
        while let Some((value, tombstone)) = next {
            if self[value].block.is_some() {
                self.unlink(value);
            }
            let inst = self[value];
            self[value].op = tombstone;
            self[value].slots[0] = target;
            match inst.op.arity() {
                Some(count) => unused.extend(inst.slots[..count].iter().filter_map(|&used| self.drop_use(used))),
                None => {
                    let range = inst.slots[0].index()..inst.slots[0].index() + inst.slots[1].index();
                    unused.extend(range.filter_map(|at| self.drop_use(self.pool[at])));
                }
            }
            next = unused.pop().map(|value| (value, Op::Dead));
        }
    }

    /// Takes an instruction out of its block and keeps it alive, to be placed elsewhere.
    #[inline]
    pub fn unlink(&mut self, value: Value) {
        let Link { previous, next } = self.links[value.index()];
        let block = std::mem::take(&mut self[value].block);
        self.join(block, previous, next);
    }

    #[inline]
    fn join(&mut self, block: Block, previous: Value, next: Value) {
        match previous {
            Value::NONE => self.blocks[block.index()].first = next,
            _ => self.links[previous.index()].next = next,
        }
        match next {
            Value::NONE => self.blocks[block.index()].last = previous,
            _ => self.links[next.index()].previous = previous,
        }
    }

    #[inline]
    fn link(&mut self, value: Value, block: Block, previous: Value, next: Value) {
        debug_assert!(self[value].block.is_none() && block.is_some());
        self[value].block = block;
        self.join(block, previous, value);
        self.join(block, value, next);
    }

    #[inline]
    pub fn place_at_end(&mut self, value: Value, block: Block) {
        self.link(value, block, self.last(block), Value::NONE);
    }

    #[inline]
    pub fn place_at_start(&mut self, value: Value, block: Block) {
        self.link(value, block, Value::NONE, self.first(block));
    }

    #[inline]
    pub fn place_before(&mut self, value: Value, anchor: Value) {
        self.link(value, self[anchor].block, self.links[anchor.index()].previous, anchor);
    }

    #[inline]
    pub fn place_after(&mut self, value: Value, anchor: Value) {
        self.link(value, self[anchor].block, anchor, self.links[anchor.index()].next);
    }

    /// Creates an instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst, operands: &[Value]) -> Value {
        let value = self.create(inst, operands);
        self.place_at_end(value, block);
        value
    }

    /// Creates an instruction before `anchor`, with the anchor's location.
    #[inline]
    pub fn insert_before(&mut self, anchor: Value, inst: Inst, operands: &[Value]) -> Value {
        let value = self.create(inst.with_loc(self[anchor].loc), operands);
        self.place_before(value, anchor);
        value
    }

    /// The next live instruction of the block, or `NONE`. `value` may have been removed or replaced since the walk
    /// reached it, so `while value.is_some() { visit(value); value = function.next(value) }` is safe.
    #[inline]
    pub fn next(&self, mut value: Value) -> Value {
        loop {
            value = self.links[value.index()].next;
            if value.is_none() || self.is_live(value) {
                return value;
            }
        }
    }

    /// Like [`Self::next`], backwards.
    #[inline]
    pub fn previous(&self, mut value: Value) -> Value {
        loop {
            value = self.links[value.index()].previous;
            if value.is_none() || self.is_live(value) {
                return value;
            }
        }
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        let some = |value: Value| value.is_some().then_some(value);
        std::iter::successors(some(self.first(block)), move |value| some(self.links[value.index()].next))
    }
}
