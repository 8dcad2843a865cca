"""Sparse max pooling."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.control_flow import loop
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import cast, fill
from onnx_ops.operators.body import Body, body_of
from onnx_ops.operators.sparse.keys import Grid, one_row_per_site
from onnx_ops.operators.sparse.pairs import as_indices, pairs_of, window_setting
from onnx_ops.operators.sparse_pool.schema import SPARSE_MAX_POOL_3D


@body_of(SPARSE_MAX_POOL_3D)
def sparse_max_pool3d(
    body: Body, indices: ir.Value, values: ir.Value, shape: ir.Value
) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.inside(indices)
    pairs = pairs_of(body, grid, sites, window_setting(body, "kernel_shape"))
    channels, out_count = size_of(body, values, 1), size_of(body, pairs.sites, 0)
    columns = body.as_float(op.Transpose(one_row_per_site(body, values, sites), perm=[1, 0]))
    # onnx.reference cannot stack the results of no steps, so there is always a channel.
    spare = cast(body, op.Equal(channels, 0), DataType.INT64)
    columns = op.Pad(columns, vector(body, [0, 0, spare, 0]))
    lowest_kind = fill(body, out_count, 0, DataType.INT32)
    lowest = body.cast_like(fill(body, out_count, -np.inf, DataType.FLOAT), columns)

    def maximum(start: ir.Value, column: ir.Value) -> ir.Value:
        members = op.GatherElements(column, pairs.rows)
        return op.ScatterElements(start, pairs.out_rows, members, reduction="max")

    def pool_channel(channel: ir.Value) -> Sequence[ir.Value]:
        column = op.Gather(columns, channel)
        # Runtimes differ on the maximum of NaN and of two zeros, so the sign is pooled apart:
        # negative or -0, then positive or +0, then NaN.
        is_number = op.Equal(column, column)
        positive = op.Greater(op.Add(column, op.Reciprocal(column)), 0)
        kind = op.Where(is_number, cast(body, positive, DataType.INT32), 2)
        signs = body.constant([-1, 1, np.nan], columns.dtype)
        sign = op.GatherElements(signs, maximum(lowest_kind, kind))
        return [op.Mul(op.Abs(maximum(lowest, op.Where(is_number, column, 0))), sign)]

    # A channel at a time, so that memory does not follow pairs times channels.
    (pooled,) = loop(body, op.Add(channels, spare), [], pool_channel)
    pooled = op.Transpose(op.Slice(pooled, [0], channels), perm=[1, 0])
    return as_indices(body, pairs.sites, indices), body.cast_like(pooled, values)
