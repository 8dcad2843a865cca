import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from tests.paddle_converter.compare import Case, bools, floats, ints, seeded, shape_of

X = floats(4, 5, 6)
OTHERS = [(floats(6, 7, 5),)]
ROWS = np.array([3, 0, 3, 1])
PAIRS = np.array([[0, 1], [3, 4], [0, 1]])
FIRST_VARIES = [[0, 1, 2], [0], [0]]


def assigning(index, value):
    def assign(x):
        x = x * 2
        x[index(x) if callable(index) else index] = value(x) if callable(value) else value
        return x

    return assign


def put(reduce, include_self):
    return lambda x, i, v: paddle.put_along_axis(x, i, v, 1, reduce, include_self, False)


CASES = [
    Case(
        "slice",
        lambda x: (x[1], x[-1, 1:-1], x[:, -2:99, 3], x[..., None, :2], x[1, 2, 3], x[3:1]),
        X,
        others=OTHERS,
    ),
    Case("slice", lambda x: (x[: shape_of(x)[2] // 2], x[:, shape_of(x)[0] - 2]), X, others=OTHERS),
    Case("slice", lambda x, i: x[:, i], X, np.array(2), others=[(X, np.array(-1))]),
    Case(
        "strided_slice",
        lambda x: (x[::2], x[:, ::-1], x[1, 4:0:-2, 1::3], x[-1:-4:-1], x[3:-1:-1]),
        X,
        others=OTHERS,
    ),
    Case("strided_slice", lambda x: x[-5::-1], X, others=OTHERS),
    Case("crop", lambda x: paddle.crop(x, [2, -1, 3], [1, 2, 0]), X, others=OTHERS),
    *(
        Case("set_value", assigning(index, 7.5), X, others=OTHERS)
        for index in (1, np.s_[:, -1], np.s_[1:3, ::2, -2:], np.s_[::-2, None, 2])
    ),
    Case("set_value_with_tensor", assigning(np.s_[1:3, 2], lambda x: x[0, 0]), X, others=OTHERS),
    Case("set_value_with_tensor", assigning(np.s_[:, :, 0], lambda x: x.sum(2)), X, others=OTHERS),
    Case(
        "set_value_with_tensor",
        assigning(np.s_[:, None, :2], lambda x: x[:, None, -2:] + 1),
        X,
        others=OTHERS,
    ),
    Case("set_value_with_tensor", assigning(np.s_[0, ::-1], lambda x: x[1:2] + 1), X),
    Case("index_put", assigning(np.s_[[0, 2], :, [1, -1]], 3.0), X, others=OTHERS),
    Case("index_put", assigning(lambda x: x > 0, 0.0), X, others=[(-np.abs(X),)]),
    Case("index_put", lambda x, i, v: paddle.index_put(x, (i, i), v, True), X, ROWS, floats(6)),
    Case(
        "gather",
        lambda x, i: (paddle.gather(x, i, 1), paddle.gather(x, i[0]), paddle.gather(x, i[:, None])),
        X,
        ROWS,
    ),
    Case("index_select", lambda x, i: paddle.index_select(x, i, -1), X, ROWS.astype(np.int32)),
    Case("gather_nd", paddle.gather_nd, X, PAIRS.astype(np.int32), dynamic=FIRST_VARIES[:2]),
    Case("gather_nd", lambda x, i: (x[i], x[:, i, i], x[i - 4], x[x[:, 0, 0] > 0]), X, ROWS),
    Case("index_sample", paddle.index_sample, X[0], ints(5, 3, low=0)),
    Case(
        "take_along_axis",
        lambda x, i: paddle.take_along_axis(x, i, 2),
        X,
        ints(4, 5, 2, low=0),
        dynamic=[2],
    ),
    Case("embedding", seeded(nn.Embedding(6, 3)), ints(2, 5, low=0)),
    Case("embedding", seeded(nn.Embedding(6, 3, padding_idx=-3)), ROWS.astype(np.int32)),
    Case("one_hot", lambda i: F.one_hot(i, 5), PAIRS),
    Case(
        "nonzero", lambda x: (paddle.nonzero(x), paddle.nonzero(x > 0, as_tuple=True)), ints(3, 4)
    ),
    Case("masked_select", paddle.masked_select, X, bools(5, 6)),
    Case(
        "scatter",
        lambda x, i, u: (paddle.scatter(x, i, u), paddle.scatter(x, i, u, False)),
        X,
        ROWS,
        floats(4, 5, 6, seed=1),
    ),
    Case("index_add", lambda x, i, u: paddle.index_add(x, i, 1, u), X, ROWS, floats(4, 4, 6)),
    Case("scatter_nd_add", paddle.scatter_nd_add, X, PAIRS, floats(3, 6), dynamic=FIRST_VARIES),
    *(
        Case(
            "put_along_axis",
            put(reduce, own),
            X,
            ints(4, 3, 6, low=0, high=5),
            floats(4, 3, 6),
            dynamic=[],
        )
        for reduce in ("assign", "add", "mul", "amin", "amax")
        for own in (True, False)
    ),
    Case(
        "put_along_axis",
        lambda x, at: [
            paddle.put_along_axis(x, at, x * 2, 1, "mean", own) for own in (True, False)
        ],
        floats(3, 4),
        ints(3, 4, low=0, high=3),
        dynamic=[],
    ),
]
