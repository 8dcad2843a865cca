"""Ops that read or change a tensor's shape, join tensors or split them."""

import functools
from typing import Any

import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import before_unsqueeze
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.program import MAX_RANK
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.folding import sizes_in
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import size_of, vector, volume
from onnx_ops.graph.tensors import as_scalar, cast
from onnx_ops.graph.values import axis_of, rank, static_size


@mapper("shape", "shape64")
def shape(graph: Graph, op: Op) -> ir.Value:
    return cast(graph, graph.op.Shape(op.input(0)), op.dtype())


@mapper("numel")
def numel(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Size(op.input(0))


@mapper("reshape")
def reshape(graph: Graph, op: Op) -> ir.Value:
    target = vector(graph, op.input(1))
    sizes = sizes_in(target)
    # A written 0 copies a size. A computed one, such as a count of boxes, means an empty result.
    computed = sizes is not None and sizes.dtype == object and 0 not in sizes.tolist()
    computed = computed and not target.is_graph_input()
    return graph.op.Reshape(op.input(0), target, allowzero=1 if computed else None)


@mapper("flatten")
def flatten(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    first, last = axis_of(x, op.attr("start_axis")), axis_of(x, op.attr("stop_axis"))
    if (first, last) == (0, max(rank(x) - 1, 0)):
        return x if rank(x) == 1 else graph.op.Reshape(x, [-1])
    if first == last:
        return x
    if (first, last) == (1, rank(x) - 1):
        return graph.op.Flatten(x)
    # Not -1, which is ambiguous when another axis is empty.
    merged = volume(graph, graph.op.Shape(x, start=first, end=last + 1))
    parts = [graph.op.Shape(x, end=first), merged, graph.op.Shape(x, start=last + 1)]
    return graph.op.Reshape(x, vector(graph, parts), allowzero=1)


@mapper("squeeze")
def squeeze(graph: Graph, op: Op) -> ir.Value:
    x, asked = op.input(0), op.ints(1)
    declared = op.input_type(0).shape
    sizes = [static_size(x, axis) or declared[axis] for axis in range(rank(x))]
    if not asked and None in sizes:
        op.refuse("without axes, the result's rank depends on a dynamic size; name the axes")
    # Paddle passes over an axis whose size is not 1.
    named = {axis_of(x, axis) for axis in asked} or range(rank(x))
    axes = [axis for axis, size in enumerate(sizes) if axis in named and size in (1, None)]
    if (source := before_unsqueeze(x)) is not None and source[1] == axes:
        return source[0]
    return graph.op.Squeeze(x, axes) if axes else x


@mapper("unsqueeze")
def unsqueeze(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    # Paddle inserts the axes one after another, where ONNX places them all in the result.
    is_new = [False] * rank(x)
    for axis in op.ints(1):
        if not -len(is_new) - 1 <= axis <= len(is_new):
            op.refuse(f"axis {axis} is out of range for rank {len(is_new)}")
        is_new.insert(axis % (len(is_new) + 1), True)
    axes = [axis for axis, new in enumerate(is_new) if new]
    return graph.op.Unsqueeze(x, axes) if axes else x


@mapper("transpose")
def transpose(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    order = [axis_of(x, axis) for axis in op.attr("perm")]
    return x if order == list(range(rank(x))) else graph.op.Transpose(x, perm=order)


@mapper("concat")
def concat(graph: Graph, op: Op) -> ir.Value:
    parts, axis = op.input(0), op.scalar(1)
    # A model from before Paddle 2.5 takes a slice of a shape to have rank 1.
    parts = [part if rank(part) else graph.op.Unsqueeze(part, [0]) for part in parts]
    return parts[0] if len(parts) == 1 else graph.op.Concat(*parts, axis=axis)


@mapper("stack")
def stack(graph: Graph, op: Op) -> ir.Value:
    parts, axis = op.input(0), op.attr("axis")
    if min(map(rank, parts)) == 0:
        # A model translated from `.pdmodel` mixes scalars and vectors of one element in a shape.
        parts = [as_scalar(graph, part, part.dtype) for part in parts]
    return graph.op.Concat(*(graph.op.Unsqueeze(part, [axis]) for part in parts), axis=axis)


def _split(graph: Graph, op: Op, axis: int, sizes: Any = None) -> list[ir.Value]:
    x, count = op.input(0), len(op.output_types[0].items)
    if count == 1:
        return [x]
    equal_parts = count if sizes is None else None
    return list(graph.op.Split(x, sizes, axis=axis, num_outputs=equal_parts, outputs=count))


@mapper("split")
def split(graph: Graph, op: Op) -> list[ir.Value]:
    sizes, axis, known = vector(graph, op.input(1)), op.scalar(2), op.known(1)
    if known is None or -1 in known:
        # One size may be -1, for what the others leave.
        given = graph.op.ReduceSum(sizes) if known is None else int(known.sum())
        rest = graph.op.Sub(graph.op.Sub(size_of(graph, op.input(0), axis), given), 1)
        sizes = graph.op.Where(graph.op.Equal(sizes, -1), rest, sizes)
    return _split(graph, op, axis, sizes)


@mapper("split_with_num")
def split_with_num(graph: Graph, op: Op) -> list[ir.Value]:
    op.ignore("num")  # The declared type repeats it.
    return _split(graph, op, op.scalar(1))


@mapper("unbind", "unstack")
def unbind(graph: Graph, op: Op) -> list[ir.Value]:
    op.ignore("num")  # The declared type repeats it.
    axis = op.attr("axis")
    return [graph.op.Squeeze(part, [axis]) for part in _split(graph, op, axis)]


@mapper("expand")
def expand(graph: Graph, op: Op) -> ir.Value:
    # -1 keeps a size, as 1 does in ONNX.
    target = vector(graph, op.input(1))
    return graph.op.Expand(op.input(0), graph.op.Abs(target))


@mapper("expand_as")
def expand_as(graph: Graph, op: Op) -> ir.Value:
    like, declared = op.optional(1), op.attr("target_shape")
    target = [abs(size) for size in declared] if like is None else graph.op.Shape(like)
    return graph.op.Expand(op.input(0), target)


@mapper("broadcast_tensors")
def broadcast_tensors(graph: Graph, op: Op) -> list[ir.Value]:
    parts = op.input(0)
    widest = functools.reduce(lambda x, y: graph.op.Expand(x, graph.op.Shape(y)), parts)
    return [graph.op.Expand(part, graph.op.Shape(widest)) for part in parts]


@mapper("tile")
def tile(graph: Graph, op: Op) -> ir.Value:
    x, repeats = op.input(0), vector(graph, op.input(1))
    count = static_size(repeats, 0)
    if count is None or count > MAX_RANK:
        op.refuse(f"the number of repeats must be static, and at most {MAX_RANK}")
    if count > rank(x):
        x = graph.op.Unsqueeze(x, list(range(count - rank(x))))
    return graph.op.Tile(x, vector(graph, [*[1] * (rank(x) - count), repeats]))
