//! What the metadata and the descriptor say about a kernel. Where both say it, they have to agree.

use crate::number::Mode;
use crate::{Error, Result};
use rmpv::Value;

const LARGEST_KERNARG_SEGMENT: u64 = 1 << 20;
const DEEPEST_METADATA: usize = 32;

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// Those that a launch has to supply, in order.
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u32; 3]>,
    /// The vector registers that the metadata claims. The descriptor grants them in eights.
    pub vector_registers: u32,
    pub(crate) hidden: Vec<Parameter>,
    pub(crate) kernarg_size: usize,
    pub(crate) largest_group: u64,
    pub(crate) needs_whole_groups: bool,
    pub(crate) descriptor: Descriptor,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<String>,
    /// The type in the source, which only OpenCL's front end records.
    pub type_name: Option<String>,
    pub kind: ParameterKind,
    pub size: usize,
    pub(crate) offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Buffer,
    Value,
    /// A pointer to LDS that the launch sets aside.
    Local {
        alignment: u32,
    },
    /// Any other `.value_kind`.
    Other(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    /// Its own offset in the image.
    pub offset: usize,
    bytes: [u8; 64],
}

impl Descriptor {
    fn field(&self, byte: usize, start: u32, width: u32) -> u32 {
        let word = u32::from_le_bytes(std::array::from_fn(|index| self.bytes[byte + index]));
        word >> start & u32::MAX >> (32 - width)
    }

    pub fn lds_size(&self) -> u32 {
        self.field(0, 0, 32)
    }

    pub fn scratch_size(&self) -> u32 {
        self.field(4, 0, 32)
    }

    /// The offset of the first instruction in the image.
    pub fn entry(&self) -> u64 {
        (u64::from(self.field(20, 0, 32)) << 32 | u64::from(self.field(16, 0, 32))).wrapping_add(self.offset as u64)
    }

    pub fn vector_registers(&self) -> u32 {
        8 * (self.field(48, 0, 6) + 1)
    }

    pub fn mode(&self) -> Mode {
        Mode(self.field(48, 12, 8) | self.field(48, 21, 1) << 8 | self.field(48, 23, 1) << 9)
    }

    pub fn is_in_cu_mode(&self) -> bool {
        self.field(48, 29, 1) == 0
    }

    pub fn has_scratch(&self) -> bool {
        self.field(52, 0, 1) != 0
    }

    pub fn user_register_count(&self) -> u32 {
        self.field(52, 1, 5)
    }

    /// For axes 0 to 2 the work-group's id, and for 3 its "info".
    pub fn wants_group_register(&self, axis: u32) -> bool {
        self.field(52, 7 + axis, 1) != 0
    }

    pub fn item_id_count(&self) -> usize {
        self.field(52, 11, 2) as usize + 1
    }

    pub fn wants_user_registers(&self, bit: u32) -> bool {
        self.field(56, bit, 1) != 0
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.field(56, 11, 1) != 0
    }
}

impl Kernel {
    /// The fixed part of a work-group's LDS, in bytes.
    pub fn lds_size(&self) -> u32 {
        self.descriptor.lds_size()
    }

    /// The fixed part of a work-item's scratch, in bytes.
    pub fn scratch_size(&self) -> u32 {
        self.descriptor.scratch_size()
    }

    /// Refuses what a launch could not honour.
    pub(crate) fn check_supported(&self) -> Result<()> {
        let descriptor = &self.descriptor;
        let refusals = [
            (descriptor.field(56, 10, 1) == 0, "is for wave64, and only wave32 is supported"),
            (descriptor.field(48, 26, 1) != 0, "asks for FP16_OVFL, which is not simulated"),
            (descriptor.field(56, 16, 16) != 0, "asks for preloaded arguments, which RDNA 3 lacks"),
            (descriptor.field(56, 0, 7) & 0b10_0001 != 0, "asks for registers to set up scratch, which RDNA 3 lacks"),
            (descriptor.vector_registers() > 256, "asks for more than 256 vector registers"),
            (
                descriptor.vector_registers() < self.vector_registers,
                "is granted fewer vector registers by its descriptor than its metadata counts",
            ),
            (!descriptor.offset.is_multiple_of(64), "has a descriptor that is not aligned to 64 bytes"),
            (!descriptor.entry().is_multiple_of(256), "has code that is not aligned to 256 bytes"),
        ];
        match refusals.iter().find(|(applies, _)| *applies) {
            Some((_, reason)) => fail!("the kernel '{}' {reason}", self.name),
            None => Ok(()),
        }
    }
}

fn required<'a, T>(map: &'a Value, key: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
    read(&map[key]).ok_or_else(|| Error(format!("the metadata has no valid '{key}'")))
}

fn small(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

pub(crate) fn read_kernels(mut note: &[u8], image: &[u8], find: &dyn Fn(&str) -> Option<usize>) -> Result<Vec<Kernel>> {
    let metadata = rmpv::decode::read_value_with_max_depth(&mut note, DEEPEST_METADATA)
        .map_err(|error| Error(format!("the metadata is not valid MessagePack: {error}")))?;
    required(&metadata, "amdhsa.kernels", Value::as_array)?.iter().map(|map| read_kernel(map, image, find)).collect()
}

fn read_kernel(map: &Value, image: &[u8], find: &dyn Fn(&str) -> Option<usize>) -> Result<Kernel> {
    let (name, symbol) = (required(map, ".name", Value::as_str)?, required(map, ".symbol", Value::as_str)?);
    let descriptor =
        find(symbol).and_then(|offset| Some(Descriptor { offset, bytes: *image.get(offset..)?.first_chunk()? }));
    let Some(descriptor) = descriptor else { fail!("the descriptor '{symbol}' is missing") };
    let sizes = [
        (".group_segment_fixed_size", descriptor.lds_size()),
        (".private_segment_fixed_size", descriptor.scratch_size()),
    ];
    for (key, described) in sizes {
        let listed = required(map, key, small)?;
        if listed != described {
            fail!("the {key} of '{name}' is {listed} in the metadata, but {described} in the descriptor");
        }
    }
    let kernarg_size =
        required(map, ".kernarg_segment_size", |size| size.as_u64().filter(|&size| size <= LARGEST_KERNARG_SEGMENT))?
            as usize;
    let all = map[".args"].as_array().into_iter().flatten().map(read_parameter).collect::<Result<Vec<_>>>()?;
    if all.iter().any(|parameter| parameter.offset + parameter.size > kernarg_size) {
        fail!("an argument of '{name}' lies outside its kernarg segment");
    }
    let (hidden, parameters) = all
        .into_iter()
        .partition(|parameter| matches!(&parameter.kind, ParameterKind::Other(kind) if kind.starts_with("hidden_")));
    let required_sizes =
        map[".reqd_workgroup_size"].as_array().map(|sizes| sizes.iter().filter_map(small).collect::<Vec<_>>());
    Ok(Kernel {
        name: name.into(),
        parameters,
        required_group_size: required_sizes.and_then(|sizes| sizes.try_into().ok()).filter(|sizes| *sizes != [0; 3]),
        vector_registers: required(map, ".vgpr_count", small)?,
        hidden,
        kernarg_size,
        largest_group: required(map, ".max_flat_workgroup_size", Value::as_u64)?,
        needs_whole_groups: map[".uniform_work_group_size"].as_u64() == Some(1),
        descriptor,
    })
}

fn read_parameter(map: &Value) -> Result<Parameter> {
    let kind = match required(map, ".value_kind", Value::as_str)? {
        "global_buffer" => ParameterKind::Buffer,
        "by_value" => ParameterKind::Value,
        "dynamic_shared_pointer" => {
            ParameterKind::Local { alignment: small(&map[".pointee_align"]).unwrap_or(1).max(1) }
        }
        other => ParameterKind::Other(other.into()),
    };
    let text = |key: &str| map[key].as_str().map(String::from);
    let (size, offset) = (required(map, ".size", small)? as usize, required(map, ".offset", small)? as usize);
    Ok(Parameter { name: text(".name"), type_name: text(".type_name"), kind, size, offset })
}
