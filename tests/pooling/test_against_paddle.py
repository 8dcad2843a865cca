"""Seeded sweeps against Paddle and its autograd."""

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest

import onnx_ops
from tests.pooling.trials import sweep

# Paddle has no float16 pooling on the CPU.
DTYPES = ("float32", "float32", "float64")


def function(name, rank):
    return getattr(F, f"{name}{rank}d")


def problem(draw, uneven=True):
    """Return an input and a window that fits it, if only by Paddle's rounding towards zero."""
    rank = draw.one_of(1, 2, 3)
    x, kernel = draw.tensor(rank, DTYPES), draw.ints(rank, 1, {1: 7, 2: 5, 3: 3}[rank])
    stride = draw.one_of(kernel, [1] * rank, draw.ints(rank, 1, 4))
    even = [0, draw.ints(rank, 0, 1), draw.ints(rank, 0, kernel)]
    padding = draw.one_of(*even, *([draw.ints(2 * rank, 0, 3), "SAME", "VALID"] * uneven))
    arguments = {"kernel_size": kernel, "stride": stride, "padding": padding}
    arguments["ceil_mode"] = padding != "VALID" and draw.flag()
    pads = np.reshape(padding, (rank, -1)) if isinstance(padding, list) else np.zeros((rank, 1))
    room = np.array(x.shape[2:]) + pads[:, 0] + pads[:, -1] - kernel
    if padding != "SAME" and (room < 0).any():
        # An input that is too short is the business of `test_framework_quirks.py`.
        return problem(draw, uneven)
    return x, paddle.to_tensor(x, stop_gradient=False), arguments


def max_pool(draw):
    mask = draw.flag()
    x, _, arguments = problem(draw, uneven=not mask)
    if draw.one_of(False, False, True):
        x[x < 0.5] = -np.inf
    arguments["return_mask"] = mask
    results = function("max_pool", x.ndim - 2)(paddle.to_tensor(x), **arguments)
    expected = [y.numpy() for y in paddle.utils.flatten(results)]
    return draw.trial(onnx_ops.max_pool, [x], arguments, expected, exact=True)


def avg_pool_problem(draw):
    x, tensor, arguments = problem(draw)
    arguments["exclusive"] = draw.flag()
    if x.ndim > 3:
        arguments["divisor_override"] = draw.one_of(None, None, 1, 2.5)
    return x, tensor, function("avg_pool", x.ndim - 2)(tensor, **arguments), arguments


def avg_pool(draw):
    x, _, y, arguments = avg_pool_problem(draw)
    trial = draw.trial(onnx_ops.avg_pool, [x], arguments, [y.numpy()], exact=False)
    # Paddle scales by float32 constants in every type.
    trial.tolerance = max(trial.tolerance, 1e-6)
    return trial


def gradient_trial(draw, builder, x, tensor, y, arguments):
    out_grad = draw.like(y.numpy())
    y.backward(paddle.to_tensor(out_grad))
    trial = draw.trial(builder, [x, out_grad], arguments, [tensor.grad.numpy()], exact=False)
    trial.tolerance = max(trial.tolerance, 1e-6)
    return trial


def max_pool_backward(draw):
    x, tensor, arguments = problem(draw)
    y = function("max_pool", x.ndim - 2)(tensor, **arguments)
    return gradient_trial(draw, onnx_ops.max_pool_backward, x, tensor, y, arguments)


def avg_pool_backward(draw):
    return gradient_trial(draw, onnx_ops.avg_pool_backward, *avg_pool_problem(draw))


def adaptive(draw):
    rank = draw.one_of(1, 2, 3)
    x = draw.tensor(rank, DTYPES)
    arguments = {"output_size": draw.ints(1, 1, 12)[0] if rank == 1 else draw.ints(rank, 1, 12)}
    name = draw.one_of("adaptive_avg_pool", "adaptive_max_pool")
    if is_max := name == "adaptive_max_pool":
        arguments["return_mask"] = True
    results = function(name, rank)(paddle.to_tensor(x), **arguments)
    expected = [y.numpy() for y in paddle.utils.flatten(results)]
    return draw.trial(getattr(onnx_ops, name), [x], arguments, expected, exact=is_max)


@pytest.mark.parametrize(
    ("make_trial", "count"),
    [
        (max_pool, 45),
        (avg_pool, 55),
        (adaptive, 10),
        (max_pool_backward, 10),
        (avg_pool_backward, 10),
    ],
)
def test_sweep(make_trial, count, seed, rewrite_small_pools):
    sweep(make_trial, seed, count)
