"""Finding and counting values."""

from typing import Any

import onnx_ir as ir

from onnx_ops.converters.formulas import is_float
from onnx_ops.converters.paddle.loops import halvings, repeat
from onnx_ops.converters.paddle.mappers.sorting import in_order
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.positions import any_of, length, numbered, part
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.converters.paddle.tensors import (
    INT64_MAX,
    axis_of,
    cast,
    fill,
    int_vector,
    rank,
    size_of,
)
from onnx_ops.graph import Graph

_INT64 = ir.DataType.INT64


@mapper("searchsorted")
def searchsorted(graph: Graph, op: Op) -> ir.Value:
    sequence, values = op.inputs()
    op.ignore("out_int32")  # The declared type repeats it.
    precedes = "LessOrEqual" if op.attr("right") else "Less"
    if sequence.dtype != values.dtype:
        # As in C++, an integer meets a float in the float's type.
        floats = [x.dtype for x in (sequence, values) if is_float(x)]
        common = max(floats, key=lambda dtype: dtype.bitwidth, default=_INT64)
        sequence, values = cast(graph, sequence, common), cast(graph, values, common)
    size = length(graph, sequence, -1)

    def bisect(body: Graph, _: ir.Value, low: ir.Value, high: ir.Value) -> list[Any]:
        o = body.op
        middle = o.Div(o.Add(low, high), 2)
        gather = o.Gather if rank(sequence) == 1 else o.GatherElements
        probe = gather(sequence, o.Min(middle, o.Sub(size, 1)), axis=-1)
        above = body.standard(precedes, probe, values)
        return [o.Where(above, o.Min(o.Add(middle, 1), high), low), o.Where(above, high, middle)]

    bounds = [fill(graph, graph.op.Shape(values), each, _INT64) for each in (0, size)]
    _, found = repeat(graph, halvings(graph, size), bounds, bisect)
    if is_float(values):
        # Paddle puts NaN and both infinities at the end.
        found = graph.op.Where(graph.op.IsNaN(graph.op.Sub(values, values)), size, found)
    found.shape = values.shape
    return cast(graph, found, op.dtype())


def _flat_or_axis(graph: Graph, op: Op) -> tuple[ir.Value, int]:
    # Outputs that nothing reads are pruned.
    op.ignore("return_index", "return_inverse", "return_counts")
    x, axes = op.input(0), op.attr("axis")
    return (x, axis_of(x, axes[0])) if axes and rank(x) else (graph.op.Reshape(x, [-1]), 0)


def _typed(graph: Graph, op: Op, values: ir.Value, *numbers: ir.Value) -> tuple[ir.Value, ...]:
    dtype = op.choice("dtype", {"int32": ir.DataType.INT32, "int64": _INT64})
    return cast(graph, values, op.input(0).dtype), *(cast(graph, x, dtype) for x in numbers)


def _runs(graph: Graph, x: ir.Value, axis: int) -> tuple[ir.Value, ir.Value, ir.Value]:
    """Return where each run of equal slices starts, the run of each slice, and their lengths."""
    o = graph.op
    steps = numbered(graph, x, axis)
    differs = o.Not(o.Equal(x, o.Gather(x, o.Sub(steps, 1), axis=axis)))
    if others := [each for each in range(rank(x)) if each != axis]:
        differs = any_of(graph, differs, others)
    begins = o.Or(differs, o.Equal(steps, 0))
    starts = o.Compress(steps, begins, axis=0)
    ends = part(graph, o.Concat(starts, size_of(graph, x, axis), axis=0), 1, INT64_MAX)
    return starts, o.Sub(o.CumSum(cast(graph, begins, _INT64), 0), 1), o.Sub(ends, starts)


@mapper("unique")
def unique(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    o = graph.op
    op.require("is_sorted", True)
    x, axis = _flat_or_axis(graph, op)
    if rank(x) > 1:
        x = x if is_float(x) else cast(graph, x, _INT64)
        return _typed(graph, op, *o.Unique(x, axis=axis, sorted=1, outputs=4))
    # onnxruntime's `Unique` loses NaN.
    ordered, order = in_order(graph, x, None, 0, largest=False)
    starts, runs, counts = _runs(graph, ordered, 0)
    inverse = o.ScatterElements(runs, order, runs)
    return _typed(graph, op, o.Gather(ordered, starts), o.Gather(order, starts), inverse, counts)


@mapper("unique_consecutive")
def unique_consecutive(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    x, axis = _flat_or_axis(graph, op)
    starts, runs, counts = _runs(graph, x, axis)
    return _typed(graph, op, graph.op.Gather(x, starts, axis=axis), runs, counts)


@mapper("bincount")
def bincount(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    x, weights, least = cast(graph, op.input(0), _INT64), op.optional(1), op.input(2)
    bins = o.ReduceMax(o.Concat(o.Add(x, 1), int_vector(graph, least), axis=0))
    if weights is None:
        weights = fill(graph, o.Shape(x), 1, _INT64)
    elif weights.dtype != ir.DataType.FLOAT:
        weights = cast(graph, weights, ir.DataType.DOUBLE)
    # A negative number must fail, as in Paddle, and not count from the end.
    x = o.Where(o.Less(x, 0), bins, x)
    return o.ScatterElements(fill(graph, bins, 0, weights.dtype), x, weights, reduction="add")
