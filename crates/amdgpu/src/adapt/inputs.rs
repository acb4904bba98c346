//! Makes the registers that a function starts with its arguments. A kernel's declared arguments become loads.

use super::{all_values, refuse};
use crate::frame::{Frame, Scope, Space, with_domain};
use crate::registers::{LOCAL_APERTURE, PRIVATE_APERTURE, STACK_POINTER, s, v};
use lemmac_ir::{Access, Block, Builder, Function, Inst, Module, Op, Result, Type, Value, round_up};
use std::collections::BTreeMap;

const HIDDEN_ARGUMENTS_SIZE: u64 = 256;
const MAX_GROUP_SIZE: u64 = 1024;

/// In the order in which a kernel gets them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
    Dispatch,
    Queue,
    /// In a function that is no kernel, the hidden arguments.
    Arguments,
    DispatchId,
    GroupId(u16),
    /// Ten bits for each dimension.
    ItemIds,
    StackPointer,
    LocalAperture,
    PrivateAperture,
}

pub(super) struct Inputs {
    declared: Vec<Value>,
    used: BTreeMap<Input, Value>,
    is_kernel: bool,
    /// The most work-items that a group may have.
    group_size: u64,
}

impl Inputs {
    pub fn new(module: &Module, function: &mut Function, is_kernel: bool) -> Self {
        let sizes = module.attributes(function.id).function.string("amdgpu-flat-work-group-size").unwrap_or_default();
        let most = String::from_utf8_lossy(sizes).rsplit(',').next().and_then(|most| most.trim().parse().ok());
        let group_size = most.unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE);
        Self { declared: std::mem::take(&mut function.arguments), used: BTreeMap::new(), is_kernel, group_size }
    }

    pub fn get(&mut self, function: &mut Function, input: Input) -> Value {
        let is_word = matches!(input, Input::GroupId(_) | Input::ItemIds | Input::StackPointer);
        *self.used.entry(input).or_insert_with(|| function.add_argument(if is_word { Type::I32 } else { Type::I64 }))
    }

    pub fn finish(mut self, module: &Module, function: &mut Function, frame: &mut Frame) -> Result<()> {
        if self.is_kernel {
            self.load_arguments(module, function, frame)?;
        }
        let declared_size = frame.interface.kernarg_size;
        for call in all_values(function) {
            let callee = (function.op(call) == Op::Call && function.operand_count(call) == 1)
                .then(|| module.direct_callee(function, call));
            if let Some(name) = callee.flatten().and_then(|id| module[id].name.strip_prefix(b"llvm.amdgcn."))
                && let Some(value) = self.intrinsic(&mut function.before(call), name, frame, declared_size)
            {
                let ty = function.ty(call);
                if !ty.is_scalar_int() && (!ty.is_ptr() || ty.is_vector()) {
                    return Err(refuse(module, function, call, format_args!("this intrinsic with type {ty}")));
                }
                let value = if ty.is_ptr() {
                    function.before(call).cast(Op::IntToPtr, value, ty)
                } else {
                    function.before(call).resize(Op::ZExt, value, ty)
                };
                function.replace(call, value);
            }
        }
        self.assign_registers(function, frame);
        Ok(())
    }

    fn intrinsic(
        &mut self,
        builder: &mut Builder,
        name: &[u8],
        frame: &mut Frame,
        declared_size: u64,
    ) -> Option<Value> {
        let dimension = |prefix: &[u8]| {
            [b"x", b"y", b"z"]
                .iter()
                .position(|letter| name.strip_prefix(prefix) == Some(*letter))
                .map(|found| found as u16)
        };
        if let Some(dimension) = dimension(b"workitem.id.") {
            frame.interface.last_item_dimension = frame.interface.last_item_dimension.max(dimension as u8);
            let ids = self.get(builder, Input::ItemIds);
            let shifted =
                if dimension == 0 { ids } else { builder.binary_with(Op::LShr, ids, (10 * dimension).into()) };
            return Some(builder.binary_with(Op::And, shifted, self.group_size.next_power_of_two() as i64 - 1));
        }
        let input = match name {
            b"wavefrontsize" => return Some(builder.int(Type::I32, 32)),
            b"groupstaticsize" => return Some(builder.int(Type::I32, frame.interface.lds_size)),
            b"implicitarg.ptr" if self.is_kernel => {
                let (start, segment) = (round_up(declared_size, 8), self.get(builder, Input::Arguments));
                (frame.interface.hidden_arguments, frame.interface.kernarg_size) =
                    (Some(start), start + HIDDEN_ARGUMENTS_SIZE);
                frame.interface.kernarg_align = frame.interface.kernarg_align.max(8);
                return Some(builder.binary_with(Op::Add, segment, start as i64));
            }
            b"implicitarg.ptr" => Input::Arguments,
            b"kernarg.segment.ptr" if self.is_kernel => Input::Arguments,
            b"dispatch.ptr" => Input::Dispatch,
            b"queue.ptr" => Input::Queue,
            b"dispatch.id" => Input::DispatchId,
            _ => Input::GroupId(dimension(b"workgroup.id.")?),
        };
        Some(self.get(builder, input))
    }

    fn load_arguments(&mut self, module: &Module, function: &mut Function, frame: &mut Frame) -> Result<()> {
        let (start, interface, types) = (function.first(Block::ENTRY), &mut frame.interface, &module.types);
        let mut loaded = Vec::new();
        interface.kernarg_align = 4;
        for (position, argument) in std::mem::take(&mut self.declared).into_iter().enumerate() {
            let attributes = module.attributes(function.id).parameter(position);
            if attributes.ty("byval").is_some() {
                return Err(refuse(module, function, Value::NONE, "a kernel's 'byval' argument"));
            }
            let (referent, ty) = (attributes.ty("byref"), function.ty(argument));
            let stored = referent.unwrap_or(module.signature(function.id).parameters[position]);
            let (size, align) =
                (types.size_of(stored), referent.and(attributes.int("align")).unwrap_or(types.align_of(stored)));
            let offset = round_up(interface.kernarg_size, align);
            interface.arguments.push((offset, size));
            (interface.kernarg_size, interface.kernarg_align) =
                (offset.saturating_add(size), interface.kernarg_align.max(align));
            if function[argument].uses() > 0 {
                let (segment, builder) = (self.get(function, Input::Arguments), &mut function.before(start));
                let value = if referent.is_some() {
                    pointer_to(builder, segment, offset, ty)
                } else {
                    load(builder, segment, offset, ty, size)
                };
                loaded.push((argument, value));
            }
        }
        loaded.into_iter().for_each(|(argument, value)| function.replace(argument, value));
        // Scalar loads read whole words.
        interface.kernarg_size = round_up(interface.kernarg_size, 4);
        Ok(())
    }

    fn assign_registers(mut self, function: &mut Function, frame: &mut Frame) {
        if self.is_kernel {
            self.get(function, Input::GroupId(0));
        }
        let (interface, mut next) = (&mut frame.interface, 0);
        for &input in self.used.keys() {
            let (is_enabled, size, elsewhere) = match input {
                Input::Dispatch => (&mut interface.has_dispatch_pointer, 2, 4),
                Input::Queue => (&mut interface.has_queue_pointer, 2, 6),
                Input::Arguments => (&mut interface.has_kernarg_pointer, 2, 8),
                Input::DispatchId => (&mut interface.has_dispatch_id, 2, 10),
                Input::GroupId(dimension) => (&mut interface.has_group_id[dimension as usize], 1, 12 + dimension),
                _ => {
                    frame.inputs.push(match input {
                        Input::ItemIds => v(if self.is_kernel { 0 } else { 31 }),
                        Input::StackPointer => STACK_POINTER,
                        Input::LocalAperture => LOCAL_APERTURE,
                        _ => PRIVATE_APERTURE,
                    });
                    continue;
                }
            };
            *is_enabled = true;
            frame.inputs.push(s(if self.is_kernel { next } else { elsewhere }));
            next += size;
        }
        function.arguments = self.used.into_values().chain(self.declared).collect();
        for (position, argument) in (0..).zip(function.arguments.clone()) {
            function[argument] = function[argument].with_extra(position);
        }
    }
}

fn pointer_to(builder: &mut Builder, segment: Value, offset: u64, ty: Type) -> Value {
    let address = builder.binary_with(Op::Add, segment, offset as i64);
    builder.cast(Op::IntToPtr, address, ty)
}

/// What is smaller than a word is cut out of one.
fn load(builder: &mut Builder, segment: Value, offset: u64, ty: Type, size: u64) -> Value {
    let is_small = size < 4 && !ty.is_aggregate();
    let (start, loaded_type) = if is_small { (offset & !3, Type::I32) } else { (offset, ty) };
    let (address, access) = (
        builder.binary_with(Op::Add, segment, start as i64),
        with_domain(Access::PLAIN, Space::Constant, Scope::System),
    );
    let loaded = builder.build(Inst::new(Op::Load, loaded_type).with_align(16 | start).with_access(access), &[address]);
    if !is_small {
        return loaded;
    }
    let shifted =
        if start == offset { loaded } else { builder.binary_with(Op::LShr, loaded, 8 * (offset - start) as i64) };
    let bits = builder.cast(Op::Trunc, shifted, Type::int(ty.total_width()));
    builder.cast(Op::BitCast, bits, ty)
}
