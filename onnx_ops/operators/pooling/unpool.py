"""Putting pooled values back in their places: unpooling, and the gradient of max pooling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import Size, product, vector
from onnx_ops.graph.tensors import cast, fill, reshape
from onnx_ops.operators.pooling.maximum import PADDLE_LOWEST, window_maxima
from onnx_ops.operators.pooling.planes import FLOATS, OutputSize, Planes
from onnx_ops.operators.pooling.windows import place_windows
from onnx_ops.operators.sliding import Convention, Ints, Padding, is_same, parse_window

_INDEX_DTYPES = (ir.DataType.INT32, ir.DataType.INT64)


def max_unpool(
    graph: Graph,
    x: ir.Value,
    indices: ir.Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    data_format: str | None = None,
    output_size: OutputSize | None = None,
    *,
    dilation: Ints = 1,
) -> ir.Value:
    """Add max unpooling: zeros, with `x` at the positions that `max_pool` returned as its mask.

    The output defaults to the smallest size that pools to the size of `x`.
    """
    planes = Planes.of(graph, "max_unpool", x, data_format)
    indices = planes.companion("indices", indices, planes.spatial, _INDEX_DTYPES)
    axes = parse_window(
        "max_unpool", planes.rank, kernel_size, stride, padding, dilation, planes.channels_last
    )
    if is_same(padding) and output_size is None:
        raise ValueError("max_unpool: 'SAME' padding leaves the size open; give output_size")
    spatial = [
        count * axis.stride + (axis.span - axis.stride - axis.before - axis.after)
        for axis, count in zip(axes, planes.spatial, strict=True)
    ]
    if isinstance(output_size, Sequence) and len(output_size) == planes.rank + 2:
        output_size = output_size[1:-1] if planes.channels_last else output_size[2:]
    if output_size is not None:
        spatial = planes.output_sizes(output_size, spatial)
    if any(isinstance(size, int) and size < 1 for size in spatial):
        raise ValueError(f"max_unpool: padding {padding!r} leaves no output; give output_size")
    # ONNX would count a negative index from the end. This makes it an error, as in the frameworks.
    indices = cast(graph, indices, ir.DataType.INT64)
    beyond = graph.op.Mul(graph.op.Min(indices, 0), vector(graph, [product(spatial)]))
    flat = _scatter(
        planes, planes.x, graph.op.Add(indices, beyond), planes.spatial, product(spatial), "none"
    )
    return planes.result(reshape(graph, flat, [*planes.sizes[:2], *spatial]), spatial)


def max_pool_backward(
    graph: Graph,
    x: ir.Value,
    out_grad: ir.Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    dilation: Ints = 1,
    data_format: str | None = None,
    *,
    convention: Convention = "paddle",
) -> ir.Value:
    """Add the gradient of `max_pool` with respect to `x`. A window's first maximum takes it all."""
    planes = Planes.of(graph, "max_pool_backward", x, data_format)
    windows, _ = place_windows(
        planes, kernel_size, stride, padding, dilation, ceil_mode, convention
    )
    out_grad = planes.companion("out_grad", out_grad, windows.counts, FLOATS)
    searched = planes
    if convention == "torch":
        # In torch, -inf can take a gradient too.
        floor = np.nextafter(np.float32(PADDLE_LOWEST), np.float32(0))
        raised = graph.op.Max(cast(graph, planes.x, planes.wide_dtype), floor)
        searched = replace(planes, x=raised, dtype=planes.wide_dtype)
    # In Paddle's form an empty window has the index -1, which lands in a spare last element.
    _, mask = window_maxima(searched, windows, True, "paddle")
    assert mask is not None
    area = product(planes.spatial)
    flat = _scatter(planes, out_grad, mask, windows.counts, area + 1, "add")
    gradient = reshape(graph, graph.op.Slice(flat, [0], [-1], [2]), planes.sizes)
    return planes.result(gradient, planes.spatial)


def _scatter(
    planes: Planes,
    values: ir.Value,
    indices: ir.Value,
    spatial: Sequence[Size],
    length: Size,
    reduction: str,
) -> ir.Value:
    """Scatter each plane of `values`, of these `spatial` sizes, into a row of `length` zeros."""
    graph, leading, dtype = planes.graph, planes.sizes[:2], planes.wide_dtype
    rows = [*leading, product(spatial)]
    return graph.op.ScatterElements(
        fill(graph, [*leading, length], 0, dtype),
        reshape(graph, indices, rows),
        reshape(graph, cast(graph, values, dtype), rows),
        axis=2,
        reduction=reduction,
    )
