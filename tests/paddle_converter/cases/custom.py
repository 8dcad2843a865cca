import numpy as np
import paddle
import paddle.nn.functional as F

from tests.paddle_converter.compare import Case, floats, ints

CASES = [
    Case("mode", paddle.mode, ints(3, 4, 9), others=[(ints(2, 1, 16),)]),
    Case("mode", lambda x: paddle.mode(x, 1, keepdim=True), ints(3, 7, 2, dtype=np.float32)),
    # Beyond 16 elements, Paddle's index is an arbitrary occurrence.
    Case("mode", lambda x: paddle.mode(x, 0)[0], ints(200, 5, dtype=np.int32)),
    Case("mode", paddle.mode, np.array([[np.nan, np.nan, 1]], np.float32)),
    Case(
        "pixel_shuffle",
        lambda x: F.pixel_shuffle(x, 3),
        floats(2, 18, 4, 5),
        dynamic=[0, 2, 3],
        others=[(floats(1, 18, 7, 2),)],
    ),
    Case(
        "pixel_shuffle",
        lambda x: F.pixel_shuffle(x, 2, "NHWC"),
        floats(2, 3, 5, 12),
        dynamic=[0, 1, 2],
    ),
    Case("pixel_unshuffle", lambda x: F.pixel_unshuffle(x, 2), floats(2, 3, 4, 6), dynamic=[0]),
    Case(
        "pixel_unshuffle",
        lambda x: F.pixel_unshuffle(x, 3, "NHWC"),
        floats(2, 6, 3, 2),
        dynamic=[0],
    ),
]
