"""Finding and counting values."""

import onnx_ir as ir

from onnx_ops.graph.control_flow import loop
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.sorting import in_order
from onnx_ops.graph.sizes import Sizes, bit_length, length, size_of, vector
from onnx_ops.graph.tensors import any_of, cast, fill, numbered, part
from onnx_ops.graph.values import INT64_MAX, rank

_INT64 = ir.DataType.INT64


def search_sorted(graph: Graph, sequence: ir.Value, values: ir.Value, right: bool) -> ir.Value:
    """Return where values go along a sorted last axis: before their equals, or after them."""
    o, size = graph.op, length(graph, sequence, -1)

    def bisect(_: ir.Value, low: ir.Value, high: ir.Value) -> list[ir.Value]:
        middle = o.Div(o.Add(low, high), 2)
        gather = o.Gather if rank(sequence) == 1 else o.GatherElements
        probe = gather(sequence, o.Min(middle, o.Sub(size, 1)), axis=-1)
        above = (o.LessOrEqual if right else o.Less)(probe, values)
        return [o.Where(above, o.Min(o.Add(middle, 1), high), low), o.Where(above, high, middle)]

    bounds = [fill(graph, o.Shape(values), each, _INT64) for each in (0, size)]
    _, found = loop(graph, bit_length(graph, size), bounds, bisect)
    found.shape = values.shape
    return found


def runs_of(graph: Graph, x: ir.Value, axis: int) -> tuple[ir.Value, ir.Value, ir.Value]:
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


def unique(graph: Graph, x: ir.Value) -> tuple[ir.Value, ...]:
    """Return the four results of `Unique` for a vector, by sorting. No NaN equals another."""
    o = graph.op
    ordered, order = in_order(graph, x, None, 0, largest=False)
    starts, runs, counts = runs_of(graph, ordered, 0)
    inverse = o.ScatterElements(runs, order, runs)
    return o.Gather(ordered, starts), o.Gather(order, starts), inverse, counts


def bincount(graph: Graph, x: ir.Value, weights: ir.Value | None, least: Sizes) -> ir.Value:
    """Count each whole number from 0 up, or add up its weights, in `least` bins or more."""
    o, x = graph.op, cast(graph, x, _INT64)
    bins = o.ReduceMax(vector(graph, [o.Add(x, 1), vector(graph, least)]))
    weights = weights or fill(graph, o.Shape(x), 1, _INT64)
    # A negative number must fail, as in the frameworks, and not count from the end.
    x = o.Where(o.Less(x, 0), bins, x)
    return o.ScatterElements(fill(graph, bins, 0, weights.dtype), x, weights, reduction="add")
