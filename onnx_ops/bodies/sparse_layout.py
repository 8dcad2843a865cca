"""Between sparse and dense, and the union of two sparse tensors."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body
from onnx_ops.bodies.sites import Grid, group, one_row_per_site, positions_of


def sparse_to_dense(
    body: Body, indices: ir.Value, values: ir.Value, shape: ir.Value
) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.checked(indices)
    count, channels = body.size(sites, 0), body.size(values, 1)
    # Each cell takes the last row that names it, or else row -1, which is zeros.
    cells = body.full(np.int64(-1), body.product(grid.shape))
    rows = op.ScatterElements(cells, grid.keys(sites), body.range(count), reduction="max")
    zeros = body.cast_like(body.full(np.float32(0), [1], channels), values)
    table = body.join(one_row_per_site(body, values, sites), zeros)
    dense = body.reshape(op.Gather(table, rows), grid.shape, channels)
    channels_first = op.Equal(body.choice("data_format", ("NDHWC", "NCDHW")), 1)
    return body.branch(
        channels_first, lambda: [op.Transpose(dense, perm=[0, 4, 1, 2, 3])], lambda: [dense]
    )


def dense_to_sparse(body: Body, dense: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, body.dims(dense, 0, -1))
    cells = body.reshape(dense, body.product(grid.shape), body.size(dense, -1))
    nonzero = body.cast(body.cast(cells, DataType.BOOL), DataType.FLOAT)
    keys = positions_of(body, op.Greater(op.ReduceSum(nonzero, [1]), 0))
    return grid.sites(keys), op.Gather(cells, keys)


def sparse_add(
    body: Body,
    a_indices: ir.Value,
    a_values: ir.Value,
    b_indices: ir.Value,
    b_values: ir.Value,
    shape: ir.Value,
) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    distinct, out_rows = group(body, grid.keys(grid.checked(body.join(a_indices, b_indices))))
    values = body.join(
        one_row_per_site(body, a_values, a_indices), one_row_per_site(body, b_values, b_indices)
    )
    # -0 is the one number that changes nothing it is added to. ScatterElements adds in row order,
    # whereas onnxruntime's ScatterND races on repeated rows.
    start = body.full(np.float32(-0.0), body.dims(distinct), body.size(values, 1))
    targets = op.Expand(op.Unsqueeze(out_rows, [1]), body.dims(values))
    sums = op.ScatterElements(start, targets, values, reduction="add")
    return body.cast_like(grid.sites(distinct), a_indices), sums
