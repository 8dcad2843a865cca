import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn

from tests.paddle_converter.compare import Case, floats, shape_of

X, Y = floats(2, 3, 4), floats(2, 1, 4)
OTHERS = [(floats(5, 6, 2),)]
IMAGES = floats(4, 8, 3, 6)

CASES = [
    Case("shape64 numel", lambda x: (paddle.shape(x), paddle.numel(x)), X, others=OTHERS),
    Case("shape", _C_ops.shape, X, others=OTHERS),
    Case(
        "reshape full_int_array builtin.combine",
        lambda x: (
            x.reshape([0, -1]),
            x.reshape([shape_of(x)[2] // 2, -1, shape_of(x)[0] * 2]),
            x.reshape(paddle.shape(x).flip(0)),
        ),
        X,
        others=OTHERS,
    ),
    Case(
        "flatten",
        lambda x: (x.flatten(), x.flatten(1), x.flatten(0, 1), x.sum().flatten()),
        X,
        others=[*OTHERS, (floats(2, 3, 0),)],
    ),
    Case(
        "reshape",
        lambda x: x.reshape([shape_of(x)[1], shape_of(x)[0], 4]),
        X,
        others=[(floats(2, 0, 4),)],
    ),
    Case("flatten", lambda x: (x.flatten(2), x.flatten(1, 2)), IMAGES, dynamic=[0, 3]),
    Case("squeeze", lambda x: (x.squeeze(1), x.squeeze([-2, 2])), Y, dynamic=[0, 1]),
    Case("squeeze", lambda x: x.squeeze(), Y, dynamic=[]),
    Case(
        "unsqueeze",
        lambda x: (
            x.unsqueeze(-1),
            x.unsqueeze([2, 0]),
            x.unsqueeze([0, 0, -2]),
            x.unsqueeze(1).squeeze(1),
        ),
        X,
    ),
    Case("transpose", lambda x: x.transpose([2, 0, 1]), X),
    Case("concat", lambda x, y: (paddle.concat([x, y, x], -2), paddle.concat([y])), X, Y),
    Case("stack", lambda x: (paddle.stack([x, -x]), paddle.stack([x, -x], -1)), X),
    Case("split builtin.split", lambda x: paddle.split(x, [1, -1, 1], 1), X, others=OTHERS),
    Case("split", lambda x: paddle.split(x, [shape_of(x)[0], -1], 1), X, others=OTHERS),
    Case(
        "split_with_num", lambda x: (paddle.chunk(x, 2, -1), paddle.split(x, 1)), X, others=OTHERS
    ),
    Case(
        "unbind unstack", lambda x: (paddle.unbind(x, 1), paddle.unstack(x, -2)), X, dynamic=[0, 2]
    ),
    Case(
        "expand",
        lambda x: (x.expand([3, -1, 5, -1]), x.expand([shape_of(x)[0], shape_of(x)[2], -1])),
        Y,
    ),
    Case("expand_as", lambda x, y: y.expand_as(x), X, Y),
    Case(
        "broadcast_tensors",
        lambda x, y: paddle.broadcast_tensors([x, y]),
        Y,
        floats(3, 1),
        dynamic=[[0], []],
    ),
    Case("tile", lambda x: (x.tile([2]), x.tile([2, 1, shape_of(x)[0], 3])), X, others=OTHERS),
    Case("flip", lambda x: x.flip([0, -1]), X, others=OTHERS),
    Case("roll", lambda x: (x.roll(5), x.roll([-1, 7], [1, 2]), x.roll(0, 0)), X, others=OTHERS),
    Case(
        "repeat_interleave",
        lambda x: (x.repeat_interleave(3, 1), x.repeat_interleave(2)),
        X,
        others=OTHERS,
    ),
    Case(
        "repeat_interleave_with_tensor_index",
        lambda x, n: x.repeat_interleave(n, 2),
        X,
        np.array([0, 3, 0, 2]),
    ),
    Case("tril triu", lambda x: (x.tril(), x.triu(1), (x > 0).tril(-1)), X, others=OTHERS),
    Case(
        "diagonal",
        lambda x: (x.diagonal(), x.diagonal(1, 2, 1), x.diagonal(-1, 0, 2)),
        X,
        others=OTHERS,
    ),
    Case("trace", lambda x: x.trace(1, 1, 2), X, others=OTHERS),
    Case(
        "diag", lambda x: (paddle.diag(x, -1), paddle.diag(x[0], 2, 9), paddle.diag(x[0], -1)), X[0]
    ),
    Case("diag_embed", lambda x: (paddle.diag_embed(x), paddle.diag_embed(x, -1, 2, 0)), X),
    Case(
        "channel_shuffle",
        lambda x: (F.channel_shuffle(x, 2), F.channel_shuffle(x, 3, "NHWC")),
        IMAGES,
        dynamic=[0, 2],
    ),
    Case(
        "temporal_shift",
        lambda x: (F.temporal_shift(x, 2), F.temporal_shift(x, 4, 0.2, "NHWC")),
        IMAGES,
    ),
    Case("pad", lambda x: F.pad(x, [1, 0, 0, 2, 3, 1], value=1.5), X, others=OTHERS),
    *(
        Case("pad3d", nn.Pad2D([1, 2, 0, 2], mode, 0.5, layout), IMAGES)
        for mode in ("constant", "reflect", "replicate", "circular")
        for layout in ("NCHW", "NHWC")
    ),
    Case("pad3d", nn.Pad1D([2, 1], "reflect"), X),
    Case("pad3d", nn.Pad3D([1, 2, 0, 1, 2, 0], "replicate"), IMAGES[None]),
    Case(
        "pad3d",
        lambda x, pads: F.pad(x, pads),
        IMAGES,
        np.int32([1, 0, 2, 3]),
        dynamic=[[0, 2, 3], []],
    ),
]
