//! Finds the globals that something outside the module can reach, and removes the others.

use crate::program::{Program, global_named_by};
use lemmac_ir::{Global, GlobalId, GlobalKind, Linkage, MdNode, Module, Value};

/// A search from the globals that must stay. Its user tells it what each function's body refers to.
pub struct Liveness {
    is_live: Vec<bool>,
    pending: Vec<GlobalId>,
    /// By value of the module's constants.
    is_seen: Vec<bool>,
    constants: Vec<Value>,
    /// The members of each comdat, until one of them is reached.
    comdats: Vec<Vec<GlobalId>>,
}

impl Liveness {
    pub fn new(module: &Module) -> Self {
        let mut liveness = Self {
            is_live: vec![false; module.globals.len()],
            pending: Vec::new(),
            is_seen: vec![false; module.constants.value_count()],
            constants: Vec::new(),
            comdats: vec![Vec::new(); module.comdats.len()],
        };
        for id in module.global_ids() {
            if let Some(comdat) = module[id].comdat {
                liveness.comdats[comdat as usize].push(id);
            }
            // `llvm.used` and the lists of constructors are appending, so they count here.
            if module[id].is_definition() && !module[id].linkage.is_discardable() {
                liveness.mark(id);
            }
        }
        liveness.constants.extend(metadata_constants(module));
        liveness
    }

    pub fn mark(&mut self, global: GlobalId) {
        if !std::mem::replace(&mut self.is_live[global.index()], true) {
            self.pending.push(global);
        }
    }

    /// Follows all that it can, and returns the functions with bodies that it newly reached.
    pub fn advance(&mut self, module: &Module) -> Vec<GlobalId> {
        let mut reached = Vec::new();
        loop {
            if let Some(value) = self.constants.pop() {
                let value = module.constants.resolve(value);
                if !std::mem::replace(&mut self.is_seen[value.index()], true) {
                    self.constants.extend(module.constants.operands(value));
                    global_named_by(&module.constants, value).into_iter().for_each(|global| self.mark(global));
                }
            } else if let Some(id) = self.pending.pop() {
                if let Some(comdat) = module[id].comdat {
                    std::mem::take(&mut self.comdats[comdat as usize]).into_iter().for_each(|member| self.mark(member));
                }
                self.constants.extend(constant_of(&module[id]));
                reached.extend(module[id].has_body().then_some(id));
            } else {
                reached.sort_unstable();
                return reached;
            }
        }
    }

    pub fn remove_dead(self, program: &mut Program) {
        for id in program.module.global_ids().filter(|id| !self.is_live[id.index()]) {
            program.remove(id);
        }
    }
}

fn constant_of(global: &Global) -> Option<Value> {
    let constant = match global.kind {
        GlobalKind::Function { personality, .. } => personality,
        GlobalKind::Variable { initializer, .. } => initializer,
        GlobalKind::Alias { target } => target,
        GlobalKind::IFunc { resolver } => resolver,
        GlobalKind::Removed => Value::NONE,
    };
    constant.is_some().then_some(constant)
}

fn metadata_constants(module: &Module) -> impl Iterator<Item = Value> {
    module.metadata.nodes.iter().filter_map(|node| if let MdNode::Constant(value) = *node { Some(value) } else { None })
}

/// The globals that something other than a function's body refers to.
pub fn named_outside_bodies(module: &Module) -> Vec<GlobalId> {
    let constants = &module.constants;
    let mut pending: Vec<Value> =
        module.globals.iter().filter_map(constant_of).chain(metadata_constants(module)).collect();
    let (mut is_seen, mut named) = (vec![false; constants.value_count()], Vec::new());
    while let Some(value) = pending.pop().map(|value| constants.resolve(value)) {
        if !std::mem::replace(&mut is_seen[value.index()], true) {
            pending.extend(constants.operands(value));
            named.extend(global_named_by(constants, value));
        }
    }
    named
}

pub fn remove_dead_globals(program: &mut Program) {
    let mut liveness = Liveness::new(program.module);
    loop {
        let reached = liveness.advance(program.module);
        if reached.is_empty() {
            return liveness.remove_dead(program);
        }
        let bodies = reached.iter().filter_map(|id| program.bodies[id.index()].as_ref());
        bodies.flat_map(|body| &body.references).for_each(|&(global, _)| liveness.mark(global));
    }
}

/// Turns the definitions that were only there to be inlined or folded into declarations.
pub fn drop_available_definitions(program: &mut Program) {
    for (global, body) in program.module.globals.iter_mut().zip(&mut program.bodies) {
        if global.linkage != Linkage::AvailableExternally {
            continue;
        }
        match &mut global.kind {
            GlobalKind::Function { defined, personality, .. } => (*defined, *personality) = (false, Value::NONE),
            GlobalKind::Variable { initializer, .. } => *initializer = Value::NONE,
            _ => continue,
        }
        (global.linkage, global.comdat, *body) = (Linkage::External, None, None);
        global.attachments.clear();
    }
}
