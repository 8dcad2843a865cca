"""Finding and counting values."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.searching import bincount, runs_of, search_sorted, unique
from onnx_ops.graph.sizes import length
from onnx_ops.graph.tensors import cast
from onnx_ops.graph.values import axis_of, is_float, rank

_INT64 = ir.DataType.INT64


@mapper("searchsorted")
def searchsorted(graph: Graph, op: Op) -> ir.Value:
    sequence, values = op.inputs()
    op.ignore("out_int32")  # The declared type repeats it.
    if sequence.dtype != values.dtype:
        # As in C++, an integer meets a float in the float's type.
        floats = [x.dtype for x in (sequence, values) if is_float(x)]
        common = max(floats, key=lambda dtype: dtype.bitwidth, default=_INT64)
        sequence, values = cast(graph, sequence, common), cast(graph, values, common)
    found = search_sorted(graph, sequence, values, op.attr("right"))
    if is_float(values):
        # Paddle puts NaN and both infinities at the end.
        special = graph.op.IsNaN(graph.op.Sub(values, values))
        found = graph.op.Where(special, length(graph, sequence, -1), found)
    return cast(graph, found, op.dtype())


def _flat_or_axis(graph: Graph, op: Op) -> tuple[ir.Value, int]:
    # Outputs that nothing reads are pruned.
    op.ignore("return_index", "return_inverse", "return_counts")
    x, axes = op.input(0), op.attr("axis")
    return (x, axis_of(x, axes[0])) if axes and rank(x) else (graph.op.Reshape(x, [-1]), 0)


def _typed(graph: Graph, op: Op, values: ir.Value, *numbers: ir.Value) -> tuple[ir.Value, ...]:
    dtype = op.choice("dtype", {"int32": ir.DataType.INT32, "int64": _INT64})
    return values, *(cast(graph, x, dtype) for x in numbers)


@mapper("unique")
def distinct(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    op.require("is_sorted", True)
    x, axis = _flat_or_axis(graph, op)
    results = graph.op.Unique(x, axis=axis, outputs=4) if rank(x) > 1 else unique(graph, x)
    return _typed(graph, op, *results)


@mapper("unique_consecutive")
def unique_consecutive(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    x, axis = _flat_or_axis(graph, op)
    starts, runs, counts = runs_of(graph, x, axis)
    return _typed(graph, op, graph.op.Gather(x, starts, axis=axis), runs, counts)


@mapper("bincount")
def count_numbers(graph: Graph, op: Op) -> ir.Value:
    weights = op.optional(1)
    if weights is not None and weights.dtype != ir.DataType.FLOAT:
        weights = cast(graph, weights, ir.DataType.DOUBLE)
    return bincount(graph, op.input(0), weights, op.input(2))
