"""Max pooling."""

from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import product
from onnx_ops.graph.tensors import arange, as_int32, cast, pad, reshape
from onnx_ops.operators.pooling.planes import FLOATS, Planes
from onnx_ops.operators.pooling.windows import Windows, place_windows
from onnx_ops.operators.sliding import Convention, Ints, Padding

# Marks the node that ends `Max(Sub(Indices, plane starts), first positions)`, so that a pass
# which finds positions within a plane directly can drop those steps.
POSITIONS_TAG = "onnx_ops.positions_in_plane"

# Paddle starts a maximum from this in every type.
PADDLE_LOWEST = float(np.finfo(np.float32).min)

# Types that `MaxPool` lacks, each with one that holds it exactly.
_WIDENED = {
    ir.DataType.BFLOAT16: ir.DataType.FLOAT,
    ir.DataType.INT16: ir.DataType.FLOAT,
    ir.DataType.INT32: ir.DataType.DOUBLE,
}
_DTYPES = (*FLOATS, ir.DataType.INT8, ir.DataType.UINT8, ir.DataType.INT16, ir.DataType.INT32)


def max_pool(
    graph: Graph,
    x: ir.Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    dilation: Ints = 1,
    data_format: str | None = None,
    *,
    convention: Convention = "paddle",
) -> Any:
    """Add 1D, 2D or 3D max pooling. Return the values, or (values, mask) with `return_mask`.

    The mask is the position of each window's first maximum within its own plane. `convention`
    picks the rule for ceil mode, and the mask's type: int32 for Paddle, int64 for torch.
    """
    planes = Planes.of(graph, "max_pool", x, data_format, _DTYPES)
    windows, _ = place_windows(
        planes, kernel_size, stride, padding, dilation, ceil_mode, convention
    )
    values, mask = window_maxima(planes, windows, return_mask, convention)
    values = planes.result(values, windows.counts)
    return values if mask is None else (values, planes.result(mask, windows.counts, mask.dtype))


def window_maxima(
    planes: Planes, windows: Windows, return_mask: bool, convention: Convention
) -> tuple[ir.Value, ir.Value | None]:
    """Return the values and the mask, channels first."""
    graph = planes.graph
    x = cast(graph, planes.x, _WIDENED.get(planes.dtype, planes.dtype))
    inner = windows
    if not windows.fit_attributes:
        x, inner = windows.padded(x, _lowest(planes.dtype, convention))
    if not return_mask:
        return graph.op.MaxPool(x, **inner.attributes()), None
    values, indices = graph.op.MaxPool(x, outputs=2, **inner.attributes())
    # ONNX counts across batch and channels. Where no element beats its starting value,
    # onnxruntime points before the window; torch points at the first element.
    positions = graph.op.Max(graph.op.Sub(indices, plane_starts(inner)), inner.first_positions())
    positions.producer().metadata_props[POSITIONS_TAG] = "1"
    if inner is not windows:
        positions = graph.op.Max(_unpadded(windows, positions), windows.first_positions())
    return values, as_mask(planes, values, positions, convention)


def plane_starts(windows: Windows) -> ir.Value:
    """Return the flat index of each plane's first element, ready to broadcast."""
    graph, leading = windows.graph, windows.sizes[:2]
    starts = arange(graph, product(leading), product(windows.spatial))
    return reshape(graph, starts, [*leading, *[1] * len(windows.axes)])


def position_grid(windows: Windows, dtype: ir.DataType) -> ir.Value:
    """Return a plane that holds each element's position in it."""
    graph, spatial = windows.graph, windows.spatial
    return reshape(graph, cast(graph, arange(graph, product(spatial)), dtype), spatial)


def as_mask(
    planes: Planes, values: ir.Value, positions: ir.Value, convention: Convention
) -> ir.Value:
    """Give int64 positions a framework's form. Paddle's is -1 where no element beats its lowest."""
    if convention == "torch":
        return positions
    op = planes.graph.op
    mask = op.Cast(positions, to=ir.DataType.INT32)
    if planes.dtype not in FLOATS:
        return mask
    values = cast(planes.graph, values, planes.wide_dtype)
    nothing = as_int32(planes.graph, op.LessOrEqual(values, PADDLE_LOWEST))
    # `Where` takes several times as long.
    return op.BitwiseOr(mask, op.Neg(nothing))


def _unpadded(windows: Windows, positions: ir.Value) -> ir.Value:
    graph, grid = windows.graph, position_grid(windows, ir.DataType.INT64)
    grid, _ = pad(graph, grid, windows.spatial, windows.pads, -1)
    return graph.op.Gather(graph.op.Reshape(grid, [-1]), positions)


def _lowest(dtype: ir.DataType, convention: Convention) -> float:
    if dtype not in FLOATS:
        return np.iinfo(dtype.numpy()).min
    if convention == "paddle" and dtype in (ir.DataType.FLOAT, ir.DataType.DOUBLE):
        return PADDLE_LOWEST
    return -np.inf
