//! What a kernel needs of the hardware, and the descriptor that says so.

use crate::Settings;
use crate::frame::{Enabled, Frame, KernelArgument};
use crate::settings::{max_group_size, required_group_size};
use lemmac_codegen::output::Descriptor;
use lemmac_ir::{Error, GlobalId, Module, Result};

/// gfx1100 and gfx1102 start a wave wrongly unless they fill this many scalar registers.
const INITIAL_SCALARS: u32 = 16;
const MAX_WAVES: u32 = 16;
const LDS_PER_UNIT: u32 = 64 << 10;
/// A wave's scratch memory has a size of 15 bits, in units of 256 bytes.
const MAX_SCRATCH: u32 = ((1 << 15) - 1) * 256 / 32;

/// The descriptor's words.
const RESOURCES_3: usize = 11;
const RESOURCES_1: usize = 12;
const RESOURCES_2: usize = 13;
const PROPERTIES: usize = 14;

/// What a function's final code takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Usage {
    pub scalars: u32,
    pub vectors: u32,
    pub scalar_spills: u32,
    pub vector_spills: u32,
    /// Bytes for each lane.
    pub scratch: u32,
    /// It needs more scratch than that, and only running it can tell how much.
    pub has_dynamic_stack: bool,
    pub code_size: u32,
}

#[derive(Debug)]
pub struct Kernel {
    pub(super) id: GlobalId,
    pub(super) usage: Usage,
    pub(super) lds_size: u32,
    pub(super) kernarg_size: u32,
    pub(super) arguments: Vec<KernelArgument>,
    pub(super) max_group_size: u32,
    pub(super) required_group_size: Option<[u32; 3]>,
    pub(super) is_cu_mode: bool,
    enabled: Enabled,
}

impl Kernel {
    pub(crate) fn new(module: &Module, id: GlobalId, frame: &Frame, settings: &Settings) -> Self {
        Self {
            id,
            usage: Usage::default(),
            lds_size: frame.lds_size,
            kernarg_size: frame.kernarg_size,
            arguments: frame.arguments.clone(),
            max_group_size: max_group_size(module, id),
            required_group_size: required_group_size(module, id),
            is_cu_mode: settings.is_cu_mode(module, &module[id]),
            enabled: frame.enabled,
        }
    }

    /// `usage` includes that of its callees.
    pub(super) fn with_usage(self, module: &Module, usage: Usage) -> Result<Self> {
        for (size, limit, memory) in [(usage.scratch, MAX_SCRATCH, "scratch"), (self.lds_size, LDS_PER_UNIT, "LDS")] {
            if size > limit {
                let name = module[self.id].display_name();
                let cause = format!("the kernel '{name}' needs {size} bytes of {memory}; the limit is {limit}");
                return Err(Error::at(module[self.id].offset, cause));
            }
        }
        let usage = Usage { scalars: usage.scalars.max(INITIAL_SCALARS), vectors: usage.vectors.max(1), ..usage };
        Ok(Self { usage, ..self })
    }

    /// The fields that an assembler has a directive for: the name, the word, the lowest bit and the value.
    fn fields(&self) -> [(&'static str, usize, u32, u32); 23] {
        let Self { enabled, usage, .. } = self;
        let [has_x, has_y, has_z] = enabled.work_group_ids.map(u32::from);
        [
            ("group_segment_fixed_size", 0, 0, self.lds_size),
            ("private_segment_fixed_size", 1, 0, usage.scratch),
            ("kernarg_size", 2, 0, self.kernarg_size),
            ("inst_pref_size", RESOURCES_3, 4, usage.code_size.div_ceil(128).min(63)),
            ("float_denorm_mode_32", RESOURCES_1, 16, 3),
            ("float_denorm_mode_16_64", RESOURCES_1, 18, 3),
            ("dx10_clamp", RESOURCES_1, 21, 1),
            ("ieee_mode", RESOURCES_1, 23, 1),
            ("workgroup_processor_mode", RESOURCES_1, 29, u32::from(!self.is_cu_mode)),
            ("memory_ordered", RESOURCES_1, 30, 1),
            ("forward_progress", RESOURCES_1, 31, 1),
            ("enable_private_segment", RESOURCES_2, 0, u32::from(usage.scratch > 0 || usage.has_dynamic_stack)),
            ("user_sgpr_count", RESOURCES_2, 1, INITIAL_SCALARS - has_x - has_y - has_z),
            ("system_sgpr_workgroup_id_x", RESOURCES_2, 7, has_x),
            ("system_sgpr_workgroup_id_y", RESOURCES_2, 8, has_y),
            ("system_sgpr_workgroup_id_z", RESOURCES_2, 9, has_z),
            ("system_vgpr_workitem_id", RESOURCES_2, 11, enabled.work_item_dimensions.saturating_sub(1).into()),
            ("user_sgpr_dispatch_ptr", PROPERTIES, 1, enabled.dispatch_pointer.into()),
            ("user_sgpr_queue_ptr", PROPERTIES, 2, enabled.queue_pointer.into()),
            ("user_sgpr_kernarg_segment_ptr", PROPERTIES, 3, enabled.kernarg_pointer.into()),
            ("user_sgpr_dispatch_id", PROPERTIES, 4, enabled.dispatch_id.into()),
            ("wavefront_size32", PROPERTIES, 10, 1),
            ("uses_dynamic_stack", PROPERTIES, 11, usage.has_dynamic_stack.into()),
        ]
    }

    pub(super) fn descriptor(&self, for_text: bool) -> Descriptor {
        let Usage { scalars, vectors, .. } = self.usage;
        let mut words = [0u32; 16];
        words[RESOURCES_1] = vectors.div_ceil(8) - 1;
        let mut text = format!("\t\t.amdhsa_next_free_vgpr {vectors}\n\t\t.amdhsa_next_free_sgpr {scalars}\n");
        for (name, word, shift, value) in self.fields() {
            words[word] |= value << shift;
            text.extend(for_text.then(|| format!("\t\t.amdhsa_{name} {value}\n")));
        }
        Descriptor { kernel: self.id, bytes: words.into_iter().flat_map(u32::to_le_bytes).collect(), text }
    }

    /// How many of its waves a SIMD can hold at once, in work-groups of the largest size.
    fn occupancy(&self, settings: &Settings) -> u32 {
        let file = settings.chip.register_file;
        let by_registers = file / self.usage.vectors.next_multiple_of(file / 64);
        let units = if self.is_cu_mode { 1 } else { 2 };
        let groups = (units * LDS_PER_UNIT).checked_div(self.lds_size.next_multiple_of(512));
        let by_lds = groups.map_or(MAX_WAVES, |groups| (groups * self.max_group_size.div_ceil(32)).div_ceil(2 * units));
        by_registers.min(by_lds).clamp(1, MAX_WAVES)
    }

    /// One line, for `-stats`.
    pub fn statistics(&self, module: &Module, settings: &Settings) -> String {
        let Usage { scalars, vectors, scratch, code_size, .. } = self.usage;
        format!(
            "kernel {}: {vectors} VGPRs, {scalars} SGPRs, {scratch} bytes of scratch, {} bytes of LDS, \
             {code_size} bytes of code, occupancy {}\n",
            module[self.id].display_name(),
            self.lds_size,
            self.occupancy(settings),
        )
    }
}
