"""Chooses a form for each axis of a pool that returns values alone."""

import math
from collections.abc import Container
from dataclasses import replace

import onnx_ir as ir

from onnx_ops.graph.sizes import Size, known, product, vector
from onnx_ops.graph.tensors import reshape, with_sizes
from onnx_ops.operators.pooling.average import average_by_taps
from onnx_ops.operators.pooling.taps import pool_by_taps
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis
from onnx_ops.passes.pool_forms.blocked import (
    BLOCK,
    Operator,
    Stack,
    by_planes,
    by_rows,
    by_strips,
    may_have_empty_window,
    regroup,
)
from onnx_ops.passes.pool_forms.thinning import thin

# The height that a choice of form assumes, where it varies between runs.
_TYPICAL_HEIGHT = 256
_MOST_MEMORY = 3.7
# Rows that onnxruntime's unblocked vector kernel takes.
_VECTOR_WIDTHS = range(4, 2000)
# On narrower rows it loses to the blocked kernel, copies and all.
_NARROWEST_WITH_BLOCKS = 8


def pool_values(operator: Operator, windows: Windows, x: ir.Value, is_output: bool) -> ir.Value:
    """Pool a float32 or float64 tensor. `is_output` tells that the result leaves the graph."""
    if x.dtype == ir.DataType.DOUBLE:
        return _by_taps(operator, windows, x)
    rank = len(windows.axes)
    if operator.is_max and rank == 3 and (thinned := thin(windows, x)):
        x, inner = thinned
        y = pool_values(operator, inner, x, False) if inner.dilated else operator.apply(inner, x)
        if inner.counts == windows.counts:
            return y
        y = windows.graph.op.Slice(y, [0] * rank, vector(windows.graph, windows.counts), [2, 3, 4])
        return with_sizes(y, [*windows.sizes[:2], *windows.counts])

    # The last two axes together, then any other on its own.
    active = [i for i, axis in enumerate(windows.axes) if axis != Axis(1)]
    together = active[-2:] == [rank - 2, rank - 1]
    steps = [active[-2:], *([i] for i in active[:-2])] if together else [[i] for i in active]
    sizes = list(windows.sizes)
    for step in steps:
        part = _only(replace(windows, sizes=list(sizes)), step)
        pool = _pool_plane if len(step) == 2 else _pool_axis
        x = pool(operator, part, x, is_output and step is steps[-1])
        sizes[2:] = part.counts
    return x


def _only(windows: Windows, kept: Container[int]) -> Windows:
    axes = [axis if i in kept else Axis(1) for i, axis in enumerate(windows.axes)]
    return replace(windows, axes=axes)


def _pool_plane(operator: Operator, windows: Windows, x: ir.Value, is_output: bool) -> ir.Value:
    sizes = windows.sizes
    stack = Stack(windows.graph, operator, sizes[:-2], sizes[-2:], windows.axes[-2:])
    # Each strip repeats a window's height of rows, so strips must be taller than that.
    rows = stack.known_planes * (known(sizes[-2]) or _TYPICAL_HEIGHT)
    windows_high = rows / (BLOCK * stack.axes[0].span)
    if _fill(stack) < 0.8 and windows_high >= 1.5:
        # onnxruntime gives each block to one thread.
        return by_strips(stack, x, blocks=2 if windows_high >= 6 else 1)
    if _can_fill_up(stack):
        return by_planes(stack, x, windows.counts[-2:], is_output)
    return _by_taps(operator, windows, x)


def _pool_axis(operator: Operator, windows: Windows, x: ir.Value, is_output: bool) -> ir.Value:
    graph, sizes = windows.graph, windows.sizes
    dim, axis = next((i, axis) for i, axis in enumerate(windows.axes, 2) if axis != Axis(1))
    leading, trailing, results = sizes[:dim], sizes[dim + 1 :], windows.counts[dim - 2 :]
    if product(trailing) == 1:
        stack = Stack(graph, operator, leading, [1, sizes[dim]], [Axis(1), axis])
    else:
        stack = Stack(graph, operator, leading, [sizes[dim], product(trailing)], [axis, Axis(1)])
    if operator.is_max:
        narrowest = _NARROWEST_WITH_BLOCKS if _can_fill_up(stack) else _VECTOR_WIDTHS.start
        if folded := _folded(windows, dim, range(narrowest, _VECTOR_WIDTHS.stop)):
            y = operator.apply(folded, reshape(graph, x, folded.sizes))
            return regroup(graph, y, product(leading), leading, results, is_output)
        few_taps = axis.kernel <= 1.5 * axis.stride and not may_have_empty_window(axis, sizes[dim])
        if few_taps and len(trailing) == 2 and product(trailing) != 1:
            return by_rows(windows, x, dim)
    if _can_fill_up(stack):
        return by_planes(stack, x, results, is_output)
    return _by_taps(operator, windows, x)


def _folded(windows: Windows, dim: int, allowed: range) -> Windows | None:
    """Fold an axis into rows of `dilation` elements, in which the taps are neighbours.

    The pool is then undilated and needs no copy at all. It has one channel, which keeps it
    off the blocked kernel and its two copies.
    """
    axis, sizes = windows.axes[dim - 2], windows.sizes
    step = axis.dilation
    amounts = [known(amount) for amount in (sizes[dim], axis.before, axis.after)]
    if step > 1 and (axis.stride > 1 or any(each is None or each % step for each in amounts)):
        return None
    rows = Axis(axis.kernel, axis.stride, 1, axis.before // step, axis.after // step)
    widths: list[Size] = [step, *sizes[dim + 1 :]]
    for split in range(len(widths)):
        width = widths[split:]
        if all(isinstance(each, int) for each in width) and product(width) in allowed:
            plane = [product(widths[:split]), product(width)] if split else [product(width)]
            folded = [product(sizes[:dim]), 1, sizes[dim] // step, *plane]
            return Windows(windows.graph, folded, [rows, *[Axis(1)] * len(plane)])
    return None


def _fill(stack: Stack) -> float:
    """Return the share of the blocks that real planes fill, at worst."""
    planes = stack.known_planes
    return planes / (math.ceil(planes / BLOCK) * BLOCK)


def _can_fill_up(stack: Stack) -> bool:
    """Tell whether repeating a plane to fill the last block wastes little time and memory."""
    # The input and two padded copies of it, against input plus output.
    memory = (1 + 2 / _fill(stack)) / (1 + 1 / math.prod(axis.stride for axis in stack.axes))
    return _fill(stack) >= 0.5 and memory <= _MOST_MEMORY


def _by_taps(operator: Operator, windows: Windows, x: ir.Value) -> ir.Value:
    if operator.is_max:
        return pool_by_taps(windows, x, "Max")
    return average_by_taps(windows, x, operator.divisor(windows))
