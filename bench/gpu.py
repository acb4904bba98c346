#!/usr/bin/env python3
"""Has tinygrad generate kernels, and compares lemmac's code for each with LLVM 22's on the simulator.

Run it with the Python of `scripts/setup`, as `PYTHONPATH=python target/python-tools/bin/python bench/gpu.py`.
The variable LEMMAC names the binary. Both builds must give the same results.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

import numpy as np
from tinygrad.device import Compiler
from tinygrad.dtype import dtypes
from tinygrad.tensor import Tensor

from lemmac_tinygrad import launches, lemmac, llvm, use_compiler, use_simulator

EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }"


def tensor(*shape: int, dtype: Any = np.float32) -> Tensor:
    return Tensor(np.random.default_rng(len(shape) + shape[0]).standard_normal(shape).astype(dtype))


def integers(size: int, dtype: Any) -> Tensor:
    return Tensor(np.random.default_rng(size).integers(1, 30000, size).astype(dtype))


OPERATIONS: dict[str, Callable[[], Any]] = {
    "add": lambda: tensor(4096) + tensor(4096, 1).flatten(),
    "gelu": lambda: tensor(4096).gelu(),
    "sin": lambda: tensor(1024).sin(),
    "log": lambda: tensor(4096).abs().log(),
    "f64": lambda: tensor(1024, dtype=np.float64).abs().sqrt() / 3,
    "half": lambda: tensor(4096, dtype=np.float16).exp(),
    "idiv": lambda: integers(1024, np.int32) // integers(1024, np.int32).flip(0),
    "ldiv": lambda: integers(1024, np.int64) // integers(1024, np.int64).flip(0),
    "where": lambda: (tensor(4096) > 0).where(tensor(4096), 0.5),
    "sum": lambda: tensor(16, 4096).sum(1),
    "max": lambda: tensor(256, 64).max(0),
    "argmax": lambda: tensor(32, 256).argmax(1),
    "cumsum": lambda: tensor(512).cumsum(),
    "matmul": lambda: tensor(64, 128) @ tensor(128, 64),
    "matvec": lambda: tensor(256, 256) @ tensor(256),
    "wmma": lambda: tensor(64, 64, dtype=np.float16).matmul(tensor(64, 64, dtype=np.float16), dtype=dtypes.float32),
    "conv": lambda: tensor(1, 8, 16, 16).conv2d(tensor(16, 8, 3, 3), padding=1),
    "pool": lambda: tensor(2, 8, 16, 16).max_pool2d((2, 2)),
    "softmax": lambda: tensor(32, 256).softmax(),
    "layernorm": lambda: tensor(32, 256).layernorm(),
    "attention": lambda: tensor(2, 32, 32).scaled_dot_product_attention(tensor(2, 32, 32), tensor(2, 32, 32)),
    "pad": lambda: tensor(30, 30).pad(((1, 1), (1, 1))).contiguous(),
}


@dataclass
class Kernel:
    operation: str
    executed: int
    registers: int
    scratch: int
    seconds: float


class Timed(Compiler):
    """Notes the CPU time that each code object took."""

    seconds: dict[bytes, float] = {}

    def __init__(self, inner: Compiler) -> None:
        super().__init__()
        self.inner = inner

    def compile(self, src: str) -> bytes:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        code = self.inner.compile(src)
        self.seconds[code] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return code


def measure(name: str, folder: str) -> None:
    """Runs in a process of its own, since tinygrad remembers what it has compiled."""
    make = {"lemmac": lemmac, "llvm": llvm}[name]
    use_compiler(lambda arch: Timed(make(arch)))
    use_simulator()
    empty = Timed(make("gfx1100"))
    print(min(Timed.seconds[empty.compile(EMPTY_KERNEL)] for _ in range(5)))
    for operation, compute in OPERATIONS.items():
        launches.clear()
        np.save(f"{folder}/{name}-{operation}.npy", compute().numpy())
        for launch in launches:
            notes = subprocess.run(["llvm-readelf-22", "--notes", "-"], input=launch.code_object, capture_output=True)
            found = dict(re.findall(r"\.(\w+):\s+(\d+)", notes.stdout.decode()))
            figures = found["vgpr_count"], found["private_segment_fixed_size"], Timed.seconds[launch.code_object]
            print(operation, launch.instructions, *figures)


def collect(name: str, folder: str) -> tuple[float, list[Kernel]]:
    """The compiler's time for an empty kernel, and its kernels."""
    command = [sys.executable, __file__, name, folder]
    environment = {**os.environ, "CACHELEVEL": "0"}
    start_up, *lines = subprocess.check_output(command, text=True, env=environment).splitlines()
    rows = (line.split() for line in lines)
    return float(start_up), [Kernel(row[0], int(row[1]), int(row[2]), int(row[3]), float(row[4])) for row in rows]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (our_start, ours), (their_start, theirs) = (collect(name, folder) for name in ("lemmac", "llvm"))
        for operation in OPERATIONS:
            got, wanted = (np.load(f"{folder}/{name}-{operation}.npy") for name in ("lemmac", "llvm"))
            np.testing.assert_allclose(got, wanted, rtol=2e-3, atol=2e-3, err_msg=operation)
    pairs = list(zip(ours, theirs, strict=True))
    print(f"{'lemmac / LLVM':14}{'executed':>20}{'VGPRs':>12}{'scratch':>12}{'ms':>16}")
    for our, their in pairs:
        counts = f"{our.executed:>11} /{their.executed:>7}{our.registers:>7} /{their.registers:>3}"
        times = f"{our.seconds * 1000:>9.1f} /{their.seconds * 1000:>5.0f}"
        print(f"{our.operation:14}{counts}{our.scratch:>7} /{their.scratch:>3}{times}")
    ratios: dict[str, Callable[[Kernel, Kernel], float]] = {
        "executed instructions": lambda our, their: our.executed / their.executed,
        "VGPRs": lambda our, their: our.registers / their.registers,
        "speed of compiling": lambda our, their: their.seconds / our.seconds,
    }
    for title, ratio in ratios.items():
        print(f"{title}: {geometric_mean(ratio(*pair) for pair in pairs):.2f} times LLVM's")
    our_work = sum(kernel.seconds - our_start for kernel in ours)
    their_work = sum(kernel.seconds - their_start for kernel in theirs)
    print(f"speed without start-up, over all kernels: {their_work / our_work:.2f} times LLVM's")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if len(sys.argv) == 3 else main()
