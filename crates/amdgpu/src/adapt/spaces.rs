//! Finds the space that each generic pointer really points into, and writes it on the accesses.

use super::{all_values, is_placed, refuse};
use crate::frame::{Scope, Space, with_domain};
use lemmac_ir::{Attr, Block, Function, GlobalKind, Level, Module, Op, Result, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    space: Space,
    /// The argument that it is derived from, or `NONE`.
    root: Value,
}

/// By value. A pointer that can only be poison has no origin.
pub(super) struct Spaces(Vec<Option<Origin>>);

pub(super) fn declared_space(pointer: Type) -> Option<Space> {
    [(0, Space::Flat), (1, Space::Global), (3, Space::Local), (4, Space::Constant), (5, Space::Private)]
        .into_iter()
        .find(|entry| entry.0 == pointer.address_space())
        .map(|entry| entry.1)
}

/// Which operand of an access is its address.
pub(super) fn address_position(op: Op) -> Option<usize> {
    match op {
        Op::Load | Op::AtomicRmw | Op::CmpXchg => Some(0),
        Op::Store => Some(1),
        _ => None,
    }
}

/// Whether a pointer that this instruction makes points wherever its operand `index` does.
pub(super) fn inherits(op: Op, index: usize) -> bool {
    matches!(
        (op, index),
        (Op::Phi, _) | (Op::Select, 1 | 2) | (Op::PtrAdd | Op::Freeze | Op::BitCast | Op::AddrSpaceCast, 0)
    )
}

impl Spaces {
    pub fn infer(module: &Module, function: &Function, is_kernel: bool) -> Self {
        let pointers: Vec<Value> =
            all_values(function).filter(|&value| function.is_live(value) && function.ty(value).is_ptr()).collect();
        let mut spaces = Self(vec![None; function.value_count()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &pointer in &pointers {
                let origin = spaces.origin(module, function, pointer, is_kernel);
                changed |= std::mem::replace(&mut spaces.0[pointer.index()], origin) != origin;
            }
        }
        spaces
    }

    fn origin(&self, module: &Module, function: &Function, pointer: Value, is_kernel: bool) -> Option<Origin> {
        let (op, ty) = (function.op(pointer), function.ty(pointer));
        let declared = declared_space(ty).filter(|_| !ty.is_vector()).unwrap_or(Space::Flat);
        let meet = |left: Origin, right: Origin| Origin {
            space: if left.space == right.space { left.space } else { Space::Flat },
            root: if left.root == right.root { left.root } else { Value::NONE },
        };
        let found = match op {
            Op::Undef | Op::Poison => None,
            Op::Argument => Some(Origin { space: if is_kernel { Space::Global } else { Space::Flat }, root: pointer }),
            Op::Alloca => Some(Origin { space: Space::Private, root: Value::NONE }),
            Op::Global => match module[function.global_of(pointer).0].kind {
                GlobalKind::Variable { constant: true, .. } if matches!(declared, Space::Flat | Space::Global) => {
                    return Some(Origin { space: Space::Constant, root: Value::NONE });
                }
                _ => Some(Origin { space: Space::Global, root: Value::NONE }),
            },
            _ if inherits(op, usize::from(op == Op::Select)) && !ty.is_vector() => {
                let sources = function.operands(pointer).enumerate().filter(|entry| inherits(op, entry.0));
                sources.filter_map(|(_, source)| self.0[source.index()]).reduce(meet)
            }
            _ => Some(Origin { space: Space::Flat, root: Value::NONE }),
        };
        match (declared, found) {
            (Space::Flat, _) | (Space::Global, Some(Origin { space: Space::Constant, .. })) if !ty.is_vector() => found,
            _ => Some(Origin { space: declared, root: found.map_or(Value::NONE, |origin| origin.root) }),
        }
    }

    pub fn of(&self, pointer: Value) -> Space {
        self.0.get(pointer.index()).copied().flatten().map_or(Space::Flat, |origin| origin.space)
    }

    fn root(&self, pointer: Value) -> Value {
        self.0[pointer.index()].map_or(Value::NONE, |origin| origin.root)
    }

    /// By value: the `noalias` arguments that nothing writes through or lets escape.
    fn unwritten_arguments(&self, module: &Module, function: &Function) -> Vec<bool> {
        let mut is_unwritten = vec![false; function.value_count()];
        for (position, argument) in function.arguments.iter().enumerate() {
            is_unwritten[argument.index()] = module.attributes(function.id).parameter(position).has(Attr::NoAlias);
        }
        for user in all_values(function).filter(|&value| is_placed(function, value)) {
            for (index, root) in
                function.operands(user).map(|operand| self.root(operand)).enumerate().filter(|entry| entry.1.is_some())
            {
                let op = function.op(user);
                is_unwritten[root.index()] &=
                    matches!(op, Op::Load | Op::ICmp) || inherits(op, index) && self.root(user) == root;
            }
        }
        is_unwritten
    }

    /// Whether an instruction may change global memory, or make another wave's change visible.
    fn disturbs(&self, module: &Module, function: &Function, value: Value) -> bool {
        match function.op(value) {
            Op::Store => !matches!(self.of(function.operand(value, 1)), Space::Local | Space::Private),
            Op::Load => !function[value].access().is_plain(),
            Op::Call => module.direct_callee(function, value).is_none_or(|id| {
                let name = &module[id].name;
                !name.starts_with(b"llvm.amdgcn.work") && module.call_effects(function, value).writes()
            }),
            op => op.may_write(),
        }
    }

    /// By block: whether something that disturbs global memory may have run before it.
    fn disturbed_blocks(&self, module: &Module, function: &Function) -> Vec<bool> {
        let disturbs =
            |&block: &Block| function.instructions(block).any(|value| self.disturbs(module, function, value));
        let (mut pending, mut is_disturbed): (Vec<Block>, _) =
            (function.blocks().filter(disturbs).collect(), vec![false; function.block_count()]);
        while let Some(block) = pending.pop() {
            let successors = function.successors(block).iter().map(|edge| edge.block);
            pending.extend(successors.filter(|next| !std::mem::replace(&mut is_disturbed[next.index()], true)));
        }
        is_disturbed
    }

    pub fn label_accesses(&self, module: &Module, function: &mut Function, level: Level) -> Result<()> {
        let is_kernel = matches!(module[function.id].kind, GlobalKind::Function { convention: super::KERNEL, .. });
        let may_refine = is_kernel && level > Level::O0;
        let (is_unwritten, is_disturbed) =
            (self.unwritten_arguments(module, function), self.disturbed_blocks(module, function));
        for block in function.blocks().collect::<Vec<_>>() {
            let mut is_fresh = may_refine && !is_disturbed[block.index()];
            for value in function.instructions(block).collect::<Vec<_>>() {
                let inst = function[value];
                is_fresh &= !self.disturbs(module, function, value);
                if !inst.op.has_access() {
                    continue;
                }
                let address = address_position(inst.op).map(|position| function.operand(value, position));
                if let Some(ty) = address.map(|address| function.ty(address)).filter(|&ty| declared_space(ty).is_none())
                {
                    return Err(refuse(module, function, value, format_args!("address space {}", ty.address_space())));
                }
                let (mut space, mut access) = (address.map_or(Space::Flat, |address| self.of(address)), inst.access());
                if let (Op::Load, Space::Global, true, Some(address)) = (inst.op, space, access.is_plain(), address) {
                    if may_refine && is_unwritten.get(self.root(address).index()) == Some(&true) {
                        space = Space::Constant;
                    }
                    access = crate::frame::with_freshness(access, is_fresh);
                }
                let name = access.scope().checked_sub(1).map_or(&[][..], |index| &module.sync_scopes[index]);
                let scope =
                    match name.strip_suffix(b"one-as").map_or(name, |rest| rest.strip_suffix(b"-").unwrap_or(rest)) {
                        b"" => Scope::System,
                        b"agent" | b"cluster" => Scope::Agent,
                        b"workgroup" => Scope::WorkGroup,
                        b"wavefront" | b"singlethread" => Scope::Wave,
                        other => {
                            return Err(refuse(
                                module,
                                function,
                                value,
                                format_args!("the scope '{}'", other.escape_ascii()),
                            ));
                        }
                    };
                function[value] = inst.with_access(with_domain(access, space, scope));
            }
        }
        Ok(())
    }
}
