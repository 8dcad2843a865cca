import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from tests.paddle_converter.compare import Case, bools, floats, ints

X, WHOLE = floats(2, 3, 4), ints(2, 3, 4, dtype=np.int32)
OTHERS = [(floats(1, 5, 2),)]


def each_way(reduce):
    return lambda x: (
        reduce(x),
        reduce(x, axis=1),
        reduce(x, axis=[0, -1], keepdim=True),
        reduce(x, keepdim=True),
    )


def each_axis(reduce):
    return lambda x: (
        reduce(x),
        reduce(x, 1, dtype="int32"),
        reduce(x, -1, True),
        reduce(x, keepdim=True),
    )


def reducer(name):
    return each_way(getattr(paddle, name))


CASES = [
    *(
        Case(name, reducer(name), X, others=OTHERS)
        for name in ["sum", "mean", "prod", "max", "min", "amax", "amin", "logsumexp"]
    ),
    *(Case(name, reducer(name), WHOLE) for name in ("sum", "prod", "max", "min")),
    *(
        Case(name, reducer(name), bools(2, 3, 4), others=[(bools(2, 0, 4),)])
        for name in ("sum", "any", "all")
    ),
    *(
        Case(name, each_axis(getattr(paddle, name)), x)
        for name in ("argmax", "argmin")
        for x in (X, WHOLE, WHOLE.astype(np.int64))
    ),
    Case("sum", lambda x: (x.sum(1, "float64"), x.sum().sum(0), x.max().mean()), X),
    Case("divide", lambda x: (x.var(1, unbiased=False), x.std(), x.nanmean(1)), X, others=OTHERS),
    Case(
        "var std",
        lambda x: (_C_ops.var(x, [1], True, False, 0.0), _C_ops.std(x, [], False, True, 1.0)),
        X,
        others=OTHERS,
    ),
    Case(
        "nansum",
        lambda x: _C_ops.nansum(x, [1], None, False),
        np.where(X > 1, np.float32("nan"), X),
    ),
    Case("mean_all", _C_ops.mean_all, X),
    Case(
        "p_norm",
        lambda x: [
            paddle.linalg.vector_norm(x, p, axis)
            for p in (0, 1, 2, 3, np.inf, -np.inf)
            for axis in (None, 1)
        ],
        X,
    ),
    Case("p_norm", F.normalize, X),
    Case("frobenius_norm", lambda x: paddle.linalg.norm(x, "fro", [1, 2], True), X),
    Case("dist", lambda x, y: (paddle.dist(x, y), paddle.dist(x, y, 3)), X, floats(4)),
    Case("norm", lambda x: _C_ops.norm(x, 1, 0.1, False), X),
    Case("cumsum", lambda x: (x.cumsum(), x.cumsum(1), _C_ops.cumsum(x, -1, False, True, True)), X),
    Case("cumsum", lambda x: x.cumsum(-1), WHOLE),
    Case("cumprod", lambda x: (x.cumprod(1), x.cumprod(-1)), X, others=OTHERS),
    Case(
        "logcumsumexp",
        lambda x: (paddle.logcumsumexp(x * 90, 1), paddle.logcumsumexp(x)),
        X,
        others=OTHERS,
    ),
]
