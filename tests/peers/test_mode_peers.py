import numpy as np
import paddle
import pytest
import scipy.stats
import torch

import onnx_ops
from tests.backends import Backend

# Beyond this, torch and Paddle return the index of an arbitrary occurrence.
LONGEST_STABLE_ROW = 16


def ours(x, axis, keepdim=False):
    return Backend().run(lambda graph, x: onnx_ops.mode(graph, x, axis, keepdim), x)


def labels(dtype):
    return np.random.default_rng(0).integers(-3, 4, (16, 3000, 5)).astype(dtype)


def assert_equal_to(peer, x, axis, keepdim):
    values, indices = ours(x, axis, keepdim)
    np.testing.assert_array_equal(values, peer[0].numpy(), strict=True)
    if x.shape[axis] <= LONGEST_STABLE_ROW:
        np.testing.assert_array_equal(indices, peer[1].numpy(), strict=True)


@pytest.mark.parametrize(("axis", "keepdim"), [(0, False), (1, True), (-1, False)])
class TestFrameworks:
    @pytest.mark.parametrize(
        "dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32"]
    )
    def test_torch(self, dtype, axis, keepdim):
        x = labels(dtype)
        assert_equal_to(torch.mode(torch.from_numpy(x), axis, keepdim), x, axis, keepdim)

    @pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
    def test_paddle(self, dtype, axis, keepdim):
        x = labels(dtype)
        assert_equal_to(paddle.mode(paddle.to_tensor(x), axis, keepdim), x, axis, keepdim)


def test_paddle_ignores_nan_too():
    x = np.random.default_rng(1).choice(np.float32([np.nan, np.nan, 1, 2]), (200, 9))
    x[0, :] = [np.nan] * 8 + [1]
    values, _ = paddle.mode(paddle.to_tensor(x))
    np.testing.assert_array_equal(ours(x, -1)[0], values.numpy())


def test_scipy_on_one_huge_row():
    x = np.random.default_rng(2).standard_normal(300_000).astype(np.float32)
    assert ours(x, 0)[0] == scipy.stats.mode(x).mode
