"""Ops that reorder, repeat or mask a tensor's elements."""

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import channel_axis
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import arange, cast, fill, numbered
from onnx_ops.graph.values import INT64_MAX, axis_of, rank


@mapper("flip")
def flip(graph: Graph, op: Op) -> ir.Value:
    x, axes = op.input(0), op.attr("axis")
    back = [-1] * len(axes)
    return graph.op.Slice(x, back, [-INT64_MAX] * len(axes), axes, back) if axes else x


@mapper("roll")
def roll(graph: Graph, op: Op) -> ir.Value:
    x, shifts, axes = op.input(0), vector(graph, op.input(1)), op.attr("axis")
    rolled = x if axes else graph.op.Reshape(x, [-1])
    for position, axis in enumerate(axes or [0]):
        size = graph.op.Max(size_of(graph, rolled, axis), 1)
        cut = graph.op.Sub(size, graph.op.Mod(graph.op.Gather(shifts, [position]), size))
        tail = graph.op.Slice(rolled, cut, [INT64_MAX], [axis])
        shape = rolled.shape
        rolled = graph.op.Concat(tail, graph.op.Slice(rolled, [0], cut, [axis]), axis=axis)
        rolled.shape = shape
    return rolled if axes else graph.op.Reshape(rolled, graph.op.Shape(x))


@mapper("repeat_interleave")
def repeat_interleave(graph: Graph, op: Op) -> ir.Value:
    op.ignore("output_size")  # A hint, which saves a synchronisation on a GPU.
    x, axis, repeats = op.input(0), op.attr("axis"), op.attr("repeats")
    total = graph.op.Mul(size_of(graph, x, axis), repeats)
    return graph.op.Gather(x, graph.op.Div(arange(graph, total), repeats), axis=axis)


@mapper("repeat_interleave_with_tensor_index")
def repeat_each(graph: Graph, op: Op) -> ir.Value:
    op.ignore("output_size")  # A hint, which saves a synchronisation on a GPU.
    x, axis = op.input(0), op.attr("axis")
    repeats = graph.op.Expand(vector(graph, op.input(1)), size_of(graph, x, axis))
    # The source of an output position is the number of runs that have ended by then.
    slots = fill(graph, graph.op.Add(graph.op.ReduceSum(repeats), 1), 0, repeats.dtype)
    ones = fill(graph, graph.op.Shape(repeats), 1, repeats.dtype)
    ended = graph.op.ScatterElements(slots, graph.op.CumSum(repeats, 0), ones, reduction="add")
    return graph.op.Gather(x, graph.op.Slice(graph.op.CumSum(ended, 0), [0], [-1]), axis=axis)


@mapper("tril", "triu")
def triangle(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Trilu(op.input(0), op.attr("diagonal"), upper=int(op.name.startswith("triu")))


def _diagonal(graph: Graph, x: ir.Value, offset: int, first: int, second: int) -> ir.Value:
    pair = [axis_of(x, first), axis_of(x, second)]
    x = graph.op.Slice(x, [max(-offset, 0), max(offset, 0)], [INT64_MAX] * 2, pair)
    rows, columns = (size_of(graph, x, axis) for axis in pair)
    x = graph.op.Transpose(x, perm=[*(axis for axis in range(rank(x)) if axis not in pair), *pair])
    flat_shape = vector(graph, [graph.op.Shape(x, end=-2), graph.op.Mul(rows, columns)])
    index = graph.op.Mul(arange(graph, graph.op.Min(rows, columns)), graph.op.Add(columns, 1))
    return graph.op.Gather(graph.op.Reshape(x, flat_shape, allowzero=1), index, axis=-1)


@mapper("diagonal", "trace")
def diagonal(graph: Graph, op: Op) -> ir.Value:
    elements = _diagonal(graph, op.input(0), op.attr("offset"), op.attr("axis1"), op.attr("axis2"))
    return graph.op.ReduceSum(elements, [-1], keepdims=0) if op.name == "trace" else elements


def _embed(graph: Graph, x: ir.Value, offset: int, background: float) -> ir.Value:
    """Put the last axis on a diagonal of two new last axes."""
    index = arange(graph, graph.op.Add(size_of(graph, x, -1), abs(offset)))
    on_diagonal = graph.op.Equal(graph.op.Unsqueeze(graph.op.Add(index, offset), [1]), index)
    by_column = graph.op.Pad(x, [max(offset, 0), max(-offset, 0)], None, [-1])
    return graph.op.Where(on_diagonal, graph.op.Unsqueeze(by_column, [-2]), background)


@mapper("diag")
def diag(graph: Graph, op: Op) -> ir.Value:
    x, offset, background = op.input(0), op.attr("offset"), op.attr("padding_value")
    if rank(x) == 2:
        return _diagonal(graph, x, offset, 0, 1)
    return _embed(graph, graph.op.Reshape(x, [-1]), offset, background)


@mapper("diag_embed")
def diag_embed(graph: Graph, op: Op) -> ir.Value:
    result = _embed(graph, op.input(0), op.attr("offset"), 0)
    count = rank(result)
    placed = {
        axis_of(result, op.attr("dim1")): count - 2,
        axis_of(result, op.attr("dim2")): count - 1,
    }
    others = iter(range(count))
    return graph.op.Transpose(
        result, perm=[placed[a] if a in placed else next(others) for a in range(count)]
    )


@mapper("channel_shuffle")
def channel_shuffle(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    axis = channel_axis(x, op.attr("data_format"))
    order = graph.op.Reshape(numbered(graph, x, axis), [op.attr("groups"), -1])
    return graph.op.Gather(x, graph.op.Reshape(graph.op.Transpose(order), [-1]), axis=axis)


@mapper("temporal_shift")
def temporal_shift(graph: Graph, op: Op) -> ir.Value:
    x, ratio = op.input(0), np.float32(op.attr("shift_ratio"))
    axis = channel_axis(x, op.attr("data_format"))
    channels = cast(graph, size_of(graph, x, axis), ir.DataType.FLOAT)
    cuts = [cast(graph, graph.op.Mul(channels, n * ratio), ir.DataType.INT64) for n in (1, 2)]
    clips = graph.op.Reshape(x, vector(graph, [-1, op.attr("seg_num"), graph.op.Shape(x, start=1)]))
    parts = []
    for start, end, delay in zip([[0], *cuts], [*cuts, [INT64_MAX]], (1, -1, 0), strict=True):
        part = graph.op.Slice(clips, start, end, [axis + 1])
        if delay:
            part = graph.op.Pad(part, [1, 1], None, [1])
            part = graph.op.Slice(part, [1 - delay], [-2 if delay > 0 else INT64_MAX], [1])
        parts.append(part)
    return graph.op.Reshape(graph.op.Concat(*parts, axis=axis + 1), graph.op.Shape(x))
