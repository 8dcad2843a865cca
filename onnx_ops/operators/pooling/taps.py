"""Pooling as elementwise operators on shifted slices, one axis at a time."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import Size, known, maximum, product, sizes_of, vector
from onnx_ops.graph.tensors import arange, pad, reshape, with_sizes
from onnx_ops.graph.values import INT64_MAX
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis

# A slice for every tap pays up to this kernel size.
_MOST_PHASED_TAPS = 7
# The sizes that a choice of operator assumes in 1D, and in 2D or 3D, where they vary between runs.
_TYPICAL_LENGTH, _TYPICAL_SIDE = 4096, 64


@dataclass(frozen=True)
class Merge:
    """Combines the results for two parts of a window, the earlier part first."""

    combine: Callable[[ir.Value, ir.Value], ir.Value]
    # Whether the parts may share taps, as for a maximum.
    may_overlap: bool


def slide(
    graph: Graph, x: ir.Value, dim: int, axis: Axis, merge: Merge, spare: int = 0
) -> ir.Value:
    """Merge each window along `dim`, leaving out `spare` elements at its end. Pads are ignored."""
    kernel, stride, dilation = axis.kernel, axis.stride, axis.dilation

    def tap(index: int) -> ir.Value:
        start, rest = index * dilation, (kernel - 1 - index) * dilation + spare
        return _trim(graph, x, dim, start, rest, stride)

    if kernel <= 3:
        return functools.reduce(merge.combine, map(tap, range(kernel)))
    # Neighbouring windows share their parts, so a long kernel takes log2(kernel) steps.
    odd = kernel % 2
    if odd and merge.may_overlap:
        # Two halves that share the middle tap. Unlike a last tap, neither waits in memory.
        apart = kernel // 2 * dilation
        step = math.gcd(stride, apart)
        halves = slide(graph, x, dim, Axis(kernel // 2 + 1, step, dilation), merge, spare)
        return slide(graph, halves, dim, Axis(2, stride // step, apart // step), merge)
    step = math.gcd(stride, 2 * dilation)
    pairs = slide(graph, x, dim, Axis(2, step, dilation), merge, spare + odd * dilation)
    y = slide(graph, pairs, dim, Axis(kernel // 2, stride // step, 2 * dilation // step), merge)
    return merge.combine(y, tap(kernel - 1)) if odd else y


def _trim(graph: Graph, x: ir.Value, dim: int, start: int, rest: int, step: int) -> ir.Value:
    """Slice `start` and `rest` elements off. Unlike `Slice`, `Split` and `Gather` are threaded."""
    if (start, rest, step) == (0, 0, 1):
        return x
    sizes = sizes_of(graph, x, "pooling")
    length = sizes[dim] - (start + rest)
    # The ends that `Split` cuts off stay in memory, so they must be short.
    typical = known(sizes[dim]) or (_TYPICAL_LENGTH if len(sizes) == 3 else _TYPICAL_SIDE)
    if step == 1 and 32 * (start + rest) <= typical:
        y = graph.op.Split(x, vector(graph, [start, length, rest]), axis=dim, outputs=3)[1]
    elif step == 1 or dim in (-1, len(sizes) - 1):
        y = graph.op.Slice(x, [start], [-rest or INT64_MAX], [dim], [step])
    else:
        y = graph.op.Gather(x, arange(graph, (length + (step - 1)) // step, step, start), axis=dim)
    sizes[dim] = (length + (step - 1)) // step
    return with_sizes(y, sizes)


def pad_for_taps(
    windows: Windows, x: ir.Value, sizes: Sequence[Size], fill: float
) -> tuple[ir.Value, list[Size]]:
    """Write the padding out, with a last axis of whole strides for `slide_last`."""
    pads, last = list(windows.pads), windows.axes[-1]
    if _is_phased(last):
        read = windows.counts[-1] + (last.span - 1) // last.stride
        held = (sizes[-1] + (last.before + last.stride - 1)) // last.stride
        pads[-1] = (last.before, maximum(read, held) * last.stride - sizes[-1] - last.before)
    return pad(windows.graph, x, sizes, pads, fill)


def slide_last(windows: Windows, x: ir.Value, sizes: Sequence[Size], merge: Merge) -> ir.Value:
    """Like `slide`, along the last axis of a tensor from `pad_for_taps`.

    A slice with a step is slow there, so one transpose first sorts the elements by phase.
    """
    graph, axis, count = windows.graph, windows.axes[-1], windows.counts[-1]
    if not _is_phased(axis):
        return slide(graph, x, -1, axis, merge)
    columns = reshape(graph, x, [product(sizes) // axis.stride, axis.stride])
    # Without `Flatten`, onnxruntime's optimiser moves the transpose behind the slices.
    phases = graph.op.Flatten(graph.op.Transpose(columns, perm=[1, 0]), axis=0)
    phases = reshape(graph, phases, [axis.stride, *sizes[:-1], sizes[-1] // axis.stride])

    def tap(offset: int, length: Size = count) -> ir.Value:
        shift, phase = divmod(offset, axis.stride)
        ends = vector(graph, [phase + 1, length + shift])
        return graph.op.Squeeze(graph.op.Slice(phases, [phase, shift], ends, [0, -1]), [0])

    if axis.dilation % axis.stride == 0 and axis.kernel > 3:
        # Every tap is in the first phase.
        dense = Axis(axis.kernel, 1, axis.dilation // axis.stride)
        return slide(graph, tap(0, count + (dense.span - 1)), -1, dense, merge)
    return functools.reduce(merge.combine, map(tap, range(0, axis.span, axis.dilation)))


def _is_phased(axis: Axis) -> bool:
    few_taps = axis.kernel <= min(_MOST_PHASED_TAPS, 3 * axis.stride)
    return axis.stride > 1 and axis.kernel > 1 and (few_taps or axis.dilation % axis.stride == 0)


def pool_by_taps(windows: Windows, x: ir.Value, op_type: Literal["Max", "Add"]) -> ir.Value:
    """Return each window's maximum or sum."""
    merge = Merge(functools.partial(windows.graph.standard, op_type), may_overlap=op_type == "Max")
    fill = -math.inf if op_type == "Max" else 0
    x, padded = pad_for_taps(windows, x, windows.sizes, fill)
    # Outer axes first: their slices are long runs, and leave less for the last axis.
    for dim, axis in enumerate(windows.axes[:-1], start=2):
        x = slide(windows.graph, x, dim, axis, merge)
    sizes = [*windows.sizes[:2], *windows.counts]
    return with_sizes(slide_last(windows, x, [*sizes[:-1], padded[-1]], merge), sizes)
