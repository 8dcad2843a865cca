"""Average pooling and its gradient."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import Size, known, maximum, vector
from onnx_ops.graph.tensors import cast, outer, pad, reshape
from onnx_ops.operators.pooling.planes import FLOATS, Planes
from onnx_ops.operators.pooling.taps import Merge, pool_by_taps, slide
from onnx_ops.operators.pooling.windows import Windows, place_windows
from onnx_ops.operators.sliding import Axis, Convention, Ints, Padding

_DILATED_AVERAGE_OPSET = 19


@dataclass(frozen=True)
class Divisor:
    """What a window's sum is divided by: its number of counted taps, times `factor`."""

    # For each axis, how far before and after the input a tap counts. None counts every tap.
    margins: Sequence[tuple[Size, Size]] | None
    factor: float = 1.0

    @classmethod
    def of(
        cls,
        operator: str,
        stated: Sequence[Axis],
        exclusive: bool,
        override: float | None,
        convention: Convention,
    ) -> "Divisor":
        factor = 1.0
        if override is not None:
            if not isinstance(override, numbers.Real) or not 0 < abs(override) < math.inf:
                raise ValueError(
                    f"{operator}: divisor_override is {override!r}; use a finite, non-zero number"
                )
            factor = float(override) / math.prod(axis.kernel for axis in stated)
            # Paddle rescales the finished average instead, partial windows included.
            if convention == "torch":
                return cls(None, factor)
        if exclusive:
            return cls([(0, 0)] * len(stated), factor)
        # Paddle's kernel never sees the end pad, and counts as if it equalled the start pad.
        paddle = convention == "paddle"
        return cls([(a.before, a.before if paddle else a.after) for a in stated], factor)

    def grid(self, windows: Windows, dtype: ir.DataType, scale: float = 1.0) -> ir.Value:
        """Return each window's divisor, times `scale`, ready to broadcast."""
        graph, op = windows.graph, windows.graph.op
        if self.margins is None:
            return graph.constant(windows.taps * self.factor * scale, dtype)

        def taps_before(limit: Size, start: ir.Value, axis: Axis) -> ir.Value:
            distance = op.Sub(vector(graph, [limit + (axis.dilation - 1)]), start)
            return distance if axis.dilation == 1 else op.Div(distance, axis.dilation)

        rows = [
            op.Sub(
                op.Min(taps_before(size + after, start, axis), axis.kernel),
                op.Max(taps_before(0 - before, start, axis), 0),
            )
            for axis, size, start, (before, after) in zip(
                windows.axes, windows.spatial, windows.starts(), self.margins, strict=True
            )
        ]
        counts = op.Cast(outer(graph, "Mul", rows), to=dtype)
        return counts if self.factor * scale == 1 else op.Mul(counts, self.factor * scale)


def avg_pool(
    graph: Graph,
    x: ir.Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str | None = None,
    *,
    dilation: Ints = 1,
    convention: Convention = "paddle",
) -> ir.Value:
    """Add 1D, 2D or 3D average pooling. `exclusive` leaves the padding out of the divisor.

    `convention` picks the rules for ceil mode, for uneven pads and for `divisor_override`.
    """
    planes = Planes.of(graph, "avg_pool", x, data_format)
    windows, stated = place_windows(
        planes, kernel_size, stride, padding, dilation, ceil_mode, convention
    )
    divisor = Divisor.of("avg_pool", stated, exclusive, divisor_override, convention)
    return planes.result(window_averages(planes, windows, divisor), windows.counts)


def lp_pool(
    graph: Graph,
    x: ir.Value,
    norm_type: float,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str | None = None,
    dilation: Ints = 1,
) -> ir.Value:
    """Add Paddle's power pooling, which unlike ONNX `LpPool` takes no absolute value."""
    if not 0 < abs(norm_type) < math.inf:
        raise ValueError(f"lp_pool: norm_type is {norm_type}; use a finite, non-zero number")
    planes = Planes.of(graph, "lp_pool", x, data_format)
    windows, _ = place_windows(planes, kernel_size, stride, padding, dilation, ceil_mode, "paddle")
    powers = graph.op.Pow(cast(graph, planes.x, planes.wide_dtype), float(norm_type))
    raised = replace(planes, x=powers, dtype=planes.wide_dtype)
    sums = window_averages(raised, windows, Divisor(None, 1 / windows.taps))
    return planes.result(graph.op.Pow(sums, 1 / norm_type), windows.counts)


def window_averages(planes: Planes, windows: Windows, divisor: Divisor) -> ir.Value:
    """Return each window's sum over its divisor, channels first."""
    graph, dtype = planes.graph, planes.wide_dtype
    x = cast(graph, planes.x, dtype)
    if dtype == ir.DataType.DOUBLE or (windows.dilated and graph.opset < _DILATED_AVERAGE_OPSET):
        return average_by_taps(windows, x, divisor)
    include_pad = _count_include_pad(windows, divisor)
    if include_pad is not None:
        # One node can take float16 as it is.
        if divisor.factor == 1 and planes.dtype == ir.DataType.FLOAT16:
            x = planes.x
        y = graph.op.AveragePool(x, count_include_pad=include_pad, **windows.attributes())
        return y if divisor.factor == 1 else graph.op.Div(y, divisor.factor)
    return average_of_padded(windows, x, divisor)


def average_by_taps(windows: Windows, x: ir.Value, divisor: Divisor) -> ir.Value:
    """Average with no `AveragePool` node."""
    assert x.dtype is not None
    return windows.graph.op.Div(pool_by_taps(windows, x, "Add"), divisor.grid(windows, x.dtype))


def average_of_padded(windows: Windows, x: ir.Value, divisor: Divisor) -> ir.Value:
    """Average float32 with an `AveragePool` node that has no pads."""
    op = windows.graph.op
    x, inner = windows.padded(x, 0)
    divisors = divisor.grid(windows, ir.DataType.FLOAT, 1 / windows.taps)
    return op.Div(op.AveragePool(x, **inner.attributes()), divisors)


def _count_include_pad(windows: Windows, divisor: Divisor) -> int | None:
    """Return the attribute with which `AveragePool` counts as `divisor` does, if either does."""
    if not windows.fit_attributes:
        return None
    if divisor.margins is not None and all(pair == (0, 0) for pair in divisor.margins):
        return 0
    pads: list[int] = windows.attributes()["pads"]
    ends = pads[len(windows.axes) :]
    counted = ends if divisor.margins is None else [known(end) or 0 for _, end in divisor.margins]
    # onnxruntime 1.22 and 1.24 read the end pads from the odd places of the attribute.
    limits = zip(ends, counted, pads[1::2], strict=True)
    return 1 if all(end <= min(stated, misread) for end, stated, misread in limits) else None


def avg_pool_backward(
    graph: Graph,
    x: ir.Value,
    out_grad: ir.Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str | None = None,
    *,
    dilation: Ints = 1,
    convention: Convention = "paddle",
) -> ir.Value:
    """Add the gradient of `avg_pool` with respect to `x`, of which only the shape is read."""
    planes = Planes.of(graph, "avg_pool_backward", x, data_format)
    windows, stated = place_windows(
        planes, kernel_size, stride, padding, dilation, ceil_mode, convention
    )
    divisor = Divisor.of(planes.operator, stated, exclusive, divisor_override, convention)
    dtype = planes.wide_dtype
    shares = cast(graph, planes.companion("out_grad", out_grad, windows.counts, FLOATS), dtype)
    shares = graph.op.Div(shares, divisor.grid(windows, dtype))
    sizes = [*planes.sizes[:2], *windows.counts]
    for dim, axis in enumerate(windows.axes, start=2):
        shares = _spread(graph, shares, sizes, dim, axis, planes.sizes[dim])
        sizes[dim] = planes.sizes[dim]
    return planes.result(shares, planes.spatial)


def _spread(
    graph: Graph, shares: ir.Value, sizes: Sequence[Size], dim: int, axis: Axis, size: Size
) -> ir.Value:
    """Add each window's share to its taps along `dim`, which then has `size` elements."""
    leading, count, trailing = sizes[:dim], sizes[dim], sizes[dim + 1 :]
    untouched: list[tuple[Size, Size]] = [(0, 0)] * len(trailing)
    # With each share at its window's start, an element's gradient is a window sum that ends on it.
    columns = [*leading, count, 1, *trailing]
    x = reshape(graph, shares, columns)
    x, _ = pad(graph, x, columns, [(0, axis.stride - 1), *untouched], 0)
    spaced = [*leading, count * axis.stride, *trailing]
    margins = (axis.span - 1, maximum(size + axis.before - spaced[dim], 0))
    x, _ = pad(graph, reshape(graph, x, spaced), spaced, [margins, *untouched], 0)
    x = slide(graph, x, dim, Axis(axis.kernel, 1, axis.dilation), Merge(graph.op.Add, False))
    start, end = vector(graph, [axis.before]), vector(graph, [axis.before + size])
    return graph.op.Slice(x, start, end, [dim])
