//! Makes the registers that a function starts with its arguments. A kernel's declared arguments become loads.

use super::{all_values, refuse};
use crate::frame::{Frame, KernelArgument, Scope, Space, with_domain};
use crate::program::Program;
use crate::registers::{LOCAL_APERTURE, PRIVATE_APERTURE, s, v};
use lemmac_codegen::machine::Reg;
use lemmac_ir::{Access, Block, Builder, Function, Inst, IntPredicate, Module, Op, Result, Type, Value, round_up};
use std::collections::BTreeMap;

const MAX_ARGUMENTS_SIZE: u64 = 1 << 20;
const HIDDEN_ARGUMENTS_SIZE: u32 = 256;
/// Each one's kind, offset and size.
const HIDDEN_ARGUMENTS: [(&str, u32, u32); 13] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
];
/// Some chips need at least this many, so the ids of the work-group are the last of them.
const INITIAL_SCALARS: u16 = 16;

/// What a function that is no kernel gets from its caller beside its arguments.
pub struct ImplicitInput {
    /// The intrinsic that reads it, after `llvm.amdgcn.`.
    pub intrinsic: &'static str,
    /// The attribute of a function that does not read it.
    pub disclaimer: &'static str,
    pub register: Reg,
    pub words: u16,
}

macro_rules! implicit_inputs {
    ($($intrinsic:literal $name:literal $register:expr, $words:literal;)*) => {
        [$(ImplicitInput { intrinsic: $intrinsic, disclaimer: concat!("amdgpu-no-", $name), register: $register, words: $words },)*]
    };
}

pub const IMPLICIT_INPUTS: [ImplicitInput; 10] = implicit_inputs! {
    "dispatch.ptr" "dispatch-ptr" s(4), 2;
    "queue.ptr" "queue-ptr" s(6), 2;
    "implicitarg.ptr" "implicitarg-ptr" s(8), 2;
    "dispatch.id" "dispatch-id" s(10), 2;
    "workgroup.id.x" "workgroup-id-x" s(12), 1;
    "workgroup.id.y" "workgroup-id-y" s(13), 1;
    "workgroup.id.z" "workgroup-id-z" s(14), 1;
    "workitem.id.x" "workitem-id-x" v(31), 1;
    "workitem.id.y" "workitem-id-y" v(31), 1;
    "workitem.id.z" "workitem-id-z" v(31), 1;
};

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
    FrameBase,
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
        let group_size = crate::settings::max_group_size(module, function.id).into();
        Self { declared: std::mem::take(&mut function.arguments), used: BTreeMap::new(), is_kernel, group_size }
    }

    pub fn get(&mut self, function: &mut Function, input: Input) -> Value {
        let is_word = matches!(input, Input::GroupId(_) | Input::ItemIds | Input::FrameBase);
        *self.used.entry(input).or_insert_with(|| function.add_argument(if is_word { Type::I32 } else { Type::I64 }))
    }

    pub fn finish(
        mut self,
        module: &Module,
        program: &Program,
        function: &mut Function,
        frame: &mut Frame,
    ) -> Result<()> {
        if self.is_kernel {
            self.load_arguments(module, function, frame)?;
        }
        let declared_size = frame.kernarg_size.into();
        for call in all_values(function) {
            if function.op(call) != Op::Call {
                continue;
            }
            if frame.calls.contains_key(&call) {
                self.hand_on(function, frame, call, program.inputs_of_call(module, function, call), declared_size);
            } else if let Some(id) = module.direct_callee(function, call)
                && let Some(name) = module[id].name.strip_prefix(b"llvm.amdgcn.")
                && let Some(value) = match function.operand_list(call)[1..] {
                    [] => self.intrinsic(&mut function.before(call), name, frame, declared_size),
                    [pointer] => self.test_of_space(&mut function.before(call), name, pointer),
                    _ => None,
                }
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

    /// Adds the `wanted` ones of `IMPLICIT_INPUTS` to a call's operands.
    fn hand_on(&mut self, function: &mut Function, frame: &mut Frame, call: Value, wanted: u16, declared_size: u64) {
        let (mut operands, mut registers) = (function.operand_list(call), Vec::new());
        for (_, input) in IMPLICIT_INPUTS.iter().enumerate().filter(|(bit, _)| wanted >> bit & 1 == 1) {
            let value = self.intrinsic(&mut function.before(call), input.intrinsic.as_bytes(), frame, declared_size);
            if registers.last() != Some(&input.register) {
                registers.push(input.register);
                // The work-item's ids stay packed.
                operands.extend(if input.register == v(31) { Some(self.get(function, Input::ItemIds)) } else { value });
            }
        }
        function.rewrite(call, function[call], &operands);
        frame.calls.entry(call).or_default().extend(registers);
    }

    fn test_of_space(&mut self, builder: &mut Builder, name: &[u8], pointer: Value) -> Option<Value> {
        let aperture = match name {
            b"is.shared" if builder.ty(pointer) == Type::PTR => Input::LocalAperture,
            b"is.private" if builder.ty(pointer) == Type::PTR => Input::PrivateAperture,
            _ => return None,
        };
        let [own, wanted] =
            [builder.cast(Op::PtrToInt, pointer, Type::I64), self.get(builder, aperture)].map(|address| {
                let high = builder.binary_with(Op::LShr, address, 32);
                builder.cast(Op::Trunc, high, Type::I32)
            });
        Some(builder.icmp(IntPredicate::Eq, own, wanted))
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
            frame.enabled.work_item_dimensions = frame.enabled.work_item_dimensions.max(dimension as u8 + 1);
            let ids = self.get(builder, Input::ItemIds);
            let shifted =
                if dimension == 0 { ids } else { builder.binary_with(Op::LShr, ids, (10 * dimension).into()) };
            return Some(builder.binary_with(Op::And, shifted, self.group_size.next_power_of_two() as i64 - 1));
        }
        let input = match name {
            b"wavefrontsize" => return Some(builder.int(Type::I32, 32)),
            b"groupstaticsize" if self.is_kernel => return Some(builder.int(Type::I32, frame.lds_size.into())),
            b"implicitarg.ptr" if self.is_kernel => {
                let (start, segment) = (round_up(declared_size, 8), self.get(builder, Input::Arguments));
                add_hidden_arguments(frame, start as u32);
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
        let (start, types) = (function.first(Block::ENTRY), &module.types);
        let mut loaded = Vec::new();
        for (position, argument) in std::mem::take(&mut self.declared).into_iter().enumerate() {
            let attributes = module.attributes(function.id).parameter(position);
            if attributes.ty("byval").is_some() {
                return Err(refuse(module, function, Value::NONE, "a kernel's 'byval' argument"));
            }
            let (referent, ty) = (attributes.ty("byref"), function.ty(argument));
            let stored = referent.unwrap_or(module.signature(function.id).parameters[position]);
            let (size, align) =
                (types.size_of(stored), referent.and(attributes.int("align")).unwrap_or(types.align_of(stored)));
            let offset = round_up(frame.kernarg_size.into(), align);
            if offset.saturating_add(size) > MAX_ARGUMENTS_SIZE {
                return Err(refuse(module, function, Value::NONE, "more than a megabyte of kernel arguments"));
            }
            let (kind, address_space) =
                match super::spaces::declared_space(stored).filter(|_| stored.is_ptr() && !stored.is_vector()) {
                    Some(Space::Local) => ("dynamic_shared_pointer", Some("local")),
                    Some(Space::Flat) => ("global_buffer", Some("generic")),
                    Some(Space::Global) => ("global_buffer", Some("global")),
                    Some(Space::Constant) => ("global_buffer", Some("constant")),
                    Some(Space::Private) | None => ("by_value", None),
                };
            let pointee_align = (address_space == Some("local")).then(|| attributes.int("align").unwrap_or(1) as u32);
            let (offset_field, name) = (offset as u32, String::new());
            frame.arguments.push(KernelArgument {
                offset: offset_field,
                size: size as u32,
                align: align as u32,
                kind,
                address_space,
                pointee_align,
                name,
            });
            frame.kernarg_size = (offset + size) as u32;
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
        frame.kernarg_size = frame.kernarg_size.next_multiple_of(4);
        Ok(())
    }

    fn assign_registers(mut self, function: &mut Function, frame: &mut Frame) {
        if self.is_kernel {
            self.get(function, Input::GroupId(0));
        }
        let (base, declared) = (frame.base(), std::mem::take(&mut frame.inputs));
        let (enabled, mut next) = (&mut frame.enabled, 0);
        let group_ids = self.used.range(Input::GroupId(0)..=Input::GroupId(2)).count() as u16;
        for &input in self.used.keys() {
            if input == Input::GroupId(0) {
                next = INITIAL_SCALARS - group_ids;
            }
            let (is_enabled, size, elsewhere) = match input {
                Input::Dispatch => (&mut enabled.dispatch_pointer, 2, 4),
                Input::Queue => (&mut enabled.queue_pointer, 2, 6),
                Input::Arguments => (&mut enabled.kernarg_pointer, 2, 8),
                Input::DispatchId => (&mut enabled.dispatch_id, 2, 10),
                Input::GroupId(dimension) => (&mut enabled.work_group_ids[dimension as usize], 1, 12 + dimension),
                _ => {
                    frame.inputs.push(match input {
                        Input::ItemIds => v(if self.is_kernel { 0 } else { 31 }),
                        Input::FrameBase => base,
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
        frame.inputs.extend(declared);
        function.arguments = self.used.into_values().chain(self.declared).collect();
        for (position, argument) in (0..).zip(function.arguments.clone()) {
            function[argument] = function[argument].with_extra(position);
        }
    }
}

fn add_hidden_arguments(frame: &mut Frame, start: u32) {
    if std::mem::replace(&mut frame.kernarg_size, start + HIDDEN_ARGUMENTS_SIZE) <= start {
        let describe = |(kind, offset, size)| KernelArgument {
            offset: start + offset,
            size,
            align: size,
            kind,
            ..KernelArgument::default()
        };
        frame.arguments.extend(HIDDEN_ARGUMENTS.map(describe));
    }
}

fn pointer_to(builder: &mut Builder, segment: Value, offset: u64, ty: Type) -> Value {
    let address = builder.binary_with(Op::Add, segment, offset as i64);
    builder.cast(Op::IntToPtr, address, ty)
}

/// What is smaller than a word is cut out of one.
fn load(builder: &mut Builder, segment: Value, offset: u64, ty: Type, size: u64) -> Value {
    if ty.lanes() > 1 && matches!(ty.width(), 8 | 16) && size >= 4 && !ty.total_width().is_multiple_of(32) {
        let padded = load(builder, segment, offset, ty.with_lanes(ty.lanes().next_multiple_of(32 / ty.width())), size);
        return super::words::with_length(builder, padded, ty.lanes());
    }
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
