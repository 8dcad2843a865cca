"""NaN, scalars, empty batches, and element types that onnxruntime has no kernel for."""

import numpy as np
import paddle
import paddle.nn.functional as F

from tests.paddle_converter.compare import Case, bools, floats, ints

SPECIAL = floats(4, 5, 9)
SPECIAL.flat[[0, 13, 100, 179, 50, 70]] = [np.nan, np.nan, np.nan, np.nan, np.inf, -np.inf]
SMOOTH = [F.elu, F.celu, F.selu, F.hardswish, F.hardsigmoid, F.leaky_relu, F.mish, F.softplus]
SMOOTH += [F.softsign, F.log_sigmoid, paddle.cos, paddle.tan, paddle.sinh, paddle.cosh]

CASES = [
    Case("max min amax", lambda x: (x.max(1), x.min([0, -1]), x.amax(-1), x.max()), SPECIAL),
    Case(
        "hardshrink softshrink thresholded_relu",
        lambda x: (F.hardshrink(x), F.softshrink(x), F.thresholded_relu(x, 1.0, 3.0)),
        SPECIAL,
    ),
    Case(
        "cumsum cumprod masked_select",
        lambda x: (paddle.cumsum(x, 0), paddle.cumprod(x, 0), paddle.masked_select(x, x > -9)),
        floats(),
    ),
    Case(
        "maxout group_norm unfold median reshape",
        lambda x: (
            F.maxout(x, 2),
            F.group_norm(x, 2),
            F.unfold(x, 2),
            paddle.median(x, 1),
            x.argmin(-1),
            paddle.cumprod(x, 1),
            x.reshape([0, 4, -1]),
        ),
        floats(2, 4, 3, 3),
        dynamic=[0],
        others=[(floats(0, 4, 3, 3),)],
    ),
    Case(
        "prelu nearest_interp",
        lambda x: [
            F.prelu(x, x[0, :, 0, 0]),
            F.interpolate(x, scale_factor=2),
            *(f(x) for f in SMOOTH),
        ],
        floats(2, 3, 4, 5, dtype=np.float64),
        tolerance=1e-7,
        dynamic=[0, 2, 3],
    ),
    Case("exp expm1 log1p", lambda x: (x.exp(), x.expm1(), x.abs().log1p()), ints(3, 4)),
    Case("any all", lambda x: (x.any(1), x.all(0)), floats(3, 4).round()),
    Case(
        "index_add",
        lambda x, at: paddle.index_add(x, at, 0, x),
        floats(3, dtype=np.float16).round(),
        np.array([1, 1, 0]),
    ),
    Case("mean", lambda x: x.mean(0), bools(2, 9)),
    Case("where tril", lambda x: (paddle.where(x, ~x, x), paddle.tril(x)), bools(3, 4)),
]
