import numpy as np
import paddle
from paddle import _C_ops

from tests.paddle_converter.compare import Case, bools, floats, ints

X, Y, POSITIVE = floats(3, 4), floats(4, seed=1), floats(3, 4, low=0.1)
UNIT = floats(3, 4, low=-0.9, high=0.9)
WHOLE, DIVISORS = ints(3, 4), np.array([2, -3, 5, -1])
HALVES = np.arange(-6, 6, dtype=np.float32).reshape(3, 4) / 2
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1e-9], np.float32)
COLUMN = SPECIAL[:, None]

UNARY = {
    "abs asinh atan cos cosh erf exp expm1 sin sinh square tan tanh": X,
    "log log2 log10 log1p reciprocal rsqrt sqrt": POSITIVE,
    "acos asin atanh expm1 log1p": UNIT,
    "acosh": POSITIVE + 1,
    "ceil floor round trunc sign": HALVES,
    "abs sign square sqrt trunc": np.abs(WHOLE),
    "isnan isinf isfinite sign": SPECIAL,
    "isnan isinf isfinite bitwise_not logical_not": WHOLE,
    "bitwise_not logical_not": bools(5),
}
BINARY = {
    "add subtract multiply divide maximum minimum remainder floor_divide atan2 heaviside": (X, Y),
    "add subtract multiply maximum minimum remainder floor_divide fmax fmin": (WHOLE, DIVISORS),
    "remainder floor_divide": (HALVES, np.float32([0.1, -0.5, 2, -3])),
    "equal not_equal less_than less_equal greater_than greater_equal": (WHOLE, DIVISORS),
    "equal not_equal less_than greater_equal fmax fmin": (SPECIAL, COLUMN),
    "atan2": (SPECIAL[3:], COLUMN[3:]),
    "logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor": (WHOLE, DIVISORS),
    "logical_and bitwise_and bitwise_or bitwise_xor equal less_than add multiply": (
        bools(3, 4),
        bools(4),
    ),
}

CASES = [
    *(Case(name, getattr(paddle, name), x) for names, x in UNARY.items() for name in names.split()),
    *(
        Case(name, getattr(paddle, name), *xy)
        for names, xy in BINARY.items()
        for name in names.split()
    ),
    Case("rint", lambda x: _C_ops.rint(x), HALVES),
    Case("round", lambda x: (paddle.round(x, 1), paddle.round(x * 100, -1)), X),
    Case("log1p expm1", lambda x: (paddle.log1p(x) / x, paddle.expm1(x) / x), X * 1e-9),
    Case(
        "log2", lambda x: paddle.log2(x).floor(), np.float32(2) ** np.arange(30, dtype=np.float32)
    ),
    Case("logit", lambda x: (paddle.logit(x, 0.2), paddle.logit(x)), UNIT),
    Case("pow", lambda x: (x**2, paddle.pow(x, -1.5), paddle.pow(x, 0)), POSITIVE),
    Case("pow", lambda x: (x**2, paddle.pow(x, 3)), WHOLE),
    Case("elementwise_pow", paddle.pow, POSITIVE, Y),
    Case("scale", lambda x: (x * 3 + 1, -x, 2 - x, paddle.scale(x, 2, 0.5, False)), X),
    Case("scale", lambda x: (x * 3 + 1, x * 0.5, x / 2, paddle.scale(x, 2.5, 0.7)), WHOLE),
    Case("scale", lambda x, s: paddle.scale(x, s, 1.0), X, floats(1), dynamic=[[0], []]),
    Case("scale", lambda x: x * 3 + 0.25, X.astype(np.float64), tolerance=1e-12),
    *(
        Case("trunc_divide", lambda x, y: paddle.divide(x, y, rounding_mode="trunc"), *xy)
        for xy in ((X, Y), (WHOLE, DIVISORS))
    ),
    Case("divide", lambda x, y: x / y, WHOLE, DIVISORS),
    Case("increment", lambda x: _C_ops.increment(x, 3), ints(1), dynamic=[]),
    Case("clip", lambda x: (x.clip(-1, 0.5), x.clip(min=0), x.clip(max=float("inf"))), X),
    Case("clip", lambda x: (x.clip(-1, 2), x.clip(min=0), x.clip(max=1)), WHOLE),
    Case("clip", lambda x: (x.clip(min=0), x.clip(max=1)), WHOLE.astype(np.int32)),
    Case("clip", lambda x: x.clip(x.mean(), 1.5), X),
    Case("cast", lambda x: [x.astype(t) for t in ("int32", "bool", "float16", "float64")], X),
    Case("assign", paddle.assign, X),
    Case("assign_out_", lambda x: paddle.assign(x * 2, paddle.zeros_like(x)) + 1, X),
    Case("share_data", lambda x: _C_ops.share_data(x) * 2, X),
    Case("add_n", lambda x, y: paddle.add_n([x, y, x]), X, UNIT),
    Case("lerp", lambda x, y: paddle.lerp(x, y, 0.3), X, Y),
    Case("isclose", lambda x, y: paddle.isclose(x, y, 0.3, 0.4), X, UNIT),
    Case(
        "isclose",
        lambda x, y: paddle.isclose(x, y, equal_nan=True),
        SPECIAL,
        np.float32([np.nan, np.inf, 1, 0, 1, 1, 0]),
    ),
    Case("where", paddle.where, bools(3, 4), X, Y),
    Case("where", paddle.where, bools(3, 4), bools(3, 4, seed=1), bools(3, 4, seed=2)),
    Case("masked_fill", lambda x, mask: x.masked_fill(mask, -1e4), X, bools(4)),
    Case("is_empty", paddle.is_empty, X, others=[(floats(0, 4),)]),
    Case(
        "copysign",
        lambda x, y: (paddle.copysign(x, y), paddle.signbit(y)),
        floats(3, 4),
        np.float32([0, -0.0, 2, -3]),
        dynamic=[[0], []],
    ),
    Case(
        "allclose equal_all",
        lambda x: (
            [
                f(x, y)
                for f in (paddle.allclose, paddle.equal_all)
                for y in (x * 1, x + 1e-7, x.abs())
            ]
            + [
                paddle.equal_all(x, x[1:]),
                paddle.equal_all(x, x.reshape([4, 3])),
                paddle.equal_all(x, x[0]),
            ]
        ),
        floats(3, 4),
    ),
]
