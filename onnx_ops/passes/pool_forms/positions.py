"""Max pooling with indices, without the branches that make onnxruntime's own kernel slow."""

import collections
import math
from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.graph.sizes import Size
from onnx_ops.graph.tensors import as_int32, with_sizes
from onnx_ops.operators.pooling.maximum import position_grid
from onnx_ops.operators.pooling.taps import Merge, pad_for_taps, slide, slide_last
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis

_INT32 = ir.DataType.INT32


def pool_with_positions(windows: Windows, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return each window's maximum, and the int64 position in its plane where it first occurs."""
    graph, op = windows.graph, windows.graph.op
    later_wins: collections.deque[ir.Value] = collections.deque()

    def merge_values(earlier: ir.Value, later: ir.Value) -> ir.Value:
        later_wins.append(as_int32(graph, op.Greater(later, earlier)))
        return op.Max(earlier, later)

    def merge_positions(earlier: ir.Value, later: ir.Value) -> ir.Value:
        # The later position is the larger, so it wins unless it is multiplied by zero.
        return op.Max(earlier, op.Mul(later_wins.popleft(), later))

    # onnxruntime schedules a node's latest input first. With the positions' nodes last, it
    # finishes one axis before it starts the next, and frees that axis's slices.
    values = _merge_in_order(windows, x, windows.sizes, -math.inf, Merge(merge_values, True))
    grid = position_grid(windows, _INT32)
    positions = _merge_in_order(windows, grid, windows.spatial, 0, Merge(merge_positions, True))
    if any(axis.before for axis in windows.axes):
        # In a window of -inf, nothing beats the padding.
        positions = op.Max(op.Cast(windows.first_positions(), to=_INT32), positions)
    sizes = [*windows.sizes[:2], *windows.counts]
    return with_sizes(values, sizes), with_sizes(op.Cast(positions, to=ir.DataType.INT64), sizes)


def _merge_in_order(
    windows: Windows, x: ir.Value, sizes: Sequence[Size], fill: float, merge: Merge
) -> ir.Value:
    """Merge the last axis first, so that ties go to the first element in row-major order."""
    x, sizes = pad_for_taps(windows, x, sizes, fill)
    outer = dict(enumerate(windows.axes[:-1], start=-len(windows.axes)))
    for dim, axis in outer.items():
        # Drop the rows that no window reads.
        step = math.gcd(axis.stride, axis.dilation)
        x = slide(windows.graph, x, dim, Axis(1, step), merge)
        sizes[dim] = (sizes[dim] + (step - 1)) // step
        outer[dim] = Axis(axis.kernel, axis.stride // step, axis.dilation // step)
    x = slide_last(windows, x, sizes, merge)
    for dim, axis in reversed(outer.items()):
        x = slide(windows.graph, x, dim, axis, merge)
    return x
