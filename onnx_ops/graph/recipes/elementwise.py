"""Functions of one element, or of two."""

import math

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import is_float


def truncate(graph: Graph, x: ir.Value) -> ir.Value:
    if not is_float(x):
        return x
    return graph.op.Where(graph.op.Less(x, 0), graph.op.Ceil(x), graph.op.Floor(x))


def _crosses_zero(graph: Graph, rest: ir.Value, divisor: ir.Value) -> ir.Value:
    """Tell where a remainder of truncating division is not also that of flooring division."""
    signs_differ = graph.op.Xor(graph.op.Less(rest, 0), graph.op.Less(divisor, 0))
    return graph.op.And(signs_differ, graph.op.Not(graph.op.Equal(rest, 0)))


def remainder(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    if not is_float(x):
        return graph.op.Mod(x, y)
    rest = graph.op.Mod(x, y, fmod=1)
    return graph.op.Where(_crosses_zero(graph, rest, y), graph.op.Add(rest, y), rest)


def floor_divide(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    o = graph.op
    if not is_float(x):
        return o.Div(o.Sub(x, o.Mod(x, y)), y)
    # Python's rule: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
    rest = o.Mod(x, y, fmod=1)
    quotient = o.Round(o.Div(o.Sub(x, rest), y))
    floored = o.Sub(quotient, o.Cast(_crosses_zero(graph, rest, y), to=x.dtype))
    return o.Where(o.Equal(y, 0), o.Div(x, y), floored)


def logarithm(graph: Graph, x: ir.Value, base: int) -> ir.Value:
    """In double, so that powers of the base give whole numbers, which a floor often follows."""
    return graph.op.Div(graph.op.Log(graph.op.Cast(x, to=ir.DataType.DOUBLE)), math.log(base))


def _near_zero(graph: Graph, x: ir.Value, near: ir.Value, far: ir.Value) -> ir.Value:
    return graph.op.Where(graph.op.Less(graph.op.Abs(x), 0.5), near, far)


def log1p(graph: Graph, x: ir.Value) -> ir.Value:
    total = graph.op.Add(x, 1)
    plain = graph.op.Log(total)
    rounding_error = graph.op.Sub(graph.op.Sub(total, 1), x)
    return _near_zero(graph, x, graph.op.Sub(plain, graph.op.Div(rounding_error, total)), plain)


def expm1(graph: Graph, x: ir.Value) -> ir.Value:
    half = graph.op.Tanh(graph.op.Mul(x, 0.5))
    precise = graph.op.Div(graph.op.Add(half, half), graph.op.Sub(1, half))
    return _near_zero(graph, x, precise, graph.op.Sub(graph.op.Exp(x), 1))


def log_sigmoid(graph: Graph, x: ir.Value) -> ir.Value:
    return graph.op.Neg(graph.op.Softplus(graph.op.Neg(x)))


def log_add_exp(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    o = graph.op
    # Two equal infinities would be NaN apart.
    gap = o.Where(o.Equal(x, y), 0, o.Abs(o.Sub(x, y)))
    return o.Add(o.Max(x, y), o.Softplus(o.Neg(gap)))


def sign_bit(graph: Graph, x: ir.Value) -> ir.Value:
    # The reciprocal tells -0 from 0.
    return graph.op.Or(graph.op.Less(x, 0), graph.op.Less(graph.op.Reciprocal(x), 0))


def atan2(graph: Graph, y: ir.Value, x: ir.Value) -> ir.Value:
    o = graph.op
    at_origin = o.And(o.Equal(y, 0), o.Equal(x, 0))
    angle = o.Atan(o.Where(at_origin, y, o.Div(y, x)))
    turned = o.Where(sign_bit(graph, y), o.Sub(angle, math.pi), o.Add(angle, math.pi))
    return o.Where(sign_bit(graph, x), turned, angle)
