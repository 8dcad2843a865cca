"""Framing, Fourier transforms, and the parts of complex tensors."""

from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.complex_numbers import Complex, as_complex
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.positions import length, numbered
from onnx_ops.converters.paddle.registry import built_in_mappers, mapper
from onnx_ops.converters.paddle.tensors import (
    along,
    cast,
    fill,
    int_vector,
    move_axis,
    positions,
    scatter_along,
    size_of,
    static_size,
)
from onnx_ops.graph import Graph

# Up to this length, a product with the basis is far faster than onnxruntime's DFT.
_LONGEST_PRODUCT = 2048


@mapper("complex")
def from_parts(graph: Graph, op: Op) -> Complex:
    real, imag = op.inputs()
    expand, shape = graph.op.Expand, graph.op.Shape
    return Complex(expand(real, shape(imag)), expand(imag, shape(real)))


def _unpacked(graph: Graph, pairs: ir.Value) -> Complex:
    return Complex(*(graph.op.Gather(pairs, part, axis=-1) for part in range(2)))


def _packed(graph: Graph, x: Complex) -> ir.Value:
    return graph.op.Concat(*(graph.op.Unsqueeze(part, [-1]) for part in x), axis=-1)


mapper("as_complex")(lambda graph, op: _unpacked(graph, op.input(0)))
mapper("as_real")(lambda graph, op: _packed(graph, op.input(0)))
mapper("real")(lambda graph, op: op.input(0).real)
mapper("imag")(lambda graph, op: op.input(0).imag)


@mapper("conj")
def conjugate(graph: Graph, op: Op) -> Complex | ir.Value:
    x = op.input(0)
    return Complex(x.real, graph.op.Neg(x.imag)) if isinstance(x, Complex) else x


@mapper("angle")
def angle(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    if not isinstance(x, Complex):
        turned = cast(graph, graph.op.Less(x, 0), x.dtype)
        return graph.op.Where(graph.op.IsNaN(x), x, graph.op.Mul(turned, np.pi))
    return built_in_mappers()["atan2"](graph, op.with_input(0, x.imag).with_input(1, x.real))


def _frame_indices(graph: Graph, frames: ir.Value, steps: ir.Value, op: Op) -> ir.Value:
    """Return [frames, steps] for axis 0, and [steps, frames] for axis -1."""
    starts = graph.op.Mul(frames, op.attr("hop_length"))
    outer, inner = op.choice("axis", {0: (starts, steps), -1: (steps, starts)})
    return graph.op.Add(graph.op.Unsqueeze(outer, [1]), inner)


@mapper("frame")
def frame(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    x, size, axis = op.input(0), op.attr("frame_length"), op.attr("axis")
    # A signal shorter than a frame reads out of range, and so fails as it does in Paddle.
    spare = o.Max(o.Sub(length(graph, x, axis), size), 0)
    frames = positions(graph, o.Add(o.Div(spare, op.attr("hop_length")), 1))
    return o.Gather(x, _frame_indices(graph, frames, o.Range(0, size, 1), op), axis=axis)


@mapper("overlap_add")
def overlap_add(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    x, axis = op.input(0), op.attr("axis")
    step_axis = 1 if axis == 0 else -2
    indices = _frame_indices(graph, numbered(graph, x, axis), numbered(graph, x, step_axis), op)
    last_start = o.Mul(o.Sub(size_of(graph, x, axis), 1), op.attr("hop_length"))
    total = o.Add(last_start, size_of(graph, x, step_axis))

    def shape(size: Any) -> ir.Value:
        return int_vector(
            graph, [size, o.Shape(x, start=2)] if axis == 0 else [o.Shape(x, end=-2), size]
        )

    zeros, samples = fill(graph, shape(total), 0, x.dtype), o.Reshape(x, shape(-1))
    return scatter_along(graph, zeros, axis, o.Reshape(indices, [-1]), samples, "add")


def _transform(graph: Graph, op: Op, x: Complex | ir.Value, axis: int, half: bool) -> Complex:
    """Transform along one axis. With `half`, only the frequencies that are not negative."""
    o = graph.op
    parts = [move_axis(graph, part, axis, -1) for part in (x if isinstance(x, Complex) else [x])]
    dtype, size = parts[0].dtype, static_size(parts[0], -1)
    sign = -1 if op.attr("forward") else 1
    # Paddle divides by n in the direction that the name gives.
    forward, backward = op.attr("forward"), not op.attr("forward")
    power = op.choice("normalization", {"forward": forward, "backward": backward, "ortho": 0.5})
    if size is not None and size <= _LONGEST_PRODUCT:
        turns = np.outer(np.arange(size), np.arange(size // 2 + 1 if half else size)) % size
        cos, sin = (
            graph.constant(f(sign * 2 * np.pi / size * turns) / size**power, dtype)
            for f in (np.cos, np.sin)
        )
        real, imag = o.MatMul(parts[0], cos), o.MatMul(parts[0], sin)
        if len(parts) == 2:
            real, imag = o.Sub(real, o.MatMul(parts[1], sin)), o.Add(imag, o.MatMul(parts[1], cos))
        return Complex(real, imag).map(lambda part: move_axis(graph, part, -1, axis))

    # onnxruntime's DFT loses several digits in float32.
    wide = as_complex(graph, Complex(*parts) if parts[1:] else parts[0], ir.DataType.DOUBLE)
    count = size_of(graph, parts[0], -1)
    rows = o.Reshape(_packed(graph, wide), int_vector(graph, [-1, count, 2]))
    # The default axis is the right one at every opset. The inverse divides by n by itself.
    spectrum = o.DFT(rows, inverse=int(sign > 0))
    spectrum = o.Mul(spectrum, o.Pow(cast(graph, count, ir.DataType.DOUBLE), (sign > 0) - power))
    spectrum = o.Reshape(cast(graph, spectrum, dtype), int_vector(graph, [o.Shape(parts[0]), 2]))
    if half:
        spectrum = o.Slice(spectrum, [0], o.Add(o.Div(count, 2), 1), [-2])
    return _unpacked(graph, spectrum).map(lambda part: move_axis(graph, part, -1, axis))


def _transform_each(graph: Graph, op: Op, x: Complex, axes: list[int]) -> Complex:
    for axis in axes:
        x = _transform(graph, op, x, axis, half=False)
    return x


@mapper("fft_c2c")
def complex_to_complex(graph: Graph, op: Op) -> Complex:
    return _transform_each(graph, op, op.input(0), op.attr("axes"))


@mapper("fft_r2c")
def real_to_complex(graph: Graph, op: Op) -> Complex:
    *others, last = op.attr("axes")
    x = _transform(graph, op, op.input(0), last, half=op.attr("onesided"))
    return _transform_each(graph, op, x, others)


@mapper("fft_c2r")
def complex_to_real(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    *others, last = op.attr("axes")
    x = _transform_each(graph, op, op.input(0), others)
    size = op.attr("last_dim_size") or o.Mul(o.Sub(length(graph, x.real, last), 1), 2)
    # The negative frequencies are the conjugates of the positive ones.
    frequencies = o.Range(0, size, 1)
    mirrored = o.Sub(size, frequencies)
    real, imag = x.map(lambda part: o.Gather(part, o.Min(frequencies, mirrored), axis=last))
    signs = cast(graph, o.Sign(o.Sub(mirrored, frequencies)), imag.dtype)
    full = Complex(real, o.Mul(imag, along(graph, signs, last, imag)))
    return _transform(graph, op, full, last, half=False).real
