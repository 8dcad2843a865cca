"""Chooses a form for each axis of a pool that returns values alone."""

import math
from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.builders.pooling.taps import pool_by_taps
from onnx_ops.builders.pooling.tensors import reshape
from onnx_ops.builders.pooling.windows import Windows
from onnx_ops.builders.sizes import Size, known, product
from onnx_ops.builders.window import Axis
from onnx_ops.passes.pool_forms.blocked import BLOCK, Operator, Stack, by_planes, by_strips

# The height that a choice of form assumes, where it varies between runs.
_TYPICAL_HEIGHT = 256
# Rows that onnxruntime's unblocked vector kernel takes.
_VECTOR_WIDTHS = range(4, 2000)


def pool_values(operator: Operator, windows: Windows, x: ir.Value) -> ir.Value:
    """Pool a float32 or float64 tensor."""
    if x.dtype == ir.DataType.DOUBLE:
        return _by_taps(operator, windows, x)
    graph, sizes, axes = windows.graph, list(windows.sizes), list(windows.axes)
    # The last two axes together, then any axis that is left on its own.
    if len(axes) > 1 and Axis(1) not in axes[-2:]:
        x = _pool_plane(Stack(graph, operator, sizes[:-2], sizes[-2:], axes[-2:]), x)
        sizes[-2:], axes[-2:] = windows.counts[-2:], [Axis(1), Axis(1)]
    for dim, axis in enumerate(axes, start=2):
        if axis != Axis(1):
            x = _pool_axis(operator, windows, x, sizes, dim)
            sizes[dim] = windows.counts[dim - 2]
    return reshape(graph, x, sizes)


def _pool_plane(stack: Stack, x: ir.Value) -> ir.Value:
    if _fill(stack) >= 0.8:
        return by_planes(stack, x)
    # Each strip repeats a window's height of rows, so strips must be taller than that.
    rows = stack.known_planes * (known(stack.plane[0]) or _TYPICAL_HEIGHT)
    windows_high = rows / (BLOCK * stack.axes[0].span)
    if windows_high >= 1.5:
        # onnxruntime gives each block to one thread.
        return by_strips(stack, x, blocks=2 if windows_high >= 6 else 1)
    if _fill(stack) > 0.5:
        return by_planes(stack, x)
    windows = stack.windows(product(stack.leading))
    return _by_taps(stack.operator, windows, reshape(stack.graph, x, windows.sizes))


def _pool_axis(
    operator: Operator, windows: Windows, x: ir.Value, sizes: Sequence[Size], dim: int
) -> ir.Value:
    graph, axis = windows.graph, windows.axes[dim - 2]
    leading, size, trailing = sizes[:dim], sizes[dim], sizes[dim + 1 :]
    if operator.is_max and (folded := _folded(windows, axis, leading, size, trailing)):
        return operator.apply(folded, reshape(graph, x, folded.sizes))
    inner = product(trailing)
    if inner == 1:
        stack = Stack(graph, operator, leading, [1, size], [Axis(1), axis])
    else:
        stack = Stack(graph, operator, leading, [size, inner], [axis, Axis(1)])
    if _fill(stack) > 0.5:
        return by_planes(stack, x)
    alone = stack.windows(product(leading))
    return _by_taps(operator, alone, reshape(graph, x, alone.sizes))


def _folded(
    windows: Windows, axis: Axis, leading: Sequence[Size], size: Size, trailing: Sequence[Size]
) -> Windows | None:
    """Fold an axis into rows of `dilation` elements, in which the taps are neighbours.

    The pool is then undilated and needs no copy at all. It has one channel, which keeps it
    off the blocked kernel and its two copies.
    """
    step, stride = axis.dilation, axis.stride
    amounts = [known(amount) for amount in (size, axis.before, axis.after)]
    if step > 1 and (stride > 1 or any(amount is None or amount % step for amount in amounts)):
        return None
    rows = Axis(axis.kernel, stride, 1, axis.before // step, axis.after // step)
    for split in range(len(trailing) + 1):
        widths = [step, *trailing]
        width = widths[split:]
        if all(isinstance(each, int) for each in width) and product(width) in _VECTOR_WIDTHS:
            plane = [product(widths[:split]), product(width)] if split else [product(width)]
            sizes = [product(leading), 1, size // step, *plane]
            return Windows(windows.graph, sizes, [rows, *[Axis(1)] * len(plane)])
    return None


def _fill(stack: Stack) -> float:
    """Return the share of the blocks that real planes fill, at worst."""
    planes = stack.known_planes
    return planes / (math.ceil(planes / BLOCK) * BLOCK)


def _by_taps(operator: Operator, windows: Windows, x: ir.Value) -> ir.Value:
    if operator.is_max:
        return pool_by_taps(windows, x, "Max", -math.inf)
    divisors = operator.divisor(windows).grid(windows, ir.DataType.FLOAT)
    return windows.graph.op.Div(pool_by_taps(windows, x, "Add", 0), divisors)
