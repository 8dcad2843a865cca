"""Sparse max pooling."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body
from onnx_ops.bodies.sites import Grid, one_row_per_site
from onnx_ops.bodies.window import as_indices, place_windows, window_setting


def sparse_max_pool3d(
    body: Body, indices: ir.Value, values: ir.Value, shape: ir.Value
) -> Sequence[ir.Value]:
    op = body.op
    grid = Grid(body, shape)
    sites = grid.checked(indices)
    windows = place_windows(body, grid, sites, window_setting(body, "kernel_shape"))
    channels, out_count = body.size(values, 1), body.size(windows.sites, 0)
    columns = body.as_float(op.Transpose(one_row_per_site(body, values, sites), perm=[1, 0]))
    # onnx.reference cannot stack the results of no steps, so there is always a channel.
    spare = body.cast(op.Equal(channels, 0), DataType.INT64)
    columns = op.Pad(columns, body.join([0, 0], spare, [0]))
    lowest_kind = body.full(np.int32(0), out_count)
    lowest = body.cast_like(body.full(np.float32(-np.inf), out_count), columns)

    def maximum(start: ir.Value, column: ir.Value) -> ir.Value:
        members = op.GatherElements(column, windows.rows)
        return op.ScatterElements(start, windows.out_rows, members, reduction="max")

    def pool_channel(channel: ir.Value) -> Sequence[ir.Value]:
        column = op.Gather(columns, channel)
        # Runtimes differ on the maximum of NaN and of two zeros, so the sign is pooled apart:
        # negative or -0, then positive or +0, then NaN.
        is_number = op.Equal(column, column)
        positive = op.Greater(op.Add(column, op.Reciprocal(column)), 0)
        kind = op.Where(is_number, body.cast(positive, DataType.INT32), 2)
        signs = body.constant([-1, 1, np.nan], columns.dtype)
        sign = op.GatherElements(signs, maximum(lowest_kind, kind))
        return [op.Mul(op.Abs(maximum(lowest, op.Where(is_number, column, 0))), sign)]

    # A channel at a time, so that memory does not follow pairs times channels.
    (pooled,) = body.loop(op.Add(channels, spare), pool_channel)
    pooled = op.Transpose(op.Slice(pooled, [0], channels), perm=[1, 0])
    return as_indices(body, windows.sites, indices), body.cast_like(pooled, values)
