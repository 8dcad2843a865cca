"""Activations, and dropout."""

import math
from typing import Any

import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import channel_axis
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.elementwise import log_sigmoid
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import cast
from onnx_ops.graph.values import axis_of, rank

# The ONNX operator, and Paddle's attribute for each of its attributes.
_NATIVE: dict[str, tuple[str, dict[str, str]]] = {
    "relu": ("Relu", {}),
    "sigmoid": ("Sigmoid", {}),
    "softsign": ("Softsign", {}),
    "hardswish": ("HardSwish", {}),
    "leaky_relu": ("LeakyRelu", {"alpha": "negative_slope"}),
    "elu": ("Elu", {"alpha": "alpha"}),
    "selu": ("Selu", {"alpha": "alpha", "gamma": "scale"}),
    "hardsigmoid": ("HardSigmoid", {"alpha": "slope", "beta": "offset"}),
}


@mapper(*_NATIVE)
def native(graph: Graph, op: Op) -> ir.Value:
    op_type, names = _NATIVE[op.plain_name]
    attributes: dict[str, Any] = {ours: float(op.attr(theirs)) for ours, theirs in names.items()}
    return graph.standard(op_type, op.input(0), **attributes)


@mapper("softmax", "log_softmax")
def softmax(graph: Graph, op: Op) -> ir.Value:
    x, axis = op.input(0), op.attr("axis")
    op_type = "LogSoftmax" if op.name.startswith("log") else "Softmax"
    if rank(x) == 0:
        return graph.op.Squeeze(graph.standard(op_type, graph.op.Unsqueeze(x, [0])), [0])
    return graph.standard(op_type, x, axis=axis)


@mapper("celu")
def celu(graph: Graph, op: Op) -> ir.Value:
    x, alpha = op.input(0), op.attr("alpha")
    if x.dtype == ir.DataType.FLOAT:
        return graph.op.Celu(x, alpha=alpha)
    curve = graph.op.Mul(graph.op.Sub(graph.op.Exp(graph.op.Div(x, alpha)), 1), alpha)
    return graph.op.Where(graph.op.Less(x, 0), curve, x)


@mapper("hardtanh", "relu6")
def hardtanh(graph: Graph, op: Op) -> ir.Value:
    bounds = (0, 6) if op.plain_name == "relu6" else (op.attr("t_min"), op.attr("t_max"))
    return graph.op.Clip(op.input(0), *bounds)


@mapper("silu", "swish")
def silu(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Mul(op.input(0), graph.op.Sigmoid(op.input(0)))


@mapper("swiglu")
def swiglu(graph: Graph, op: Op) -> ir.Value:
    x, y = op.input(0), op.optional(1)
    if y is None:
        x, y = graph.op.Split(x, axis=-1, num_outputs=2, outputs=2)
    return graph.op.Mul(graph.op.Mul(x, graph.op.Sigmoid(x)), y)


@mapper("gelu")
def gelu(graph: Graph, op: Op) -> ir.Value:
    x, approximate = op.input(0), op.attr("approximate")
    if graph.opset >= 20:
        return graph.op.Gelu(x, approximate="tanh" if approximate else None)
    if approximate:
        cubic = graph.op.Add(x, graph.op.Mul(graph.op.Pow(x, graph.constant(3, x.dtype)), 0.044715))
        curve = graph.op.Tanh(graph.op.Mul(cubic, math.sqrt(2 / math.pi)))
    else:
        curve = graph.op.Erf(graph.op.Div(x, math.sqrt(2)))
    return graph.op.Mul(graph.op.Mul(x, graph.op.Add(curve, 1)), 0.5)


def _softplus(graph: Graph, x: ir.Value, beta: float, threshold: float) -> ir.Value:
    scaled = x if beta == 1 else graph.op.Mul(x, beta)
    smooth = graph.op.Softplus(scaled)
    smooth = smooth if beta == 1 else graph.op.Div(smooth, beta)
    # From 20 up, the two sides of the threshold are the same float32.
    if threshold >= 20 and x.dtype != ir.DataType.DOUBLE:
        return smooth
    return graph.op.Where(graph.op.Greater(scaled, threshold), x, smooth)


@mapper("softplus")
def softplus(graph: Graph, op: Op) -> ir.Value:
    return _softplus(graph, op.input(0), op.attr("beta"), op.attr("threshold"))


@mapper("mish")
def mish(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    return graph.op.Mul(x, graph.op.Tanh(_softplus(graph, x, 1, op.attr("lambda"))))


@mapper("logsigmoid")
def logsigmoid(graph: Graph, op: Op) -> ir.Value:
    return log_sigmoid(graph, op.input(0))


@mapper("tanh_shrink")
def tanh_shrink(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Sub(op.input(0), graph.op.Tanh(op.input(0)))


@mapper("stanh")
def stanh(graph: Graph, op: Op) -> ir.Value:
    curve = graph.op.Tanh(graph.op.Mul(op.input(0), op.attr("scale_a")))
    return graph.op.Mul(curve, op.attr("scale_b"))


def _masked(graph: Graph, x: ir.Value, keep: ir.Value) -> ir.Value:
    """Paddle multiplies by its masks, so that NaN and infinity give NaN where they are masked."""
    return graph.op.Mul(x, cast(graph, keep, x.dtype))


@mapper("hardshrink")
def hardshrink(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    return _masked(graph, x, graph.op.Greater(graph.op.Abs(x), op.attr("threshold")))


@mapper("softshrink")
def softshrink(graph: Graph, op: Op) -> ir.Value:
    o, x, threshold = graph.op, op.input(0), op.attr("threshold")
    above = _masked(graph, o.Sub(x, threshold), o.Greater(x, threshold))
    return o.Add(above, _masked(graph, o.Add(x, threshold), o.Less(x, -threshold)))


@mapper("thresholded_relu")
def thresholded_relu(graph: Graph, op: Op) -> ir.Value:
    o, x = graph.op, op.input(0)
    above = o.Greater(x, op.attr("threshold"))
    rest = _masked(graph, graph.constant(op.attr("value", 0), x.dtype), o.Not(above))
    return o.Add(_masked(graph, x, above), rest)


@mapper("prelu")
def prelu(graph: Graph, op: Op) -> ir.Value:
    x, slope = op.inputs()
    axis = channel_axis(x, op.attr("data_format"))
    shapes = {"all": [], "channel": [-1, *[1] * (rank(x) - 1 - axis)], "element": None}
    shape = op.choice("mode", shapes)
    shape = graph.op.Shape(x, start=1) if shape is None else shape
    return graph.op.PRelu(x, graph.op.Reshape(slope, shape))


@mapper("rrelu")
def rrelu(graph: Graph, op: Op) -> ir.Value:
    if not op.attr("is_test"):
        op.refuse("it is random in training mode; call eval() before saving")
    return graph.op.LeakyRelu(op.input(0), alpha=(op.attr("lower") + op.attr("upper")) / 2)


@mapper("maxout")
def maxout(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    axis = axis_of(x, op.attr("axis"))
    channels = graph.op.Div(size_of(graph, x, axis), op.attr("groups"))
    shape = [*[0] * axis, channels, op.attr("groups"), graph.op.Shape(x, start=axis + 1)]
    return graph.op.ReduceMax(graph.op.Reshape(x, vector(graph, shape)), [axis + 1], keepdims=0)


@mapper("dropout")
def dropout(graph: Graph, op: Op) -> ir.Value:
    op.ignore(1, "seed", "fix_seed")  # Nothing is random at inference.
    x = op.input(0)
    rate = op.attr("p") if op.input_count < 3 else op.scalar(2)
    if not op.attr("is_test") and rate:
        op.refuse("it is random in training mode; call eval() before saving")
    scales = op.choice("mode", {"upscale_in_train": False, "downgrade_in_infer": True})
    return graph.op.Mul(x, 1 - rate) if scales else x
