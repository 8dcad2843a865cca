"""Translations of operators that torch's exporter gets wrong, or lacks."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import onnx_ir as ir
import torch

from onnx_ops.converters.pytorch.internals import Operator
from onnx_ops.converters.pytorch.translation import Translation
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes import elementwise
from onnx_ops.graph.recipes.reductions import cumulative_product, extreme, log_cumsum_exp
from onnx_ops.graph.recipes.resizing import resize_antialiased
from onnx_ops.graph.recipes.scattering import scatter_reduce
from onnx_ops.graph.recipes.sorting import in_order
from onnx_ops.graph.sizes import length, vector
from onnx_ops.graph.tensors import arange, move_axis, numbered
from onnx_ops.graph.values import is_float, rank

aten = torch.ops.aten
_REDUCTIONS = {
    None: None,
    "sum": "add",
    "prod": "mul",
    "amin": "min",
    "amax": "max",
    "mean": "mean",
}


def _on_floats(formula: Callable[..., ir.Value]) -> Translation:
    def translate(graph: Graph, *inputs: ir.Value) -> ir.Value:
        floats = [x.dtype for x in inputs if x.dtype and x.dtype.is_floating_point()]
        dtype = max(floats, key=lambda each: each.bitwidth, default=ir.DataType.FLOAT)
        return formula(graph, *(graph.op.Cast(x, to=dtype) for x in inputs))

    return translate


def _log_add_exp2(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    natural = (graph.op.Mul(each, math.log(2)) for each in (x, y))
    return graph.op.Div(elementwise.log_add_exp(graph, *natural), math.log(2))


def _logarithm(base: int, graph: Graph, x: ir.Value) -> ir.Value:
    return graph.op.Cast(elementwise.logarithm(graph, x, base), to=x.dtype)


def _operands(graph: Graph, *given: Any) -> list[ir.Value]:
    # The exporter has promoted the tensors already. A number or a size takes their type.
    tensors = [each for each in given if isinstance(each, ir.Value)]
    dtype = max(tensors, key=lambda x: (is_float(x), bool(x.shape))).dtype
    return [
        graph.op.Cast(x, to=dtype) if isinstance(x, ir.Value) else graph.constant(x, dtype)
        for x in given
    ]


def _divide(graph: Graph, x: Any, y: Any, rounding: str | None = "floor") -> ir.Value:
    x, y = _operands(graph, x, y)
    if rounding == "floor":
        return elementwise.floor_divide(graph, x, y)
    if rounding == "trunc":
        return elementwise.truncate(graph, graph.op.Div(x, y))
    return _on_floats(lambda graph, x, y: graph.op.Div(x, y))(graph, x, y)


def _remainder(graph: Graph, x: Any, y: Any) -> ir.Value:
    return elementwise.remainder(graph, *_operands(graph, x, y))


def _cross_entropy(
    graph: Graph,
    x: ir.Value,
    labels: ir.Value,
    weight: Any,
    reduction: int,
    ignored: int,
    smoothing: float,
) -> ir.Value:
    if smoothing:
        raise ValueError(f"label_smoothing={smoothing} is not supported")
    kind = ("none", "mean", "sum")[reduction]
    return graph.op.SoftmaxCrossEntropyLoss(x, labels, weight, reduction=kind, ignore_index=ignored)


def _cumprod(graph: Graph, x: ir.Value, axis: int, dtype: Any) -> ir.Value:
    if dtype is None and x.dtype is not None:
        dtype = x.dtype if x.dtype.is_floating_point() else ir.DataType.INT64
    return cumulative_product(graph, graph.op.Cast(x, to=dtype), axis)


def _stable_sort(graph: Graph, x: ir.Value, _: Any, axis: int, descending: bool) -> Any:
    return in_order(graph, x, None, axis, descending)


def _extreme(op_type: str, graph: Graph, x: ir.Value, axes: Sequence[int], keep: bool) -> ir.Value:
    every = list(range(rank(x)))
    if not every:
        return x
    small = x.dtype in (ir.DataType.BOOL, ir.DataType.INT16)
    wide = graph.op.Cast(x, to=ir.DataType.INT32 if small else x.dtype)
    chosen = [every[axis] for axis in axes or every]
    return graph.op.Cast(extreme(graph, op_type, wide, chosen, keep), to=x.dtype)


def _scatter_reduce(
    graph: Graph,
    x: ir.Value,
    axis: int,
    index: ir.Value,
    values: ir.Value,
    kind: str | None,
    own: bool,
) -> ir.Value:
    reduction = _REDUCTIONS[kind]
    if rank(x):
        return scatter_reduce(graph, x, axis, index, values, reduction, own)
    x, index, values = (graph.op.Reshape(each, [-1]) for each in (x, index, values))
    return graph.op.Squeeze(_scatter_reduce(graph, x, 0, index, values, kind, own))


def _antialiased(
    mode: str, graph: Graph, x: ir.Value, sizes: Any, corners: bool, *scales: Any
) -> ir.Value:
    factors = None if None in scales else graph.constant(scales, ir.DataType.DOUBLE)
    return resize_antialiased(graph, x, mode, vector(graph, sizes), factors, corners)


def _attention(
    graph: Graph,
    query: ir.Value,
    key: ir.Value,
    value: ir.Value,
    mask: ir.Value | None,
    dropout: float,
    is_causal: bool,
    scale: float | None,
    grouped: bool,
) -> ir.Value:
    """A query whose keys are all masked gives zeros, where the exporter gives their mean or NaN."""
    o = graph.op
    if dropout:
        raise ValueError(f"it is random with dropout_p={dropout}; pass 0 in eval mode")

    def for_each_head(x: ir.Value) -> ir.Value:
        heads = length(graph, query, -3)
        return o.Gather(x, o.Div(arange(graph, heads), o.Div(heads, length(graph, x, -3))), axis=-3)

    if grouped:
        key, value = for_each_head(key), for_each_head(value)
    if scale is None:
        scale = o.Reciprocal(o.Sqrt(o.Cast(length(graph, query, -1), to=query.dtype)))
    scores = o.MatMul(o.Mul(query, scale), move_axis(graph, key, -1, -2))

    def additive(allowed: ir.Value) -> ir.Value:
        return o.Where(allowed, graph.constant(0, query.dtype), -math.inf)

    if is_causal:
        rows, columns = (numbered(graph, x, -2) for x in (query, key))
        scores = o.Add(scores, additive(o.LessOrEqual(columns, o.Unsqueeze(rows, [1]))))
    if mask is None:
        return o.MatMul(o.Softmax(scores, axis=-1), value)
    mask = additive(mask) if mask.dtype == ir.DataType.BOOL else o.Cast(mask, to=query.dtype)
    result = o.MatMul(o.Softmax(o.Add(scores, mask), axis=-1), value)
    allowed = o.Cast(o.Greater(mask, -math.inf), to=ir.DataType.UINT8)
    return o.Where(o.Cast(o.ReduceMax(allowed, [-1]), to=ir.DataType.BOOL), result, 0)


TRANSLATIONS: dict[Operator, Translation] = {
    aten._upsample_bicubic2d_aa.default: functools.partial(_antialiased, "cubic"),
    aten._upsample_bilinear2d_aa.default: functools.partial(_antialiased, "linear"),
    aten.amax.default: functools.partial(_extreme, "ReduceMax"),
    aten.amin.default: functools.partial(_extreme, "ReduceMin"),
    aten.atan2.default: _on_floats(elementwise.atan2),
    aten.cross_entropy_loss.default: _cross_entropy,
    aten.cumprod.default: _cumprod,
    aten.div.Scalar_mode: _divide,
    aten.div.Tensor_mode: _divide,
    aten.expm1.default: _on_floats(elementwise.expm1),
    aten.floor_divide.Scalar: _divide,
    aten.floor_divide.default: _divide,
    aten.log10.default: _on_floats(functools.partial(_logarithm, 10)),
    aten.log1p.default: _on_floats(elementwise.log1p),
    aten.log2.default: _on_floats(functools.partial(_logarithm, 2)),
    aten.log_sigmoid.default: elementwise.log_sigmoid,
    aten.logaddexp.default: _on_floats(elementwise.log_add_exp),
    aten.logaddexp2.default: _on_floats(_log_add_exp2),
    aten.logcumsumexp.default: log_cumsum_exp,
    aten.remainder.Scalar: _remainder,
    aten.remainder.Tensor: _remainder,
    aten.scaled_dot_product_attention.default: _attention,
    aten.scatter.src: functools.partial(_scatter_reduce, kind=None, own=True),
    aten.scatter_reduce.two: _scatter_reduce,
    aten.signbit.default: _on_floats(elementwise.sign_bit),
    aten.sort.stable: _stable_sort,
}
