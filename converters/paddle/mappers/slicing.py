"""Reading and writing slices."""

from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.scattering import scatter_along
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import cast, numbered
from onnx_ops.graph.values import INT64_MAX, axis_of, constant_of, rank


@mapper("slice")
def slice_axes(graph: Graph, op: Op) -> ir.Value:
    op.ignore("infer_flags")  # They mark the bounds that are tensors.
    x, starts, ends = op.input(0), vector(graph, op.input(1)), vector(graph, op.input(2))
    axes = [axis_of(x, axis) for axis in op.attr("axes")]
    dropped = sorted((axis_of(x, axis) for axis in op.attr("decrease_axis")), reverse=True)
    if kept := [position for position, axis in enumerate(axes) if axis not in dropped]:
        first, last = (graph.op.Gather(b, kept) if dropped else b for b in (starts, ends))
        x = _slice(graph, x, first, last, [axes[position] for position in kept])
    for axis in dropped:
        x = graph.op.Gather(x, graph.op.Gather(starts, axes.index(axis)), axis=axis)
    return x


def _slice(
    graph: Graph, x: ir.Value, starts: Any, ends: Any, axes: list[int], steps: Any = None
) -> ir.Value:
    if steps is not None and ((known := constant_of(steps)) is None or known.min() < 0):
        # Stepping back from before the first element gives nothing in Paddle, and it in ONNX.
        first = graph.op.Neg(vector(graph, [size_of(graph, x, axis) for axis in axes]))
        ends = graph.op.Where(
            graph.op.Less(graph.op.Where(graph.op.Less(steps, 0), starts, 0), first), 0, ends
        )
    result = graph.op.Slice(x, starts, ends, axes, steps)
    # With bounds that vary, onnx's inference forgets the other axes' sizes too.
    if x.shape is not None and any(
        constant_of(b) is None for b in (starts, ends, steps) if b is not None
    ):
        result.shape = ir.Shape([None if a in axes else size for a, size in enumerate(x.shape)])
    return result


@mapper("strided_slice")
def strided_slice(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    starts, ends, steps = (vector(graph, op.input(position)) for position in (1, 2, 3))
    return _slice(graph, x, starts, ends, [axis_of(x, axis) for axis in op.attr("axes")], steps)


@mapper("crop")
def crop(graph: Graph, op: Op) -> ir.Value:
    x, sizes, starts = op.input(0), vector(graph, op.input(1)), vector(graph, op.input(2))
    ends = graph.op.Where(graph.op.Less(sizes, 0), INT64_MAX, graph.op.Add(starts, sizes))
    return _slice(graph, x, starts, ends, list(range(rank(x))))


def _assign(graph: Graph, op: Op, value: ir.Value, first_bound: int) -> ir.Value:
    """Return input 0 with `value` broadcast over a slice, whose bounds are three inputs."""
    x = op.input(0)
    axes = [axis_of(x, axis) for axis in op.attr("axes")]
    bounds = [vector(graph, op.input(first_bound + i)) for i in range(3)]
    dropped, added = sorted(op.attr("decrease_axes")), op.attr("none_axes")
    # Narrow one axis at a time, then write each level back into the one before it.
    levels = []
    for position, axis in enumerate(axes):
        start, end, step = (graph.op.Gather(bound, [position]) for bound in bounds)
        every = numbered(graph, x, axis)
        if axis in dropped:
            index = graph.op.Gather(every, start)
        else:
            index = _slice(graph, every, start, end, [0], step)
        levels.append((x, axis, index))
        x = graph.op.Gather(x, index, axis=axis)
    seen: list[Any] = [size_of(graph, x, axis) for axis in range(rank(x)) if axis not in dropped]
    for axis in added:
        seen.insert(axis, 1)
    value = graph.op.Expand(cast(graph, value, x.dtype), vector(graph, seen))
    value = graph.op.Reshape(value, graph.op.Shape(x), allowzero=1)
    for outer, axis, index in reversed(levels):
        value = scatter_along(graph, outer, axis, index, value)
    return value


@mapper("set_value")
def set_value(graph: Graph, op: Op) -> ir.Value:
    values = np.array(op.attr("values")).astype(op.dtype().numpy())
    return _assign(graph, op, graph.constant(values.reshape(op.attr("shape"))), 1)


@mapper("set_value_with_tensor")
def set_value_with_tensor(graph: Graph, op: Op) -> ir.Value:
    return _assign(graph, op, op.input(1), 2)
