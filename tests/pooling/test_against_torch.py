"""Seeded sweeps against torch and its autograd."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import onnx_ops
from tests.pooling.trials import sweep

TORCH = {"convention": "torch"}


def function(name, rank):
    return getattr(F, f"{name}{rank}d")


def tensor_of(x):
    # torch has no float16 kernel for some of these.
    return torch.tensor(x.astype(np.float32) if x.dtype == np.float16 else x, requires_grad=True)


def array_of(tensor, x):
    array = tensor.detach().numpy()
    return array.astype(x.dtype) if tensor.is_floating_point() else array


def window(draw, rank, dilated):
    kernel = draw.ints(rank, 1, {1: 9, 2: 5, 3: 3}[rank])
    arguments = {
        "kernel_size": kernel,
        "stride": draw.one_of(None, 1, draw.ints(rank, 1, 2), draw.ints(rank, 1, 4)),
        "padding": draw.ints(rank, 0, [size // 2 for size in kernel]),
        "ceil_mode": draw.flag(),
    }
    return arguments | ({"dilation": draw.ints(rank, 1, 4)} if dilated else {})


def attempt(operator, *arguments, **options):
    try:
        return operator(*arguments, **options)
    except RuntimeError as error:
        assert any(cause in str(error) for cause in ("too small", "smaller than kernel")), error
        return None


def max_pool_problem(draw, masked=False):
    rank = draw.one_of(1, 2, 3)
    x, arguments = draw.tensor(rank), window(draw, rank, dilated=draw.one_of(True, True, False))
    if masked:
        x[x < 0.5] = -np.inf
    tensor = tensor_of(x)
    results = attempt(function("max_pool", rank), tensor, **arguments, return_indices=True)
    return x, tensor, arguments, results


def max_pool(draw):
    x, _, arguments, results = max_pool_problem(draw, masked=draw.one_of(False, False, True))
    if results is None:
        return None
    mask = draw.flag()
    expected = [array_of(y, x) for y in results[: 1 + mask]]
    arguments |= TORCH | {"return_mask": mask}
    return draw.trial(onnx_ops.max_pool, [x], arguments, expected, exact=True)


def gradient_trial(draw, builder, x, tensor, y, arguments):
    out_grad = draw.like(array_of(y, x))
    y.backward(tensor_of(out_grad))
    expected = [array_of(tensor.grad, x)]
    return draw.trial(builder, [x, out_grad], arguments | TORCH, expected, exact=False)


def max_pool_backward(draw):
    x, tensor, arguments, results = max_pool_problem(draw)
    # torch writes an empty window's gradient outside its plane.
    if results is None or results[0].isinf().any():
        return None
    return gradient_trial(draw, onnx_ops.max_pool_backward, x, tensor, results[0], arguments)


def max_unpool(draw):
    x, _, arguments, results = max_pool_problem(draw)
    if results is None or results[0].isinf().any():
        return None
    values, indices = results
    expected = torch.zeros(x.shape, dtype=values.dtype).flatten(2)
    expected = expected.scatter(2, indices.flatten(2), values.flatten(2)).reshape(x.shape)
    if not arguments.pop("ceil_mode") and "dilation" not in arguments:
        expected = function("max_unpool", x.ndim - 2)(*results, **arguments, output_size=x.shape)
    arguments["output_size"] = x.shape[2:]
    inputs = [array_of(y, x) for y in results]
    return draw.trial(onnx_ops.max_unpool, inputs, arguments, [array_of(expected, x)], exact=True)


def avg_pool_problem(draw):
    rank = draw.one_of(1, 2, 3)
    x, arguments = draw.tensor(rank), window(draw, rank, dilated=False)
    if rank > 1:
        arguments["divisor_override"] = draw.one_of(None, None, 1, 7)
    tensor, exclusive = tensor_of(x), draw.flag()
    y = attempt(function("avg_pool", rank), tensor, **arguments, count_include_pad=not exclusive)
    return x, tensor, y, arguments | {"exclusive": exclusive}


def avg_pool(draw):
    x, _, y, arguments = avg_pool_problem(draw)
    if y is None:
        return None
    return draw.trial(onnx_ops.avg_pool, [x], arguments | TORCH, [array_of(y, x)], exact=False)


def avg_pool_backward(draw):
    x, tensor, y, arguments = avg_pool_problem(draw)
    if y is None:
        return None
    return gradient_trial(draw, onnx_ops.avg_pool_backward, x, tensor, y, arguments)


def adaptive(draw):
    rank = draw.one_of(1, 2, 3)
    x = draw.tensor(rank)
    sizes = draw.one_of(1, 2, draw.ints(rank, 1, 5), draw.ints(rank, 1, 12))
    if draw.one_of(False, False, True):
        x[x < -2.9] = np.inf
    if draw.flag():
        y = function("adaptive_avg_pool", rank)(tensor_of(x), sizes)
        arguments = {"output_size": sizes}
        return draw.trial(onnx_ops.adaptive_avg_pool, [x], arguments, [array_of(y, x)], exact=False)
    mask = draw.flag()
    results = function("adaptive_max_pool", rank)(tensor_of(x), sizes, return_indices=True)
    arguments = TORCH | {"output_size": sizes, "return_mask": mask}
    expected = [array_of(y, x) for y in results[: 1 + mask]]
    return draw.trial(onnx_ops.adaptive_max_pool, [x], arguments, expected, exact=True)


@pytest.mark.parametrize(
    ("make_trial", "count"),
    [
        (max_pool, 70),
        (avg_pool, 45),
        (adaptive, 25),
        (max_unpool, 10),
        (max_pool_backward, 10),
        (avg_pool_backward, 10),
    ],
)
def test_sweep(make_trial, count, seed, rewrite_small_pools):
    sweep(make_trial, seed, count)
