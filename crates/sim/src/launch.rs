//! What a run time does before a kernel starts: it checks the sizes, and lays out the kernarg segment and the
//! dispatch packet.

use crate::dispatch::{Counts, Dispatch};
use crate::kernel::{Kernel, Parameter, ParameterKind};
use crate::memory::{Global, IMAGE_BASE, PRIVATE_APERTURE, Region, SHARED_APERTURE};
use crate::ordering::Ordering;
use crate::{CodeObject, Result};

const LDS_SIZE: u64 = 65536;
const LARGEST_GROUP: u64 = 1024;
/// The most scratch that the hardware can give a lane of a wave32.
const LARGEST_SCRATCH: u64 = 262_136;
const KERNARG_ALIGNMENT: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Global memory. The run leaves its contents here, even if it fails.
    Buffer(Vec<u8>),
    /// Little-endian bytes, as many as the parameter has. For a pointer, eight zeros mean null.
    Value(Vec<u8>),
    /// This many bytes of LDS.
    Local(u32),
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// In work-items, as in HSA and OpenCL.
    pub grid: [u32; 3],
    pub group_size: [u32; 3],
    /// Bytes of LDS after the kernel's fixed ones, for an array of no size.
    pub dynamic_lds: u32,
    /// Bytes of scratch after a work-item's fixed ones, if the kernel has a dynamic stack.
    pub dynamic_stack: u32,
    /// The most instructions that all waves together may execute, waits and hints included.
    pub step_limit: u64,
    /// Also stop where the hardware needs a wait or a gap between two instructions. On by default.
    pub check_hazards: bool,
    /// Also stop where a wave reads another's store without the memory model's waits and invalidations. Off by
    /// default, since it is slow and also stops at a race that the kernel means to have.
    pub check_ordering: bool,
}

impl Launch {
    pub const DEFAULT_DYNAMIC_STACK: u32 = 16384;
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

    pub fn new(grid: [u32; 3], group_size: [u32; 3]) -> Self {
        Self {
            grid,
            group_size,
            dynamic_lds: 0,
            dynamic_stack: Self::DEFAULT_DYNAMIC_STACK,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            check_hazards: true,
            check_ordering: false,
        }
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        let Self { grid, group_size, .. } = self;
        if grid.contains(&0) || group_size.contains(&0) {
            fail!("the grid and the work-group need at least one work-item along each axis");
        }
        let items = group_size.iter().fold(1_u64, |items, &size| items.saturating_mul(size.into()));
        let largest = kernel.largest_group.min(LARGEST_GROUP);
        if let Some(required) = kernel.required_group_size.filter(|required| required != group_size) {
            fail!("the kernel requires work-groups of {required:?}, not {group_size:?}");
        }
        if items > largest {
            fail!("the kernel allows at most {largest} work-items in a work-group, not {items}");
        }
        if kernel.needs_whole_groups && (0..3).any(|axis| grid[axis] % group_size[axis] != 0) {
            fail!("the kernel requires whole work-groups, but {group_size:?} does not divide the grid {grid:?}");
        }
        Ok(())
    }

    fn dimensions(&self) -> u64 {
        (0..3).rfind(|&axis| self.grid[axis] > 1 || self.group_size[axis] > 1).unwrap_or(0) as u64 + 1
    }

    /// Offsets are zero, and the services of a run time, such as `printf`'s buffer, are null.
    fn hidden_argument(&self, kind: &str, dynamic_lds: u64) -> u64 {
        let (stem, axis) = kind.rsplit_once('_').unwrap_or_default();
        match (stem, ["x", "y", "z"].iter().position(|name| *name == axis)) {
            ("hidden_block_count", Some(axis)) => (self.grid[axis] / self.group_size[axis]).into(),
            ("hidden_group_size", Some(axis)) => self.group_size[axis].into(),
            ("hidden_remainder", Some(axis)) => (self.grid[axis] % self.group_size[axis]).into(),
            _ if kind == "hidden_grid_dims" => self.dimensions(),
            _ if kind == "hidden_dynamic_lds_size" => dynamic_lds,
            _ if kind == "hidden_private_base" => PRIVATE_APERTURE >> 32,
            _ if kind == "hidden_shared_base" => SHARED_APERTURE >> 32,
            _ => 0,
        }
    }

    fn packet(&self, kernel: &Kernel, kernarg: u64, lds_size: u64, scratch_size: u64) -> Vec<u8> {
        // A kernel dispatch, with fences of system scope on both sides.
        const HEADER: u64 = 2 | 2 << 9 | 2 << 11;
        let mut fields = vec![(HEADER, 2), (self.dimensions(), 2)];
        fields.extend(self.group_size.map(|size| (size.into(), 2)));
        fields.push((0, 2));
        fields.extend(self.grid.map(|size| (size.into(), 4)));
        let descriptor = IMAGE_BASE + kernel.descriptor.offset as u64;
        fields.extend([(scratch_size, 4), (lds_size, 4), (descriptor, 8), (kernarg, 8), (0, 8), (0, 8)]);
        fields.iter().flat_map(|(value, size)| value.to_le_bytes().into_iter().take(*size)).collect()
    }
}

impl Parameter {
    /// Such as "argument 2 (count)". They count from 1.
    pub fn describe(&self, index: usize) -> String {
        format!("argument {}{}", index + 1, self.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default())
    }

    fn check(&self, index: usize, argument: &Argument) -> Result<()> {
        let wanted = match (&self.kind, argument) {
            (ParameterKind::Buffer, Argument::Buffer(_)) | (ParameterKind::Local { .. }, Argument::Local(_)) => {
                return Ok(());
            }
            (ParameterKind::Buffer, Argument::Value(bytes)) if *bytes == [0; 8] => return Ok(()),
            (ParameterKind::Value, Argument::Value(bytes)) if bytes.len() == self.size => return Ok(()),
            (ParameterKind::Buffer, _) => "a buffer".into(),
            (ParameterKind::Value, _) => format!("a value of {} bytes", self.size),
            (ParameterKind::Local { .. }, _) => "an amount of LDS".into(),
            (ParameterKind::Other(kind), _) => format!("of the kind '{kind}', which is not supported"),
        };
        fail!("{} has to be {wanted}", self.describe(index))
    }

    fn put(&self, kernarg: &mut [u8], bytes: &[u8]) {
        let size = self.size.min(bytes.len());
        kernarg[self.offset..][..size].copy_from_slice(&bytes[..size]);
    }
}

impl CodeObject {
    /// Runs one of this object's kernels to its end. Its global variables start afresh in every run.
    pub fn run(&self, kernel: &Kernel, launch: &Launch, arguments: &mut [Argument]) -> Result<Counts> {
        kernel.check_supported()?;
        launch.check(kernel)?;
        if arguments.len() != kernel.parameters.len() {
            fail!("the kernel '{}' takes {} arguments, not {}", kernel.name, kernel.parameters.len(), arguments.len());
        }
        for (index, (parameter, argument)) in kernel.parameters.iter().zip(&*arguments).enumerate() {
            parameter.check(index, argument)?;
        }
        let image =
            Region { name: "the code object".into(), bytes: self.image.clone(), writable: self.writable.clone() };
        let ordering = launch.check_ordering.then(|| Ordering::new(kernel.descriptor.is_in_cu_mode()));
        let mut global = Global { regions: vec![image], ordering };
        let outcome =
            prepare(kernel, launch, arguments, &mut global).and_then(|dispatch| dispatch.run(self, &mut global));
        let mut buffers = global.regions.into_iter().skip(1);
        for argument in arguments {
            if let Argument::Buffer(bytes) = argument {
                *bytes = buffers.next().map(|region| region.bytes).unwrap_or_default();
            }
        }
        outcome
    }
}

/// Moves the buffers into global memory, in order, even if it then fails.
fn prepare<'a>(
    kernel: &'a Kernel,
    launch: &'a Launch,
    arguments: &mut [Argument],
    global: &mut Global,
) -> Result<Dispatch<'a>> {
    let mut kernarg = vec![0; kernel.kernarg_size.next_multiple_of(KERNARG_ALIGNMENT)];
    let mut lds_size = u64::from(kernel.lds_size()) + u64::from(launch.dynamic_lds);
    for (index, (parameter, argument)) in kernel.parameters.iter().zip(arguments).enumerate() {
        match argument {
            Argument::Buffer(bytes) => {
                let address =
                    global.add(format!("the buffer of {}", parameter.describe(index)), std::mem::take(bytes), true);
                parameter.put(&mut kernarg, &address.to_le_bytes());
            }
            Argument::Value(bytes) => parameter.put(&mut kernarg, bytes),
            Argument::Local(size) => {
                if let ParameterKind::Local { alignment } = parameter.kind {
                    lds_size = lds_size.next_multiple_of(alignment.into());
                }
                parameter.put(&mut kernarg, &lds_size.to_le_bytes());
                lds_size += u64::from(*size);
            }
        }
    }
    for parameter in &kernel.hidden {
        if let ParameterKind::Other(kind) = &parameter.kind {
            parameter.put(
                &mut kernarg,
                &launch.hidden_argument(kind, lds_size - u64::from(kernel.lds_size())).to_le_bytes(),
            );
        }
    }
    let descriptor = &kernel.descriptor;
    let dynamic_stack = if descriptor.has_dynamic_stack() { launch.dynamic_stack.into() } else { 0 };
    let scratch_size = if descriptor.has_scratch() { u64::from(kernel.scratch_size()) + dynamic_stack } else { 0 };
    if lds_size > LDS_SIZE {
        fail!("a work-group needs {lds_size} bytes of LDS, and can have {LDS_SIZE}");
    }
    if scratch_size > LARGEST_SCRATCH {
        fail!("a work-item needs {scratch_size} bytes of scratch, and can have {LARGEST_SCRATCH}");
    }
    let kernarg = global.add("the kernarg segment".into(), kernarg, false);
    let packet =
        global.add("the dispatch packet".into(), launch.packet(kernel, kernarg, lds_size, scratch_size), false);
    let queue = global.add("the queue, which is not simulated".into(), Vec::new(), false);
    let dispatch_id = 0;
    let offered = [(1, packet, 2), (2, queue, 2), (3, kernarg, 2), (4, dispatch_id, 2), (6, scratch_size, 1)];
    let wanted = offered.into_iter().filter(|(bit, ..)| descriptor.wants_user_registers(*bit));
    let user_registers: Vec<u32> =
        wanted.flat_map(|(_, value, words)| (0..words).map(move |word| (value >> (32 * word)) as u32)).collect();
    if user_registers.len() > descriptor.user_register_count() as usize {
        fail!(
            "the descriptor asks for {} user SGPRs, but counts {}",
            user_registers.len(),
            descriptor.user_register_count()
        );
    }
    Ok(Dispatch { kernel, launch, user_registers, lds_size, scratch_size })
}
