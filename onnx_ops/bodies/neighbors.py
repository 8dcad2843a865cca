"""Neighbour maps: int32 [taps, output rows], holding an input row or -1."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body
from onnx_ops.bodies.sites import Grid, find_rows, sort_distinct
from onnx_ops.bodies.window import as_indices, at_most, place_windows, window_setting
from onnx_ops.builders.sparse.window import MAX_TAPS


def _kernel(body: Body) -> ir.Value:
    kernel = window_setting(body, "kernel_shape")
    return at_most(body, kernel, MAX_TAPS, "taps in the kernel", kernel)


def checked_neighbors(body: Body, neighbors: ir.Value, taps: ir.Value, rows: ir.Value) -> ir.Value:
    """Return a map, having refused one with other taps, or with entries beyond these rows."""
    op = body.op
    beyond = op.GreaterOrEqual(neighbors, body.cast(rows, DataType.INT32))
    wrong = op.Or(op.Less(neighbors, -1), beyond)
    taps = body.unless(wrong, "an entry of neighbors is neither a row nor -1", taps)
    return body.reshape(neighbors, taps, body.size(neighbors, 1))


def submanifold_neighbors(body: Body, indices: ir.Value, shape: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.checked(indices)
    kernel, dilations = _kernel(body), window_setting(body, "dilations")

    # Each axis puts its taps in a new dimension: [nnz] becomes [kD, kH, kW, nnz].
    wanted = op.Gather(sites, 0, axis=1)
    inside = op.GreaterOrEqual(wanted, 0)
    for axis in range(3):
        width, size = op.Gather(kernel, [axis]), op.Gather(grid.shape, axis + 1)
        offsets = op.Mul(op.Sub(body.range(width), op.Div(width, 2)), op.Gather(dilations, axis))
        place = op.Add(op.Reshape(offsets, [-1, 1]), op.Gather(sites, axis + 1, axis=1))
        wanted = op.Add(op.Mul(op.Unsqueeze(wanted, [-2]), size), place)
        on_axis = op.And(op.GreaterOrEqual(place, 0), op.Less(place, size))
        inside = op.And(op.Unsqueeze(inside, [-2]), on_axis)

    rows = find_rows(body, grid.keys(sites), op.Reshape(op.Where(inside, wanted, -1), [-1]))
    return [
        body.reshape(body.cast(rows, DataType.INT32), body.product(kernel), body.size(sites, 0))
    ]


def strided_neighbors(body: Body, indices: ir.Value, shape: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    _, order = sort_distinct(body, grid.keys(sites := grid.checked(indices)))
    kernel = _kernel(body)
    windows = place_windows(body, grid, op.Gather(sites, order), kernel)
    taps, out_count = body.product(kernel), body.size(windows.sites, 0)
    neighbors = op.ScatterElements(
        body.full(np.int32(-1), op.Mul(taps, out_count)),
        op.Add(op.Mul(windows.taps, out_count), windows.out_rows),
        body.cast(op.GatherElements(order, windows.rows), DataType.INT32),
    )
    return as_indices(body, windows.sites, indices), body.reshape(neighbors, taps, out_count)


def inverse_neighbors(body: Body, neighbors: ir.Value, indices: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    taps, count = body.size(neighbors, 0), body.size(indices, 0)
    neighbors = checked_neighbors(body, neighbors, taps, count)
    out_rows = body.cast(body.range(body.size(neighbors, 1)), DataType.INT32)
    # Every -1 lands in a spare last column.
    inverse = op.ScatterElements(
        body.full(np.int32(-1), taps, op.Add(count, 1)),
        neighbors,
        op.Expand(out_rows, body.dims(neighbors)),
        axis=1,
        reduction="max",
    )
    inverse = op.Slice(inverse, [0], count, [1])
    given, placed = (body.count(op.GreaterOrEqual(x, 0)) for x in (neighbors, inverse))
    count = body.unless(op.Less(placed, given), "a row appears twice under one tap", count)
    return [body.reshape(inverse, taps, count)]
