import numpy as np
import paddle

from tests.paddle_converter.compare import Case, floats, ints

FEW = ints(9, 2, low=0, high=2)


def both_sides(sequence, values):
    return [paddle.searchsorted(sequence, values, right, right) for right in (False, True)]


CASES = [
    Case(
        "searchsorted",
        both_sides,
        np.sort(ints(8)),
        ints(3, 9, low=-7, high=8),
        others=[(np.sort(ints(size)), ints(2, 30, low=-7, high=8)) for size in (1, 7, 100)],
    ),
    Case("searchsorted", both_sides, np.sort(floats(2, 3, 5)), floats(2, 3, 8)),
    Case("searchsorted", both_sides, np.arange(3), np.float32([np.nan, np.inf, -np.inf, 1, 1.5])),
    Case(
        "unique",
        lambda x: [x.unique(), x.unique(True, True, True), x.unique(True, True, True, 0, "int32")],
        FEW.astype(np.int32),
        others=[(ints(40, 3, dtype=np.int32),)],
    ),
    Case("unique", paddle.unique, np.float32([1, np.nan, 3, 1, np.nan, 0]), others=[(floats(0),)]),
    Case("unique", lambda x: x.unique(return_counts=True), ints(20, dtype=np.float32)),
    Case(
        "unique_consecutive",
        lambda x: [x.unique_consecutive(True, True, axis) for axis in (None, 0, 1)],
        FEW,
        others=[(np.ones((1, 1), np.int64),), (ints(30, 1, low=0, high=2),)],
    ),
    Case(
        "bincount",
        lambda x, weights: [x.bincount(), x.bincount(weights, 9), x.bincount(x)],
        ints(20, low=0, dtype=np.int32),
        floats(20),
        others=[(ints(50, low=3, high=30, dtype=np.int32), floats(50))],
    ),
]
