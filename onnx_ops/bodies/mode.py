"""Mode: sort each row, and take the longest run."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body

_END = np.iinfo(np.int64).max


def mode(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    op = body.op
    dims, rank = body.dims(x), body.rank(x)
    # A scalar is a row of one element.
    axes = op.Max(rank, [1])
    axis = body.attribute("axis")
    beyond = op.Or(op.Less(axis, op.Neg(axes)), op.GreaterOrEqual(axis, axes))
    axis = op.Mod(body.unless(beyond, "axis is out of range", axis), axes)
    length = op.Gather(body.join(dims, [1]), axis)
    length = body.unless(op.Equal(length, 0), "the axis is empty", length)
    before, after = op.Slice(dims, [0], axis), op.Slice(dims, op.Add(axis, 1), [_END])
    outer, inner = body.product(before), body.product(after)
    rows = op.Transpose(body.reshape(x, outer, length, inner), perm=[0, 2, 1])
    count = op.Mul(outer, inner)

    # onnxruntime 1.20 crashes in a TopK of no rows, so an empty input gains a row of one zero.
    spare = body.cast(op.Equal(count, 0), DataType.INT64)
    length = op.Where(op.Equal(count, 0), [1], length)
    filler = body.cast_like(body.full(np.float32(0), spare, length), x)
    rows = body.join(body.reshape(rows, count, length), filler)
    index = _index_of_mode(body, rows, length)
    results = op.GatherElements(rows, index, axis=1), index

    keep = body.attribute("keepdims")
    keep = body.unless(op.Or(op.Less(keep, 0), op.Greater(keep, 1)), "keepdims is not 0 or 1", keep)
    kept = op.Slice([1], [0], op.Mul(keep, rank))
    shape = body.join(before, kept, after)
    return [body.reshape(op.Slice(result, [0], count), shape) for result in results]


def _index_of_mode(body: Body, rows: ir.Value, length: ir.Value) -> ir.Value:
    op = body.op

    def sort(keys: ir.Value) -> tuple[ir.Value, ir.Value]:
        """Return the stable order of each row, and the number of each sorted element's run."""
        ordered, order = op.TopK(keys, length, axis=1, largest=0, outputs=2)
        first = op.Slice(ordered, [0], [1], [1])
        previous = op.Concat(first, op.Slice(ordered, [0], [-1], [1]), axis=1)
        starts = body.cast(op.Not(op.Equal(ordered, previous)), DataType.INT64)
        return order, op.CumSum(starts, 1)

    def sort_floats() -> Sequence[ir.Value]:
        keys = body.as_float(rows)
        is_number = op.Equal(keys, keys)
        # NaN has no place in an order, so it joins the run of infinities, with no vote.
        order, run = sort(op.Where(is_number, keys, np.inf))
        return order, run, body.cast(op.GatherElements(is_number, order, axis=1), DataType.INT32)

    def sort_integers() -> Sequence[ir.Value]:
        return *sort(body.cast(rows, DataType.INT64)), body.full(np.int32(1), body.dims(rows))

    order, run, votes = body.branch(body.is_float(rows), sort_floats, sort_integers)
    zeros = body.full(np.int32(0), body.dims(rows))
    winner = op.ArgMax(op.ScatterElements(zeros, run, votes, axis=1, reduction="add"), axis=1)
    voters = op.Mul(body.cast(op.Equal(run, winner), DataType.INT32), votes)
    return op.GatherElements(order, op.ArgMax(voters, axis=1, select_last_index=1), axis=1)
