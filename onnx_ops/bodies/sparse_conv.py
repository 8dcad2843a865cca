"""Sparse convolution: for each tap, gather the rows under it, multiply, and add."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir

from onnx_ops.bodies.body import Body
from onnx_ops.bodies.neighbors import checked_neighbors
from onnx_ops.bodies.sites import positions_of


def sparse_conv(
    body: Body,
    values: ir.Value,
    neighbors: ir.Value,
    weight: ir.Value,
    bias: ir.Value | None,
    residual: ir.Value | None,
    indices: ir.Value,
) -> Sequence[ir.Value]:
    op = body.op
    taps = body.product(body.dims(weight, 0, 3))
    taps = body.unless(op.Equal(body.dims(weight), 0), "weight is empty", taps)
    in_channels, out_channels = body.size(weight, 3), body.size(weight, 4)
    matrices = body.reshape(weight, taps, in_channels, out_channels)
    values = body.reshape(values, body.size(indices, 0), in_channels)
    neighbors = checked_neighbors(body, neighbors, taps, body.size(values, 0))

    def add_tap(tap: ir.Value, total: ir.Value) -> Sequence[ir.Value]:
        rows = op.Gather(neighbors, tap)
        fed = positions_of(body, op.GreaterOrEqual(rows, 0))
        product = op.MatMul(op.Gather(values, op.Gather(rows, fed)), op.Gather(matrices, tap))
        return [op.ScatterND(total, op.Unsqueeze(fed, [1]), product, reduction="add")]

    zeros = body.full(np.float32(0), body.size(neighbors, 1), out_channels)
    (total,) = body.loop(taps, add_tap, zeros)
    total = body.plus_optional(body.plus_optional(total, bias), residual)
    relu = op.Equal(body.choice("activation", ("none", "relu")), 1)
    return body.branch(relu, lambda: [op.Relu(total)], lambda: [total])
