"""Sorting and order statistics. NaN ranks above all else, and equal elements keep their order."""

from typing import Any

import onnx_ir as ir

from onnx_ops.converters.formulas import is_float, sort_keys
from onnx_ops.converters.paddle.loops import halvings, repeat
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.positions import count, length, numbered
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.converters.paddle.tensors import along, axis_of, cast, int_vector, rank, size_of
from onnx_ops.graph import Graph


def in_order(graph: Graph, x: ir.Value, k: Any, axis: int, largest: bool) -> tuple[ir.Value, ...]:
    """Return the first `k` elements in sorted order, or all for None, and their indices."""
    if rank(x) == 0:
        return x, graph.constant(0)
    k = size_of(graph, x, axis) if k is None else int_vector(graph, [k])
    _, indices = graph.op.TopK(sort_keys(graph, x), k, axis=axis, largest=int(largest), outputs=2)
    return graph.op.GatherElements(x, indices, axis=axis), indices


@mapper("topk")
def topk(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    op.ignore("sorted")  # Without it any order is right.
    return in_order(graph, op.input(0), op.input(1), op.attr("axis"), op.attr("largest"))


@mapper("argsort")
def argsort(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    op.ignore("stable")  # TopK always is.
    return in_order(graph, op.input(0), None, op.attr("axis"), op.attr("descending"))


@mapper("kthvalue")
def kthvalue(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    x, axis, keepdim = op.input(0), op.attr("axis"), op.attr("keepdim")
    results = in_order(graph, x, op.attr("k"), axis, largest=False)
    if rank(x) == 0:
        return results
    return tuple(graph.op.Gather(y, [-1] if keepdim else -1, axis=axis) for y in results)


@mapper("median", "nanmedian")
def median(graph: Graph, op: Op) -> tuple[ir.Value | None, ...]:
    x, o = op.input(0), graph.op
    axes = sorted(axis_of(x, axis) for axis in op.attr("axis") or range(rank(x)))[: rank(x)]
    kept = [axis for axis in range(rank(x)) if axis not in axes]
    rows = o.Reshape(o.Transpose(x, perm=kept + axes) if kept else x, [0] * len(kept) + [-1])
    ordered, order = in_order(graph, rows, None, -1, largest=False)
    numbers = o.Unsqueeze(count(graph, o.Equal(rows, rows), [-1]), [-1])
    lower, upper = (o.Div(o.Max(o.Sub(numbers, shift), 0), 2) for shift in (1, 0))
    if op.name == "median":
        # The first NaN is the median of any row that has one.
        has_nan = o.Less(numbers, size_of(graph, rows, -1))
        lower, upper = (o.Where(has_nan, numbers, middle) for middle in (lower, upper))

    keepdim = op.attr("keepdim")

    def pick(source: ir.Value, middle: ir.Value) -> ir.Value:
        picked = o.Squeeze(o.GatherElements(source, middle, axis=-1), [-1])
        return o.Unsqueeze(picked, axes) if keepdim and axes else picked

    if op.choice("mode", {"avg": True, "min": False}):
        return o.Div(o.Add(pick(ordered, lower), pick(ordered, upper)), 2), None
    if op.name == "nanmedian":
        order = o.Where(o.Equal(numbers, 0), -1, order)
    return pick(ordered, lower), pick(order, lower)


@mapper("cummax", "cummin")
def running_extreme(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    """The last of equal elements wins, and NaN beats all else."""
    x = op.input(0)
    axis = axis_of(x, op.attr("axis"))
    op.ignore("dtype")  # The declared type repeats it.
    if rank(x) == 0:
        return x, graph.constant(0, op.dtype(1))
    if op.name == "cummax":
        keys = sort_keys(graph, x)
    else:
        keys = (
            sort_keys(graph, graph.op.Neg(x))
            if is_float(x)
            else graph.op.Sub(-1, sort_keys(graph, x))
        )
    steps = numbered(graph, x, axis)

    def double_the_window(body: Graph, _: ir.Value, best: ir.Value, width: ir.Value) -> list[Any]:
        o = body.op
        earlier = o.Gather(best, o.Max(o.Sub(steps, width), 0), axis=axis)
        wins = o.Greater(*(o.GatherElements(keys, each, axis=axis) for each in (earlier, best)))
        return [o.Where(wins, earlier, best), o.Add(width, width)]

    along_axis = along(graph, steps, axis, x)
    state = [graph.op.Expand(along_axis, graph.op.Shape(x)), graph.constant(1)]
    best, _ = repeat(graph, halvings(graph, length(graph, x, axis)), state, double_the_window)
    best.shape = x.shape
    return graph.op.GatherElements(x, best, axis=axis), cast(graph, best, op.dtype(1))
