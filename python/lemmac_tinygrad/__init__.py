"""tinygrad on lemmac: compilers for its AMD kernels, and a device that launches them on the simulator."""

from .compilers import CommandCompiler, lemmac, llvm, use_compiler
from .device import DEVICE, SimulatorError, launches, use_simulator

__all__ = ["DEVICE", "CommandCompiler", "SimulatorError", "launches", "lemmac", "llvm", "use_simulator", "use_compiler"]
