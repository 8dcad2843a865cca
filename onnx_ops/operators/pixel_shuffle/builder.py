"""Pixel shuffle and unshuffle, in PyTorch's and Paddle's channel order."""

from numbers import Integral

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.schema import Schema
from onnx_ops.graph.values import Dim
from onnx_ops.operators.pixel_shuffle.schema import MAX_FACTOR, PIXEL_SHUFFLE, PIXEL_UNSHUFFLE

# Where the channels, the height and the width are.
_AXES = {"NCHW": (-3, -2, -1), "NHWC": (-1, -3, -2)}


def pixel_shuffle(
    graph: Graph, x: ir.Value, upscale_factor: int, data_format: str = "NCHW"
) -> ir.Value:
    """Turn [..., C * r * r, H, W] into [..., C, H * r, W * r], or the same with channels last."""
    return _add(graph, PIXEL_SHUFFLE, x, "upscale_factor", upscale_factor, data_format)


def pixel_unshuffle(
    graph: Graph, x: ir.Value, downscale_factor: int, data_format: str = "NCHW"
) -> ir.Value:
    """Turn [..., C, H * r, W * r] into [..., C * r * r, H, W], or the same with channels last."""
    return _add(graph, PIXEL_UNSHUFFLE, x, "downscale_factor", downscale_factor, data_format)


def _add(
    graph: Graph, schema: Schema, x: ir.Value, attribute: str, factor: int, data_format: str
) -> ir.Value:
    if not isinstance(factor, Integral) or not 1 <= factor <= MAX_FACTOR:
        raise ValueError(
            f"{schema.name}: {attribute} must be an integer from 1 to {MAX_FACTOR}, got {factor!r}"
        )
    if data_format not in _AXES:
        raise ValueError(f"{schema.name}: data_format must be NCHW or NHWC, got {data_format!r}")
    factor = int(factor)
    shape = None if x.shape is None else _output_shape(schema, x.shape, factor, data_format)
    return graph.custom(schema, [x], [shape], **{attribute: factor}, data_format=data_format)[0]


def _output_shape(schema: Schema, shape: ir.Shape, factor: int, data_format: str) -> list[Dim]:
    if shape.rank() < 3:
        raise ValueError(f"{schema.name}: x needs rank 3 or more, got shape {shape}")
    dims: list[Dim] = list(shape)
    if factor == 1:
        return dims
    steps = zip(
        ("channel count", "height", "width"),
        _AXES[data_format],
        (factor * factor, factor, factor),
        strict=True,
    )
    for name, axis, step in steps:
        size = dims[axis]
        if not isinstance(size, int):
            dims[axis] = None
        elif (name == "channel count") != (schema is PIXEL_SHUFFLE):
            dims[axis] = size * step
        elif size % step == 0:
            dims[axis] = size // step
        else:
            raise ValueError(
                f"{schema.name}: the {name} must be a multiple of {step} for a factor of {factor}, "
                f"got {size} in {data_format} shape {shape}"
            )
    return dims
