import numpy as np
from paddle import geometric

from tests.paddle_converter.compare import Case, floats

# Node 2 receives nothing, and segment 1 is empty.
SOURCES, TARGETS = np.array([0, 1, 2, 3, 0]), np.array([1, 1, 0, 3, 3])
KINDS = ("sum", "mean", "max", "min")

CASES = [
    Case(
        "segment_pool",
        lambda x, ids: [getattr(geometric, f"segment_{kind}")(x, ids) for kind in KINDS],
        floats(5, 3),
        np.array([0, 0, 2, 3, 3]),
    ),
    Case(
        "send_u_recv",
        lambda x, a, b: [geometric.send_u_recv(x, a, b, k, n) for k in KINDS for n in (None, 6)],
        floats(4, 3),
        SOURCES,
        TARGETS,
    ),
    Case(
        "send_ue_recv send_uv",
        lambda x, edges, a, b: [
            geometric.send_ue_recv(x, edges, a, b, "mul", "max"),
            geometric.send_ue_recv(x, edges, a, b, "sub", "mean"),
            geometric.send_uv(x, x[:, :1], a, b, "add"),
        ],
        floats(4, 2, 3),
        floats(5, 1, 3),
        SOURCES,
        TARGETS,
        dynamic=[0],
    ),
]
