"""What the benchmark and the campaign share: running commands, linking, and emulating."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
CACHE = TARGET / "bench"

CLANG = ["clang-22", "--target=aarch64-linux-gnu", "-w"]
LLC = ["llc-22", "-relocation-model=pic", "-filetype=obj"]
TIMED_OUT = 124

Word = str | Path


@dataclass(frozen=True)
class Input:
    """A kind of IR: clang's and rustc's flags to make it, and lemmac's command for it."""

    clang: list[str]
    rustc: list[str]
    lemmac: list[str]


CLANG_FRONT_END = ["-Xclang", "-disable-llvm-passes"]
INPUTS = {
    "frontend": Input(["-O2", *CLANG_FRONT_END], ["-Copt-level=2", "-Cno-prepopulate-passes"], ["compile", "-O2"]),
    "small": Input(["-Os", *CLANG_FRONT_END], ["-Copt-level=s", "-Cno-prepopulate-passes"], ["compile", "-Os"]),
    "O0": Input(["-O0"], ["-Copt-level=0"], ["compile", "-O0"]),
    "optimized": Input(["-O2"], ["-Copt-level=2"], ["compile", "-O2"]),
}


class Failure(Exception):
    """A command failed, or a program printed the wrong thing."""


class Timeout(Failure):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    """User and system time."""
    mebibytes: float
    """Peak resident memory."""

    @staticmethod
    def total(costs: Iterable["Cost"]) -> "Cost":
        listed = list(costs)
        return Cost(sum(cost.seconds for cost in listed), max(cost.mebibytes for cost in listed))


def run(*command: Word, folder: Path | None = None, seconds: int = 600) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    result = subprocess.run(
        ["timeout", str(seconds), *words],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode == TIMED_OUT:
        raise Timeout(f"{' '.join(words)}: not done after {seconds} s")
    if result.returncode:
        raise Failure(f"{' '.join(words)}: status {result.returncode}\n{(result.stderr + result.stdout)[:600]}")
    return result


def measure(*command: Word) -> Cost:
    """GNU time reads the peak memory, since the kernel's figure for a child of this script includes the script."""
    with tempfile.NamedTemporaryFile("r") as report:
        words = ["time", "-f%M", f"-o{report.name}", *map(str, command)]
        _, status, usage = os.wait4(os.posix_spawnp("time", words, os.environ), 0)
        if status:
            raise Failure(f"{' '.join(words[3:])}: status {os.waitstatus_to_exitcode(status)}")
        return Cost(usage.ru_utime + usage.ru_stime, int(report.read()) / 1024)


def link_and_run(inputs: Sequence[Word], folder: Path, seconds: int, *flags: Word) -> subprocess.CompletedProcess[str]:
    """Runs on an Armv8.0 core. The fixed name, environment and seed make the executed instructions repeatable."""
    run(*CLANG, "-fuse-ld=lld", *inputs, "-lm", "-o", folder / "program")
    qemu = shutil.which("qemu-aarch64") or "qemu-aarch64"
    machine = ["-cpu", "cortex-a72", "-seed", "1", "-L", "/usr/aarch64-linux-gnu"]
    return run("env", "-i", qemu, *machine, *flags, "./program", folder=folder, seconds=seconds)


def expect_same(output: str, expected: str) -> None:
    if output != expected:
        raise Failure(f"printed {output[:80]!r}, but LLVM's build printed {expected[:80]!r}")


def add_lemmac_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lemmac", type=Path, metavar="PATH", help="the binary to use [default: build one]")


def lemmac_binary(given: Path | None, profile: str) -> Path:
    if given:
        return given.resolve()
    subprocess.run(["cargo", "build", "--locked", "--profile", profile, "-p", "lemmac"], cwd=ROOT, check=True)
    return TARGET / profile / "lemmac"
