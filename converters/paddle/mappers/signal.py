"""Framing, Fourier transforms, and the parts of complex tensors."""

from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.elementwise import atan2
from onnx_ops.graph.recipes.fourier import Complex, packed, transform, transform_to_real, unpacked
from onnx_ops.graph.recipes.scattering import scatter_along
from onnx_ops.graph.sizes import length, size_of, vector
from onnx_ops.graph.tensors import arange, cast, fill, numbered


@mapper("complex")
def from_parts(graph: Graph, op: Op) -> Complex:
    real, imag = op.inputs()
    expand, shape = graph.op.Expand, graph.op.Shape
    return Complex(expand(real, shape(imag)), expand(imag, shape(real)))


mapper("as_complex")(lambda graph, op: unpacked(graph, op.input(0)))
mapper("as_real")(lambda graph, op: packed(graph, op.input(0)))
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
    return atan2(graph, x.imag, x.real)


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
    frames = arange(graph, o.Add(o.Div(spare, op.attr("hop_length")), 1))
    return o.Gather(x, _frame_indices(graph, frames, arange(graph, size), op), axis=axis)


@mapper("overlap_add")
def overlap_add(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    x, axis = op.input(0), op.attr("axis")
    step_axis = 1 if axis == 0 else -2
    indices = _frame_indices(graph, numbered(graph, x, axis), numbered(graph, x, step_axis), op)
    last_start = o.Mul(o.Sub(size_of(graph, x, axis), 1), op.attr("hop_length"))
    total = o.Add(last_start, size_of(graph, x, step_axis))

    def shape(size: Any) -> ir.Value:
        return vector(
            graph, [size, o.Shape(x, start=2)] if axis == 0 else [o.Shape(x, end=-2), size]
        )

    zeros, samples = fill(graph, shape(total), 0, x.dtype), o.Reshape(x, shape(-1))
    return scatter_along(graph, zeros, axis, o.Reshape(indices, [-1]), samples, "add")


def _direction(op: Op) -> tuple[bool, float]:
    """Paddle divides by the length in the direction that the name gives."""
    forward = op.attr("forward")
    powers = {"forward": forward, "backward": not forward, "ortho": 0.5}
    return forward, op.choice("normalization", powers)


def _transform_each(graph: Graph, op: Op, x: Complex, axes: list[int]) -> Complex:
    for axis in axes:
        x = transform(graph, x, axis, *_direction(op))
    return x


@mapper("fft_c2c")
def complex_to_complex(graph: Graph, op: Op) -> Complex:
    return _transform_each(graph, op, op.input(0), op.attr("axes"))


@mapper("fft_r2c")
def real_to_complex(graph: Graph, op: Op) -> Complex:
    *others, last = op.attr("axes")
    x = transform(graph, op.input(0), last, *_direction(op), half=op.attr("onesided"))
    return _transform_each(graph, op, x, others)


@mapper("fft_c2r")
def complex_to_real(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    *others, last = op.attr("axes")
    x = _transform_each(graph, op, op.input(0), others)
    size = op.attr("last_dim_size") or o.Mul(o.Sub(length(graph, x.real, last), 1), 2)
    return transform_to_real(graph, x, last, size, *_direction(op))
