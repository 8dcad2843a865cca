"""Arithmetic on sizes, written once whether they are known now or only when the model runs."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import axis_of, dims_of

_INT64 = ir.DataType.INT64


@dataclass(frozen=True)
class RuntimeSize:
    """An int64 tensor of shape [1]. Arithmetic on it adds nodes to the graph."""

    graph: Graph
    value: ir.Value

    def apply(self, op_type: str, other: "Size") -> "RuntimeSize":
        operand = vector(self.graph, [other])
        return RuntimeSize(self.graph, self.graph.standard(op_type, self.value, operand))

    def __add__(self, other: "Size") -> "Size":
        return self if other == 0 else self.apply("Add", other)

    def __sub__(self, other: "Size") -> "Size":
        return self if other == 0 else self.apply("Sub", other)

    def __rsub__(self, other: int) -> "Size":
        return RuntimeSize(self.graph, self.graph.op.Sub([other], self.value))

    def __mul__(self, other: "Size") -> "Size":
        return 0 if other == 0 else self if other == 1 else self.apply("Mul", other)

    def __floordiv__(self, other: "Size") -> "Size":
        """Divide. ONNX rounds towards zero, so the dividend must not be negative."""
        return self if other == 1 else self.apply("Div", other)

    def __rfloordiv__(self, other: int) -> "Size":
        return RuntimeSize(self.graph, self.graph.op.Div([other], self.value))

    def __mod__(self, other: "Size") -> "Size":
        return 0 if other == 1 else self.apply("Mod", other)

    __radd__ = __add__
    __rmul__ = __mul__


Size: TypeAlias = int | RuntimeSize
# A tensor of sizes, or a list whose entries are sizes or such tensors.
Sizes: TypeAlias = ir.Value | Sequence[Size | ir.Value]


def maximum(a: Size, b: Size) -> Size:
    if isinstance(a, RuntimeSize):
        return a.apply("Max", b)
    return b.apply("Max", a) if isinstance(b, RuntimeSize) else max(a, b)


def minimum(a: Size, b: Size) -> Size:
    if isinstance(a, RuntimeSize):
        return a.apply("Min", b)
    return b.apply("Min", a) if isinstance(b, RuntimeSize) else min(a, b)


def product(sizes: Sequence[Size]) -> Size:
    return functools.reduce(lambda a, b: a * b, sizes) if sizes else 1


def known(size: Size) -> int | None:
    return None if isinstance(size, RuntimeSize) else size


def size_of(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return the size of one axis, with shape [1]."""
    axis = axis if x.shape is None else axis_of(x, axis)
    return graph.op.Shape(x, start=axis, end=axis + 1 or None)


def length(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return the size of one axis, as a scalar."""
    return graph.op.Squeeze(size_of(graph, x, axis), [0])


def sizes_of(graph: Graph, x: ir.Value, operator: str) -> list[Size]:
    """Return the size of each axis of `x`."""
    return [
        dim if isinstance(dim, int) else RuntimeSize(graph, size_of(graph, x, axis))
        for axis, dim in enumerate(dims_of(x, operator))
    ]


def vector(graph: Graph, sizes: Sizes) -> ir.Value:
    """Return sizes as one int64 vector, which is a constant if all are numbers."""
    given = [sizes] if isinstance(sizes, ir.Value) else sizes
    entries: list[Any] = [each.value if isinstance(each, RuntimeSize) else each for each in given]
    parts = []
    for are_tensors, run in itertools.groupby(entries, lambda each: isinstance(each, ir.Value)):
        for part in run if are_tensors else [graph.constant(list(run), _INT64)]:
            part = part if part.dtype == _INT64 else graph.op.Cast(part, to=_INT64)
            parts.append(part if len(part.shape or ()) == 1 else graph.op.Reshape(part, [-1]))
    if len(parts) == 1:
        return parts[0]
    return graph.op.Concat(*parts, axis=0) if parts else graph.constant([], _INT64)


def volume(graph: Graph, sizes: ir.Value) -> ir.Value:
    """Return the product of a vector of sizes, with shape [1]."""
    return graph.op.ReduceProd(vector(graph, [sizes, 1]))


def bit_length(graph: Graph, sizes: ir.Value) -> ir.Value:
    """Return how many halvings take a size to zero, as a scalar. For several, that is the sum."""
    powers = [1 << bit for bit in range(63)]
    reached = graph.op.GreaterOrEqual(graph.op.Reshape(sizes, [-1, 1]), powers)
    return graph.op.ReduceSum(graph.op.Cast(reached, to=_INT64), keepdims=0)
