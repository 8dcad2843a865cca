"""Translations of operators that torch's exporter gets wrong, or lacks."""

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import onnx_ir as ir
import torch
from onnxscript.function_libs.torch_lib.ops import core

from onnx_ops.converters import formulas
from onnx_ops.converters.pytorch.translation import Translation, for_exporter
from onnx_ops.graph import Graph
from onnx_ops.inference import dims_of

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


def exact_angles() -> AbstractContextManager[Any]:
    """The exporter's angle of -1+0j is -pi, and a table cannot translate complex operators."""
    atan2 = for_exporter(aten.atan2.default, formulas.atan2)
    return mock.patch.object(core, "_atan2", lambda y, x, **_: atan2(y, x), create=True)


def _log_add_exp2(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    natural = (graph.op.Mul(each, math.log(2)) for each in (x, y))
    return graph.op.Div(formulas.log_add_exp(graph, *natural), math.log(2))


def _logarithm(base: int, graph: Graph, x: ir.Value) -> ir.Value:
    return graph.op.Cast(formulas.logarithm(graph, x, base), to=x.dtype)


def _operands(graph: Graph, *given: Any) -> list[ir.Value]:
    # The exporter has promoted the tensors already. A number or a size takes their type.
    tensors = [each for each in given if isinstance(each, ir.Value)]
    dtype = max(tensors, key=lambda x: (formulas.is_float(x), bool(x.shape))).dtype
    return [
        graph.op.Cast(x, to=dtype) if isinstance(x, ir.Value) else graph.constant(x, dtype)
        for x in given
    ]


def _divide(graph: Graph, x: Any, y: Any, rounding: str | None = "floor") -> ir.Value:
    x, y = _operands(graph, x, y)
    if rounding == "floor":
        return formulas.floor_divide(graph, x, y)
    if rounding == "trunc":
        return formulas.truncate(graph, graph.op.Div(x, y))
    return _on_floats(lambda graph, x, y: graph.op.Div(x, y))(graph, x, y)


def _remainder(graph: Graph, x: Any, y: Any) -> ir.Value:
    return formulas.remainder(graph, *_operands(graph, x, y))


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
    return formulas.cumulative_product(graph, graph.op.Cast(x, to=dtype), axis)


def _stable_sort(graph: Graph, x: ir.Value, _: Any, axis: int, descending: bool) -> Any:
    if not dims_of(x, "sort"):
        return x, graph.constant(0)
    size = graph.op.Gather(graph.op.Shape(x), [axis])
    keys = formulas.sort_keys(graph, x)
    _, indices = graph.op.TopK(keys, size, axis=axis, largest=int(descending), outputs=2)
    return graph.op.GatherElements(x, indices, axis=axis), indices


def _extreme(op_type: str, graph: Graph, x: ir.Value, axes: Sequence[int], keep: bool) -> ir.Value:
    every = list(range(len(dims_of(x, op_type))))
    if not every:
        return x
    small = x.dtype in (ir.DataType.BOOL, ir.DataType.INT16)
    wide = graph.op.Cast(x, to=ir.DataType.INT32 if small else x.dtype)
    chosen = [every[axis] for axis in axes or every]
    return graph.op.Cast(formulas.extreme(graph, op_type, wide, chosen, keep), to=x.dtype)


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
    if dims_of(x, "scatter_reduce"):
        return formulas.scatter_reduce(graph, x, axis, index, values, reduction, own)
    x, index, values = (graph.op.Reshape(each, [-1]) for each in (x, index, values))
    return graph.op.Squeeze(_scatter_reduce(graph, x, 0, index, values, kind, own))


def _antialiased(
    mode: str, graph: Graph, x: ir.Value, sizes: Any, corners: bool, *scales: Any
) -> ir.Value:
    if not isinstance(sizes, ir.Value):
        sizes = graph.op.Concat(*(graph.op.Reshape(size, [1]) for size in sizes), axis=0)
    factors = None if None in scales else graph.constant(scales, ir.DataType.DOUBLE)
    return formulas.resize_antialiased(graph, x, mode, sizes, factors, corners)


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

    def size(x: ir.Value, axis: int) -> ir.Value:
        return o.Gather(o.Shape(x), axis)

    def for_each_head(x: ir.Value) -> ir.Value:
        heads = size(query, -3)
        return o.Gather(x, o.Div(o.Range(0, heads, 1), o.Div(heads, size(x, -3))), axis=-3)

    if grouped:
        key, value = for_each_head(key), for_each_head(value)
    if scale is None:
        scale = o.Reciprocal(o.Sqrt(o.Cast(size(query, -1), to=query.dtype)))
    rank = len(dims_of(key, "scaled_dot_product_attention"))
    turned = o.Transpose(key, perm=[*range(rank - 2), rank - 1, rank - 2])
    scores = o.MatMul(o.Mul(query, scale), turned)

    def additive(allowed: ir.Value) -> ir.Value:
        return o.Where(allowed, graph.constant(0, query.dtype), -math.inf)

    if is_causal:
        rows, columns = (o.Range(0, size(x, -2), 1) for x in (query, key))
        scores = o.Add(scores, additive(o.LessOrEqual(columns, o.Unsqueeze(rows, [1]))))
    if mask is None:
        return o.MatMul(o.Softmax(scores, axis=-1), value)
    mask = additive(mask) if mask.dtype == ir.DataType.BOOL else o.Cast(mask, to=query.dtype)
    result = o.MatMul(o.Softmax(o.Add(scores, mask), axis=-1), value)
    allowed = o.Cast(o.Greater(mask, -math.inf), to=ir.DataType.UINT8)
    return o.Where(o.Cast(o.ReduceMax(allowed, [-1]), to=ir.DataType.BOOL), result, 0)


TRANSLATIONS: dict[torch._ops.OpOverload, Translation] = {
    aten._upsample_bicubic2d_aa.default: functools.partial(_antialiased, "cubic"),
    aten._upsample_bilinear2d_aa.default: functools.partial(_antialiased, "linear"),
    aten.amax.default: functools.partial(_extreme, "ReduceMax"),
    aten.amin.default: functools.partial(_extreme, "ReduceMin"),
    aten.atan2.default: _on_floats(formulas.atan2),
    aten.cross_entropy_loss.default: _cross_entropy,
    aten.cumprod.default: _cumprod,
    aten.div.Scalar_mode: _divide,
    aten.div.Tensor_mode: _divide,
    aten.expm1.default: _on_floats(formulas.expm1),
    aten.floor_divide.Scalar: _divide,
    aten.floor_divide.default: _divide,
    aten.log10.default: _on_floats(functools.partial(_logarithm, 10)),
    aten.log1p.default: _on_floats(formulas.log1p),
    aten.log2.default: _on_floats(functools.partial(_logarithm, 2)),
    aten.log_sigmoid.default: formulas.log_sigmoid,
    aten.logaddexp.default: _on_floats(formulas.log_add_exp),
    aten.logaddexp2.default: _on_floats(_log_add_exp2),
    aten.logcumsumexp.default: formulas.log_cumsum_exp,
    aten.remainder.Scalar: _remainder,
    aten.remainder.Tensor: _remainder,
    aten.scaled_dot_product_attention.default: _attention,
    aten.scatter.src: functools.partial(_scatter_reduce, kind=None, own=True),
    aten.scatter_reduce.two: _scatter_reduce,
    aten.signbit.default: _on_floats(formulas.sign_bit),
    aten.sort.stable: _stable_sort,
}
