//! The note that tells a run-time library how to launch each kernel, as MessagePack and as the assembler's YAML.

use super::Kernel;
use crate::frame::KernelArgument;
use lemmac_ir::Module;
use rmpv::Value;

const NOTE_TYPE: u32 = 32;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";

/// Leaves out what is nil. The keys are sorted, as an assembler sorts them.
fn map<const N: usize>(mut entries: [(&str, Value); N]) -> Value {
    entries.sort_by_key(|entry| entry.0);
    Value::Map(entries.into_iter().filter(|entry| !entry.1.is_nil()).map(|(key, value)| (key.into(), value)).collect())
}

fn optional(value: Option<impl Into<Value>>) -> Value {
    value.map_or(Value::Nil, Into::into)
}

fn of_argument(argument: &KernelArgument) -> Value {
    map([
        (".address_space", optional(argument.address_space)),
        (".name", optional(Some(argument.name.as_str()).filter(|name| !name.is_empty()))),
        (".offset", argument.offset.into()),
        (".pointee_align", optional(argument.pointee_align)),
        (".size", argument.size.into()),
        (".value_kind", argument.kind.into()),
    ])
}

fn of_kernel(module: &Module, kernel: &Kernel) -> Value {
    let Kernel { usage, arguments, .. } = kernel;
    let name = module[kernel.id].display_name();
    let name = name.strip_prefix('\x01').unwrap_or(&name);
    let is_uniform = module.attributes(kernel.id).function.string("uniform-work-group-size") == Some(b"true");
    map([
        (".args", Value::Array(arguments.iter().map(of_argument).collect())),
        (".group_segment_fixed_size", kernel.lds_size.into()),
        (".kernarg_segment_align", arguments.iter().map(|argument| argument.align).fold(4, u32::max).into()),
        (".kernarg_segment_size", kernel.kernarg_size.into()),
        (".max_flat_workgroup_size", kernel.max_group_size.into()),
        (".name", name.into()),
        (".private_segment_fixed_size", usage.scratch.into()),
        (".reqd_workgroup_size", optional(kernel.required_group_size.map(|sizes| sizes.map(Value::from).to_vec()))),
        (".sgpr_count", usage.scalars.into()),
        (".sgpr_spill_count", usage.scalar_spills.into()),
        (".symbol", format!("{name}.kd").into()),
        (".uniform_work_group_size", optional(is_uniform.then_some(1))),
        (".uses_dynamic_stack", usage.has_dynamic_stack.into()),
        (".vgpr_count", usage.vectors.into()),
        (".vgpr_spill_count", usage.vector_spills.into()),
        (".wavefront_size", 32.into()),
        (".workgroup_processor_mode", u32::from(!kernel.is_cu_mode).into()),
    ])
}

pub fn of_module(module: &Module, kernels: &[Kernel], target: &str) -> Value {
    map([
        ("amdhsa.kernels", Value::Array(kernels.iter().map(|kernel| of_kernel(module, kernel)).collect())),
        ("amdhsa.target", target.into()),
        ("amdhsa.version", Value::Array(vec![1.into(), 2.into()])),
    ])
}

pub fn note(metadata: &Value) -> Vec<u8> {
    let mut packed = Vec::new();
    rmpv::encode::write_value(&mut packed, metadata).expect("writing to memory cannot fail");
    let header = [c"AMDGPU".count_bytes() as u32 + 1, packed.len() as u32, NOTE_TYPE].map(u32::to_le_bytes);
    let mut note = [header.as_flattened(), NOTE_OWNER, &packed].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    note
}

pub fn text(metadata: &Value) -> String {
    format!("\t.amdgpu_metadata\n---{}\n...\n\t.end_amdgpu_metadata\n", yaml(metadata, 0))
}

/// What follows a key's colon or an element's dash.
fn yaml(value: &Value, indent: usize) -> String {
    let line = |head: String, value| format!("\n{:indent$}{head}{}", "", yaml(value, indent + 2));
    match value {
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| line(format!("{}:", key.as_str().unwrap_or_default()), value)).collect()
        }
        Value::Array(elements) if elements.is_empty() => " []".into(),
        Value::Array(elements) => elements.iter().map(|element| line("-".into(), element)).collect(),
        // Without the tag, a name such as `n` or `1` would be read as a boolean or a number.
        Value::String(text) => {
            let escape = |letter: char| match letter {
                '"' | '\\' | ';' | '\0'..' ' => format!("\\x{:02x}", u32::from(letter)),
                _ => letter.into(),
            };
            format!(" !str \"{}\"", text.as_str().unwrap_or_default().chars().map(escape).collect::<String>())
        }
        other => format!(" {other}"),
    }
}
