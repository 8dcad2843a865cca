"""What neither framework offers: dilation with wide, uneven or SAME pads, and in averages."""

import numpy as np
import pytest

import onnx_ops
from tests.pooling.trials import sweep
from tests.references import pooling as reference


def problem(draw, **tensor_options):
    rank = draw.one_of(1, 2, 3)
    x = draw.tensor(rank, **tensor_options)
    kernel, stride, dilation = (draw.ints(rank, 1, most) for most in (6 - rank, 3, 3))
    spans = np.multiply(dilation, np.subtract(kernel, 1)) + 1
    padding = draw.one_of("SAME", np.subtract(kernel, 1), spans)
    if isinstance(padding, str):
        sizes = np.array(x.shape[2:])
        total = np.maximum((-(-sizes // stride) - 1) * stride + spans - sizes, 0)
        pads = np.transpose([total // 2, total - total // 2]).tolist()
    else:
        padding = pads = [draw.ints(2, 0, most) for most in padding]
    if (x.shape[2:] + np.sum(pads, 1) < spans).any():
        return problem(draw, **tensor_options)
    arguments = {"kernel_size": kernel, "stride": stride, "padding": padding, "dilation": dilation}
    return x, arguments, (kernel, stride, pads, dilation)


def max_pool(draw):
    dtypes = ("float32",) * 5 + ("float16", "float64", "int8", "uint8", "int16", "int32")
    x, arguments, window = problem(draw, dtypes=dtypes)
    expected = reference.max_pool(x, *window)
    mask = draw.flag()
    # Integers have no value below all others to tell an empty window by.
    if x.dtype.kind != "f" and (expected[1] < 0).any():
        return None
    arguments["return_mask"] = mask
    return draw.trial(onnx_ops.max_pool, [x], arguments, expected[: 1 + mask], exact=True)


def avg_pool(draw):
    x, arguments, window = problem(draw)
    sums, counts = reference.sum_pool(x, *window)
    exclusive = draw.flag() and counts.all()
    expected = sums / (counts if exclusive else np.prod(window[0]))
    arguments |= {"exclusive": exclusive, "convention": "torch"}
    return draw.trial(onnx_ops.avg_pool, [x], arguments, [expected.astype(x.dtype)], exact=False)


@pytest.mark.parametrize("make_trial", [max_pool, avg_pool])
def test_sweep(make_trial, seed, rewrite_small_pools):
    sweep(make_trial, seed, 40)
