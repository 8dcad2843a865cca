"""Simulated quantisation. It stays in floating point, as in Paddle's own CPU kernels."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import along, as_scalar, cast


def _scale(graph: Graph, op: Op) -> ir.Value:
    # Paddle's kernels read neither the zero point nor these. Inputs 3 and 4 serve training.
    op.ignore(2, 3, 4, "bit_length", "qmin")
    x, scale, axis = op.input(0), op.input(1), op.attr("quant_axis")
    return as_scalar(graph, scale, scale.dtype) if axis < 0 else along(graph, scale, axis, x)


@mapper("quantize_linear")
def quantize(graph: Graph, op: Op) -> ir.Value:
    o, x, scale, top = graph.op, op.input(0), _scale(graph, op), op.attr("qmax")
    ties_to_even = op.choice("round_type", {0: True, 1: False})
    if not op.attr("is_test"):
        op.refuse("it updates its scale in training mode; call eval() before saving")
    if op.attr("only_observer"):
        return x
    inverse = o.Div(1, o.Where(o.Greater(scale, 1e-30), scale, o.Add(scale, 1e-6)))
    factor = o.Mul(inverse, top)
    if ties_to_even:
        return o.Clip(o.Round(o.Mul(x, factor)), -top - 1, top)
    levels = o.Mul(o.Max(o.Min(x, scale), o.Neg(scale)), factor)
    return o.Mul(o.Sign(levels), o.Floor(o.Add(o.Abs(levels), 0.5)))


@mapper("dequantize_linear")
def dequantize(graph: Graph, op: Op) -> ir.Value:
    op.ignore("round_type", "is_test")  # Nothing is rounded or learnt here.
    x, scale, top = op.input(0), _scale(graph, op), op.attr("qmax")
    if op.attr("only_observer"):
        return x
    return graph.op.Div(graph.op.Mul(cast(graph, x, scale.dtype), scale), top)
