"""The C library, from C and from Python's threads."""

import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tinygrad.device import CompileError

from lemmac_tinygrad import LibraryCompiler, lemmac

ROOT = Path(__file__).parents[2]


class Library(unittest.TestCase):
    def test_the_example(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            sources = [f"-I{ROOT}/crates/c/include", f"{ROOT}/examples/embed.c", os.environ["LEMMAC_LIBRARY"]]
            subprocess.run(["cc", "-Wall", "-Werror", *sources, "-o", f"{folder}/embed"], check=True)
            self.assertRegex(subprocess.check_output([f"{folder}/embed"], text=True), "umull|umaddl")
            failed = subprocess.run([f"{folder}/embed", "\n  oops"], capture_output=True, text=True)
            self.assertEqual((failed.returncode, failed.stdout, failed.stderr[:5]), (1, "", "2:3: "))

    def test_threads_get_what_the_command_writes(self) -> None:
        head = "define amdgpu_kernel void @fill(ptr addrspace(1) %out)"
        kernels = [f"{head} {{\n store i32 {number}, ptr addrspace(1) %out\n ret void\n}}" for number in range(24)]
        with ThreadPoolExecutor(8) as pool:
            objects = list(pool.map(LibraryCompiler("gfx1101").compile, kernels))
        self.assertEqual(objects, [lemmac("gfx1101").compile(kernel) for kernel in kernels])

    def test_a_bad_option_is_named(self) -> None:
        with self.assertRaisesRegex(CompileError, "gfx900"):
            LibraryCompiler("gfx900").compile("")
