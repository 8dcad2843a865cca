"""Adaptive pooling: output i covers floor(i * size / count) up to ceil((i + 1) * size / count)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.control_flow import branch
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import RuntimeSize, Size, known, maximum, minimum, product, vector
from onnx_ops.graph.tensors import arange, cast, reshape, with_sizes
from onnx_ops.operators.pooling.average import Divisor, window_averages
from onnx_ops.operators.pooling.maximum import as_mask, window_maxima
from onnx_ops.operators.pooling.planes import OutputSize, Planes
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis, Convention, check_convention

_MANY_CHANNELS = 16
# A matrix costs each element one multiplication for each window on its axis.
_MOST_COLUMNS = 64
# Up to this size, one matrix for the whole plane beats a small product for every plane.
_MOST_PLANE_WEIGHTS = 16_384
_LONG_ROWS = 256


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
    elif _suits_matrices(planes, counts):
        y = _guarded_by_matrices(planes, counts)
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

    def matrix(self, size: Size) -> ir.Value:
        """Return each element's weight in each average, as [count, size]."""
        op, dtype = self.graph.op, ir.DataType.FLOAT
        offsets = op.Sub(arange(self.graph, size), self.starts)
        inside = op.And(op.GreaterOrEqual(offsets, 0), op.Less(offsets, self.lengths))
        return op.Div(op.Cast(inside, to=dtype), op.Cast(self.lengths, to=dtype))


def _suits_matrices(planes: Planes, counts: Sequence[Size]) -> bool:
    """Tell whether dense matrices of weights are cheap, and small beside the input."""
    if planes.channels_last or planes.wide_dtype != ir.DataType.FLOAT:
        return False
    sizes = [known(size) or 1 for size in planes.sizes]
    return all(
        isinstance(count, int) and count <= _MOST_COLUMNS and math.prod(sizes) >= 8 * count * size
        for size, count in zip(sizes[2:], counts, strict=True)
    )


def _guarded_by_matrices(planes: Planes, counts: Sequence[Size]) -> ir.Value:
    """A weight of zero turns an infinity or NaN outside the window into NaN, so redo those runs."""
    graph, op, sizes = planes.graph, planes.graph.op, [*planes.sizes[:2], *counts]
    y = _by_matrices(planes, counts)

    def redo() -> list[ir.Value]:
        return [_by_axis(planes, counts, _Bins.average, "ReduceMean")]

    (result,) = branch(graph, op.IsNaN(op.ReduceSum(y, keepdims=0)), redo, lambda: [y])
    return with_sizes(result, sizes)


def _by_matrices(planes: Planes, counts: Sequence[Size]) -> ir.Value:
    graph, op, sizes = planes.graph, planes.graph.op, list(planes.sizes)
    x = cast(graph, planes.x, planes.wide_dtype)

    def matrix(dim: int) -> ir.Value:
        return _Bins.of(graph, sizes[dim], counts[dim - 2]).matrix(sizes[dim])

    first, weights = len(sizes) - 1, matrix(len(sizes) - 1)
    entries = known(product([*sizes[-2:], *counts[-2:]]))
    if planes.rank > 1 and entries is not None and entries <= _MOST_PLANE_WEIGHTS:
        first -= 1
        weights = op.Mul(op.Unsqueeze(matrix(first), [1, 3]), op.Unsqueeze(weights, [0, 2]))
        weights = op.Flatten(weights, axis=2)
    x = reshape(graph, x, [product(sizes[:first]), product(sizes[first:])])
    x = op.MatMul(x, op.Transpose(weights, perm=[1, 0]))
    sizes[first:] = counts[first - 2 :]
    for dim in reversed(range(2, first)):
        if sizes[dim] != counts[dim - 2]:
            # onnxruntime 1.20 cannot broadcast over an empty batch, so that becomes empty rows.
            batch, inner = product(sizes[:dim]), product(sizes[dim + 1 :])
            rows = [maximum(batch, 1), sizes[dim], inner * minimum(batch, 1)]
            x = op.MatMul(matrix(dim), reshape(graph, x, rows))
            sizes[dim] = counts[dim - 2]
    return reshape(graph, x, sizes)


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
    long_rows = math.prod(known(size) or 1 for size in planes.spatial[1:]) >= _LONG_ROWS
    if (known(planes.sizes[1]) or 0) >= _MANY_CHANNELS and (planes.channels_last or not long_rows):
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
