"""Sparse convolution: for each tap, gather the rows under it, multiply, and add."""

from collections.abc import Sequence

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.control_flow import branch, loop
from onnx_ops.graph.recipes.scattering import DISTINCT_PLACES
from onnx_ops.graph.sizes import size_of, volume
from onnx_ops.graph.tensors import fill, reshape
from onnx_ops.operators.body import Body, body_of
from onnx_ops.operators.sparse.keys import positions_of
from onnx_ops.operators.sparse_conv.schema import SPARSE_CONV
from onnx_ops.operators.sparse_neighbors.body import checked_neighbors


@body_of(SPARSE_CONV)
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
    taps = volume(body, op.Shape(weight, end=3))
    taps = body.unless(op.Equal(op.Shape(weight), 0), "weight is empty", taps)
    in_channels, out_channels = size_of(body, weight, 3), size_of(body, weight, 4)
    matrices = reshape(body, weight, [taps, in_channels, out_channels])
    values = reshape(body, values, [size_of(body, indices, 0), in_channels])
    neighbors = checked_neighbors(body, neighbors, taps, size_of(body, values, 0))

    def add_tap(tap: ir.Value, total: ir.Value) -> Sequence[ir.Value]:
        rows = op.Gather(neighbors, tap)
        fed = positions_of(body, op.GreaterOrEqual(rows, 0))
        product = op.MatMul(op.Gather(values, op.Gather(rows, fed)), op.Gather(matrices, tap))
        total = op.ScatterND(total, op.Unsqueeze(fed, [1]), product, reduction="add")
        body.nodes[-1].metadata_props[DISTINCT_PLACES] = "1"
        return [total]

    zeros = fill(body, [size_of(body, neighbors, 1), out_channels], 0, DataType.FLOAT)
    (total,) = loop(body, taps, [zeros], add_tap)
    total = body.plus_optional(body.plus_optional(total, bias), residual)
    relu = op.Equal(body.choice("activation"), 1)
    return branch(body, relu, lambda: [op.Relu(total)], lambda: [total])
