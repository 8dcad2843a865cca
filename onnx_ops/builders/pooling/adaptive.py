"""Adaptive pooling: output i covers floor(i * size / count) up to ceil((i + 1) * size / count)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.builders.pooling.average import Divisor, window_averages
from onnx_ops.builders.pooling.maximum import as_mask, window_maxima
from onnx_ops.builders.pooling.planes import OutputSize, Planes
from onnx_ops.builders.pooling.tensors import arange, cast, reshape
from onnx_ops.builders.pooling.windows import Windows
from onnx_ops.builders.sizes import RuntimeSize, Size, known, product, vector
from onnx_ops.builders.window import Axis, Convention, check_convention
from onnx_ops.graph import Graph

_MANY_CHANNELS = 16


def adaptive_avg_pool(
    graph: Graph, x: ir.Value, output_size: OutputSize, data_format: str | None = None
) -> ir.Value:
    """Add average pooling to a given size. A size of 1 is global pooling; None keeps an axis."""
    planes = Planes.of(graph, "adaptive_avg_pool", x, data_format)
    counts = planes.output_sizes(output_size, planes.spatial)
    if set(counts) == {1}:
        y = _global(planes, "GlobalAveragePool", "ReduceMean")
    elif windows := _even_windows(planes, counts):
        y = window_averages(planes, windows, Divisor([(0, 0)] * planes.rank))
    else:
        y = _by_axis(planes, counts, _Bins.average, "ReduceMean")
    return planes.result(y, counts)


def adaptive_max_pool(
    graph: Graph,
    x: ir.Value,
    output_size: OutputSize,
    return_mask: bool = False,
    data_format: str | None = None,
    *,
    convention: Convention = "paddle",
) -> Any:
    """Add max pooling to a given size. Return the values, or (values, mask) as `max_pool` does."""
    check_convention("adaptive_max_pool", convention)
    planes = Planes.of(graph, "adaptive_max_pool", x, data_format)
    counts = planes.output_sizes(output_size, planes.spatial)
    is_global = set(counts) == {1}
    if not is_global and (windows := _even_windows(planes, counts)):
        y, mask = window_maxima(planes, windows, return_mask, convention)
    else:
        # The values do not depend on the mask's nodes, which go if nothing reads it.
        if is_global:
            y = _global(planes, "GlobalMaxPool", "ReduceMax")
        else:
            y = _by_axis(planes, counts, _Bins.maximum, "ReduceMax")
        mask = as_mask(planes, y, _positions(planes, counts), convention) if return_mask else None
    y = planes.result(y, counts)
    return y if mask is None else (y, planes.result(mask, counts, mask.dtype))


def _global(planes: Planes, pool: str, reduction: str) -> ir.Value:
    graph = planes.graph
    if planes.dtype in (ir.DataType.FLOAT, ir.DataType.FLOAT16) and not planes.channels_last:
        return graph.standard(pool, planes.x)
    x = cast(graph, planes.x, planes.wide_dtype)
    return graph.standard(reduction, x, list(range(2, planes.rank + 2)))


def _even_windows(planes: Planes, counts: Sequence[Size]) -> Windows | None:
    """Return the ordinary pool that has the same windows, if there is one."""
    axes = []
    for size, count in zip(planes.spatial, counts, strict=True):
        if size == count:
            axes.append(Axis(1))
        elif (
            isinstance(size, int) and isinstance(count, int) and size > count and size % count <= 1
        ):
            axes.append(Axis(size // count + size % count, size // count))
        else:
            return None
    return Windows(planes.graph, planes.sizes, axes)


@dataclass(frozen=True)
class _Bins:
    """The windows of one axis. The methods reduce [outer, size, inner] to `count` rows each."""

    graph: Graph
    # [count, 1]
    starts: ir.Value
    lengths: ir.Value
    # [count, longest length]. A shorter window repeats its last element.
    members: ir.Value
    longest: Size

    @classmethod
    def of(cls, graph: Graph, size: Size, count: Size) -> "_Bins":
        op, divisor = graph.op, vector(graph, [count])
        edges = op.Unsqueeze(arange(graph, count, size), [1])
        starts = op.Div(edges, divisor)
        lasts = op.Div(op.Add(edges, vector(graph, [size - 1])), divisor)
        lengths = op.Add(op.Sub(lasts, starts), 1)
        longest: Size
        if isinstance(size, int) and isinstance(count, int):
            longest = (size + 2 * count - 1 - math.gcd(size, count)) // count
        else:
            longest = RuntimeSize(graph, op.ReduceMax(lengths, [0], keepdims=0))
        members = op.Min(op.Add(starts, arange(graph, longest)), lasts)
        return cls(graph, starts, lengths, members, longest)

    def gather(self, x: ir.Value) -> ir.Value:
        return self.graph.op.Gather(x, self.members, axis=1)

    def maximum(self, x: ir.Value) -> ir.Value:
        return self.graph.op.ReduceMax(self.gather(x), [2])

    def average(self, x: ir.Value) -> ir.Value:
        graph, op = self.graph, self.graph.op
        # Lengths differ by one at most. A repeated element gets half its weight twice, because
        # a weight of zero would turn an infinity into NaN.
        longest = vector(graph, [self.longest])
        last_two = op.GreaterOrEqual(arange(graph, self.longest, start=2), longest)
        repeated = op.Cast(op.And(last_two, op.Less(self.lengths, longest)), to=ir.DataType.INT64)
        divisors = op.Cast(op.Mul(op.Add(repeated, 1), self.lengths), to=x.dtype)
        weights = op.Unsqueeze(op.Reciprocal(divisors), [1])
        return op.MatMul(weights, self.gather(x))


def _by_axis(
    planes: Planes,
    counts: Sequence[Size],
    reduce_bins: Callable[[_Bins, ir.Value], ir.Value],
    reduction: str,
) -> ir.Value:
    graph, op = planes.graph, planes.graph.op
    x = cast(graph, planes.x, planes.wide_dtype)
    # Every step copies rows, which many channels make long if they come last.
    order = list(range(len(planes.sizes)))
    if (known(planes.sizes[1]) or 0) >= _MANY_CHANNELS:
        order = [0, *order[2:], 1]
        x = op.Transpose(x, perm=order)
    sizes = [planes.sizes[axis] for axis in order]
    for dim, count in enumerate(counts, start=order.index(2)):
        size, rows, inner = sizes[dim], product(sizes[:dim]), product(sizes[dim + 1 :])
        if size == count:
            continue
        if count == 1:
            x = graph.standard(reduction, reshape(graph, x, [rows, size, inner]), [1])
        elif inner == 1:
            columns = op.Transpose(reshape(graph, x, [rows, size]), perm=[1, 0])
            x = reduce_bins(_Bins.of(graph, size, count), op.Unsqueeze(columns, [0]))
            x = op.Transpose(reshape(graph, x, [count, rows]), perm=[1, 0])
        else:
            x = reduce_bins(_Bins.of(graph, size, count), reshape(graph, x, [rows, size, inner]))
        sizes[dim] = count
    x = reshape(graph, x, sizes)
    return x if order[1] == 1 else op.Transpose(x, perm=np.argsort(order).tolist())


def _positions(planes: Planes, counts: Sequence[Size]) -> ir.Value:
    """Return where each window's first maximum lies. The last axis goes first to settle ties."""
    graph, op = planes.graph, planes.graph.op
    x, sizes = cast(graph, planes.x, planes.wide_dtype), list(planes.sizes)
    positions = None
    for dim in reversed(range(2, len(sizes))):
        count = counts[dim - 2]
        rows = [product(sizes[:dim]), sizes[dim], product(sizes[dim + 1 :])]
        x, bins = reshape(graph, x, rows), _Bins.of(graph, sizes[dim], count)
        best = op.Add(op.ArgMax(bins.gather(x), axis=2, keepdims=0), bins.starts)
        x = op.GatherElements(x, best, axis=1)
        if positions is None:
            positions = best
        else:
            within = op.GatherElements(reshape(graph, positions, rows), best, axis=1)
            step = vector(graph, [product(planes.sizes[dim + 1 :])])
            positions = op.Add(op.Mul(best, step), within)
        sizes[dim] = count
    assert positions is not None
    return reshape(graph, positions, sizes)
