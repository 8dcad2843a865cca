"""Sites as int64 keys, whose order is that of (n, d, h, w)."""

from collections.abc import Sequence

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body

_KEY_BITS = 63


def _bits_to_count(body: Body, sizes: ir.Value) -> ir.Value:
    """Return the sum of ceil(log2(size))."""
    op = body.op
    return body.count(op.Greater(op.Reshape(sizes, [-1, 1]), [2**bit for bit in range(_KEY_BITS)]))


class Grid:
    """An (N, D, H, W) that is known to be valid."""

    def __init__(self, body: Body, shape: ir.Value) -> None:
        op = body.op
        shape = op.Reshape(shape, [4])
        beyond = op.Or(op.Less(shape, 0), op.Greater(shape, 2**62))
        shape = body.unless(beyond, "the sizes in shape must be from 0 to 2^62", shape)
        too_wide = op.Greater(_bits_to_count(body, shape), _KEY_BITS)
        self.body = body
        self.shape = body.unless(too_wide, f"a grid needs keys of over {_KEY_BITS} bits", shape)
        # An empty grid has no keys, but onnxruntime refuses to divide even nothing by zero.
        self._radices = op.Add(self.shape, body.cast(op.Equal(self.shape, 0), DataType.INT64))
        _, depth, height, width = op.Split(self._radices, num_outputs=4, outputs=4)
        plane = op.Mul(height, width)
        self._pitches = body.join(op.Mul(depth, plane), plane, width, [1])

    def checked(self, indices: ir.Value) -> ir.Value:
        """Return indices as int64, having refused any outside the grid."""
        body, op = self.body, self.body.op
        sites = body.reshape(body.cast(indices, DataType.INT64), body.size(indices, 0), [4])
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
    return body.reshape(values, body.size(sites, 0), body.size(values, 1))


def sort_distinct(body: Body, keys: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return the sorted keys and their rows, having refused duplicates in making the rows."""
    ordered, rows = body.op.Unique(keys, outputs=2)
    repeated = body.op.Less(body.dims(ordered), body.dims(keys))
    return ordered, body.unless(repeated, "a site appears twice", rows)


def group(body: Body, keys: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return the sorted distinct keys, and the position of each key among them."""
    distinct, _, positions = body.op.Unique(keys, outputs=3)
    return distinct, positions


def find_rows(body: Body, keys: ir.Value, wanted: ir.Value) -> ir.Value:
    """Return the row of each wanted key, or -1, by binary search."""
    op = body.op
    # The extra entry gives every search somewhere to end.
    table, rows = (body.join([-1], part) for part in sort_distinct(body, keys))

    def halve(_: ir.Value, start: ir.Value, length: ir.Value) -> Sequence[ir.Value]:
        half = op.Div(length, 2)
        middle = op.GatherElements(table, op.Add(start, half))
        ahead = body.cast(op.LessOrEqual(middle, wanted), DataType.INT64)
        return op.Add(start, op.Mul(ahead, half)), op.Sub(length, half)

    length = body.dims(table)
    found, _ = body.loop(_bits_to_count(body, length), halve, op.Mul(wanted, 0), length)
    is_there = op.Equal(op.GatherElements(table, found), wanted)
    return op.Where(is_there, op.GatherElements(rows, found), -1)
