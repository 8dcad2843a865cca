"""Arithmetic on two or more tensors, with broadcasting."""

import functools

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.elementwise import atan2, floor_divide, remainder, sign_bit, truncate
from onnx_ops.graph.tensors import cast
from onnx_ops.graph.values import is_float, rank, static_size

_NATIVE = {
    "subtract": "Sub",
    "divide": "Div",
    "maximum": "Max",
    "minimum": "Min",
    "elementwise_pow": "Pow",
}


@mapper(*_NATIVE)
def native(graph: Graph, op: Op) -> ir.Value:
    return graph.standard(
        _NATIVE[op.plain_name], *(cast(graph, x, op.dtype()) for x in op.inputs())
    )


def _commutative(graph: Graph, op: Op, on_numbers: str, on_booleans: str) -> ir.Value:
    # onnxruntime folds a constant into a convolution only if it comes second.
    x, y = sorted(op.inputs(), key=lambda value: value.const_value is not None)
    return graph.standard(on_booleans if x.dtype == ir.DataType.BOOL else on_numbers, x, y)


@mapper("multiply")
def multiply(graph: Graph, op: Op) -> ir.Value:
    return _commutative(graph, op, "Mul", "And")


@mapper("add")
def add(graph: Graph, op: Op) -> ir.Value:
    """Paddle saves a convolution's bias as an addition, which goes back into the convolution."""
    x, bias = op.inputs()
    node = x.producer()
    if (
        node is None
        or node.op_type not in ("Conv", "ConvTranspose")
        or len(node.inputs) > 2
        or not op.is_only_reader(0)
        or bias.const_value is None
        or bias.shape != [1, static_size(x, 1), *[1] * (rank(x) - 2)]
    ):
        return _commutative(graph, op, "Add", "Or")
    inputs = *node.inputs, graph.op.Reshape(bias, [-1])
    return graph.standard(node.op_type, *inputs, **attributes_of(node))


@mapper("add_n")
def add_n(graph: Graph, op: Op) -> ir.Value:
    return functools.reduce(graph.op.Add, op.input(0))


mapper("remainder")(lambda graph, op: remainder(graph, *op.inputs()))
mapper("floor_divide")(lambda graph, op: floor_divide(graph, *op.inputs()))


@mapper("trunc_divide")
def trunc_divide(graph: Graph, op: Op) -> ir.Value:
    return truncate(graph, graph.op.Div(*op.inputs()))


@mapper("fmax", "fmin")
def extreme_ignoring_nan(graph: Graph, op: Op) -> ir.Value:
    x, y = op.inputs()
    take_x = graph.standard("Greater" if op.name == "fmax" else "Less", x, y)
    if is_float(x):
        take_x = graph.op.Or(take_x, graph.op.IsNaN(y))
    return graph.op.Where(take_x, x, y)


@mapper("atan2")
def angle_of(graph: Graph, op: Op) -> ir.Value:
    return atan2(graph, *(cast(graph, value, op.dtype()) for value in op.inputs()))


@mapper("copysign")
def copysign(graph: Graph, op: Op) -> ir.Value:
    x, y = op.inputs()
    negative = sign_bit(graph, y if is_float(y) else cast(graph, y, ir.DataType.FLOAT))
    # A product keeps the sign of a zero, which onnxruntime's `Where` does not.
    signs = graph.op.Where(negative, graph.constant(-1, x.dtype), 1)
    return graph.op.Mul(graph.op.Abs(x), signs)


@mapper("heaviside")
def heaviside(graph: Graph, op: Op) -> ir.Value:
    x, y = op.inputs()
    return graph.op.Where(graph.op.Equal(x, 0), y, cast(graph, graph.op.Greater(x, 0), x.dtype))


@mapper("lerp")
def lerp(graph: Graph, op: Op) -> ir.Value:
    start, end, weight = op.inputs()
    return graph.op.Add(start, graph.op.Mul(weight, graph.op.Sub(end, start)))
