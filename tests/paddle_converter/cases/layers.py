import numpy as np
import paddle.nn.functional as F
from paddle import _C_ops, nn
from paddle.incubate.nn import functional as fused

from tests.paddle_converter.compare import Case, floats, seeded


def layer_case(ops, layer, *shape, last=False, **options):
    """A layer with a dynamic batch and spatial sizes, which then runs on a larger input too."""
    channels = len(shape) - 1 if last else 1
    varying = [axis for axis in range(len(shape)) if axis != channels]
    larger = [size + (axis in varying) for axis, size in enumerate(shape)]
    return Case(
        ops, seeded(layer), floats(*shape), dynamic=varying, others=[(floats(*larger),)], **options
    )


def weighted(ops, function, x, *weights, **options):
    return Case(ops, function, x, *weights, dynamic=[[0, 2, 3], *[[]] * len(weights)], **options)


X = floats(2, 4, 7, 6)


def fused_rms_norm(x, weight):
    added = fused.fused_rms_norm(x, weight, weight * 2, 1e-2, 2, weight + 1, x * x)
    return fused.fused_rms_norm(x, weight, None, 1e-5, 2)[0], *added[:2]


def rms_norm_formula(x, weight):
    """Paddle's own kernel needs AVX-512, and ends the process without it."""

    def normalised(x, epsilon):
        return x / np.sqrt((x * x).mean(2, keepdims=True) + epsilon) * weight

    total = x + (weight + 1) + x * x
    return normalised(x, 1e-5), normalised(total, 1e-2) + weight * 2, total


CASES = [
    layer_case("conv2d", nn.Conv1D(4, 6, 3, 2, [1, 2], 2), 2, 4, 11),
    layer_case("conv2d", nn.Conv1D(4, 6, 3, data_format="NLC"), 2, 11, 4, last=True),
    layer_case("conv2d", nn.Conv2D(4, 6, (3, 2), (2, 1), (1, 2), (1, 2), 2), 2, 4, 7, 6),
    layer_case("conv2d", nn.Conv2D(4, 6, 3, padding=[0, 1, 2, 3], bias_attr=False), 2, 4, 7, 6),
    layer_case("conv2d", nn.Conv2D(4, 6, 3, padding=1, padding_mode="reflect"), 2, 4, 7, 6),
    layer_case("conv2d", nn.Conv2D(4, 6, 3, 2, "SAME", data_format="NHWC"), 2, 7, 6, 4, last=True),
    *(
        layer_case("conv2d", nn.Conv2D(4, 2, kernel, stride, padding, dilation), 1, 4, 7, 8)
        for kernel, stride, dilation in ((4, 1, 1), (3, 2, 1), (2, 3, 1), (1, 4, 1), (3, 1, 2))
        for padding in ("SAME", "VALID")
    ),
    weighted(
        "depthwise_conv2d",
        lambda x, w: _C_ops.depthwise_conv2d(x, w, [1, 2], [1, 0], "EXPLICIT", 4, [1, 1], "NCHW"),
        X,
        floats(8, 1, 3, 3),
    ),
    layer_case("conv3d", nn.Conv3D(2, 4, (2, 3, 1), (1, 2, 1), [1, 0, 0, 1, 2, 1]), 1, 2, 4, 5, 3),
    layer_case(
        "conv3d", nn.Conv3D(2, 4, 3, 2, "SAME", data_format="NDHWC"), 1, 4, 5, 3, 2, last=True
    ),
    layer_case("conv2d_transpose", nn.Conv1DTranspose(4, 6, 3, 2, 1, 1), 2, 4, 5),
    layer_case(
        "conv2d_transpose",
        nn.Conv2DTranspose(4, 6, (3, 2), (2, 3), [0, 1, 1, 0], (1, 2), groups=2),
        2,
        4,
        3,
        4,
    ),
    layer_case(
        "conv2d_transpose",
        nn.Conv2DTranspose(4, 6, 3, 2, dilation=2, data_format="NHWC"),
        2,
        3,
        4,
        4,
        last=True,
    ),
    layer_case("conv2d_transpose", nn.Conv2DTranspose(4, 6, 4, 2, "SAME"), 2, 4, 3, 4),
    layer_case("conv2d_transpose", nn.Conv2DTranspose(4, 6, 3, 2, "VALID"), 2, 4, 3, 4),
    layer_case(
        "depthwise_conv2d_transpose", nn.Conv2DTranspose(4, 4, 4, 2, 1, groups=4), 2, 4, 3, 4
    ),
    weighted(
        "conv2d_transpose",
        lambda x, w: F.conv2d_transpose(x, w, stride=2, padding=1, output_size=[14, 11]),
        X,
        floats(4, 2, 3, 3),
    ),
    layer_case("conv3d_transpose", nn.Conv3DTranspose(2, 3, 3, 2, 1, 1), 1, 2, 3, 2, 4),
    layer_case("unfold", nn.Unfold([3, 2], [1, 2], [1, 0, 2, 1], [2, 1]), 2, 3, 7, 6),
    Case("fold", nn.Fold([4, 5], [2, 3], 1, [1, 0], [2, 1]), floats(2, 12, 9), dynamic=[]),
    layer_case("batch_norm", nn.BatchNorm1D(4), 3, 4),
    layer_case("batch_norm", nn.BatchNorm1D(4, data_format="NLC"), 3, 5, 4, last=True),
    layer_case("batch_norm", nn.BatchNorm2D(4, epsilon=0.1), 2, 4, 3, 5),
    layer_case("batch_norm", nn.BatchNorm2D(4, weight_attr=False, bias_attr=False), 2, 4, 3, 5),
    layer_case("batch_norm", nn.BatchNorm2D(4, use_global_stats=False), 2, 4, 3, 5),
    layer_case("batch_norm", nn.BatchNorm3D(4, data_format="NDHWC"), 2, 3, 2, 5, 4, last=True),
    layer_case("batch_norm", nn.BatchNorm(4, act="relu"), 2, 4, 3, 5),
    # Paddle runs it on a GPU alone, and at inference it is a batch norm.
    layer_case(
        "sync_batch_norm_", nn.BatchNorm2D(4), 2, 4, 3, 5, edit=("batch_norm_", "sync_batch_norm_")
    ),
    layer_case("layer_norm", nn.LayerNorm(6, 1e-3), 2, 3, 6, last=True),
    layer_case(
        "layer_norm", nn.LayerNorm(6, weight_attr=False, bias_attr=False), 2, 3, 6, last=True
    ),
    Case("layer_norm", seeded(nn.LayerNorm([7, 6])), X, dynamic=[0, 1]),
    layer_case("instance_norm", nn.InstanceNorm1D(4, 0.1), 2, 4, 5),
    layer_case(
        "instance_norm", nn.InstanceNorm2D(4, weight_attr=False, bias_attr=False), 2, 4, 3, 5
    ),
    layer_case("instance_norm", nn.InstanceNorm3D(4), 2, 4, 3, 2, 2),
    layer_case("group_norm", nn.GroupNorm(2, 6, 0.1), 2, 6, 3, 5),
    layer_case(
        "group_norm", nn.GroupNorm(3, 6, bias_attr=False, data_format="NHWC"), 2, 3, 5, 6, last=True
    ),
    weighted(
        "affine_channel",
        lambda x, a, b: _C_ops.affine_channel(x, a, b, "NCHW"),
        X,
        floats(4),
        floats(4, seed=1),
    ),
    Case("spectral_norm", seeded(nn.SpectralNorm([2, 4, 7, 6], 1, 2)), X, dynamic=[]),
    *(
        Case(
            "fused_rms_norm_quant" if edit is None else "rms_norm",
            fused_rms_norm,
            floats(2, 3, 4),
            floats(4),
            edit=edit,
            formula=rms_norm_formula,
            dynamic=[[0, 1], []],
        )
        for edit in (None, ("fused_rms_norm_quant", "rms_norm"))
    ),
]
