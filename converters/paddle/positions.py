"""Counting and numbering the elements of tensors."""

from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.converters.paddle.tensors import cast, positions, size_of
from onnx_ops.graph import Graph


def length(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return one size as a scalar."""
    return graph.op.Squeeze(size_of(graph, x, axis), [0])


def numbered(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return 0, 1, 2, ... for the elements along an axis."""
    return positions(graph, size_of(graph, x, axis))


def count(graph: Graph, mask: ir.Value, axes: Sequence[int] | None = None) -> ir.Value:
    """Return how many elements are true, along `axes` or in all."""
    return graph.op.ReduceSum(cast(graph, mask, ir.DataType.INT64), axes, keepdims=0)


def any_of(graph: Graph, mask: ir.Value, axes: Sequence[int] | None = None) -> ir.Value:
    return graph.op.Greater(count(graph, mask, axes), 0)


def part(graph: Graph, x: ir.Value, start: int, end: int, axis: int = -1) -> ir.Value:
    return graph.op.Slice(x, [start], [end], [axis])
