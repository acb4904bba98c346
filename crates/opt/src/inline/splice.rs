//! Replaces a call by a copy of the callee's body. Constants fold as they are copied, and a block is copied only once
//! an edge that can be taken leads to it, so a template with constant arguments costs only what is left of it.

use super::unwinding;
use crate::queries::{add_stack_slot, successor_for};
use lemmac_ir::{Attr, Block, Edge, Function, InlinedLocations, Inst, MdKind, Module, Op, TailKind, Type, Value, fold};
use smallvec::SmallVec;

/// The attachments that stay true in a caller. Alias scopes do not, since two copies would share them.
const KEPT: [MdKind; 6] =
    [MdKind::TBAA, MdKind::PROF, MdKind::RANGE, MdKind::NONNULL, MdKind::NOUNDEF, MdKind::INVARIANT_LOAD];

#[derive(Default)]
pub struct Splicer {
    /// By the callee's value and block.
    values: Vec<Value>,
    blocks: Vec<Block>,
    pending: Vec<Block>,
    /// The callee's edges that have a copy, in the order in which the copies were added.
    edges: Vec<Edge>,
    /// The copied blocks that return, with their results.
    returns: Vec<(Block, Value)>,
    /// The new allocas that have no lifetime markers of their own.
    unmarked: Vec<Value>,
    /// The copied calls, landing pads and resumes.
    unwinding: Vec<Value>,
    /// The copied calls that gained a constant callee or argument.
    pub promising_calls: Vec<Value>,
    pub copied_instructions: u32,
    locations: InlinedLocations,
}

/// What is fixed while one call is replaced.
#[derive(Clone, Copy)]
struct Site<'a> {
    module: &'a Module,
    callee: &'a Function,
    call: Value,
}

impl Splicer {
    /// A callee with landing pads must have the caller's personality.
    pub fn splice(&mut self, module: &Module, caller: &mut Function, call: Value, callee: &Function) {
        let site = Site { module, callee, call };
        self.locations.start(caller, caller[call].loc);
        self.values.clear();
        self.values.resize(callee.value_count(), Value::NONE);
        for list in [&mut self.unmarked, &mut self.unwinding, &mut self.promising_calls] {
            list.clear();
        }
        self.copied_instructions = 0;
        self.bind_arguments(site, caller);
        // It only holds the place where the callee's code begins.
        let start = caller.before(call).node(Op::Trap, Type::VOID, &[]);
        let ret = callee.last(Block::ENTRY);
        let result = if callee.op(ret) == Op::Ret && caller.op(call) == Op::Call {
            for value in callee.instructions(Block::ENTRY).take_while(|&value| value != ret) {
                self.copy_instruction(site, caller, value, |caller, copy| caller.place_before(copy, call));
            }
            self.result_of(site, caller, ret)
        } else {
            self.copy_graph(site, caller)
        };
        // Markers let a slot be shared, and spare its values a phi around the caller's loop.
        for &alloca in &self.unmarked {
            caller.before(start).node(Op::LifetimeStart, Type::VOID, &[alloca]);
            caller.before(call).node(Op::LifetimeEnd, Type::VOID, &[alloca]);
        }
        self.locations.import_variables(caller, callee, &self.values);
        caller.remove(start);
        if result.is_some() { caller.replace(call, result) } else { caller.remove(call) }
    }

    fn bind_arguments(&mut self, site: Site, caller: &mut Function) {
        let attributes = site.module.attributes(site.callee.id);
        for (index, &parameter) in site.callee.arguments.iter().enumerate() {
            let (mut argument, attributes) = (caller.operand(site.call, index + 1), attributes.parameter(index));
            if attributes.has(Attr::ByVal)
                && let Some(ty) = attributes.ty("byval")
            {
                let types = &site.module.types;
                let slot = add_stack_slot(
                    site.module,
                    caller,
                    ty,
                    attributes.int("align").unwrap_or(1).max(types.align_of(ty)),
                );
                let size = caller.int(Type::I64, types.size_of(ty));
                let copy = Inst::new(Op::MemCpy, Type::VOID).with_transfer_aligns(caller[slot].align(), 1);
                caller.insert_before(site.call, copy, &[slot, argument, size]);
                argument = caller.before(site.call).cast(Op::AddrSpaceCast, slot, site.callee.ty(parameter));
            }
            self.values[parameter.index()] = argument;
        }
    }

    #[inline]
    fn translate(&mut self, callee: &Function, caller: &mut Function, value: Value) -> Value {
        let known = &mut self.values[value.index()];
        if known.is_none() {
            *known = caller.import_constant(callee, value);
        }
        *known
    }

    fn result_of(&mut self, site: Site, caller: &mut Function, ret: Value) -> Value {
        site.callee.operands(ret).next().map_or(Value::NONE, |result| self.translate(site.callee, caller, result))
    }

    #[inline]
    fn copy_instruction(
        &mut self,
        site: Site,
        caller: &mut Function,
        value: Value,
        place: impl Fn(&mut Function, Value),
    ) {
        let Site { module, callee, .. } = site;
        let mut inst = callee[value];
        if inst.op == Op::Call && declares_scope(module, callee, value) {
            return;
        }
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        if inst.op != Op::Phi {
            operands.extend(callee.operands(value).map(|operand| self.translate(callee, caller, operand)));
        }
        if let Some(constant) = fold(caller, &module.types, inst, &operands) {
            self.values[value.index()] = constant;
            return;
        }
        if inst.op.is_call() {
            let mut call_site = *callee.call_site(value);
            // It may now be given the address of one of the caller's allocas.
            if call_site.tail == TailKind::Tail {
                call_site.tail = TailKind::None;
            }
            inst = inst.with_extra(caller.call_inst(inst.op, inst.ty, call_site).extra());
        }
        let loc = self.locations.translate(caller, callee, inst.loc);
        let copy = caller.create(inst.with_loc(loc), &operands);
        self.values[value.index()] = copy;
        self.copied_instructions += 1;
        callee
            .attachments(value)
            .filter(|entry| KEPT.contains(&entry.0))
            .for_each(|(kind, node)| caller.attach(copy, kind, node));
        match inst.op {
            Op::Alloca => {
                self.unmarked.push(copy);
                return caller.place_at_start(copy, Block::ENTRY);
            }
            Op::LifetimeStart => self.unmarked.retain(|&alloca| alloca != operands[0]),
            Op::LandingPad | Op::Resume => self.unwinding.push(copy),
            Op::Call | Op::Invoke => {
                self.unwinding.push(copy);
                let mut pairs = callee.operands(value).zip(operands);
                if pairs.any(|(old, new)| caller.is_constant(new) && !callee.is_constant(old)) {
                    self.promising_calls.push(copy);
                }
            }
            _ => {}
        }
        place(caller, copy);
    }

    /// Returns the call's result, and leaves the call where the callee's code has ended.
    fn copy_graph(&mut self, site: Site, caller: &mut Function) -> Value {
        let Site { callee, call, .. } = site;
        let (head, loc) = (caller[call].block(), caller[call].loc);
        if head == Block::ENTRY {
            keep_allocas_ahead(caller, call);
        }
        let is_invoke = caller.op(call) == Op::Invoke;
        let tail = if is_invoke { caller.split_edge(head, 0) } else { caller.split_block(call) };
        // An invoke waits in a block that nothing leads to, with the edge whose phi operands the new invokes copy.
        let waiting = if is_invoke { caller.split_block(call) } else { Block::NONE };
        self.blocks.clear();
        self.blocks.resize(callee.block_count(), Block::NONE);
        self.blocks[Block::ENTRY.index()] = head;
        self.edges.clear();
        self.returns.clear();
        self.pending.push(Block::ENTRY);
        while let Some(block) = self.pending.pop() {
            self.copy_block(site, caller, block);
        }
        for index in 0..self.edges.len() {
            let edge = self.edges[index];
            for phi in callee.phis(edge.block) {
                let operand = self.translate(callee, caller, callee.operand(phi, edge.index as usize));
                caller.push_phi_operand(self.values[phi.index()], operand);
            }
        }
        if is_invoke {
            caller.remove_edge(waiting, 0);
        }
        self.returns.iter().for_each(|&(block, _)| caller.at_end(block, loc).jump(tail));
        if is_invoke {
            let pad = caller.successors(waiting)[0];
            unwinding::connect(site.module, caller, &self.unwinding, pad);
            caller.unlink(call);
            caller.place_at_start(call, tail);
            caller.remove_block(waiting);
        }
        match *self.returns {
            _ if caller.ty(call) == Type::VOID => Value::NONE,
            [] => caller.poison(caller.ty(call)),
            [(_, only)] => only,
            _ => {
                let results: SmallVec<[Value; 8]> = self.returns.iter().map(|entry| entry.1).collect();
                caller.add_phi(tail, caller.ty(call), &results)
            }
        }
    }

    fn copy_block(&mut self, site: Site, caller: &mut Function, block: Block) {
        let (callee, copy) = (site.callee, self.blocks[block.index()]);
        let terminator = callee.last(block);
        let place = |caller: &mut Function, value| caller.place_at_end(value, copy);
        for value in callee.instructions(block).take_while(|&value| value != terminator) {
            self.copy_instruction(site, caller, value, place);
        }
        let mut taken = None;
        match callee.op(terminator) {
            Op::Ret => {
                let result = self.result_of(site, caller, terminator);
                return self.returns.push((copy, result));
            }
            Op::CondBr | Op::Switch => {
                let tested = self.translate(callee, caller, callee.operand(terminator, 0));
                taken = caller.as_u64(tested).map(|number| successor_for(callee, terminator, number));
            }
            _ => {}
        }
        match taken {
            Some(_) => _ = caller.at_end(copy, caller[site.call].loc).node(Op::Br, Type::VOID, &[]),
            None => self.copy_instruction(site, caller, terminator, place),
        }
        let successors = callee.successors(block);
        for &edge in taken.map_or(successors, |index| &successors[index..=index]) {
            let target = &mut self.blocks[edge.block.index()];
            if target.is_none() {
                *target = caller.add_block();
                self.pending.push(edge.block);
            }
            caller.add_edge(copy, *target);
            if callee.has_phis(edge.block) {
                self.edges.push(edge);
            }
        }
    }
}

fn declares_scope(module: &Module, function: &Function, call: Value) -> bool {
    function.operand_count(call) == 2
        && function.op(function.operand(call, 1)) == Op::Metadata
        && module
            .direct_callee(function, call)
            .is_some_and(|id| &*module[id].name == b"llvm.experimental.noalias.scope.decl")
}

/// Allocas after the call would leave the entry block, and so turn dynamic.
fn keep_allocas_ahead(caller: &mut Function, call: Value) {
    let mut value = caller.next(call);
    while value.is_some() {
        let next = caller.next(value);
        if caller.op(value) == Op::Alloca && caller.is_constant(caller.operand(value, 0)) {
            caller.unlink(value);
            caller.place_at_start(value, Block::ENTRY);
        }
        value = next;
    }
}
