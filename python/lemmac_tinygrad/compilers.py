"""Compilers that turn tinygrad's LLVM IR into code objects."""

import subprocess
from collections.abc import Callable, Sequence

from tinygrad.device import CompileError, Compiler
from tinygrad.helpers import PARALLEL
from tinygrad.runtime.support import compiler_llvm

from .device import executable


class CommandCompiler(Compiler):
    """A command that reads IR on stdin and writes a code object to stdout. Nothing is cached on disk."""

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__()
        self.command = list(command)

    def compile(self, src: str) -> bytes:
        result = subprocess.run(self.command, input=src.encode(), capture_output=True)
        if result.returncode != 0:
            raise CompileError(result.stderr.decode(errors="replace"))
        return result.stdout


def lemmac(arch: str) -> CommandCompiler:
    """The lemmac command, with tinygrad's own settings."""
    target = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-mattr=+cumode"]
    return CommandCompiler([executable(), "compile", *target, "-", "-o", "-"])


def llvm(arch: str) -> CommandCompiler:
    """LLVM 22, with tinygrad's own settings. Its verifier would refuse tinygrad's allocas in address space 0."""
    target = f"-triple amdgcn-amd-amdhsa -target-cpu {arch} -target-feature +cumode -mrelocation-model pic"
    passes = "-O2 -vectorize-loops -vectorize-slp -disable-llvm-verifier"
    return CommandCompiler(f"clang-22 -cc1 {target} {passes} -w -emit-obj -x ir - -o -".split())


def use_compiler(make_compiler: Callable[[str], Compiler]) -> None:
    """Puts a compiler in the place of tinygrad's LLVM, on every AMD device that is opened afterwards.

    `make_compiler` gets the chip's name, such as "gfx1100".
    """
    vars(compiler_llvm)["AMDLLVMCompiler"] = make_compiler
    # Worker processes would import tinygrad afresh, without this change.
    PARALLEL.value = 0
