"""Arithmetic on sizes, written once whether they are known now or only when the model runs."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.inference import dims_of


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


def sizes_of(graph: Graph, x: ir.Value, operator: str) -> list[Size]:
    """Return the size of each axis of `x`."""
    return [
        dim if isinstance(dim, int) else RuntimeSize(graph, graph.op.Shape(x, start=i, end=i + 1))
        for i, dim in enumerate(dims_of(x, operator))
    ]


def vector(graph: Graph, sizes: Sequence[Size]) -> ir.Value:
    """Return sizes as one int64 tensor, which is a constant if all are known."""
    parts: list[ir.Value] = []
    for at_runtime, run in itertools.groupby(sizes, lambda size: isinstance(size, RuntimeSize)):
        if at_runtime:
            parts.extend(size.value for size in run if isinstance(size, RuntimeSize))
        else:
            parts.append(graph.constant([known(size) or 0 for size in run], ir.DataType.INT64))
    return parts[0] if len(parts) == 1 else graph.op.Concat(*parts, axis=0)
