#!/usr/bin/env python3
"""Has tinygrad generate kernels, and compares lemmac's code for each with LLVM 22's on the simulator.

Run it with the Python of `scripts/setup`, as `PYTHONPATH=python target/python-tools/bin/python bench/gpu.py`.
The variable LEMMAC names the binary. Both builds must give the same results.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from tinygrad.dtype import dtypes
from tinygrad.tensor import Tensor

from lemmac_tinygrad import launches, lemmac, llvm, use_compiler, use_simulator
from lemmac_tinygrad.compilers import CommandCompiler

EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }"
COMPILERS = {"lemmac": lemmac, "llvm": llvm}
ROUNDS = 21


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
    source: Path


class Recording(CommandCompiler):
    """Notes the IR of each code object."""

    sources: dict[bytes, str] = {}

    def compile(self, src: str) -> bytes:
        code = super().compile(src)
        self.sources[code] = src
        return code


def launch_all(name: str, folder: str) -> None:
    """Runs in a process of its own, since tinygrad remembers what it has compiled."""
    use_compiler(lambda arch: Recording(COMPILERS[name](arch).command))
    use_simulator()
    for operation, compute in OPERATIONS.items():
        launches.clear()
        np.save(f"{folder}/{name}-{operation}.npy", compute().numpy())
        for index, launch in enumerate(launches):
            notes = subprocess.run(["llvm-readelf-22", "--notes", "-"], input=launch.code_object, capture_output=True)
            found = dict(re.findall(r"\.(\w+):\s+(\d+)", notes.stdout.decode()))
            source = Path(folder, f"{operation}-{index}.ll")
            source.write_text(Recording.sources[launch.code_object])
            print(operation, launch.instructions, found["vgpr_count"], found["private_segment_fixed_size"], source.name)


def collect(name: str, folder: str) -> list[Kernel]:
    command, environment = [sys.executable, __file__, name, folder], {**os.environ, "CACHELEVEL": "0"}
    rows = (line.split() for line in subprocess.check_output(command, text=True, env=environment).splitlines())
    return [Kernel(row[0], int(row[1]), int(row[2]), int(row[3]), Path(folder, row[4])) for row in rows]


def seconds_to_compile(command: list[str], source: Path) -> float:
    streams = [(os.POSIX_SPAWN_OPEN, 0, source, os.O_RDONLY, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=streams), 0)
    if status:
        sys.exit(f"{command[0]} failed on {source.name}")
    return usage.ru_utime + usage.ru_stime


def time_compilers(sources: list[Path], empty: Path) -> dict[tuple[str, Path], tuple[float, float]]:
    """The whole process's time, and what is left without that for an empty kernel, which is taken in turn with it.

    Each round goes through all kernels, so that a slow spell of the machine spoils few runs of any one. The compilers
    alternate, so that every run finds the caches as the other left them: a second run in a row starts sooner, and
    that gain would count as work on the kernel.
    """
    runs, commands = defaultdict(list), {name: make("gfx1100").command for name, make in COMPILERS.items()}
    for _, source in product(range(ROUNDS), sources):
        whole, start_up = (
            {name: seconds_to_compile(commands[name], file) for name in commands} for file in (source, empty)
        )
        for name in commands:
            runs[name, source].append((whole[name], whole[name] - start_up[name]))
    return {key: (median(run[0] for run in own), median(run[1] for run in own)) for key, own in runs.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (collect(name, folder) for name in COMPILERS)
        for operation in OPERATIONS:
            got, wanted = (np.load(f"{folder}/{name}-{operation}.npy") for name in COMPILERS)
            np.testing.assert_allclose(got, wanted, rtol=2e-3, atol=2e-3, err_msg=operation)
        empty = Path(folder, "empty.ll")
        empty.write_text(EMPTY_KERNEL)
        print(f"{'lemmac / LLVM':14}{'executed':>20}{'VGPRs':>12}{'scratch':>12}{'ms':>16}{'less start-up':>16}")
        ratios, seconds = [], time_compilers([kernel.source for kernel in ours], empty)
        for our, their in zip(ours, theirs, strict=True):
            times = list(zip(*(seconds[name, our.source] for name in COMPILERS), strict=True))
            counts = f"{our.executed:>11} /{their.executed:>7}{our.registers:>7} /{their.registers:>3}"
            cells = "".join(f"{mine * 1000:>9.2f} /{other * 1000:>5.1f}" for mine, other in times)
            print(f"{our.operation:14}{counts}{our.scratch:>7} /{their.scratch:>3}{cells}", flush=True)
            if min(min(pair) for pair in times) <= 0:
                sys.exit("gpu.py: an empty kernel took longer than this one; try again when the machine is quiet")
            speeds = [other / mine for mine, other in times]
            ratios.append([our.executed / their.executed, our.registers / their.registers, *speeds])
    titles = ["executed instructions", "VGPRs", "speed of compiling", "speed without start-up"]
    for title, column in zip(titles, zip(*ratios, strict=True), strict=True):
        print(f"{title}: {geometric_mean(column):.2f} times LLVM's")


if __name__ == "__main__":
    launch_all(*sys.argv[1:]) if len(sys.argv) == 3 else main()
