"""tinygrad on lemmac: compilers for its AMD kernels, and a device that launches them on the simulator."""

from .compilers import CommandCompiler, lemmac, llvm, use_compiler
from .device import DEVICE, SimulatorError, launches, use_simulator
from .library import LibraryCompiler

__all__ = [
    "DEVICE",
    "CommandCompiler",
    "LibraryCompiler",
    "SimulatorError",
    "launches",
    "lemmac",
    "llvm",
    "use_simulator",
    "use_compiler",
]
