//! `lemmac run`: launches a kernel on the simulator. Outputs are written only after the kernel has ended well.

mod npy;
mod values;

use crate::failure::{Failure, report};
use crate::files::{Input, write_output};
use clap::{Args, ValueEnum};
use lemmac_sim::{Argument, CodeObject, Counts, Kernel, Launch};
use std::path::PathBuf;
use values::Given;

pub const HELP: &str = "\
Give one ARG for each of the kernel's parameters, in order:
  in:FILE.npy               a buffer that starts as this array
  out:TYPE:SHAPE:FILE.npy   a buffer that starts as zeros and is saved, such as out:f32:64x64:c.npy
  inout:FILE.npy            a buffer that is saved back to its file
  inout:IN.npy:OUT.npy      a buffer that is saved to another file
  TYPE:VALUE[,VALUE...]     a scalar or a vector, such as i32:-7, u64:0xff or f32:1,0.5
  value:FILE.npy            an array's bytes, passed by value
  lds:BYTES                 a pointer to that much LDS
  null                      a null pointer to global memory
TYPE is bool, i8 to i64, u8 to u64, f16, f32 or f64; a scalar can also be bf16.

Example:
  lemmac run saxpy.o --grid 1024 --group-size 64 f32:2 in:x.npy inout:y.npy

Exit status:
  0   success
  1   the kernel did what it must not, or a file is bad, or does not fit the launch
  2   a bad command line
  70  a bug in lemmac";

#[derive(Args)]
pub struct Arguments {
    /// A code object for gfx1100 to gfx1103, relocatable or shared
    #[arg(value_name = "OBJECT")]
    object: PathBuf,
    /// The kernel's arguments; see below
    #[arg(value_name = "ARG", value_parser = values::parse)]
    arguments: Vec<Given>,
    /// The kernel to launch [default: the only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items in the whole grid [default: one work-group]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_sizes)]
    grid: Option<[u32; 3]>,
    /// The number of work-groups, in place of --grid
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_sizes, conflicts_with = "grid")]
    groups: Option<[u32; 3]>,
    /// The number of work-items in a work-group [default: what the kernel requires]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_sizes)]
    group_size: Option<[u32; 3]>,
    /// LDS after the kernel's fixed amount, for an array of no size
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Scratch after a work-item's fixed amount, if the kernel has a dynamic stack
    #[arg(long, value_name = "BYTES", default_value_t = Launch::DEFAULT_DYNAMIC_STACK)]
    dynamic_stack: u32,
    /// Stop with an error after this many instructions, in all waves together
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_STEP_LIMIT)]
    max_steps: u64,
    /// Also make these checks
    #[arg(long, value_name = "CHECK,...", value_delimiter = ',')]
    check: Vec<Check>,
    /// Print what was executed, to stderr
    #[arg(long)]
    stats: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Check {
    /// The waits and gaps that the hardware needs between certain instructions
    Hazards,
    /// The waits and cache invalidations between one wave's store and another's load
    Ordering,
}

struct Output<'a> {
    path: &'a PathBuf,
    header: npy::Header,
}

fn parse_sizes(text: &str) -> Result<[u32; 3], &'static str> {
    let sizes: Option<Vec<u32>> = text.split(',').map(|size| size.parse().ok().filter(|&size| size > 0)).collect();
    let sizes =
        sizes.filter(|sizes| sizes.len() <= 3).ok_or("give one to three positive numbers, such as 64 or 16,16")?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

#[cold]
pub fn run(options: &Arguments) -> Result<(), Failure> {
    let input = Input::read(&options.object)?;
    let in_object = |error| Failure::in_file(&input.name, error);
    let object = CodeObject::load(&input.bytes).map_err(in_object)?;
    let kernel = match (&options.kernel, object.kernels()) {
        (Some(name), _) => object.kernel(name).map_err(in_object)?,
        (None, [only]) => only,
        (None, []) => return Err(Failure::in_file(&input.name, "the code object's metadata lists no kernel")),
        (None, several) => {
            let names: Vec<_> = several.iter().map(|kernel| kernel.name.as_str()).collect();
            return Err(Failure::Usage(format!("choose a kernel with --kernel: {}", names.join(", "))));
        }
    };
    let launch = plan_launch(options, kernel)?;
    let (mut arguments, outputs): (Vec<_>, Vec<_>) = options.arguments.iter().map(load).collect::<Result<_, _>>()?;
    let paths: Vec<_> = outputs.iter().flatten().map(|output| output.path).collect();
    if let Some(index) = (0..paths.len()).find(|&index| paths[..index].contains(&paths[index])) {
        return Err(Failure::Usage(format!("two buffers would be saved to {}", paths[index].display())));
    }
    let Counts { instructions, waits, hints, waves } =
        object.run(kernel, &launch, &mut arguments).map_err(in_object)?;
    for (argument, output) in arguments.iter().zip(outputs) {
        if let (Argument::Buffer(bytes), Some(Output { path, header })) = (argument, output) {
            write_output(path, &header.write(bytes))?;
        }
    }
    if options.stats {
        report(format!("instructions {instructions}\nwaits {waits}\nhints {hints}\nwaves {waves}\n"));
    }
    Ok(())
}

fn plan_launch(options: &Arguments, kernel: &Kernel) -> Result<Launch, Failure> {
    let Some(group_size) = options.group_size.or(kernel.required_group_size) else {
        return Err(Failure::Usage("the kernel requires no particular work-group, so give --group-size".into()));
    };
    let mut grid = options.grid.unwrap_or(group_size);
    for (items, groups) in grid.iter_mut().zip(options.groups.into_iter().flatten()) {
        let too_large = || Failure::Usage("a grid has fewer than 2^32 work-items along each axis".into());
        *items = items.checked_mul(groups).ok_or_else(too_large)?;
    }
    Ok(Launch {
        grid,
        group_size,
        dynamic_lds: options.dynamic_lds,
        dynamic_stack: options.dynamic_stack,
        step_limit: options.max_steps,
        check_hazards: options.check.contains(&Check::Hazards),
        check_ordering: options.check.contains(&Check::Ordering),
    })
}

fn load(given: &Given) -> Result<(Argument, Option<Output<'_>>), Failure> {
    let read = |path| {
        let input = Input::read(path)?;
        npy::read(input.bytes).map_err(|cause| Failure::in_file(&input.name, cause))
    };
    Ok(match given {
        Given::Ready(argument) => (argument.clone(), None),
        Given::ValueFile(path) => (Argument::Value(read(path)?.1), None),
        Given::Array { input, output } => {
            let (header, bytes) = read(input)?;
            (Argument::Buffer(bytes), output.as_ref().map(|path| Output { path, header }))
        }
        Given::Zeros { header, size, output } => {
            let mut bytes = Vec::new();
            let no_room = |_| Failure::in_file(&output.display().to_string(), format!("no memory for {size} bytes"));
            bytes.try_reserve_exact(*size).map_err(no_room)?;
            bytes.resize(*size, 0);
            (Argument::Buffer(bytes), Some(Output { path: output, header: header.clone() }))
        }
    })
}
