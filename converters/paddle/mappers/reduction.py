"""Reductions and running sums."""

import math

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.reductions import cumulative_product, extreme, log_cumsum_exp
from onnx_ops.graph.tensors import as_scalar, cast
from onnx_ops.graph.values import axis_of, is_float, rank

_NATIVE = {
    "sum": "ReduceSum",
    "mean": "ReduceMean",
    "prod": "ReduceProd",
    "max": "ReduceMax",
    "amax": "ReduceMax",
    "min": "ReduceMin",
    "amin": "ReduceMin",
    "logsumexp": "ReduceLogSumExp",
}


def _axes(op: Op) -> list[int]:
    """Return the axes to reduce, which some ops take as an input. None given means all."""
    x = op.input(0)
    axes = op.ints(1) if op.input_count > 1 else np.ravel(op.attr("axis")).tolist()
    if op.attr("reduce_all", False) or not axes or not rank(x):
        return list(range(rank(x)))
    return sorted({axis_of(x, axis) for axis in axes})


def _reduce(graph: Graph, op_type: str, x: ir.Value, axes: list[int], keep: bool) -> ir.Value:
    if axes and op_type in ("ReduceMax", "ReduceMin"):
        return extreme(graph, op_type, x, axes, keep)
    return graph.standard(op_type, x, axes, keepdims=int(keep)) if axes else x


@mapper(*_NATIVE)
def native(graph: Graph, op: Op) -> ir.Value:
    op_type, dtype = _NATIVE[op.plain_name], op.dtype()
    if op_type == "ReduceMean" and dtype == ir.DataType.BOOL:
        op_type = "ReduceMax"  # Any mean above zero is true.
    narrow = dtype.itemsize < 4 and not dtype.is_floating_point()
    x = cast(graph, cast(graph, op.input(0), dtype), ir.DataType.INT32 if narrow else dtype)
    return cast(graph, _reduce(graph, op_type, x, _axes(op), op.attr("keepdim")), dtype)


@mapper("mean_all")
def mean_all(graph: Graph, op: Op) -> ir.Value:
    return graph.op.ReduceMean(op.input(0), keepdims=0)


@mapper("any", "all")
def any_or_all(graph: Graph, op: Op) -> ir.Value:
    x = cast(graph, op.input(0), ir.DataType.BOOL)
    # Counting gives the right answer for an empty tensor too.
    sought = cast(graph, x if op.name == "any" else graph.op.Not(x), ir.DataType.INT64)
    count = _reduce(graph, "ReduceSum", sought, _axes(op), op.attr("keepdim"))
    return graph.standard("Greater" if op.name == "any" else "Equal", count, 0)


@mapper("argmax", "argmin")
def index_of_extreme(graph: Graph, op: Op) -> ir.Value:
    x, axis, keep = op.input(0), op.scalar(1), op.attr("keepdims")
    op_type = "ArgMax" if op.name == "argmax" else "ArgMin"
    if op.attr("flatten") or not rank(x):
        index = graph.standard(op_type, graph.op.Reshape(x, [-1]), keepdims=0)
        index = graph.op.Reshape(index, [1] * rank(x)) if keep else index
    else:
        index = graph.standard(op_type, x, axis=axis_of(x, axis), keepdims=int(keep))
    return cast(graph, index, op.dtype())


def _norm(graph: Graph, x: ir.Value, order: float, axes: list[int], keep: bool) -> ir.Value:
    if order in (1, 2) and axes:
        return _reduce(graph, f"ReduceL{order:.0f}", x, axes, keep)
    if order == 0:
        nonzero = cast(graph, graph.op.Not(graph.op.Equal(x, 0)), x.dtype)
        return _reduce(graph, "ReduceSum", nonzero, axes, keep)
    size = graph.op.Abs(x)
    if math.isinf(order):
        return _reduce(graph, "ReduceMax" if order > 0 else "ReduceMin", size, axes, keep)
    powers = graph.op.Pow(size, graph.constant(order, x.dtype))
    total = _reduce(graph, "ReduceSum", powers, axes, keep)
    return graph.op.Pow(total, graph.constant(1 / order, x.dtype))


@mapper("p_norm")
def p_norm(graph: Graph, op: Op) -> ir.Value:
    op.ignore("epsilon")  # For the gradient alone.
    x, axes = op.input(0), _axes(op)
    axes = list(range(rank(x))) if op.attr("asvector") else axes
    return _norm(graph, x, op.attr("porder"), axes, op.attr("keepdim"))


@mapper("frobenius_norm")
def frobenius_norm(graph: Graph, op: Op) -> ir.Value:
    return _norm(graph, op.input(0), 2, _axes(op), op.attr("keep_dim"))


@mapper("dist")
def dist(graph: Graph, op: Op) -> ir.Value:
    difference = graph.op.Sub(*op.inputs())
    return _norm(graph, difference, op.attr("p"), list(range(rank(difference))), False)


@mapper("norm")
def normalize(graph: Graph, op: Op) -> tuple[ir.Value, ir.Value]:
    op.ignore("is_test")
    x = op.input(0)
    squares = graph.op.ReduceSumSquare(x, [op.attr("axis")])
    length = graph.op.Sqrt(graph.op.Add(squares, op.attr("epsilon")))
    return graph.op.Div(x, length), length


@mapper("var", "std")
def spread(graph: Graph, op: Op) -> ir.Value:
    op.ignore("unbiased")  # `correction` repeats it.
    x, axes = op.input(0), _axes(op)
    centred = graph.op.Sub(x, _reduce(graph, "ReduceMean", x, axes, True))
    squares = _reduce(graph, "ReduceSumSquare", centred, axes, op.attr("keepdim"))
    count = graph.op.ReduceProd(graph.op.Gather(graph.op.Shape(x), axes), keepdims=0)
    freedom = graph.op.Max(graph.op.Sub(cast(graph, count, x.dtype), op.attr("correction")), 0)
    variance = graph.op.Div(squares, freedom)
    return graph.op.Sqrt(variance) if op.name == "std" else variance


@mapper("nansum")
def nansum(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    x = graph.op.Where(graph.op.IsNaN(x), 0, x) if is_float(x) else x
    return _reduce(graph, "ReduceSum", cast(graph, x, op.dtype()), _axes(op), op.attr("keepdim"))


@mapper("cumsum")
def cumsum(graph: Graph, op: Op) -> ir.Value:
    x, axis = cast(graph, op.input(0), op.dtype()), as_scalar(graph, op.input(1), ir.DataType.INT64)
    options = {name: int(op.attr(name)) for name in ("exclusive", "reverse")}
    if (flatten := op.attr("flatten")) or not rank(x):
        sums = graph.op.CumSum(graph.op.Reshape(x, [-1]), 0, **options)
        return sums if flatten else graph.op.Squeeze(sums, [0])
    return graph.op.CumSum(x, axis, **options)


@mapper("cumprod")
def cumprod(graph: Graph, op: Op) -> ir.Value:
    op.require("exclusive", False)
    op.require("reverse", False)
    return cumulative_product(graph, op.input(0), axis_of(op.input(0), op.attr("dim")))


@mapper("logcumsumexp")
def logcumsumexp(graph: Graph, op: Op) -> ir.Value:
    op.require("exclusive", False)
    op.require("reverse", False)
    x = graph.op.Reshape(op.input(0), [-1]) if op.attr("flatten") else op.input(0)
    return log_cumsum_exp(graph, x, axis_of(x, op.attr("axis")))
