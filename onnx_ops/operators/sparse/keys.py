"""Sites as int64 keys, whose order is that of (n, d, h, w)."""

from collections.abc import Sequence

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.control_flow import loop
from onnx_ops.graph.sizes import bit_length, size_of, vector
from onnx_ops.graph.tensors import cast, reshape
from onnx_ops.operators.body import Body
from onnx_ops.operators.sparse.ports import MAX_AXIS_SIZE, MAX_KEY_BITS


class Grid:
    """An (N, D, H, W) that is known to be valid."""

    def __init__(self, body: Body, shape: ir.Value) -> None:
        op = body.op
        shape = op.Reshape(shape, [4])
        beyond = op.Or(op.Less(shape, 0), op.Greater(shape, MAX_AXIS_SIZE))
        shape = body.unless(beyond, "the sizes in shape must be from 0 to 2^62", shape)
        too_wide = op.Greater(bit_length(body, op.Sub(shape, 1)), MAX_KEY_BITS)
        self.body = body
        self.shape = body.unless(too_wide, f"a grid needs keys of over {MAX_KEY_BITS} bits", shape)
        # An empty grid has no keys, but onnxruntime refuses to divide even nothing by zero.
        self._radices = op.Add(self.shape, cast(body, op.Equal(self.shape, 0), DataType.INT64))
        depth, height, width = (op.Gather(self._radices, [axis]) for axis in (1, 2, 3))
        plane = op.Mul(height, width)
        self._pitches = vector(body, [op.Mul(depth, plane), plane, width, 1])

    def inside(self, indices: ir.Value) -> ir.Value:
        """Return indices as int64, having refused any outside the grid."""
        body, op = self.body, self.body.op
        sites = reshape(body, cast(body, indices, DataType.INT64), [size_of(body, indices, 0), 4])
        outside = op.Or(op.Less(sites, 0), op.GreaterOrEqual(sites, self.shape))
        return body.unless(outside, "a site is outside shape", sites)

    def keys(self, sites: ir.Value) -> ir.Value:
        op = self.body.op
        return op.Reshape(op.MatMul(sites, op.Unsqueeze(self._pitches, [1])), [-1])

    def sites(self, keys: ir.Value) -> ir.Value:
        op = self.body.op
        return op.Mod(op.Div(op.Unsqueeze(keys, [1]), self._pitches), self._radices)


def positions_of(body: Body, mask: ir.Value) -> ir.Value:
    """Return where a mask is true, counting in row-major order."""
    return body.op.Reshape(body.op.NonZero(body.op.Reshape(mask, [-1])), [-1])


def one_row_per_site(body: Body, values: ir.Value, sites: ir.Value) -> ir.Value:
    """Return values, having refused any shape but [nnz, C]."""
    return reshape(body, values, [size_of(body, sites, 0), size_of(body, values, 1)])


def sort_distinct(body: Body, keys: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return the sorted keys and their rows, having refused duplicates in making the rows."""
    ordered, rows = body.op.Unique(keys, outputs=2)
    repeated = body.op.Less(body.op.Shape(ordered), body.op.Shape(keys))
    return ordered, body.unless(repeated, "a site appears twice", rows)


def group(body: Body, keys: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return the sorted distinct keys, and the position of each key among them."""
    distinct, _, positions = body.op.Unique(keys, outputs=3)
    return distinct, positions


def find_rows(body: Body, keys: ir.Value, wanted: ir.Value) -> ir.Value:
    """Return the row of each wanted key, or -1, by binary search."""
    op = body.op
    # The extra entry gives every search somewhere to end.
    table, rows = (vector(body, [-1, part]) for part in sort_distinct(body, keys))

    def halve(_: ir.Value, start: ir.Value, length: ir.Value) -> Sequence[ir.Value]:
        half = op.Div(length, 2)
        middle = op.GatherElements(table, op.Add(start, half))
        ahead = cast(body, op.LessOrEqual(middle, wanted), DataType.INT64)
        return op.Add(start, op.Mul(ahead, half)), op.Sub(length, half)

    length = op.Shape(table)
    found, _ = loop(body, bit_length(body, op.Sub(length, 1)), [op.Mul(wanted, 0), length], halve)
    is_there = op.Equal(op.GatherElements(table, found), wanted)
    return op.Where(is_there, op.GatherElements(rows, found), -1)
