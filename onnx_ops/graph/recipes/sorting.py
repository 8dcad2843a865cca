"""Sorting and order statistics. NaN ranks above all else, and equal elements keep their order."""

import math
import sys
from typing import Any

import onnx_ir as ir

from onnx_ops.graph.control_flow import loop
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import bit_length, size_of, vector
from onnx_ops.graph.tensors import along, count, numbered
from onnx_ops.graph.values import axis_of, is_float, rank


def sort_keys(graph: Graph, x: ir.Value) -> ir.Value:
    """Return values in the order of `x`, where NaN, which ONNX gives no order, is the largest."""
    if not is_float(x):
        return graph.op.Cast(x, to=ir.DataType.INT64)
    wide = graph.op.Cast(x, to=ir.DataType.DOUBLE)
    return graph.op.Where(graph.op.IsNaN(wide), math.inf, graph.op.Min(wide, sys.float_info.max))


def in_order(graph: Graph, x: ir.Value, k: Any, axis: int, largest: bool) -> tuple[ir.Value, ...]:
    """Return the first `k` elements in sorted order, or all for None, and their indices."""
    if rank(x) == 0:
        return x, graph.constant(0)
    k = size_of(graph, x, axis) if k is None else vector(graph, [k])
    _, indices = graph.op.TopK(sort_keys(graph, x), k, axis=axis, largest=int(largest), outputs=2)
    return graph.op.GatherElements(x, indices, axis=axis), indices


def middles(
    graph: Graph, x: ir.Value, axes: list[int], keep: bool, skip_nan: bool
) -> tuple[ir.Value, ir.Value, ir.Value]:
    """Return the lower and the upper median over ascending `axes`, and the lower one's index."""
    o = graph.op
    kept = [axis for axis in range(rank(x)) if axis not in axes]
    rows = o.Reshape(o.Transpose(x, perm=kept + axes) if kept else x, [0] * len(kept) + [-1])
    ordered, order = in_order(graph, rows, None, -1, largest=False)
    numbers = o.Unsqueeze(count(graph, o.Equal(rows, rows), [-1]), [-1])
    lower, upper = (o.Div(o.Max(o.Sub(numbers, shift), 0), 2) for shift in (1, 0))
    if not skip_nan:
        # The first NaN is the median of any row that has one.
        has_nan = o.Less(numbers, size_of(graph, rows, -1))
        lower, upper = (o.Where(has_nan, numbers, middle) for middle in (lower, upper))

    def pick(source: ir.Value, middle: ir.Value) -> ir.Value:
        picked = o.Squeeze(o.GatherElements(source, middle, axis=-1), [-1])
        return o.Unsqueeze(picked, axes) if keep and axes else picked

    return pick(ordered, lower), pick(ordered, upper), pick(order, lower)


def running_extreme(graph: Graph, x: ir.Value, axis: int, largest: bool) -> tuple[ir.Value, ...]:
    """Return the extreme so far, and its index. The last of equals wins, and NaN beats all else."""
    o, axis = graph.op, axis_of(x, axis)
    if rank(x) == 0:
        return x, graph.constant(0)
    keys = sort_keys(graph, o.Neg(x) if is_float(x) and not largest else x)
    keys = keys if largest or is_float(x) else o.Sub(-1, keys)
    steps = numbered(graph, x, axis)

    def double_the_window(_: ir.Value, best: ir.Value, width: ir.Value) -> list[ir.Value]:
        earlier = o.Gather(best, o.Max(o.Sub(steps, width), 0), axis=axis)
        wins = o.Greater(*(o.GatherElements(keys, each, axis=axis) for each in (earlier, best)))
        return [o.Where(wins, earlier, best), o.Add(width, width)]

    state = [o.Expand(along(graph, steps, axis, x), o.Shape(x)), graph.constant(1)]
    best, _ = loop(graph, bit_length(graph, size_of(graph, x, axis)), state, double_the_window)
    best.shape = x.shape
    return o.GatherElements(x, best, axis=axis), best
