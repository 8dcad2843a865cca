import numpy as np
import paddle
from paddle import _C_ops

from tests.paddle_converter.compare import Case, floats, shape_of

X = floats(3, 4)
OTHERS = [(floats(1, 7),)]

CASES = [
    Case(
        "full",
        lambda x: (
            x + paddle.full([4], 2.5),
            paddle.full([2], True, "bool"),
            paddle.full([200, 100], 7, "int32"),
        ),
        X,
    ),
    Case(
        "full_with_tensor",
        lambda x: (paddle.zeros([shape_of(x)[0], 2]), paddle.full([2], x.sum())),
        X,
        others=OTHERS,
    ),
    Case(
        "full_like",
        lambda x: (paddle.full_like(x, -np.inf), paddle.ones_like(x, "int64")),
        X,
        others=OTHERS,
    ),
    Case("fill", lambda x: _C_ops.fill(x, 2.0), X),
    Case(
        "full_batch_size_like",
        lambda x: _C_ops.full_batch_size_like(
            x, [2, -1], paddle.float32, 3.0, 0, 1, paddle.CPUPlace()
        ),
        X,
        others=OTHERS,
    ),
    Case(
        "assign_value",
        lambda x: (x + paddle.to_tensor([[1.5], [np.inf], [3]]), paddle.to_tensor([2**40 + 1, -1])),
        X,
    ),
    Case(
        "empty empty_like",
        lambda x: (
            paddle.empty([2, shape_of(x)[0]]).isnan().astype("int32") * 0,
            _C_ops.empty_like(x, paddle.int32, paddle.CPUPlace()) * 0,
        ),
        X,
    ),
    Case(
        "arange",
        lambda x: (
            paddle.arange(shape_of(x)[1]) + x[0].astype("int64"),
            paddle.arange(5, -2, -2, "int32"),
            paddle.arange(0, 1, 0.1),
        ),
        X,
        others=OTHERS,
    ),
    Case(
        "linspace",
        lambda x: (
            paddle.linspace(-1, 1, paddle.shape(x)[0].astype("int32")),
            paddle.linspace(0, 10, 4, "int32"),
        ),
        X,
        others=OTHERS,
    ),
    Case(
        "eye",
        lambda x: (x, paddle.eye(3), paddle.eye(shape_of(x)[0], shape_of(x)[1], "int64")),
        X,
        others=OTHERS,
    ),
    Case("meshgrid", paddle.meshgrid, floats(2), floats(3), floats(4)),
    Case(
        "tril_indices triu_indices",
        lambda x: (paddle.tril_indices(4, 3, -1) + x, paddle.triu_indices(3, 5, 1) + x),
        np.array([1]),
    ),
    Case(
        "uniform gaussian",
        lambda x: [
            paddle.stack([noise.mean(), noise.std()]) + x
            for noise in (paddle.uniform([99999], min=2, max=5), paddle.normal(1.0, 0.5, [99999]))
        ],
        floats(2),
        tolerance=0.03,
    ),
]
