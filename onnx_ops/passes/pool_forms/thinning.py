"""Where stride and dilation share a factor, most elements are in no window. Drop them first."""

import math

import onnx_ir as ir

from onnx_ops.graph.sizes import Size, product
from onnx_ops.graph.tensors import arange, flat_positions, reshape, with_sizes
from onnx_ops.graph.values import INT64_MAX
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis
from onnx_ops.passes.pool_forms.blocked import Operator, may_have_empty_window


def thin(windows: Windows, x: ir.Value) -> tuple[ir.Value, Windows] | None:
    """Return the elements that a max pool reads, and its windows on them, or None if it reads all.

    At sizes that vary, an axis may gain one window at its end.
    """
    graph, rank = windows.graph, len(windows.axes)
    pairs = list(zip(windows.axes, windows.spatial, strict=True))
    steps = [math.gcd(axis.stride, axis.dilation) for axis in windows.axes]
    if set(steps) == {1} or any(may_have_empty_window(*pair) for pair in pairs):
        return None
    starts: list[Size] = []
    sizes, axes = list(windows.sizes[:2]), []
    for (axis, size), step in zip(pairs, steps, strict=True):
        starts.append((0 - axis.before) % step)
        sizes.append((size + (step - 1 - starts[-1])) // step)
        before, after = (axis.before + (step - 1)) // step, (axis.after + (step - 1)) // step
        if isinstance(size, int):
            after = (size + axis.before + axis.after + (step - 1)) // step - before - sizes[-1]
        axes.append(Axis(axis.kernel, axis.stride // step, axis.dilation // step, before, after))
    # `Slice` steps along the last axis an element at a time, and a pool does it in vectors.
    if starts[-1] == 0:
        # Whole rows, which `Gather` copies on every thread.
        kept = [arange(graph, *each) for each in zip(sizes[2:-1], steps, starts, strict=False)]
        x = reshape(graph, x, [*sizes[:2], product(windows.spatial[:-1]), windows.sizes[-1]])
        x = graph.op.Gather(x, flat_positions(graph, kept, windows.spatial[:-1]), axis=2)
    else:
        dims = list(range(2, rank + 2))
        x = graph.op.Slice(x, starts, [INT64_MAX] * rank, dims, [*steps[:-1], 1])
    rows = [*sizes[:-1], windows.sizes[-1] - starts[-1]]
    x = with_sizes(x, rows)
    if steps[-1] > 1:
        stepping = Windows(graph, rows, [*[Axis(1)] * (rank - 1), Axis(1, steps[-1])])
        x = Operator("MaxPool").apply(stepping, x)
    return x, Windows(graph, sizes, axes)
