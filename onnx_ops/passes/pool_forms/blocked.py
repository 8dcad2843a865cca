"""Pooling on onnxruntime's blocked kernel.

That kernel is vectorised across channels, takes any dilation, and runs only float32 2D pools whose
channel count is a known multiple of the vector width. Planes are independent, so these forms
regroup them, or strips of them, as channels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import Size, known, maximum, minimum, product, vector
from onnx_ops.graph.tensors import arange, flat_positions, outer, pad, reshape, with_sizes
from onnx_ops.operators.pooling.average import Divisor
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis

# The floats in an AVX-512 vector, and so a multiple of every narrower one.
BLOCK = 16
# Past this many taps, one pool for each axis is faster than one for both.
_MOST_TAPS_AT_ONCE = 16


@dataclass(frozen=True)
class Operator:
    """`MaxPool`, or `AveragePool` with its way of counting."""

    name: str
    count_include_pad: int | None = None

    @property
    def is_max(self) -> bool:
        return self.name == "MaxPool"

    def apply(self, windows: Windows, x: ir.Value) -> ir.Value:
        attributes = windows.attributes()
        if not self.is_max:
            attributes["count_include_pad"] = self.count_include_pad
        y = windows.graph.standard(self.name, x, **attributes)
        return with_sizes(y, [*windows.sizes[:2], *windows.counts])

    def divisor(self, windows: Windows) -> Divisor:
        return Divisor(None if self.count_include_pad else [(0, 0)] * len(windows.axes))


@dataclass(frozen=True)
class Stack:
    """A tensor whose last two axes are pooled. `leading` holds the sizes before them."""

    graph: Graph
    operator: Operator
    leading: Sequence[Size]
    plane: Sequence[Size]
    axes: Sequence[Axis]

    @property
    def known_planes(self) -> int:
        """The number of planes is a multiple of this."""
        return math.prod(size for size in self.leading if isinstance(size, int))

    def windows(self, batch: Size = 1, channels: Size = 1) -> Windows:
        return Windows(self.graph, [batch, channels, *self.plane], self.axes)


def by_planes(stack: Stack, x: ir.Value, results: Sequence[Size], is_output: bool) -> ir.Value:
    """Pool planes as channels, and give each the shape `results`. The last fills its block up."""
    graph, planes = stack.graph, product(stack.leading)
    if stack.known_planes % BLOCK == 0:
        y = _pool_blocks(stack, x, planes // BLOCK)
        return regroup(graph, y, planes, stack.leading, results, is_output)
    blocks = (planes + (BLOCK - 1)) // BLOCK
    sources = graph.op.Min(arange(graph, blocks * BLOCK), vector(graph, [planes - 1]))
    x = graph.op.Gather(reshape(graph, x, [planes, *stack.plane]), sources)
    return regroup(graph, _pool_blocks(stack, x, blocks), blocks * BLOCK, stack.leading, results)


def regroup(
    graph: Graph,
    y: ir.Value,
    rows: Size,
    leading: Sequence[Size],
    trailing: Sequence[Size],
    copy: bool = True,
) -> ir.Value:
    """Arrange the first of the `rows` rows of `y` as `leading`. Leaving some out takes a `copy`.

    So does an output of the graph, and `Gather` makes it on every thread, unlike `Reshape`.
    """
    sizes = [*leading, *trailing]
    if not copy:
        return reshape(graph, y, sizes)
    kept = reshape(graph, arange(graph, product(leading)), leading)
    return graph.op.Gather(reshape(graph, y, [rows, *trailing]), kept)


def by_strips(stack: Stack, x: ir.Value, blocks: int) -> ir.Value:
    """Pool too few planes to fill a block: stack them, and cut that into overlapping strips."""
    graph, op, planes = stack.graph, stack.graph.op, product(stack.leading)
    down, across = stack.axes
    (height, width), (rows_out, width_out) = stack.plane, stack.windows().counts
    column = Windows(graph, [1, 1, height], [down])
    if _needs_written_padding(stack.operator, down, height):
        fill = -math.inf if stack.operator.is_max else 0
        sizes = [planes, height, width]
        x, (_, height, _) = pad(
            graph, reshape(graph, x, sizes), sizes, [*column.pads, (0, 0)], fill
        )
        down = replace(down, before=0, after=0)

    # Windows that straddle two planes are computed too, and dropped at the end.
    slots = rows_out + (down.span - 1) // down.stride
    rows = _row_sources(graph, down, height, slots * down.stride)
    stacked = op.Reshape(
        flat_positions(graph, [arange(graph, planes), rows], [planes, height]), [-1]
    )
    strip_out = maximum((planes * slots + (blocks * BLOCK - 1)) // (blocks * BLOCK), 1)
    strip_in = strip_out * down.stride + (down.span - down.stride)
    # An empty batch has no row to fill a strip with.
    used_blocks = minimum(planes, 1) * blocks
    strips = arange(graph, used_blocks * BLOCK)
    cuts = flat_positions(graph, [strips, arange(graph, strip_in)], [1, strip_out * down.stride])
    sources = op.Gather(stacked, op.Min(cuts, vector(graph, [planes * slots * down.stride - 1])))

    x = op.Gather(reshape(graph, x, [planes * height, width]), sources)
    inner = replace(stack, plane=[strip_in, width], axes=[replace(down, before=0, after=0), across])
    y = _pool_blocks(inner, x, used_blocks)
    y = reshape(graph, y, [used_blocks * BLOCK * strip_out, width_out])
    kept = flat_positions(graph, [arange(graph, planes), arange(graph, rows_out)], [planes, slots])
    y = op.Gather(y, reshape(graph, kept, [*stack.leading, rows_out]))
    if stack.operator.count_include_pad == 0 and column.pads != [(0, 0)]:
        counted = stack.operator.divisor(column).grid(column, ir.DataType.FLOAT, 1 / down.kernel)
        y = op.Div(y, op.Unsqueeze(counted, [1]))
    return y


def by_rows(windows: Windows, x: ir.Value, dim: int) -> ir.Value:
    """Max pool an outer axis with no empty window, by gathering the rows of each window."""
    graph, axis, size = windows.graph, windows.axes[dim - 2], windows.sizes[dim]
    count = windows.counts[dim - 2]
    rows = _row_sources(graph, axis, size, count * axis.stride + axis.span)
    taps = [arange(graph, count, axis.stride), arange(graph, axis.kernel, axis.dilation)]
    x = graph.op.Gather(x, graph.op.Gather(rows, outer(graph, "Add", taps)), axis=dim)
    y = graph.op.ReduceMax(x, [dim + 1], keepdims=0)
    return with_sizes(y, [*windows.sizes[:2], *windows.counts])


def _pool_blocks(stack: Stack, x: ir.Value, blocks: Size) -> ir.Value:
    windows = stack.windows(blocks, BLOCK)
    x = reshape(stack.graph, x, windows.sizes)
    down, across = stack.axes
    if windows.taps <= _MOST_TAPS_AT_ONCE or 1 in (down.kernel, across.kernel):
        return stack.operator.apply(windows, x)
    first = replace(windows, axes=[down, Axis(1)])
    second = Windows(stack.graph, [blocks, BLOCK, *first.counts], [Axis(1), across])
    return stack.operator.apply(second, stack.operator.apply(first, x))


def _needs_written_padding(operator: Operator, axis: Axis, size: Size) -> bool:
    if operator.is_max:
        return may_have_empty_window(axis, size)
    return (axis.before, axis.after) != (0, 0)


def may_have_empty_window(axis: Axis, size: Size) -> bool:
    """Tell whether the whole input can fall between two taps, at any size if it is not known."""
    assert isinstance(axis.before, int) and isinstance(axis.after, int)
    # Pads are shorter than the kernel, so no window ends before the input or starts after it.
    if axis.stride % axis.dilation == axis.before % axis.dilation == 0:
        return False  # A window that starts in the padding has a tap on the first element.
    # An input less than a stride too short still has one window, which may start in the padding.
    spare = axis.before + axis.after + (axis.stride - 1 if axis.before else 0)
    shortest = known(size) or max(axis.span - spare, 1)
    return shortest < axis.dilation


def _row_sources(graph: Graph, axis: Axis, height: Size, count: Size) -> ir.Value:
    """Return the row to read for each padded row.

    A padding row repeats the nearest row a whole number of dilations away. Every window that
    holds the one holds the other, so no maximum changes.
    """
    op, last = graph.op, vector(graph, [height - 1])
    rows = arange(graph, count, start=0 - axis.before)
    rows = op.Max(rows, op.Mod(rows, axis.dilation))
    rows = op.Min(rows, op.Sub(last, op.Mod(op.Sub(last, rows), axis.dilation)))
    return op.Max(rows, 0)
