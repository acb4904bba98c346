"""tinygrad's kernels, run on the simulator, give numpy's results. COMPILER=llvm tests the simulator alone."""

import os
import re
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from tinygrad import Variable
from tinygrad.dtype import dtypes
from tinygrad.tensor import Tensor

from lemmac_tinygrad import LibraryCompiler, launches, llvm, use_compiler, use_simulator

Array = NDArray[Any]


def setUpModule() -> None:
    use_compiler(llvm if os.environ.get("COMPILER") == "llvm" else LibraryCompiler)
    use_simulator()


def softmax(array: Array) -> Array:
    powers: Array = np.exp(array - array.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


class Operations(unittest.TestCase):
    def setUp(self) -> None:
        self.random = np.random.default_rng(1)
        launches.clear()

    def floats(self, *shape: int, dtype: Any = np.float32) -> Array:
        return self.random.standard_normal(shape).astype(dtype)

    def check(self, got: Tensor, wanted: Any, tolerance: float = 1e-5) -> None:
        if tolerance:
            np.testing.assert_allclose(got.numpy(), wanted, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got.numpy(), wanted)
        self.assertGreater(launches[-1].instructions, 0)

    def test_the_manual(self) -> None:
        self.addCleanup(setUpModule)
        page = (Path(__file__).parents[2] / "docs/tinygrad.md").read_text()
        exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
        self.assertTrue(launches)

    def test_float_arithmetic(self) -> None:
        for dtype, tolerance in [(np.float16, 4e-3), (np.float32, 1e-6), (np.float64, 1e-14)]:
            left, right = self.floats(7, 33, dtype=dtype), self.floats(33, dtype=dtype)
            self.check((Tensor(left) * 3 + Tensor(right)).relu(), np.maximum(left * 3 + right, 0), tolerance)
            self.check(Tensor(left).abs().sqrt() / Tensor(right), np.sqrt(abs(left)) / right, tolerance)

    def test_functions(self) -> None:
        values = self.floats(100) * 3
        self.check(Tensor(values).exp(), np.exp(values))
        self.check(Tensor(values).abs().log(), np.log(abs(values)))
        self.check(Tensor(values).sin(), np.sin(values))
        self.check(Tensor(values).tanh(), np.tanh(values))
        self.check(Tensor(values).floor().cast(dtypes.int32), np.floor(values), 0)

    def test_bfloat(self) -> None:
        values = self.floats(64)
        self.check((Tensor(values).cast(dtypes.bfloat16).contiguous() * 3).float(), values * 3, 1e-2)

    def test_integers(self) -> None:
        for dtype in ["uint8", "int16", "int32", "int64"]:
            left = self.random.integers(0, np.iinfo(dtype).max, 70).astype(dtype)
            right = self.random.integers(1, 100, 70).astype(dtype)
            self.check(Tensor(left) // Tensor(right) ^ Tensor(left) * Tensor(right), left // right ^ left * right, 0)

    def test_reductions(self) -> None:
        values = self.floats(24, 256)
        self.check(Tensor(values).sum(), values.sum(), 1e-4)
        self.check(Tensor(values).sum(0), values.sum(0))
        self.check(Tensor(values).max(1), values.max(1), 0)
        self.check(Tensor(values).argmax(1), values.argmax(1), 0)
        self.check(Tensor(values[0, :50]).cumsum(), values[0, :50].cumsum())

    def test_size_known_only_at_run_time(self) -> None:
        values = self.floats(32, 10)
        self.check(Tensor(values)[:, : Variable("length", 1, 10).bind(7)].sum(1), values[:, :7].sum(1))

    def test_softmax_and_layer_norm(self) -> None:
        values = self.floats(8, 64)
        self.check(Tensor(values).softmax(), softmax(values))
        centred = values - values.mean(-1, keepdims=True)
        self.check(Tensor(values).layernorm(), centred / np.sqrt(values.var(-1, keepdims=True) + 1e-5))

    def test_matrix_products(self) -> None:
        left, right = self.floats(20, 33), self.floats(33, 12)
        self.check(Tensor(left) @ Tensor(right), left @ right)
        self.check(Tensor(left) @ Tensor(right[:, 0].copy()), left @ right[:, 0])

    def test_matrix_products_with_wmma(self) -> None:
        left, right = self.floats(32, 48, dtype=np.float16), self.floats(48, 32, dtype=np.float16)
        wanted = left.astype(np.float32) @ right.astype(np.float32)
        for dtype, opcode, tolerance in [(dtypes.float32, 64, 1e-4), (dtypes.float16, 66, 2e-2)]:
            self.check(Tensor(left).matmul(Tensor(right), dtype=dtype), wanted, tolerance)
            self.assertIn(bytes([0x40, opcode, 0xCC]), launches[-1].code_object)

    def test_attention(self) -> None:
        query, key, value = (self.floats(2, 8, 16) for _ in range(3))
        wanted = softmax(query @ key.swapaxes(-1, -2) / 4) @ value
        self.check(Tensor(query).scaled_dot_product_attention(Tensor(key), Tensor(value)), wanted)

    def test_convolution_and_pooling(self) -> None:
        images, weights = self.floats(2, 3, 10, 10), self.floats(4, 3, 3, 3)
        windows = sliding_window_view(np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
        wanted = np.einsum("nchwyx,ocyx->nohw", windows, weights)
        self.check(Tensor(images).conv2d(Tensor(weights), padding=1), wanted)
        self.check(Tensor(images).conv2d(Tensor(weights), padding=1, stride=2), wanted[:, :, ::2, ::2])
        pooled = Tensor(images).max_pool2d((2, 2))
        assert isinstance(pooled, Tensor)
        self.check(pooled, images.reshape(2, 3, 5, 2, 5, 2).max((3, 5)), 0)
