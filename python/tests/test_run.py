"""`lemmac run` as its users meet it, with numpy at both ends."""

import io
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

from lemmac_tinygrad.device import executable

KERNELS = """
#define ID (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x())
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void scale(global float *out, global const float *in, float factor) { out[ID] += in[ID] * factor; }
kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void echo(global double *out, char small, ulong large, half narrow, float2 pair, local int *room, global int *none) {
  room[small & 3] = 9;
  double values[] = {small, large, narrow, pair.x, pair.y, ((volatile local int *)room)[1], none == 0};
  for (int index = 0; index < 7; index++) out[index] = values[index];
}
"""
SCALE = "run kernels.o --kernel scale --grid 12 --group-size 4"


def saved(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class Run(unittest.TestCase):
    code_object: bytes

    @classmethod
    def setUpClass(cls) -> None:
        command = "clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -c - -o -"
        cls.code_object = subprocess.check_output(command.split(), input=KERNELS.encode())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.values = np.arange(12, dtype=np.float32).reshape(3, 4)
        (self.folder / "kernels.o").write_bytes(self.code_object)
        np.save(self.folder / "in.npy", self.values)

    def lemmac(self, words: str, status: int = 0, message: str = "") -> None:
        result = subprocess.run([executable(), *words.split()], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(message, result.stderr)

    def assert_holds(self, name: str, array: Any) -> None:
        self.assertEqual((self.folder / name).read_bytes(), saved(array))

    def test_buffers(self) -> None:
        self.lemmac(f"{SCALE} out:f32:3x4:a:b.npy in:in.npy f32:-0.5 -stats", message="waves 3\n")
        self.assert_holds("a:b.npy", 0 + self.values * -0.5)
        self.lemmac(f"{SCALE} inout:in.npy:out.npy in:in.npy f32:1")
        self.assert_holds("out.npy", self.values * 2)
        self.lemmac("run kernels.o -kernel=scale -groups=3 -group-size=4 inout:out.npy in:in.npy f32:1e1")
        self.assert_holds("out.npy", self.values * 12)
        self.assert_holds("in.npy", self.values)

    def test_values(self) -> None:
        np.save(self.folder / "pair.npy", np.array([0.25, -np.inf], np.float32))
        for pair in ["f32:.25,-inf", "value:pair.npy"]:
            self.lemmac(f"run kernels.o -kernel echo out:f64:7:out.npy i8:-3 u64:0x100000000 f16:0.1 {pair} lds:8 null")
            self.assert_holds("out.npy", np.array([-3, 2**32, float(np.float16(0.1)), 0.25, -np.inf, 9, 1]))

    def test_later_versions_of_npy(self) -> None:
        for version in [(2, 0), (3, 0)]:
            with open(self.folder / "in.npy", "wb") as file:
                np.lib.format.write_array(file, self.values, version)
            self.lemmac(f"{SCALE} out:f32:12:out.npy in:in.npy f32:1")
            self.assert_holds("out.npy", self.values.ravel())

    def test_a_failed_run_writes_nothing(self) -> None:
        outside = "in lane 0, reads 4 bytes at offset 48, outside the buffer of argument"
        self.lemmac(f"{SCALE} --grid 16 inout:in.npy in:in.npy f32:1", 1, outside)
        self.lemmac(f"{SCALE} --max-steps 40 inout:in.npy out:f32:12:out.npy f32:1", 1, "limit of 40 steps")
        self.assert_holds("in.npy", self.values)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"kernels.o", "in.npy"})

    def test_bad_arrays(self) -> None:
        good = saved(self.values)
        for content, message in [
            (b"", "not a .npy file"),
            (b"PK\x03\x04", ".npz archive"),
            (good[:40], "ends inside its header"),
            (good[:-1], "promises 48 bytes of data, but the file has 47"),
            (good.replace(b"NUMPY\x01", b"NUMPY\x09"), "version 9.0"),
            (good.replace(b"(3, 4)", b"(3,-4)"), "no valid 'shape'"),
            (good.replace(b"4), }" + b" " * 18, b"9" * 19 + b"), }"), "the shape is too large"),
            (saved(self.values.T), "Fortran order"),
            (saved(self.values.astype(">f4")), "big-endian"),
            (saved(np.array([None])), "not numbers"),
            (saved(np.zeros(3, "i4,f4")), "structured type"),
        ]:
            (self.folder / "bad.npy").write_bytes(content)
            self.lemmac(f"{SCALE} in:in.npy in:bad.npy f32:1", 1, message)

    def test_bad_launches(self) -> None:
        for words, status, message in [
            ("run in.npy", 1, "in.npy: error: this is not a code object"),
            ("run kernels.o", 2, "choose a kernel with --kernel: scale, echo"),
            ("run kernels.o --kernel other", 1, "no kernel named 'other'"),
            ("run kernels.o --kernel scale", 2, "give --group-size"),
            (f"{SCALE} --grid 0", 2, "positive numbers"),
            (f"{SCALE} --group-size 512", 1, "at most 256 work-items"),
            (f"{SCALE} in:in.npy", 1, "takes 3 arguments, not 1"),
            (f"{SCALE} in:in.npy in:in.npy f64:1", 1, "argument 3 has to be a value of 4 bytes"),
            (f"{SCALE} in:in.npy in:missing.npy f32:1", 1, "missing.npy: error: cannot read"),
            (f"{SCALE} inout:in.npy inout:in.npy f32:1", 2, "two buffers would be saved to in.npy"),
            (f"{SCALE} in.npy", 2, "write in:FILE.npy"),
            (f"{SCALE} i8:128", 2, "'128' is not a value of i8"),
            (f"{SCALE} f16:1e9", 2, "'1e9' is not a value of f16"),
        ]:
            self.lemmac(words, status, message)

    def test_the_manual(self) -> None:
        page = (Path(__file__).parents[2] / "docs/simulator.md").read_text()
        script, output = re.findall(r"```(?:sh|text)\n(.*?)```", page, re.DOTALL)[:2]
        tools = 'lemmac() { command "$0" "$@"; }; python3() { command "$python" "$@"; }; python=$1\n'
        command = ["bash", "-ec", tools + script, executable(), sys.executable]
        self.assertEqual(subprocess.check_output(command, cwd=self.folder, text=True), output)
