import numpy as np
import paddle
from paddle import _C_ops, nn

from tests.paddle_converter.compare import Case, floats, ints, seeded

A, B, V = floats(2, 3, 4), floats(2, 4, 5), floats(4)

CASES = [
    Case("matmul", lambda a, b, v: (a @ b, a @ v, v @ b, v @ v), A, B, V),
    Case(
        "matmul",
        lambda a, b, v: (paddle.matmul(b, a, True, True), paddle.matmul(a, v, False, True)),
        A,
        B,
        V,
    ),
    Case("matmul", paddle.matmul, ints(3, 4), ints(4, 2)),
    Case("bmm", paddle.bmm, A, B),
    Case("mv", paddle.mv, A[0], V),
    Case("multi_dot", lambda a, b, v: paddle.linalg.multi_dot([a, b, b.T, v]), A[0], B[0], V),
    Case(
        "linear_v2",
        lambda x, w, b: _C_ops.linear_v2(x, w, b, False),
        A,
        B[0],
        floats(5),
        dynamic=[[0, 1], [], []],
    ),
    Case("addmm", lambda c, a, b: paddle.addmm(c, a, b, 0.5, 2), floats(3, 5), A[0], B[0]),
    Case("baddbmm", lambda c, a, b: paddle.baddbmm(c, a, b, 0.5, 2), floats(2, 3, 5), A, B),
    Case("dot", lambda a: (paddle.dot(a, a + 1), paddle.dot(a[0], a[1])), A[0]),
    Case(
        "einsum",
        lambda a, b: (
            paddle.einsum("bij,bjk->bki", a, b),
            paddle.einsum("...j,...jk", a[:, 0], b),
            paddle.einsum("bij->j", a),
        ),
        A,
        B,
    ),
    Case("bilinear", seeded(nn.Bilinear(4, 5, 2)), floats(3, 4), floats(3, 5), dynamic=[0]),
    Case(
        "cross",
        lambda a, b: (paddle.cross(a, b), paddle.cross(a, b, 1)),
        A,
        floats(2, 3, 4, seed=1),
        dynamic=[2],
    ),
    Case("det", paddle.linalg.det, floats(2, 3, 3), dynamic=[0]),
    Case(
        "kron",
        lambda a, b, v: (paddle.kron(a, b), paddle.kron(v, a), paddle.kron(a, v[0])),
        A,
        B,
        V,
    ),
    Case(
        "inverse solve",
        lambda a, b, v: (
            paddle.inverse(a),
            paddle.linalg.solve(a, b),
            paddle.linalg.solve(a[0], v),
        ),
        floats(2, 4, 4) * (1 - np.eye(4, dtype=np.float32)),  # No pivot is in place.
        B,
        V,
        tolerance=1e-4,
    ),
]
