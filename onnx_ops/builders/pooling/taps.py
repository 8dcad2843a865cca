"""Pooling as elementwise operators on shifted slices, one axis at a time."""

import functools
import math
from collections.abc import Callable

import onnx_ir as ir

from onnx_ops.builders.pooling.tensors import with_sizes
from onnx_ops.builders.pooling.windows import Windows
from onnx_ops.builders.window import Axis
from onnx_ops.graph import Graph

# Tensors with the same spatial axes, which slide together.
Layers = tuple[ir.Value, ...]
# Merges the layers of two parts of a window, the earlier part first.
Merge = Callable[[Layers, Layers], Layers]

_TO_THE_END = 2**63 - 1


def slide(
    graph: Graph, layers: Layers, dim: int, axis: Axis, merge: Merge, spare: int = 0
) -> Layers:
    """Merge each window along `dim`, leaving out `spare` elements at its end. Pads are ignored."""
    kernel, stride, dilation = axis.kernel, axis.stride, axis.dilation

    def tap(index: int) -> Layers:
        start, rest = index * dilation, (kernel - 1 - index) * dilation + spare
        if (start, rest, stride) == (0, 0, 1):
            return layers
        end = -rest or _TO_THE_END
        return tuple(graph.op.Slice(x, [start], [end], [dim], [stride]) for x in layers)

    if kernel > 1 and (step := math.gcd(stride, dilation)) > 1:
        # No window reads the elements in between.
        thinned = slide(graph, layers, dim, Axis(1, step), merge, spare)
        return slide(graph, thinned, dim, Axis(kernel, stride // step, dilation // step), merge)
    if kernel <= 3:
        return functools.reduce(merge, map(tap, range(kernel)))
    # Neighbouring windows share pairs of taps, so a long kernel takes log2(kernel) steps.
    odd, step = kernel % 2, math.gcd(stride, 2 * dilation)
    pairs = slide(graph, layers, dim, Axis(2, step, dilation), merge, spare + odd * dilation)
    merged = slide(
        graph, pairs, dim, Axis(kernel // 2, stride // step, 2 * dilation // step), merge
    )
    return merge(merged, tap(kernel - 1)) if odd else merged


def elementwise(graph: Graph, op_type: str) -> Merge:
    return lambda a, b: (graph.standard(op_type, a[0], b[0]),)


def pool_by_taps(windows: Windows, x: ir.Value, op_type: str, fill: float) -> ir.Value:
    """Reduce each window with `Max` or `Add`."""
    graph = windows.graph
    x, _ = windows.padded(x, fill)
    # Outer axes first: their slices are long runs, and leave less for the last axis.
    for dim, axis in enumerate(windows.axes, start=2):
        (x,) = slide(graph, (x,), dim, axis, elementwise(graph, op_type))
    return with_sizes(x, [*windows.sizes[:2], *windows.counts])
