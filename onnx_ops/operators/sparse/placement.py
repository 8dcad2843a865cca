"""Window geometry, shared by sparse pooling and strided convolution."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import RuntimeSize, Size, vector
from onnx_ops.operators.sliding import Axis, Ints, Padding, is_same, parse_window, window_attributes
from onnx_ops.operators.sparse.ports import MAX_WINDOWS_PER_SITE
from onnx_ops.operators.sparse.tensor import SparseTensor, check_sparse, grid_of


class PlacedWindow(NamedTuple):
    # The operator's `indices` and `shape` inputs.
    indices: ir.Value
    shape: ir.Value
    attributes: dict[str, Any]
    out_shape: ir.Value


def place_window(
    graph: Graph,
    operator: str,
    x: SparseTensor,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Padding,
    dilation: Ints,
    ceil_mode: bool = False,
) -> PlacedWindow:
    """Turn a layer's arguments into an operator's, and work out the output's `shape`."""
    check_sparse(operator, x)
    axes = parse_window(operator, 3, kernel_size, stride, padding, dilation, channels_last=True)
    _check_overlap(operator, axes)
    grid = grid_of(x)
    if is_same(padding) and grid is None:
        x, axes = _pad_same_at_run_time(graph, x, axes)
    elif is_same(padding) and grid is not None:
        axes = [axis.padded_same(size) for axis, size in zip(axes, grid[1:], strict=True)]
    elif ceil_mode:
        axes = [axis.rounded_up("torch") for axis in axes]
    attributes = window_attributes(axes)

    if grid is None:
        growth = [axis.before + axis.after + axis.stride - axis.span for axis in axes]
        padded = graph.op.Add(x.shape, vector(graph, [0, *growth]))
        out_shape = graph.op.Div(padded, [1, *attributes["strides"]])
    else:
        counts = [axis.count(size) for axis, size in zip(axes, grid[1:], strict=True)]
        if any(isinstance(count, int) and count < 1 for count in counts):
            raise ValueError(
                f"{operator}: a window of {[axis.span for axis in axes]} does not fit a grid of "
                f"{grid[1:]} with pads {attributes['pads']}; use a smaller kernel or more padding"
            )
        out_shape = vector(graph, [grid[0], *counts])
    return PlacedWindow(x.indices, x.shape, attributes, out_shape)


def _pad_same_at_run_time(
    graph: Graph, x: SparseTensor, axes: list[Axis]
) -> tuple[SparseTensor, list[Axis]]:
    """Pads are attributes, so the part of them that depends on the size moves the sites instead."""
    op = graph.op
    fixed: list[Axis] = []
    shifts: list[Size] = [0]
    for position, axis in enumerate(axes, start=1):
        least = axis.padded_same(axis.stride).before
        fixed.append(replace(axis, before=least, after=axis.span // 2))
        if axis.same_needs_size:
            size = RuntimeSize(graph, op.Gather(x.shape, [position]))
            shifts.append(axis.padded_same(size).before - least)
        else:
            shifts.append(0)
    if not any(axis.same_needs_size for axis in axes):
        return x, fixed
    shift = vector(graph, shifts)
    moved = op.Add(x.indices, op.CastLike(shift, x.indices))
    # Negative coordinates stay as they are, for the operator to refuse.
    indices = op.Where(op.Less(x.indices, 0), x.indices, moved)
    return SparseTensor(indices, x.values, op.Add(x.shape, shift)), fixed


def _check_overlap(operator: str, axes: list[Axis]) -> None:
    windows = math.prod(-(-a.kernel * math.gcd(a.stride, a.dilation) // a.stride) for a in axes)
    if windows > MAX_WINDOWS_PER_SITE:
        raise ValueError(
            f"{operator}: with kernel {[a.kernel for a in axes]} and stride "
            f"{[a.stride for a in axes]} one site feeds {windows} windows; the limit is "
            f"{MAX_WINDOWS_PER_SITE}, so use a smaller kernel or a larger stride"
        )
