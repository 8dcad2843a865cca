import math

import numpy as np
import paddle
import paddle.nn.functional as F

from tests.paddle_converter.compare import Case, floats, ints

LINE = {"others": [(floats(1, 3, 14),)], "dynamic": [0, 2]}
IMAGE = {"others": [(floats(1, 3, 12, 7),)], "dynamic": [0, 2, 3]}
VOLUME = {"others": [(floats(1, 2, 8, 5, 9),)]}
line, image, volume = floats(2, 3, 9), floats(2, 3, 9, 10), floats(2, 2, 5, 6, 7)


def raw_pool2d(kind, is_global, adaptive):
    """Old models hold combinations that `paddle.nn.functional` no longer makes."""
    return lambda x: paddle._C_ops.pool2d(
        x, [2, 2], [1, 1], [1, 1], False, True, "NCHW", kind, is_global, adaptive, "EXPLICIT"
    )


def unpool_to_input_size(x):
    values, mask = F.max_pool2d(x, 2, return_mask=True)
    height, width = paddle.shape(x)[2], paddle.shape(x)[3]
    return F.max_unpool2d(values, mask, 2, output_size=[height, width])


CASES = [
    Case("pool2d", lambda x: F.max_pool2d(x, 3, 2, 1), image, **IMAGE),
    Case("pool2d", lambda x: F.max_pool2d(x, 2, 2, 1, ceil_mode=True), image, **IMAGE),
    Case("pool2d", lambda x: F.max_pool2d(x, 3, 2, "SAME"), image, **IMAGE),
    Case("pool2d", lambda x: F.max_pool2d(x, 2, 1, [0, 1, 1, 0], data_format="NHWC"), image),
    Case("pool2d", lambda x: F.avg_pool1d(x, 2, 2, [0, 1], exclusive=False), line, **LINE),
    Case("pool2d", lambda x: F.avg_pool2d(x, 2, 2, 0, True, divisor_override=1), image, **IMAGE),
    Case("pool2d", lambda x: F.avg_pool2d(x, 3, 2, "VALID"), image.astype(np.float64)),
    Case("pool2d", lambda x: F.adaptive_avg_pool2d(x, 1), image, **IMAGE),
    Case("pool2d", lambda x: F.adaptive_avg_pool2d(x, [4, 13]), image, **IMAGE),
    Case("pool2d", lambda x: F.adaptive_avg_pool2d(x, [2, 2], "NHWC"), image),
    Case("pool2d", lambda x: F.adaptive_avg_pool2d(x, [paddle.shape(x)[3:], 3]), image, **IMAGE),
    Case("pool2d", raw_pool2d("max", True, False), image, **IMAGE),
    Case("pool2d", raw_pool2d("avg", True, False), image, **IMAGE),
    Case("pool2d", raw_pool2d("avg", True, True), image, **IMAGE),
    Case("pool3d", lambda x: F.max_pool3d(x, [2, 3, 2], 2, 1, ceil_mode=True), volume, **VOLUME),
    Case("pool3d", lambda x: F.avg_pool3d(x, 2, 2, 1, True, False, None, "NDHWC"), volume),
    Case("pool3d", lambda x: F.adaptive_avg_pool3d(x, [2, 4, 3]), volume, **VOLUME),
    Case("max_pool2d_with_index", lambda x: F.max_pool1d(x, 2, 2, 1, True, True), line, **LINE),
    # With a mask, Paddle drops SAME padding.
    Case("max_pool2d_with_index", lambda x: F.max_pool2d(x, 3, 2, "SAME", True), image, **IMAGE),
    Case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, [4, 3]), image, **IMAGE),
    Case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, 4, True), image, **IMAGE),
    Case("max_pool3d_with_index", lambda x: F.max_pool3d(x, 2, 1, 1, True), volume, **VOLUME),
    Case("max_pool3d_with_index", lambda x: F.adaptive_max_pool3d(x, 3, True), volume, **VOLUME),
    Case("lp_pool2d", lambda x: F.lp_pool2d(x, 2, 3, 2, 1, True), image, **IMAGE),
    Case("lp_pool2d", lambda x: F.lp_pool2d(x, 1, 2, data_format="NHWC"), image),
    Case("lp_pool2d", lambda x: F.lp_pool1d(x, 1.5, 3), floats(2, 3, 9, low=0)),
    Case("lp_pool2d", lambda x: F.lp_pool2d(x, math.inf, 2), image, **IMAGE),
    Case("unpool", unpool_to_input_size, image, **IMAGE),
    Case(
        "unpool",
        lambda x, mask: F.max_unpool1d(x, mask, 2),
        line,
        ints(2, 3, 9, low=0, high=18, dtype=np.int32),
        dynamic=[0],
    ),
    Case(
        "unpool3d",
        lambda x: F.max_unpool3d(*F.max_pool3d(x, 2, return_mask=True), 2),
        floats(2, 2, 4, 6, 8),
        dynamic=[0],
    ),
]
