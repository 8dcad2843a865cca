import numpy as np
import paddle

from tests.paddle_converter.compare import Case, floats, ints

X, OTHER = floats(3, 7, 4), [(floats(2, 40, 5),)]
SPECIAL = np.float32([[1, np.nan, 3, np.inf, -np.inf, 2], [np.nan] * 6, [6, 5, 1, 2, 3, 4]])
TIES = ints(4, 50, low=0, high=4)

CASES = [
    Case("topk", lambda x: [paddle.topk(x, 3), paddle.topk(x, 2, 1, False)], X, others=OTHER),
    Case(
        "topk", lambda x, k: paddle.topk(x, k, 1), X, np.array([5], np.int32), dynamic=[[0, 1], []]
    ),
    Case("topk", lambda x: [paddle.topk(x, 4, largest=big)[0] for big in (True, False)], SPECIAL),
    Case(
        "topk argsort kthvalue", lambda x: [paddle.topk(x, 1), x.argsort(), x.kthvalue(1)], floats()
    ),
    Case("argsort", lambda x: [x.argsort(0), x.sort(1, descending=True)], X, others=OTHER),
    Case("argsort", lambda x: [x.argsort(1, down, stable=True) for down in (True, False)], SPECIAL),
    Case("argsort", lambda x: x.argsort(descending=True, stable=True), TIES.astype(np.int32)),
    Case("kthvalue", lambda x: [x.kthvalue(2), x.kthvalue(7, 1, True)], X, others=OTHER),
    Case(
        "median",
        lambda x: [x.median(), x.median(keepdim=True), x.median(1), x.median(-1, True, "min")],
        X,
        others=OTHER,
    ),
    Case("median", lambda x: [x.median(1), x.median(1, mode="min")], SPECIAL),
    Case("median", lambda x: x.median(1, mode="min")[0], TIES),
    Case(
        "nanmedian", lambda x: [x.nanmedian(), x.nanmedian(1), x.nanmedian(1, mode="min")], SPECIAL
    ),
    Case("nanmedian", lambda x: x.nanmedian([2, 0], keepdim=True), X, others=OTHER),
    Case(
        "cummax cummin", lambda x: [x.cummax(1), x.cummin(0, "int32"), x.cummax()], X, others=OTHER
    ),
    Case("cummax cummin", lambda x: [x.cummax(1), x.cummin(-1)], SPECIAL),
    Case("cummax cummin", lambda x: [x.cummax(1), x.cummin(1)], TIES, others=[(TIES[:, :1],)]),
]
