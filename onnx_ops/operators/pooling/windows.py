"""Where the windows of a pool lie on its input."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import RuntimeSize, Size, known, maximum
from onnx_ops.graph.tensors import arange, flat_positions, pad
from onnx_ops.operators.pooling.planes import Planes
from onnx_ops.operators.sliding import (
    Axis,
    Convention,
    Ints,
    Padding,
    check_convention,
    is_same,
    parse_window,
    window_attributes,
)


@dataclass(frozen=True)
class Windows:
    """Windows over a tensor of `sizes` (batch, channels, *spatial). Ceil mode is in the pads."""

    graph: Graph
    sizes: Sequence[Size]
    axes: Sequence[Axis]

    @property
    def spatial(self) -> Sequence[Size]:
        return self.sizes[2:]

    @property
    def taps(self) -> int:
        return math.prod(axis.kernel for axis in self.axes)

    @property
    def dilated(self) -> bool:
        return any(axis.span > axis.kernel for axis in self.axes)

    @property
    def fit_attributes(self) -> bool:
        """Whether onnxruntime takes these pads as attributes."""
        return all(
            isinstance(amount, int) and amount < axis.kernel
            for axis in self.axes
            for amount in (axis.before, axis.after)
        )

    @functools.cached_property
    def counts(self) -> list[Size]:
        return [_count(axis, size) for axis, size in zip(self.axes, self.spatial, strict=True)]

    def attributes(self) -> dict[str, Any]:
        attributes = window_attributes(self.axes)
        if not self.dilated:
            del attributes["dilations"]
        return attributes

    def starts(self) -> list[ir.Value]:
        """Return where the windows start on each axis, which is below 0 in the padding."""
        return [
            arange(self.graph, count, axis.stride, 0 - axis.before)
            for axis, count in zip(self.axes, self.counts, strict=True)
        ]

    def first_positions(self) -> ir.Value:
        """Return the position in the plane of each window's first element that is not padding."""
        op = self.graph.op
        rows = [
            start if axis.before == 0 else op.Max(start, op.Mod(start, axis.dilation))
            for axis, start in zip(self.axes, self.starts(), strict=True)
        ]
        return flat_positions(self.graph, rows, self.spatial)

    @functools.cached_property
    def pads(self) -> list[tuple[Size, Size]]:
        """The padding that the windows reach."""
        return [
            (axis.before, _reach(axis, size, count))
            for axis, size, count in zip(self.axes, self.spatial, self.counts, strict=True)
        ]

    def padded(self, x: ir.Value, fill: float) -> tuple[ir.Value, "Windows"]:
        """Write the padding out, and return the result with the same windows on it."""
        x, sizes = pad(self.graph, x, self.sizes, self.pads, fill)
        return x, Windows(self.graph, sizes, [replace(a, before=0, after=0) for a in self.axes])


def _count(axis: Axis, size: Size) -> Size:
    # Paddle and onnxruntime divide towards zero, so that an input which is less than a stride
    # too short still has one window.
    room = size + (axis.before + axis.after - axis.span)
    return (room // axis.stride if isinstance(room, RuntimeSize) else int(room / axis.stride)) + 1


def _reach(axis: Axis, size: Size, count: Size) -> Size:
    if axis.stride == 1:
        return axis.after
    return maximum(count * axis.stride - size + (axis.span - axis.stride - axis.before), 0)


def _fit(operator: str, stated: Axis, axis: Axis, size: Size, convention: Convention) -> Axis:
    """At a known size, check that a window fits, and pad no further than the last one reaches."""
    if isinstance(size, RuntimeSize):
        return axis
    count = _count(axis, size) if convention == "paddle" else axis.count(size)
    assert isinstance(count, int) and isinstance(stated.after, int)
    if count < 1:
        raise ValueError(
            f"{operator}: a window of {axis.span} does not fit a size of {size} padded by "
            f"({stated.before}, {stated.after}); use a smaller kernel or more padding"
        )
    reach = _reach(axis, size, count)
    return replace(axis, after=maximum(reach, stated.after if stated.after < axis.kernel else 0))


def place_windows(
    planes: Planes,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Padding,
    dilation: Ints,
    ceil_mode: bool,
    convention: Convention,
) -> tuple[Windows, list[Axis]]:
    """Check a pool's arguments. Return its windows, and its axes before ceil mode extends them."""
    operator = planes.operator
    check_convention(operator, convention)
    stated = parse_window(
        operator, planes.rank, kernel_size, stride, padding, dilation, planes.channels_last
    )
    axes = []
    for i, size in enumerate(planes.spatial):
        axis = stated[i]
        if is_same(padding):
            # Paddle's ceil mode counts from the exact end pad.
            exact = axis.same_needs_size or (ceil_mode and axis.stride > 1)
            axis = stated[i] = axis.padded_same(size if exact else known(size))
        rounded = axis.rounded_up(convention) if ceil_mode else axis
        axes.append(_fit(operator, axis, rounded, size, convention))
    return Windows(planes.graph, planes.sizes, axes), stated
