"""Comparisons, and logical and bitwise ops."""

import math

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import any_of, as_scalar, cast, fill
from onnx_ops.graph.values import is_float, rank

_BOOL = ir.DataType.BOOL
_ORDERINGS = {
    "less_than": "Less",
    "less_equal": "LessOrEqual",
    "greater_than": "Greater",
    "greater_equal": "GreaterOrEqual",
}


@mapper(*_ORDERINGS)
def ordering(graph: Graph, op: Op) -> ir.Value:
    operands = (cast(graph, x, ir.DataType.INT32) if x.dtype == _BOOL else x for x in op.inputs())
    return graph.standard(_ORDERINGS[op.plain_name], *operands)


@mapper(
    *(f"{kind}_{name}" for kind in ("logical", "bitwise") for name in ("and", "or", "xor", "not"))
)
def connective(graph: Graph, op: Op) -> ir.Value:
    op_type = op.name.split("_")[1].capitalize()
    if op.name.startswith("bitwise") and op.dtype() != _BOOL:
        return graph.standard(f"Bitwise{op_type}", *op.inputs())
    return graph.standard(op_type, *(cast(graph, x, _BOOL) for x in op.inputs()))


@mapper("equal", "not_equal")
def equal(graph: Graph, op: Op) -> ir.Value:
    same = graph.op.Equal(*op.inputs())
    return same if op.plain_name == "equal" else graph.op.Not(same)


@mapper("isnan", "isinf", "isfinite")
def classify(graph: Graph, op: Op) -> ir.Value:
    o, x = graph.op, op.input(0)
    if not is_float(x):
        return fill(graph, o.Shape(x), op.name == "isfinite", _BOOL)
    compare = o.Less if op.name == "isfinite" else o.Equal
    return o.IsNaN(x) if op.name == "isnan" else compare(o.Abs(x), math.inf)


@mapper("isclose")
def isclose(graph: Graph, op: Op) -> ir.Value:
    x, y = op.input(0), op.input(1)
    relative, absolute = (as_scalar(graph, op.input(i), x.dtype) for i in (2, 3))
    allowed = graph.op.Add(absolute, graph.op.Mul(relative, graph.op.Abs(y)))
    near = graph.op.LessOrEqual(graph.op.Abs(graph.op.Sub(x, y)), allowed)
    close = graph.op.Or(graph.op.Equal(x, y), near)
    if op.attr("equal_nan"):
        return graph.op.Or(close, graph.op.And(graph.op.IsNaN(x), graph.op.IsNaN(y)))
    return close


def _everywhere(graph: Graph, mask: ir.Value) -> ir.Value:
    return graph.op.Not(any_of(graph, graph.op.Not(mask)))


@mapper("allclose")
def allclose(graph: Graph, op: Op) -> ir.Value:
    return _everywhere(graph, isclose(graph, op))


@mapper("equal_all")
def equal_all(graph: Graph, op: Op) -> ir.Value:
    o, (x, y) = graph.op, op.inputs()
    if rank(x) != rank(y):
        return graph.constant(False)
    # Tensors of different shapes are unequal, and do not broadcast.
    common = o.Min(o.Size(x), o.Size(y))
    heads = (o.Slice(o.Reshape(each, [-1]), [0], o.Unsqueeze(common, [0])) for each in (x, y))
    return _everywhere(graph, o.Concat(o.Equal(o.Shape(x), o.Shape(y)), o.Equal(*heads), axis=0))


@mapper("where")
def choose(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Where(*op.inputs())


@mapper("masked_fill")
def masked_fill(graph: Graph, op: Op) -> ir.Value:
    x, mask, value = op.inputs()
    return graph.op.Where(cast(graph, mask, _BOOL), cast(graph, value, x.dtype), x)


@mapper("is_empty")
def is_empty(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Equal(graph.op.Size(op.input(0)), 0)
