//! What callers must know of their callees: which of a wave's inputs to hand on, and how much LDS to set aside.
//!
//! A function that is no kernel cannot know which kernel it runs under, so its LDS variables have one offset in the
//! whole module. A kernel's own variables follow the last of those that it can reach.

use crate::adapt::{IMPLICIT_INPUTS, KERNEL, LOCAL_ADDRESS_SPACE};
use lemmac_ir::{AttrSet, Error, Function, GlobalId, GlobalKind, Linkage, Module, Op, Result, Value, round_up};

#[derive(Clone, Default, Debug)]
struct Node {
    /// Those whose bodies are in the module, and cannot be replaced.
    callees: Vec<GlobalId>,
    needs: Needs,
}

/// What a function and all that it calls need.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Needs {
    /// One bit for each of `IMPLICIT_INPUTS`.
    pub inputs: u16,
    /// The end of the last LDS variable that has an offset in the whole module.
    pub lds_size: u32,
    /// It calls a pointer, or a function of another object.
    pub calls_unknown_code: bool,
}

#[derive(Default, Debug)]
pub struct Program {
    /// Both by global.
    nodes: Vec<Node>,
    lds_offsets: Vec<Option<u32>>,
    /// Callees before their callers, but for recursion.
    order: Vec<GlobalId>,
}

fn is_kernel(module: &Module, id: GlobalId) -> bool {
    matches!(module[id].kind, GlobalKind::Function { convention: KERNEL, .. })
}

/// Even if the call has another type, as when a library was built by another version of clang.
fn callee_of(function: &Function, call: Value) -> Option<GlobalId> {
    let callee = function.operand(call, 0);
    (function.op(callee) == Op::Global)
        .then(|| function.global_of(callee))
        .filter(|found| found.1 == 0)
        .map(|found| found.0)
}

fn is_known(module: &Module, id: GlobalId) -> bool {
    let global = &module[id];
    global.has_body() && global.linkage != Linkage::AvailableExternally && !global.linkage.is_interposable()
}

/// The inputs that a function with these attributes may read.
pub fn inputs_allowed_by(attributes: &AttrSet) -> u16 {
    let allowed = IMPLICIT_INPUTS.iter().enumerate().filter(|(_, input)| attributes.string(input.disclaimer).is_none());
    allowed.map(|(bit, _)| 1 << bit).sum()
}

fn inputs_of_unknown_callee(module: &Module, function: &Function, call: Value) -> u16 {
    let [site, callee] = module.call_attributes(function, call);
    inputs_allowed_by(&site.function) & inputs_allowed_by(&callee.function)
}

fn lds_variables<'a>(module: &'a Module, function: &'a Function) -> impl Iterator<Item = GlobalId> + 'a {
    let used = (0..function.value_count())
        .map(Value::new)
        .filter(|&at| function.op(at) == Op::Global && function[at].uses() > 0);
    used.map(|address| function.global_of(address).0).filter(|&id| module[id].address_space == LOCAL_ADDRESS_SPACE)
}

impl Program {
    /// `bodies` is by global.
    pub fn analyse(module: &Module, bodies: &[Option<Function>]) -> Result<Self> {
        let (count, functions) = (bodies.len(), || bodies.iter().flatten());
        let mut program =
            Self { nodes: vec![Node::default(); count], lds_offsets: vec![None; count], order: Vec::new() };
        let mut lds_size = 0;
        for function in functions().filter(|function| !is_kernel(module, function.id)) {
            for id in lds_variables(module, function) {
                let ty = module[id].value_type;
                if program.lds_offsets[id.index()].is_none() {
                    let offset = round_up(lds_size, module[id].align.unwrap_or(module.types.align_of(ty)));
                    lds_size = offset.saturating_add(module.types.size_of(ty)).min(u32::MAX.into());
                    program.lds_offsets[id.index()] = Some(offset as u32);
                }
            }
        }
        functions().for_each(|function| program.add(module, function, lds_size as u32));
        program.find_order(functions().map(|function| function.id));
        let mut needs: Vec<Needs> = program.nodes.iter().map(|node| node.needs).collect();
        program.spread(&mut needs, |own, callee| Needs {
            inputs: own.inputs | callee.inputs,
            lds_size: own.lds_size.max(callee.lds_size),
            calls_unknown_code: own.calls_unknown_code | callee.calls_unknown_code,
        });
        program.nodes.iter_mut().zip(needs).for_each(|(node, needs)| node.needs = needs);

        // Only a kernel of this module would set the variables aside.
        let ids = || functions().map(|function| function.id);
        let reserved = ids().filter(|&id| is_kernel(module, id)).map(|id| program.needs(id).lds_size).max();
        match ids().find(|&id| !module[id].linkage.is_local() && program.needs(id).lds_size > reserved.unwrap_or(0)) {
            None => Ok(program),
            Some(id) => {
                let name = module[id].display_name();
                let cause = format!("LDS that no kernel of its module uses is not supported (in function '{name}')");
                Err(Error::at(module[id].offset, cause))
            }
        }
    }

    fn add(&mut self, module: &Module, function: &Function, all_lds: u32) {
        let Node { callees, needs } = &mut self.nodes[function.id.index()];
        let end = |id: GlobalId| {
            let size = module.types.size_of(module[id].value_type).try_into().unwrap_or(u32::MAX);
            Some(self.lds_offsets[id.index()]?.saturating_add(size))
        };
        needs.lds_size = lds_variables(module, function).filter_map(end).max().unwrap_or(0);
        let instructions = function.blocks().flat_map(|block| function.instructions(block));
        for call in instructions.filter(|&value| function.op(value) == Op::Call) {
            match callee_of(function, call) {
                Some(id) if let Some(name) = module[id].name.strip_prefix(b"llvm.") => {
                    let name = name.strip_prefix(b"amdgcn.");
                    let bit = IMPLICIT_INPUTS.iter().position(|input| Some(input.intrinsic.as_bytes()) == name);
                    needs.inputs |= bit.map_or(0, |bit| 1 << bit);
                }
                Some(id) if is_known(module, id) => callees.push(id),
                _ if function.op(function.operand(call, 0)) == Op::Asm => {}
                _ => {
                    let inputs = needs.inputs | inputs_of_unknown_callee(module, function, call);
                    *needs = Needs { inputs, lds_size: all_lds, calls_unknown_code: true };
                }
            }
        }
        callees.sort_unstable();
        callees.dedup();
    }

    fn find_order(&mut self, roots: impl Iterator<Item = GlobalId>) {
        let mut is_seen = vec![false; self.nodes.len()];
        let mut pending: Vec<(GlobalId, bool)> = roots.map(|id| (id, false)).collect();
        while let Some((id, is_finished)) = pending.pop() {
            if is_finished {
                self.order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.index()], true) {
                pending.push((id, true));
                pending.extend(self.nodes[id.index()].callees.iter().map(|&callee| (callee, false)));
            }
        }
    }

    /// Joins each function's fact, in a table by global, with those of its callees until none changes.
    pub(crate) fn spread<Fact: Copy + PartialEq>(&self, facts: &mut [Fact], join: impl Fn(Fact, Fact) -> Fact) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, callees) in self.bottom_up() {
                let joined = callees.iter().fold(facts[id.index()], |own, callee| join(own, facts[callee.index()]));
                changed |= std::mem::replace(&mut facts[id.index()], joined) != joined;
            }
        }
    }

    /// Each function with its known callees, which come before it unless they are recursive.
    pub(crate) fn bottom_up(&self) -> impl Iterator<Item = (GlobalId, &[GlobalId])> {
        self.order.iter().map(|&id| (id, &*self.nodes[id.index()].callees))
    }

    pub(crate) fn needs(&self, function: GlobalId) -> Needs {
        self.nodes[function.index()].needs
    }

    /// One bit for each of `IMPLICIT_INPUTS` that a call must hand on.
    pub(crate) fn inputs_of_call(&self, module: &Module, function: &Function, call: Value) -> u16 {
        match callee_of(function, call).filter(|&id| is_known(module, id)) {
            Some(id) => self.needs(id).inputs,
            None => inputs_of_unknown_callee(module, function, call),
        }
    }

    /// Of an LDS variable that some function beside the kernels uses.
    pub(crate) fn lds_offset(&self, variable: GlobalId) -> Option<u32> {
        self.lds_offsets[variable.index()]
    }
}
