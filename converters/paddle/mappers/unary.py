"""Functions of one tensor, element by element."""

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.elementwise import expm1, log1p, logarithm, truncate
from onnx_ops.graph.tensors import as_scalar, cast
from onnx_ops.graph.values import constant_of, is_float

# ONNX has these under the same names.
_NATIVE = "abs erf log reciprocal sign sqrt"
_NATIVE += " acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh"
_ROUNDINGS = {"ceil": "Ceil", "floor": "Floor", "rint": "Round"}


@mapper("cast")
def as_declared(graph: Graph, op: Op) -> ir.Value:
    # Paddle promotes an integer where the function's result is not one.
    return cast(graph, op.input(0), op.dtype())


@mapper(*_NATIVE.split())
def native(graph: Graph, op: Op) -> ir.Value:
    return graph.standard(op.plain_name.capitalize(), as_declared(graph, op))


@mapper(*_ROUNDINGS)
def rounding(graph: Graph, op: Op) -> ir.Value:
    x = as_declared(graph, op)
    return graph.standard(_ROUNDINGS[op.plain_name], x) if is_float(x) else x


@mapper("round")
def round_to_decimals(graph: Graph, op: Op) -> ir.Value:
    x, decimals = op.input(0), op.attr("decimals", 0)
    if decimals == 0:
        return graph.op.Round(x) if is_float(x) else x
    if not is_float(x):
        op.refuse("decimals must be 0 for integers")
    there, back = ("Mul", "Div") if decimals > 0 else ("Div", "Mul")
    power = 10.0 ** abs(decimals)
    return graph.standard(back, graph.op.Round(graph.standard(there, x, power)), power)


@mapper("trunc")
def trunc(graph: Graph, op: Op) -> ir.Value:
    return truncate(graph, op.input(0))


@mapper("square")
def square(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Mul(op.input(0), op.input(0))


@mapper("rsqrt")
def rsqrt(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Reciprocal(graph.op.Sqrt(as_declared(graph, op)))


@mapper("log2", "log10")
def log_to_base(graph: Graph, op: Op) -> ir.Value:
    base = 2 if op.name.startswith("log2") else 10
    return cast(graph, logarithm(graph, op.input(0), base), op.dtype())


@mapper("exp", "expm1", "log1p")
def exponential(graph: Graph, op: Op) -> ir.Value:
    # Paddle computes in float32 for integers, though it declares them as the result's type.
    x = op.input(0) if is_float(op.input(0)) else cast(graph, op.input(0), ir.DataType.FLOAT)
    formula = {"expm1": expm1, "log1p": log1p}.get(op.plain_name)
    return formula(graph, x) if formula else graph.op.Exp(x)


@mapper("logit")
def logit(graph: Graph, op: Op) -> ir.Value:
    x, eps = op.input(0), op.attr("eps")
    if eps:
        x = graph.op.Clip(x, eps, 1 - eps)
    return graph.op.Log(graph.op.Div(x, graph.op.Sub(1, x)))


@mapper("pow")
def power(graph: Graph, op: Op) -> ir.Value:
    x, exponent = op.input(0), op.attr("y")
    return graph.op.Pow(x, graph.constant(np.array(exponent).astype(op.dtype().numpy())))


@mapper("scale")
def scale(graph: Graph, op: Op) -> ir.Value:
    x, bias, bias_last = op.input(0), op.attr("bias"), op.attr("bias_after_scale")
    if x.dtype == ir.DataType.BOOL:
        x = cast(graph, x, ir.DataType.INT32)
    factor = as_scalar(graph, op.input(1), x.dtype)
    if bias and not bias_last:
        x = graph.op.Add(x, bias)
    if constant_of(factor) != 1:
        x = graph.op.Mul(x, factor)
    return cast(graph, graph.op.Add(x, bias) if bias and bias_last else x, op.dtype())


@mapper("increment")
def increment(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Add(op.input(0), op.attr("value"))


@mapper("clip")
def clip(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)

    def bound(position: int) -> ir.Value:
        known = op.known(position)
        if known is None or is_float(x):
            return as_scalar(graph, op.input(position), x.dtype)
        # An open end is saved as a float that the integer type cannot hold.
        limits = np.iinfo(x.dtype.numpy())
        return graph.constant(int(min(max(known.item(), limits.min), limits.max)), x.dtype)

    return graph.op.Clip(x, bound(1), bound(2))


@mapper("assign", "assign_out_", "share_data", "memcpy")
def copy(graph: Graph, op: Op) -> ir.Value:
    op.ignore(1, "dst_place_type")  # Where the copy goes.
    return op.input(0)
