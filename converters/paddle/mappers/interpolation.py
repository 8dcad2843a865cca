"""Resizing."""

from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import channel_axis
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.resizing import resize_antialiased
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import arange, cast, move_axis
from onnx_ops.graph.values import constant_of, rank

_FLOAT, _DOUBLE, _INT64 = ir.DataType.FLOAT, ir.DataType.DOUBLE, ir.DataType.INT64
# Minus the weight of a tap 1.5 pixels away.
_OUTER_CUBIC_WEIGHT = 3 / 32
_METHODS = {
    "nearest": "nearest",
    "linear": "linear",
    "bilinear": "linear",
    "trilinear": "linear",
    "bicubic": "cubic",
}


def _target(graph: Graph, op: Op, count: int) -> tuple[ir.Value | None, ir.Value | None]:
    """Return the output's spatial sizes or the scale factors, whichever Paddle gives priority."""
    out_size, size_list, scale_tensor = (op.optional(position) for position in (1, 2, 3))
    sizes, scales = (
        [op.attr(name) for name in ("out_d", "out_h", "out_w")][-count:],
        op.attr("scale"),
    )
    if (given := size_list or out_size) is not None:
        return vector(graph, given), None
    if scale_tensor is not None:
        return None, graph.op.Expand(cast(graph, scale_tensor, _DOUBLE), [count])
    if scales and min(scales) > 0:
        # Paddle 3.3 saves doubles and computes with them; earlier versions use floats for both.
        are_floats = all(float(np.float32(scale)) == scale for scale in scales)
        return None, graph.constant(scales[:count], _FLOAT if are_floats else _DOUBLE)
    return graph.constant(sizes), None


def _scaled_sizes(graph: Graph, x: ir.Value, scales: ir.Value) -> ir.Value:
    before = cast(graph, graph.op.Shape(x, start=2), scales.dtype)
    return cast(graph, graph.op.Mul(before, scales), _INT64)


def _float_scales(graph: Graph, x: ir.Value, scales: ir.Value) -> ir.Value:
    """Return float32 scales with which `Resize` arrives at Paddle's output sizes.

    100 * 0.29 is just under 29 in double and 29 in float, so such a scale moves by a few ulps.
    """
    if scales.dtype == _FLOAT:
        return scales
    rounded = cast(graph, scales, _FLOAT)
    missing = graph.op.Sub(_scaled_sizes(graph, x, scales), _scaled_sizes(graph, x, rounded))
    nudge = graph.op.Mul(cast(graph, missing, _FLOAT), 2.0**-22)
    return graph.op.Mul(rounded, graph.op.Add(nudge, 1))


def _extrapolate_for_size_one(graph: Graph, x: ir.Value, sizes: Any, scales: Any) -> ir.Value:
    """For a cubic output of size 1, `Resize` samples at 0 and Paddle at -0.5: make up for it."""
    if (factors := constant_of(scales)) is not None and factors.min() >= 1:
        return x
    sizes = _scaled_sizes(graph, x, scales) if sizes is None else sizes
    for axis in (2, 3):
        is_one = graph.op.Equal(graph.op.Gather(sizes, axis - 2), 1)
        if (known := constant_of(is_one)) is None or known:
            next_index = graph.op.Min(graph.op.Sub(size_of(graph, x, axis), 1), 1)
            first, second = (graph.op.Gather(x, i, axis=axis) for i in ([0], next_index))
            slope = graph.op.Mul(graph.op.Sub(first, second), _OUTER_CUBIC_WEIGHT)
            x = graph.op.Add(x, graph.op.Where(is_one, slope, 0))
    return x


def _nearest(graph: Graph, x: ir.Value, sizes: Any, scales: Any, corners: bool) -> ir.Value:
    """`Resize` divides by the scale where Paddle multiplies by its inverse, which picks another
    pixel at some sizes. So it serves powers of two, and the rest gather by Paddle's arithmetic.
    """
    before = graph.op.Shape(x, start=2)
    factors, known_old, known_new = constant_of(scales), constant_of(before), constant_of(sizes)
    if known_old is not None and known_new is not None:
        factors = known_new / known_old
    has_kernel = x.dtype not in (_DOUBLE, _INT64)
    if has_kernel and not corners and factors is not None and (np.frexp(factors)[0] == 0.5).all():
        return graph.op.Resize(
            x,
            None,
            graph.constant([1, 1, *factors], _FLOAT),
            mode="nearest",
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )
    if sizes is None:
        sizes = _scaled_sizes(graph, x, scales)
    old, new = cast(graph, before, _FLOAT), cast(graph, sizes, _FLOAT)
    if corners:
        ratios = graph.op.Div(graph.op.Sub(old, 1), graph.op.Max(graph.op.Sub(new, 1), 1))
    else:
        ratios = (
            graph.op.Div(old, new)
            if scales is None
            else cast(graph, graph.op.Div(1, scales), _FLOAT)
        )
    # Paddle copies a tensor whose size does not change, whatever the scale.
    changes = graph.op.ReduceSum(graph.op.Abs(graph.op.Sub(sizes, before)))
    ratios = graph.op.Where(graph.op.Equal(changes, 0), 1, ratios)
    # The last axis is the slowest to gather, so it goes first, before upsampling grows the rest.
    for position in reversed(range(rank(x) - 2)):
        steps = cast(graph, arange(graph, graph.op.Gather(sizes, position)), _FLOAT)
        source = graph.op.Mul(steps, graph.op.Gather(ratios, position))
        if corners:
            source = graph.op.Add(cast(graph, source, _DOUBLE), 0.5)
        x = graph.op.Gather(x, cast(graph, source, _INT64), axis=position + 2)
    return x


@mapper(*(f"{method}_interp" for method in _METHODS))
def interpolate(graph: Graph, op: Op) -> ir.Value:
    axis = channel_axis(op.input(0), op.attr("data_format"))
    x, mode = move_axis(graph, op.input(0), axis, 1), op.choice("interp_method", _METHODS)
    corners, align_mode = op.attr("align_corners"), op.attr("align_mode")
    sizes, scales = _target(graph, op, rank(x) - 2)
    if mode == "nearest":
        return move_axis(graph, _nearest(graph, x, sizes, scales, corners), 1, axis)
    if corners:
        coordinates = "align_corners"
    elif mode == "linear" and align_mode != 0:
        coordinates = "asymmetric"
    else:
        # For an output of size 1, Paddle's 2D kernels look at the first pixel, not the middle.
        coordinates = "pytorch_half_pixel" if rank(x) == 4 else "half_pixel"
        if mode == "cubic":
            x = _extrapolate_for_size_one(graph, x, sizes, scales)
    if scales is not None:
        scales = graph.op.Concat(
            graph.constant([1.0, 1.0]), _float_scales(graph, x, scales), axis=0
        )
    else:
        sizes = graph.op.Concat(graph.op.Shape(x, end=2), sizes, axis=0)
    y = graph.op.Resize(
        x, None, scales, sizes, mode=mode, coordinate_transformation_mode=coordinates
    )
    return move_axis(graph, y, 1, axis)


@mapper("interp_antialias")
def antialiased(graph: Graph, op: Op) -> ir.Value:
    op.ignore("align_mode")  # This kernel always samples at the pixels' centres.
    axis = channel_axis(op.input(0), op.attr("data_format"))
    x = move_axis(graph, op.input(0), axis, 1)
    mode = op.choice("interp_method", {"bilinear": "linear", "bicubic": "cubic"})
    sizes, scales = _target(graph, op, 2)
    if sizes is None:
        assert scales is not None
        sizes = _scaled_sizes(graph, x, scales)
    y = resize_antialiased(graph, x, mode, sizes, scales, op.attr("align_corners"))
    return move_axis(graph, y, 1, axis)
