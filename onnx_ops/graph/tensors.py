"""Making, reshaping and counting tensors. These keep the sizes that are known."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import RuntimeSize, Size, Sizes, known, product, size_of, vector
from onnx_ops.graph.values import INT64_MAX, axis_of, rank

_INT64 = ir.DataType.INT64


def with_sizes(x: ir.Value, sizes: Sequence[Size]) -> ir.Value:
    """Record sizes that inference cannot see. onnxruntime picks its kernels by them."""
    if x.const_value is None:
        x.shape = ir.Shape([known(size) for size in sizes])
    return x


def reshape(graph: Graph, x: ir.Value, sizes: Sizes) -> ir.Value:
    """Reshape, where 0 is an empty axis."""
    y = graph.op.Reshape(x, vector(graph, sizes), allowzero=1)
    listed = not isinstance(sizes, ir.Value) and all(isinstance(n, Size) for n in sizes)
    return with_sizes(y, sizes) if listed else y  # type: ignore[arg-type]


def cast(graph: Graph, x: ir.Value, dtype: ir.DataType | None) -> ir.Value:
    return x if x.dtype == dtype else graph.op.Cast(x, to=dtype)


def as_int32(graph: Graph, flags: ir.Value) -> ir.Value:
    """Turn booleans into 0 and 1.

    onnxruntime is twice as fast by way of bytes, and `Abs` stops it from merging the two casts.
    """
    op = graph.op
    return op.Cast(op.Abs(op.Cast(flags, to=ir.DataType.UINT8)), to=ir.DataType.INT32)


def as_scalar(graph: Graph, x: ir.Value, dtype: ir.DataType | None) -> ir.Value:
    """Return a tensor of one element with rank 0."""
    axes = None if x.shape is None else list(range(rank(x)))
    return cast(graph, x if axes == [] else graph.op.Squeeze(x, axes), dtype)


def fill(graph: Graph, sizes: Sizes, value: Any, dtype: ir.DataType | None) -> ir.Value:
    """Return a tensor of one value, which is a number or a tensor of one element."""
    if isinstance(value, ir.Value):
        return graph.op.Expand(as_scalar(graph, value, dtype), vector(graph, sizes))
    assert dtype is not None
    if dtype.is_integer() and isinstance(value, float):
        # A double rounds the largest int64 up.
        value = min(int(value), INT64_MAX)
    with np.errstate(over="ignore"):
        scalar = np.array(value).astype(dtype.numpy())
    return graph.op.Expand(graph.constant(scalar), vector(graph, sizes))


def arange(graph: Graph, count: Size | ir.Value, step: Size = 1, start: Size = 0) -> ir.Value:
    """Return `count` int64 values. A tensor holds that count as its one element."""

    def scalar(size: Size | ir.Value) -> ir.Value:
        size = size.value if isinstance(size, RuntimeSize) else size
        return (
            as_scalar(graph, size, _INT64) if isinstance(size, ir.Value) else graph.constant(size)
        )

    size = RuntimeSize(graph, count) if isinstance(count, ir.Value) else count
    return graph.op.Range(*map(scalar, (start, start + size * step, step)))


def numbered(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return 0, 1, 2, ... for the elements along an axis."""
    return arange(graph, size_of(graph, x, axis))


def count(graph: Graph, mask: ir.Value, axes: Sequence[int] | None = None) -> ir.Value:
    """Return how many elements are true, along `axes` or in all."""
    return graph.op.ReduceSum(cast(graph, mask, _INT64), axes, keepdims=0)


def any_of(graph: Graph, mask: ir.Value, axes: Sequence[int] | None = None) -> ir.Value:
    return graph.op.Greater(count(graph, mask, axes), 0)


def part(graph: Graph, x: ir.Value, start: int, end: int, axis: int = -1) -> ir.Value:
    return graph.op.Slice(x, [start], [end], [axis])


def move_axis(graph: Graph, x: ir.Value, source: int, destination: int) -> ir.Value:
    source, destination = axis_of(x, source), axis_of(x, destination)
    if source == destination:
        return x
    order = [axis for axis in range(rank(x)) if axis != source]
    order.insert(destination, source)
    return graph.op.Transpose(x, perm=order)


def along(graph: Graph, vector: ir.Value, axis: int, like: ir.Value) -> ir.Value:
    """Shape a vector so that it broadcasts along one axis of `like`."""
    trailing = rank(like) - 1 - axis_of(like, axis)
    return graph.op.Unsqueeze(vector, list(range(1, trailing + 1))) if trailing else vector


def outer(graph: Graph, op_type: str, vectors: Sequence[ir.Value]) -> ir.Value:
    """Combine one vector for each axis into a grid."""
    return functools.reduce(
        lambda grid, row: graph.standard(op_type, graph.op.Unsqueeze(grid, [-1]), row), vectors
    )


def flat_positions(graph: Graph, rows: Sequence[ir.Value], sizes: Sequence[Size]) -> ir.Value:
    """Turn positions along each axis into a grid of row-major positions among `sizes`."""
    steps = [vector(graph, [product(sizes[i:])]) for i in range(1, len(sizes))]
    scaled = [graph.op.Mul(row, step) for row, step in zip(rows, steps, strict=False)]
    return outer(graph, "Add", [*scaled, rows[-1]])


def pad(
    graph: Graph, x: ir.Value, sizes: Sequence[Size], pads: Sequence[tuple[Size, Size]], fill: float
) -> tuple[ir.Value, list[Size]]:
    """Pad the last axes of `x` by (before, after), and return it with its new sizes."""
    if all(pair == (0, 0) for pair in pads):
        return x, list(sizes)
    pads = [*[(0, 0)] * (len(sizes) - len(pads)), *pads]
    grown = [size + sum(pair) for size, pair in zip(sizes, pads, strict=True)]
    amounts = vector(graph, [pair[end] for end in (0, 1) for pair in pads])
    # Naming every axis spares this the repair in `folded_pads`, which torch's own exporter skips.
    padded = graph.op.Pad(x, amounts, fill, graph.constant(range(len(sizes))))
    return with_sizes(padded, grown), grown
