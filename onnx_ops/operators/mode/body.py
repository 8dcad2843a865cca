"""Mode: sort each row, and take the longest run."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.control_flow import branch
from onnx_ops.graph.sizes import vector, volume
from onnx_ops.graph.tensors import cast, fill, reshape
from onnx_ops.graph.values import INT64_MAX
from onnx_ops.operators.body import Body, body_of
from onnx_ops.operators.mode.schema import MODE


@body_of(MODE)
def mode(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    dims, rank = op.Shape(x), op.Shape(op.Shape(x))
    # A scalar is a row of one element.
    axes = op.Max(rank, [1])
    axis = body.attribute("axis")
    beyond = op.Or(op.Less(axis, op.Neg(axes)), op.GreaterOrEqual(axis, axes))
    axis = op.Mod(body.unless(beyond, "axis is out of range", axis), axes)
    length = op.Gather(vector(body, [dims, 1]), axis)
    length = body.unless(op.Equal(length, 0), "the axis is empty", length)
    before, after = op.Slice(dims, [0], axis), op.Slice(dims, op.Add(axis, 1), [INT64_MAX])
    outer, inner = volume(body, before), volume(body, after)
    rows = op.Transpose(reshape(body, x, [outer, length, inner]), perm=[0, 2, 1])
    count = op.Mul(outer, inner)

    # onnxruntime 1.20 crashes in a TopK of no rows, so an empty input gains a row of one zero.
    spare = cast(body, op.Equal(count, 0), DataType.INT64)
    length = op.Where(op.Equal(count, 0), [1], length)
    filler = body.cast_like(fill(body, [spare, length], 0, DataType.FLOAT), x)
    rows = op.Concat(reshape(body, rows, [count, length]), filler, axis=0)
    index = _index_of_mode(body, rows, length)
    results = op.GatherElements(rows, index, axis=1), index

    keep = body.attribute("keepdims")
    keep = body.unless(op.Or(op.Less(keep, 0), op.Greater(keep, 1)), "keepdims is not 0 or 1", keep)
    kept = op.Slice([1], [0], op.Mul(keep, rank))
    shape = vector(body, [before, kept, after])
    return [reshape(body, op.Slice(result, [0], count), shape) for result in results]


def _index_of_mode(body: Body, rows: ir.Value, length: ir.Value) -> ir.Value:
    op = body.op

    def sort(keys: ir.Value) -> tuple[ir.Value, ir.Value]:
        """Return the stable order of each row, and the number of each sorted element's run."""
        ordered, order = op.TopK(keys, length, axis=1, largest=0, outputs=2)
        first = op.Slice(ordered, [0], [1], [1])
        previous = op.Concat(first, op.Slice(ordered, [0], [-1], [1]), axis=1)
        starts = cast(body, op.Not(op.Equal(ordered, previous)), DataType.INT64)
        return order, op.CumSum(starts, 1)

    def sort_floats() -> Sequence[ir.Value]:
        keys = body.as_float(rows)
        is_number = op.Equal(keys, keys)
        # NaN has no place in an order, so it joins the run of infinities, with no vote.
        order, run = sort(op.Where(is_number, keys, np.inf))
        return order, run, cast(body, op.GatherElements(is_number, order, axis=1), DataType.INT32)

    def sort_integers() -> Sequence[ir.Value]:
        votes = fill(body, op.Shape(rows), 1, DataType.INT32)
        return *sort(cast(body, rows, DataType.INT64)), votes

    half = cast(body, body.cast_like(body.constant(0.5), rows), DataType.FLOAT)
    order, run, votes = branch(body, op.Equal(half, 0.5), sort_floats, sort_integers)
    zeros = fill(body, op.Shape(rows), 0, DataType.INT32)
    winner = op.ArgMax(op.ScatterElements(zeros, run, votes, axis=1, reduction="add"), axis=1)
    voters = op.Mul(cast(body, op.Equal(run, winner), DataType.INT32), votes)
    return op.GatherElements(order, op.ArgMax(voters, axis=1, select_last_index=1), axis=1)
