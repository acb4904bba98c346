"""A tinygrad device whose buffers are in the host's memory, and whose every launch is one `lemmac run`."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tinygrad.device import Allocator, BufferSpec, Compiled, Program, TinyELF
from tinygrad.helpers import DEV
from tinygrad.renderer.llvmir import AMDLLVMRenderer

DEVICE = "LEMMAC"

Sizes = tuple[int, int, int]


class SimulatorError(RuntimeError):
    """What `lemmac run` reported."""


@dataclass(frozen=True)
class Launch:
    kernel: str
    code_object: bytes
    instructions: int
    """Executed by all waves, without waits and hints."""


launches: list[Launch] = []
"""Every launch so far. Clear it to count from here."""


def executable() -> str:
    """The `lemmac` to run: the variable LEMMAC, or else the one on the path."""
    return os.environ.get("LEMMAC", "lemmac")


class HostAllocator(Allocator["LemmacDevice"]):
    def _alloc(self, size: int, options: BufferSpec) -> memoryview:
        return memoryview(bytearray(size))

    def _copyin(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src

    def _copyout(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src

    def _offset(self, buf: memoryview, size: int, offset: int) -> memoryview:
        return buf[offset : offset + size]


class SimulatedProgram(Program["LemmacDevice"]):
    def __init__(self, dev: "LemmacDevice", obj: TinyELF) -> None:
        self.kernel = obj

    def __call__(
        self,
        *bufs: memoryview,
        global_size: Sizes = (1, 1, 1),
        local_size: Sizes = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float:
        start = time.perf_counter()
        command = [executable(), "run", "-", "--stats", "--check=hazards,ordering"]
        command += ["--groups", ",".join(map(str, global_size)), "--group-size", ",".join(map(str, local_size))]
        widths = [dtype.itemsize * 8 for _, _, dtype, _ in self.kernel.signature[len(bufs) :]]
        scalars = [f"u{width}:{value % 2**width}" for width, value in zip(widths, vals, strict=True)]
        with tempfile.TemporaryDirectory(prefix="lemmac") as folder:
            paths = [Path(folder, f"{index}.npy") for index in range(len(bufs))]
            inputs = [np.frombuffer(buffer, np.uint8).copy() for buffer in bufs]
            for path, before in zip(paths, inputs, strict=True):
                np.save(path, before)
            command += [f"inout:{path}" for path in paths] + scalars
            result = subprocess.run(command, input=self.kernel.lib, capture_output=True)
            if result.returncode != 0:
                raise SimulatorError(result.stderr.decode(errors="replace"))
            # Two arguments can be views of one buffer, so only the bytes that changed go back.
            for path, before, buffer in zip(paths, inputs, bufs, strict=True):
                after = np.load(path)
                np.copyto(np.frombuffer(buffer, np.uint8), after, where=after != before)
        counts = dict(line.split() for line in result.stderr.decode().splitlines())
        launches.append(Launch(self.kernel.name, self.kernel.lib, int(counts["instructions"])))
        return time.perf_counter() - start


class LemmacDevice(Compiled):
    def __init__(self, device: str) -> None:
        super().__init__(device, HostAllocator(self), [AMDLLVMRenderer], SimulatedProgram, arch="gfx1100")


def use_simulator() -> None:
    """Makes "LEMMAC" the default device. tinygrad finds a device by the name of its module."""
    sys.modules[f"tinygrad.runtime.ops_{DEVICE.lower()}"] = sys.modules[__name__]
    DEV.value = DEVICE
