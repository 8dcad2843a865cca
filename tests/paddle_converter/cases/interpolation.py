import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn

from tests.paddle_converter.compare import Case, floats, shape_of

LINE, IMAGE, VOLUME = floats(2, 2, 5), floats(1, 2, 5, 7), floats(1, 2, 3, 5, 4)
MODES = [
    ("nearest", IMAGE),
    ("nearest", VOLUME),
    ("linear", LINE),
    ("bilinear", IMAGE),
    ("bicubic", IMAGE),
    ("trilinear", VOLUME),
]
GRID = floats(1, 4, 3, 2, low=-1.6, high=1.6)


def resize_case(mode, x, corners, align_mode):
    count = x.ndim - 2
    options = {
        "mode": mode,
        "align_corners": corners,
        "align_mode": align_mode,
        "data_format": {1: "NCW", 2: "NCHW", 3: "NCDHW"}[count],
    }
    targets = [
        {"size": [9, 3, 6][:count]},
        {"size": [1, 8, 1][:count]},
        {"scale_factor": 2},
        {"scale_factor": 1.1},
        {"scale_factor": [1.5, 0.7, 3][:count]},
    ]
    other = floats(2, 2, *[10, 3, 6][:count])
    return Case(
        f"{mode}_interp",
        lambda x: [F.interpolate(x, **t, **options) for t in targets],
        x,
        others=[(other,)],
    )


CASES = [
    *(
        resize_case(mode, x, corners, align_mode)
        for mode, x in MODES
        for corners, align_mode in ((False, 0), (False, 1), (True, 0))
        if not (corners and mode == "nearest")
    ),
    Case(
        "nearest_interp",
        lambda x: _C_ops.nearest_interp(
            x, None, None, None, "NCHW", -1, 9, 4, [], "nearest", True, 0
        ),
        IMAGE,
    ),
    # Sizes whose product with the scale is a whole number in one of float and double only.
    *(
        Case(
            f"{mode}_interp",
            nn.Upsample(None, [0.29, 1.3], mode),
            floats(1, 1, 100, 90),
            others=[(floats(1, 1, 7, 31),)],
            tolerance=2e-4,
        )
        for mode in ("nearest", "bilinear")
    ),
    Case(
        "grid_sample",
        lambda x, grid: F.grid_sample(x, grid, "nearest", "reflection", False),
        floats(1, 1, 4, 4),
        np.round(GRID * 8) / 4,
        dynamic=[0],
    ),
    # At these sizes, `Resize` would pick other pixels than Paddle does.
    Case(
        "nearest_interp",
        lambda x: F.interpolate(x, [82, 94]),
        floats(1, 1, 2, 2),
        others=[(floats(1, 1, 14, 26),)],
    ),
    *(
        case
        for mode in ("nearest", "bilinear")
        for case in (
            Case(
                f"{mode}_interp",
                lambda x, y, m=mode: F.interpolate(x, shape_of(y)[2:], mode=m) + y,
                IMAGE,
                floats(1, 1, 8, 9),
            ),
            Case(
                f"{mode}_interp",
                lambda x, y, m=mode: F.interpolate(x, paddle.shape(y)[2:], mode=m),
                IMAGE,
                floats(1, 1, 8, 9),
            ),
            Case(
                f"{mode}_interp",
                lambda x, s, m=mode: F.interpolate(x, None, s, m),
                IMAGE,
                np.float32([1.5, 2]),
                dynamic=[[2, 3], []],
            ),
            Case(f"{mode}_interp", nn.Upsample(None, 3, mode, data_format="NHWC"), IMAGE),
        )
    ),
    *(
        Case(
            "grid_sample",
            lambda x, grid, m=mode, p=padding: [
                F.grid_sample(x, grid, m, p, c) for c in (False, True)
            ],
            IMAGE,
            GRID,
            dynamic=[0, 1, 2],
        )
        for mode in ("bilinear", "nearest")
        for padding in ("zeros", "border", "reflection")
    ),
    Case("grid_sample", F.grid_sample, VOLUME, floats(1, 2, 3, 2, 3), dynamic=[0]),
    Case("grid_sample", F.grid_sample, IMAGE, GRID, dynamic=[0], opset=18),
    Case(
        "affine_grid",
        lambda t: [F.affine_grid(t, [2, 1, 4, 3], c) for c in (False, True)],
        floats(2, 2, 3),
        dynamic=[0],
    ),
    Case(
        "interp_antialias",
        lambda x: [
            F.interpolate(x, mode=mode, antialias=True, **options)
            for mode in ("bilinear", "bicubic")
            for options in (
                {"size": [4, 13]},
                {"scale_factor": [0.6, 2.1]},
                {"size": [4, 5], "align_corners": True},
            )
        ],
        floats(2, 3, 7, 9),
        others=[(floats(1, 3, 12, 10),)],
    ),
]
