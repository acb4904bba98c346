//! The way of one function from selection to encoded machine code.
//!
//! Vector registers live along the graph that each lane sees, so they are assigned first, on that graph. Then it is
//! turned into the graph that the wave runs, with its masks, and scalar registers are assigned along that one.

use crate::frame::{Frame, SPILL_TEMPORARIES};
use crate::registers::{Bank, FRAME_POINTER, FUNCTION_INFO, KERNEL_INFO, RETURN_ADDRESS, s, v};
use crate::{AmdGpu, Compiled, Kernel, Settings, emit, flow, operands, passes, rows};
use lemmac_codegen::machine::MachineFunction;
use lemmac_codegen::regalloc::Allocator;
use lemmac_codegen::{Allocated, Options};
use lemmac_ir::{Function, Level, Module, Observer, Result};

#[derive(Clone, Copy)]
enum Pass {
    Local(fn(&mut MachineFunction)),
    Operands,
    Allocate(Bank),
    Masks,
}

const PIPELINE: [(Pass, &str, Level); 9] = [
    (Pass::Local(passes::number), "machine-cse", Level::O1),
    (Pass::Local(passes::merge_accesses), "load-store-vectorizer", Level::O1),
    (Pass::Local(passes::schedule), "machine-scheduler", Level::O1),
    (Pass::Operands, "split-operands", Level::O0),
    (Pass::Local(passes::tie_accumulators), "tie-accumulators", Level::O1),
    (Pass::Allocate(Bank::Vector), "regalloc-vector", Level::O0),
    (Pass::Masks, "exec-masks", Level::O0),
    (Pass::Local(passes::assign_vcc), "assign-vcc", Level::O1),
    (Pass::Allocate(Bank::Scalar), "regalloc-scalar", Level::O0),
];

/// The names that `-print-after` takes, beside those of the shared passes.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PIPELINE.iter().map(|row| row.1)
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Worker {
    shared: lemmac_codegen::Worker,
    allocator: Allocator,
}

impl Worker {
    pub fn compile(
        &mut self,
        target: &AmdGpu,
        module: &Module,
        function: Function,
        options: &Options,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Compiled> {
        let (function, mut frame, machine) = self.shared.select(target, module, function, options, observer)?;
        frame.vector_limit = settings.vector_limit(module, function.id);
        reserve_registers(machine, &frame);
        for &(pass, name, _) in PIPELINE.iter().filter(|row| row.2 <= options.level) {
            observer.time(name, || run(pass, machine, &frame, &mut self.allocator, options.check_allocation))?;
            if observer.is_active() {
                observer.after_machine_pass(name, &function, &|| machine.listing(&rows::ROWS));
            }
        }
        let order: Vec<_> = machine.block_ids().collect();
        let allocated = Allocated {
            wants_placement: false,
            module,
            function: &function,
            machine,
            frame: &frame,
            order: &order,
            wants_listing: options.listing,
        };
        let is_cu_mode = settings.is_cu_mode(module, &module[function.id]);
        let (code, usage) = observer.time("encode", || emit::function(&allocated, is_cu_mode))?;
        let kernel = frame.is_kernel.then(|| Kernel::new(module, function.id, &frame, settings));
        Ok(Compiled { function: code, usage, kernel })
    }
}

/// The last vector registers are kept for breaking cycles, for far offsets, and for the lanes that scalars spill to.
/// Any 16 include 8 that survive calls.
fn reserve_registers(machine: &mut MachineFunction, frame: &Frame) {
    let scalars = machine.classes.iter().filter(|&&class| crate::registers::bank_of(class) == Bank::Scalar).count();
    let for_lanes = (scalars / 64).clamp(2, 12) as u16;
    let spare = if frame.calls.is_empty() {
        for_lanes + frame.holders_for_saves() + SPILL_TEMPORARIES
    } else {
        2 * for_lanes.next_multiple_of(8)
    };
    machine.reserved = (frame.vector_limit - spare..256).map(v).collect();
    if frame.moves_stack() || !frame.is_kernel {
        machine.reserved.extend((RETURN_ADDRESS.0..=FRAME_POINTER.0).map(s));
    }
}

fn run(
    pass: Pass,
    machine: &mut MachineFunction,
    frame: &Frame,
    allocator: &mut Allocator,
    checks: bool,
) -> Result<()> {
    match pass {
        Pass::Local(pass) => {
            pass(machine);
            Ok(())
        }
        Pass::Operands => operands::split(machine),
        Pass::Allocate(bank) => {
            allocator.run_bank(machine, if frame.is_kernel { &KERNEL_INFO } else { &FUNCTION_INFO }, bank as u8, checks)
        }
        Pass::Masks => flow::linearize(machine, &frame.shape),
    }
}
