//! Turns what is particular to GPU programs into plain integers and accesses, before the shared preparation.
//!
//! Afterwards every access says which space it goes to, pointers of 32 bits are integers, LDS variables and `alloca`s
//! are offsets, and a kernel's arguments are the registers that it starts with.

mod bfloat;
mod calls;
mod counters;
mod division;
mod inputs;
mod mathematics;
mod module;
mod neighbours;
mod objects;
mod pointers;
mod spaces;
mod transfers;
mod words;

pub use inputs::IMPLICIT_INPUTS;
pub use module::prepare_module;

use crate::frame::Frame;
use crate::program::Program;
use lemmac_codegen::prepare::build::Build;
use lemmac_ir::{Builder, Convention, Error, Function, GlobalKind, Level, Module, Op, Result, Type, Value};

pub const KERNEL: Convention = Convention(91);
pub const LOCAL_ADDRESS_SPACE: u32 = 3;
const PRIVATE_POINTER: Type = Type::ptr(5);

pub fn run(module: &Module, program: &Program, function: &mut Function, frame: &mut Frame, level: Level) -> Result<()> {
    let GlobalKind::Function { convention, .. } = module[function.id].kind else { return Ok(()) };
    frame.is_kernel = convention == KERNEL;
    if !frame.is_kernel && !calls::is_supported(convention) {
        return Err(refuse(module, function, Value::NONE, format_args!("calling convention {}", convention.0)));
    }
    let mut reachable = Vec::new();
    function.reverse_postorder(&mut reachable);
    function.remove_unreachable_blocks(&reachable);
    objects::expand_constant_expressions(function);
    function.flatten_addresses(&module.types);
    let stack_arguments =
        if frame.is_kernel { Value::NONE } else { calls::lower_own_signature(module, function, frame)? };
    objects::lower_dynamic_allocas(module, function, frame);
    calls::lower_calls(module, function, frame)?;
    mathematics::expand(module, function);
    transfers::expand(function);
    if level > Level::O0 {
        counters::merge(function);
        neighbours::share_addresses(function, &module.types);
        division::add_short_paths(function);
    }
    let spaces = spaces::Spaces::infer(module, function, frame.is_kernel);
    spaces.label_accesses(module, function, level)?;
    let mut inputs = inputs::Inputs::new(module, function, frame.is_kernel);
    pointers::narrow(module, function, &spaces, &mut inputs)?;
    objects::place_variables(module, program, function, frame)?;
    objects::place_allocas(module, function, frame, &mut inputs, stack_arguments)?;
    inputs.finish(module, program, function, frame)?;
    bfloat::lower(module, function)
}

/// Calls an intrinsic that reads other lanes, which the module need not declare.
fn across_lanes(builder: &mut Builder, name: &'static str, ty: Type, arguments: &[Value]) -> Value {
    builder.call_library(name, ty, arguments)
}

fn all_values(function: &Function) -> impl Iterator<Item = Value> + use<> {
    (0..function.value_count()).map(Value::new)
}

fn is_placed(function: &Function, value: Value) -> bool {
    function.op(value) > Op::Forward && function[value].block().is_some()
}

/// Where code that makes operand `index` of `user` must go.
fn place_of_use(function: &Function, user: Value, index: usize) -> Value {
    if function.op(user) == Op::Phi {
        function.last(function.predecessors(function[user].block())[index].block)
    } else {
        user
    }
}

#[cold]
fn refuse(module: &Module, function: &Function, value: Value, what: impl std::fmt::Display) -> Error {
    let global = &module[function.id];
    let offset = value.is_some().then(|| function.input_offset(value)).flatten().or(global.offset);
    Error::at(offset, format!("{what} is not supported on AMDGPU (in function '{}')", global.display_name()))
}
