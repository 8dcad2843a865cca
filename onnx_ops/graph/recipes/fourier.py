"""Complex tensors, which onnxruntime lacks, as pairs of real ones, and their Fourier transforms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import along, arange, cast, fill, move_axis
from onnx_ops.graph.values import static_size

# Up to this length, a product with the basis is far faster than onnxruntime's DFT.
_LONGEST_PRODUCT = 2048


class Complex(NamedTuple):
    real: ir.Value
    imag: ir.Value

    def map(self, function: Callable[[ir.Value], ir.Value]) -> "Complex":
        return Complex(function(self.real), function(self.imag))


def as_complex(graph: Graph, x: Complex | ir.Value, dtype: ir.DataType | None) -> Complex:
    """Return a real or complex tensor as a complex one, with parts of this type."""
    if not isinstance(x, Complex):
        x = Complex(x, fill(graph, graph.op.Shape(x), 0, dtype))
    return x.map(lambda part: cast(graph, part, dtype))


def unpacked(graph: Graph, pairs: ir.Value) -> Complex:
    return Complex(*(graph.op.Gather(pairs, part, axis=-1) for part in range(2)))


def packed(graph: Graph, x: Complex) -> ir.Value:
    return graph.op.Concat(*(graph.op.Unsqueeze(part, [-1]) for part in x), axis=-1)


def transform(
    graph: Graph, x: Complex | ir.Value, axis: int, forward: bool, power: float, half: bool = False
) -> Complex:
    """Transform along an axis, and divide by its length to this `power`.

    With `half`, return only the frequencies that are not negative.
    """
    o = graph.op
    parts = [move_axis(graph, part, axis, -1) for part in (x if isinstance(x, Complex) else [x])]
    dtype, size = parts[0].dtype, static_size(parts[0], -1)
    sign = -1 if forward else 1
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

    pairs = as_complex(graph, Complex(*parts) if parts[1:] else parts[0], dtype)
    count = size_of(graph, parts[0], -1)
    rows = o.Reshape(packed(graph, pairs), vector(graph, [-1, count, 2]))
    # The default axis is the right one at every opset. The inverse divides by n by itself.
    spectrum = o.DFT(rows, inverse=int(sign > 0))
    scale = o.Pow(cast(graph, count, ir.DataType.DOUBLE), (sign > 0) - power)
    spectrum = o.Mul(spectrum, cast(graph, scale, dtype))
    spectrum = o.Reshape(spectrum, vector(graph, [o.Shape(parts[0]), 2]))
    if half:
        spectrum = o.Slice(spectrum, [0], o.Add(o.Div(count, 2), 1), [-2])
    return unpacked(graph, spectrum).map(lambda part: move_axis(graph, part, -1, axis))


def transform_to_real(
    graph: Graph, x: Complex, axis: int, size: int | ir.Value, forward: bool, power: float
) -> ir.Value:
    """Transform the frequencies that are not negative, of a real signal of this `size`."""
    o = graph.op
    # The negative frequencies are the conjugates of the positive ones.
    frequencies = arange(graph, size)
    mirrored = o.Sub(size, frequencies)
    real, imag = x.map(lambda part: o.Gather(part, o.Min(frequencies, mirrored), axis=axis))
    signs = cast(graph, o.Sign(o.Sub(mirrored, frequencies)), imag.dtype)
    full = Complex(real, o.Mul(imag, along(graph, signs, axis, imag)))
    return transform(graph, full, axis, forward, power).real
