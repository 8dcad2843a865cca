"""Adaptive averages of inputs large enough to become matrix products."""

import numpy as np
import pytest
import torch

from onnx_ops import adaptive_avg_pool
from onnx_ops.converters import from_torch
from tests.pooling.trials import TOLERANCES, Draw, Trial, check, run

CASES = [
    ((2, 48, 50), [6]),
    ((2, 64, 10, 11), [7, 4]),
    ((1, 64, 33, 35), [6, 5]),
    ((1, 80, 5, 4), [9, 7]),
    ((1, 64, 17, 6), [5, 6]),
    ((1, 64, 17, 11), [1, 3]),
    ((1, 40, 5, 8, 11), [3, 3, 4]),
    ((1, 40, 4, 38, 41), [4, 5, 3]),
]


def trial(x, size, dynamic):
    pool = getattr(torch.nn.functional, f"adaptive_avg_pool{len(size)}d")
    expected = pool(torch.from_numpy(x).double(), size).numpy().astype(x.dtype)
    tolerance = TOLERANCES[x.dtype.name]
    return Trial(adaptive_avg_pool, [x], {"output_size": size}, [expected], dynamic, tolerance)


@pytest.mark.parametrize("odd", [0.5, np.inf, np.nan])
@pytest.mark.parametrize(
    ("dtype", "dynamic", "opset"),
    [("float32", (), 21), ("float32", (0, 2, 3, 4), 18), ("float16", (0,), 21)],
)
def test_an_element_reaches_only_its_own_windows(odd, dtype, dynamic, opset):
    trials = []
    for shape, size in CASES:
        x = Draw(0).like(np.empty(shape, dtype))
        x.flat[x.size // 3] = odd
        trials.append(trial(x, size, dynamic))
    model = check(trials, opset)
    assert [node.op_type for node in model.graph.node].count("If") == len(CASES)


def test_an_empty_batch():
    check([trial(np.empty((0, *shape[1:]), np.float32), size, (0,)) for shape, size in CASES])


def test_through_from_torch():
    module = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(7), torch.nn.AdaptiveAvgPool2d(4))
    x = Draw(0).like(np.empty((2, 64, 10, 10), np.float32))
    model = from_torch(module.eval(), (torch.from_numpy(x),))
    assert [node.op_type for node in model.graph.node].count("If") == 2
    for corner in (0, np.inf):
        x[0, 0, 0, 0] = corner
        (y,) = run(model, {model.graph.input[0].name: x})
        np.testing.assert_allclose(y, module(torch.from_numpy(x)), 1e-5, 1e-5)
