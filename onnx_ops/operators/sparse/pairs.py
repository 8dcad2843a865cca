"""Which windows each input site falls in."""

from typing import NamedTuple

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import arange, cast, part
from onnx_ops.operators.body import Body
from onnx_ops.operators.sliding import LARGEST_ARGUMENT
from onnx_ops.operators.sparse.keys import Grid, group, positions_of
from onnx_ops.operators.sparse.ports import MAX_WINDOWS_PER_SITE


class Pairs(NamedTuple):
    # [M, 4]: the sorted output sites.
    sites: ir.Value
    # One entry for each pair of an input site and a window that holds it.
    rows: ir.Value
    out_rows: ir.Value
    taps: ir.Value


def window_setting(body: Body, name: str, count: int = 3, least: int = 1) -> ir.Value:
    op = body.op
    setting = body.attribute(name)
    miscounted = op.Not(op.Equal(op.Shape(setting), count))
    setting = op.Reshape(body.unless(miscounted, f"{name} needs {count} numbers", setting), [count])
    beyond = op.Or(op.Less(setting, least), op.Greater(setting, LARGEST_ARGUMENT))
    return body.unless(beyond, f"{name} must be from {least} to {LARGEST_ARGUMENT}", setting)


def at_most(body: Body, counts: ir.Value, limit: int, what: str, value: ir.Value) -> ir.Value:
    """Return `value`, having refused counts whose product passes the limit."""
    total = body.op.ReduceProd(cast(body, counts, DataType.DOUBLE))
    return body.unless(body.op.Greater(total, limit), f"more than {limit} {what}", value)


def as_indices(body: Body, sites: ir.Value, like: ir.Value) -> ir.Value:
    """Return output sites in the type of the input's, which padding can outgrow."""
    op = body.op
    wrapped = op.Not(op.Equal(cast(body, body.cast_like(sites, like), DataType.INT64), sites))
    return body.cast_like(body.unless(wrapped, "an output site overflows int32", sites), like)


def pairs_of(body: Body, grid: Grid, sites: ir.Value, kernel: ir.Value) -> Pairs:
    op = body.op
    strides, dilations = window_setting(body, "strides"), window_setting(body, "dilations")
    pads = window_setting(body, "pads", 6, 0)
    before, after = part(body, pads, 0, 3), part(body, pads, 3, 6)
    overlap = op.Add(op.Div(op.Sub(kernel, 1), strides), 1)
    kernel = at_most(body, overlap, MAX_WINDOWS_PER_SITE, "windows hold one site", kernel)
    reach = op.Mul(op.Sub(kernel, 1), dilations)
    room = op.Sub(op.Add(op.Slice(grid.shape, [1], [4]), op.Add(before, after)), op.Add(reach, 1))
    room = body.unless(op.Less(room, 0), "the window does not fit the padded grid", room)
    sizes = op.Add(op.Div(room, strides), 1)
    out_grid = Grid(body, vector(body, [op.Slice(grid.shape, [0], [1]), sizes]))
    # Stepping back from a site by this much reaches each of its windows once.
    steps = op.Max(strides, dilations)
    candidates = op.Add(op.Div(reach, steps), 1)
    settings = kernel, strides, dilations, before, op.Slice(out_grid.shape, [1], [4]), steps

    # The pairs multiply one axis at a time, so that misses never do.
    rows = arange(body, size_of(body, sites, 0))
    keys = op.Gather(sites, 0, axis=1)
    taps = op.Mul(rows, 0)
    for axis in range(3):
        width, stride, dilation, pad, size, step = (op.Gather(x, axis) for x in settings)
        count = op.Gather(candidates, [axis])
        padded = op.Add(op.GatherElements(op.Gather(sites, axis + 1, axis=1), rows), pad)
        padded = op.Reshape(padded, [-1, 1])
        behind = op.Sub(padded, op.Mul(arange(body, count), step))
        place = op.Div(op.Abs(behind), stride)
        offset = op.Sub(padded, op.Mul(place, stride))
        tap = op.Div(offset, dilation)
        on_tap = op.And(op.Equal(op.Mul(tap, dilation), offset), op.Less(tap, width))
        inside = op.And(op.GreaterOrEqual(behind, 0), op.Less(place, size))
        hits = positions_of(body, op.And(on_tap, inside))
        parents = op.Div(hits, count)
        place, tap = (op.GatherElements(op.Reshape(x, [-1]), hits) for x in (place, tap))
        rows, keys, taps = (op.GatherElements(x, parents) for x in (rows, keys, taps))
        keys, taps = op.Add(op.Mul(keys, size), place), op.Add(op.Mul(taps, width), tap)

    distinct, out_rows = group(body, keys)
    return Pairs(out_grid.sites(distinct), rows, out_rows, taps)
