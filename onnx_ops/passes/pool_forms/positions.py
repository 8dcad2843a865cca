"""Max pooling with indices, without the branches that make onnxruntime's own kernel slow."""

import math

import onnx_ir as ir

from onnx_ops.builders.pooling.maximum import position_grid
from onnx_ops.builders.pooling.taps import Layers, slide
from onnx_ops.builders.pooling.tensors import with_sizes
from onnx_ops.builders.pooling.windows import Windows

_INT32 = ir.DataType.INT32


def pool_with_positions(windows: Windows, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Return each window's maximum, and the int64 position in its plane where it first occurs."""
    graph, op = windows.graph, windows.graph.op

    def merge(earlier: Layers, later: Layers) -> Layers:
        # A later position is the larger, so it wins unless it is multiplied by zero.
        wins = op.Cast(op.Greater(later[0], earlier[0]), to=_INT32)
        return op.Max(earlier[0], later[0]), op.Max(earlier[1], op.Mul(wins, later[1]))

    layers: Layers = (windows.padded(x, -math.inf)[0], position_grid(windows, _INT32, 0))
    # Last axis first, so that ties go to the first element in row-major order.
    for dim in range(-1, -len(windows.axes) - 1, -1):
        layers = slide(graph, layers, dim, windows.axes[dim], merge)
    values, positions = layers
    if any(axis.before for axis in windows.axes):
        # In a window of -inf, nothing beats the padding.
        positions = op.Max(positions, op.Cast(windows.first_positions(), to=_INT32))
    sizes = [*windows.sizes[:2], *windows.counts]
    return with_sizes(values, sizes), with_sizes(op.Cast(positions, to=ir.DataType.INT64), sizes)
