"""Scatters on `ScatterElements`, which takes repeated positions in order on any thread count."""

import onnx_ir as ir

from onnx_ops.graph.checks import checked
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import size_of, volume
from onnx_ops.graph.tensors import along, arange, cast, fill, reshape
from onnx_ops.graph.values import INT64_MAX, is_float, rank

# Marks a `ScatterND` that never meets a place twice, and so is right as it is.
DISTINCT_PLACES = "onnx_ops.distinct_places"


def scatter_along(
    graph: Graph,
    x: ir.Value,
    axis: int,
    index: ir.Value,
    updates: ir.Value,
    reduction: str | None = None,
) -> ir.Value:
    """Write slices of `updates` to the positions of one axis that the vector `index` names."""
    spread = graph.op.Expand(along(graph, index, axis, x), graph.op.Shape(updates))
    return graph.op.ScatterElements(x, spread, updates, axis=axis, reduction=reduction)


def scatter_at(
    graph: Graph, x: ir.Value, places: ir.Value, updates: ir.Value, reduction: str | None
) -> ir.Value:
    """`ScatterND`, at any ranks. A place that is out of range fails the run."""
    o, dims, depth = graph.op, graph.op.Shape(x), size_of(graph, places, -1)
    sizes, total = o.Slice(dims, [0], depth), volume(graph, o.Shape(places, end=-1))
    rows = reshape(graph, cast(graph, places, ir.DataType.INT64), [total, depth])
    cells = volume(graph, sizes)
    if places.shape and places.shape[-1] == 0:
        rows = fill(graph, [total, 1], 0, rows.dtype)
    elif not places.shape or places.shape[-1] != 1:
        # onnxruntime broadcasts quickly only along a long last axis.
        rows, limits, axes = o.Transpose(rows), o.Unsqueeze(sizes, [1]), arange(graph, depth)
        rows = o.Add(rows, o.Mul(cast(graph, o.Less(rows, 0), rows.dtype), limits))
        outside = o.Or(o.Less(rows, 0), o.GreaterOrEqual(rows, limits))
        pitches = o.ReduceProd(o.Where(o.Greater(axes, o.Unsqueeze(axes, [1])), sizes, 1), [1])
        pitches = checked(graph, pitches, outside, "a scatter's index is out of range")
        rows = o.Unsqueeze(o.ReduceSum(o.Mul(rows, pitches), [0], keepdims=0), [1])
    width = volume(graph, o.Slice(dims, depth, [INT64_MAX]))
    table, updates = reshape(graph, x, [cells, width]), reshape(graph, updates, [total, width])
    table = o.ScatterElements(table, o.Expand(rows, o.Shape(updates)), updates, reduction=reduction)
    result = reshape(graph, table, dims)
    result.shape = x.shape
    return result


def scatter_reduce(
    graph: Graph,
    x: ir.Value,
    axis: int,
    index: ir.Value,
    values: ir.Value,
    reduction: str | None,
    include_self: bool,
) -> ir.Value:
    """`ScatterElements`, also for "mean", and for `values` that are larger than `index`."""
    o = graph.op

    def full(number: int, like: ir.Value) -> ir.Value:
        return fill(graph, o.Shape(like), number, x.dtype)

    if reduction == "mean":
        if not is_float(x):
            raise ValueError("the mean of integers is not supported")
        total, count = (
            scatter_reduce(graph, start, axis, index, added, "add", include_self)
            for start, added in ((x, values), (full(1, x), full(1, index)))
        )
        return o.Div(total, count)
    values = o.Slice(values, [0] * rank(x), o.Shape(index))
    if reduction and not include_self:
        # Start from the reduction's neutral element. For an extreme, any of the values will do.
        neutral = {"add": 0, "mul": 1}.get(reduction)
        first = values if neutral is None else full(neutral, index)
        x = o.ScatterElements(x, index, first, axis=axis)
    return o.ScatterElements(x, index, values, axis=axis, reduction=reduction)
