"""Between sparse and dense, and the union of two sparse tensors."""

from collections.abc import Sequence

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.control_flow import branch
from onnx_ops.graph.sizes import size_of, volume
from onnx_ops.graph.tensors import arange, cast, fill, reshape
from onnx_ops.operators.body import Body, body_of
from onnx_ops.operators.sparse.keys import Grid, group, one_row_per_site, positions_of
from onnx_ops.operators.sparse_sites.schema import DENSE_TO_SPARSE, SPARSE_ADD, SPARSE_TO_DENSE


@body_of(SPARSE_TO_DENSE)
def sparse_to_dense(
    body: Body, indices: ir.Value, values: ir.Value, shape: ir.Value
) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.inside(indices)
    count, channels = size_of(body, sites, 0), size_of(body, values, 1)
    # Each cell takes the last row that names it, or else row -1, which is zeros.
    cells = fill(body, volume(body, grid.shape), -1, DataType.INT64)
    rows = op.ScatterElements(cells, grid.keys(sites), arange(body, count), reduction="max")
    zeros = body.cast_like(fill(body, [1, channels], 0, DataType.FLOAT), values)
    table = op.Concat(one_row_per_site(body, values, sites), zeros, axis=0)
    dense = reshape(body, op.Gather(table, rows), [grid.shape, channels])
    first = op.Equal(body.choice("data_format"), 1)
    return branch(body, first, lambda: [op.Transpose(dense, perm=[0, 4, 1, 2, 3])], lambda: [dense])


@body_of(DENSE_TO_SPARSE)
def dense_to_sparse(body: Body, dense: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, op.Shape(dense, end=-1))
    cells = reshape(body, dense, [volume(body, grid.shape), size_of(body, dense, -1)])
    nonzero = cast(body, cast(body, cells, DataType.BOOL), DataType.FLOAT)
    keys = positions_of(body, op.Greater(op.ReduceSum(nonzero, [1]), 0))
    return grid.sites(keys), op.Gather(cells, keys)


@body_of(SPARSE_ADD)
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
    sites = grid.inside(op.Concat(a_indices, b_indices, axis=0))
    distinct, out_rows = group(body, grid.keys(sites))
    a, b = one_row_per_site(body, a_values, a_indices), one_row_per_site(body, b_values, b_indices)
    values = op.Concat(a, b, axis=0)
    # -0 is the one number that changes nothing it is added to. ScatterElements adds in row order,
    # whereas onnxruntime's ScatterND races on repeated rows.
    start = fill(body, [op.Shape(distinct), size_of(body, values, 1)], -0.0, DataType.FLOAT)
    targets = op.Expand(op.Unsqueeze(out_rows, [1]), op.Shape(values))
    sums = op.ScatterElements(start, targets, values, reduction="add")
    return body.cast_like(grid.sites(distinct), a_indices), sums
