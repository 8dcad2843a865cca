"""Sorting and order statistics. NaN ranks above all else, and equal elements keep their order."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.sorting import in_order, middles, running_extreme
from onnx_ops.graph.tensors import cast
from onnx_ops.graph.values import axis_of, rank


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
    x, skips_nan = op.input(0), op.name == "nanmedian"
    axes = sorted(axis_of(x, axis) for axis in op.attr("axis") or range(rank(x)))[: rank(x)]
    lower, upper, index = middles(graph, x, axes, op.attr("keepdim"), skips_nan)
    if op.choice("mode", {"avg": True, "min": False}):
        return graph.op.Div(graph.op.Add(lower, upper), 2), None
    if skips_nan:
        index = graph.op.Where(graph.op.Equal(lower, lower), index, -1)
    return lower, index


@mapper("cummax", "cummin")
def cumulative_extreme(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    values, indices = running_extreme(graph, op.input(0), op.attr("axis"), op.name == "cummax")
    return values, cast(graph, indices, op.dtype(1))
