"""The maps, by binary search among sorted sites, and by scattering pairs."""

from collections.abc import Sequence

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.sizes import size_of, volume
from onnx_ops.graph.tensors import arange, cast, count, fill, reshape
from onnx_ops.operators.body import Body, body_of
from onnx_ops.operators.sparse.keys import Grid, find_rows, sort_distinct
from onnx_ops.operators.sparse.pairs import as_indices, at_most, pairs_of, window_setting
from onnx_ops.operators.sparse.ports import MAX_TAPS
from onnx_ops.operators.sparse_neighbors import schema


def _kernel(body: Body) -> ir.Value:
    kernel = window_setting(body, "kernel_shape")
    return at_most(body, kernel, MAX_TAPS, "taps in the kernel", kernel)


def checked_neighbors(body: Body, neighbors: ir.Value, taps: ir.Value, rows: ir.Value) -> ir.Value:
    """Return a map, having refused one with other taps, or with entries beyond these rows."""
    op = body.op
    beyond = op.GreaterOrEqual(neighbors, cast(body, rows, DataType.INT32))
    wrong = op.Or(op.Less(neighbors, -1), beyond)
    taps = body.unless(wrong, "an entry of neighbors is neither a row nor -1", taps)
    return reshape(body, neighbors, [taps, size_of(body, neighbors, 1)])


@body_of(schema.SUBMANIFOLD_NEIGHBORS)
def submanifold_neighbors(body: Body, indices: ir.Value, shape: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.inside(indices)
    kernel, dilations = _kernel(body), window_setting(body, "dilations")

    # Each axis puts its taps in a new dimension: [nnz] becomes [kD, kH, kW, nnz].
    wanted = op.Gather(sites, 0, axis=1)
    inside = op.GreaterOrEqual(wanted, 0)
    for axis in range(3):
        width, size = op.Gather(kernel, [axis]), op.Gather(grid.shape, axis + 1)
        offsets = op.Mul(op.Sub(arange(body, width), op.Div(width, 2)), op.Gather(dilations, axis))
        place = op.Add(op.Reshape(offsets, [-1, 1]), op.Gather(sites, axis + 1, axis=1))
        wanted = op.Add(op.Mul(op.Unsqueeze(wanted, [-2]), size), place)
        on_axis = op.And(op.GreaterOrEqual(place, 0), op.Less(place, size))
        inside = op.And(op.Unsqueeze(inside, [-2]), on_axis)

    rows = find_rows(body, grid.keys(sites), op.Reshape(op.Where(inside, wanted, -1), [-1]))
    rows = cast(body, rows, DataType.INT32)
    return [reshape(body, rows, [volume(body, kernel), size_of(body, sites, 0)])]


@body_of(schema.STRIDED_NEIGHBORS)
def strided_neighbors(body: Body, indices: ir.Value, shape: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    _, order = sort_distinct(body, grid.keys(sites := grid.inside(indices)))
    kernel = _kernel(body)
    pairs = pairs_of(body, grid, op.Gather(sites, order), kernel)
    taps, out_count = volume(body, kernel), size_of(body, pairs.sites, 0)
    neighbors = op.ScatterElements(
        fill(body, op.Mul(taps, out_count), -1, DataType.INT32),
        op.Add(op.Mul(pairs.taps, out_count), pairs.out_rows),
        cast(body, op.GatherElements(order, pairs.rows), DataType.INT32),
    )
    return as_indices(body, pairs.sites, indices), reshape(body, neighbors, [taps, out_count])


@body_of(schema.INVERSE_NEIGHBORS)
def inverse_neighbors(body: Body, neighbors: ir.Value, indices: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    taps, rows = size_of(body, neighbors, 0), size_of(body, indices, 0)
    neighbors = checked_neighbors(body, neighbors, taps, rows)
    out_rows = cast(body, arange(body, size_of(body, neighbors, 1)), DataType.INT32)
    # Every -1 lands in a spare last column.
    inverse = op.ScatterElements(
        fill(body, [taps, op.Add(rows, 1)], -1, DataType.INT32),
        neighbors,
        op.Expand(out_rows, op.Shape(neighbors)),
        axis=1,
        reduction="max",
    )
    inverse = op.Slice(inverse, [0], rows, [1])
    given, placed = (count(body, op.GreaterOrEqual(x, 0)) for x in (neighbors, inverse))
    rows = body.unless(op.Less(placed, given), "a row appears twice under one tap", rows)
    return [reshape(body, inverse, [taps, rows])]
