"""Torch operators that stand for spconv's while a model is traced, and their translations.

They take spconv's layouts in one to three dimensions: indices [nnz, 1 + ndim], a shape
[batch, *spatial], and weights [Cout, *kernel, Cin]. They have shapes but no implementation.
"""

from collections.abc import Callable, Sequence
from typing import Any

import onnx_ir as ir
import torch

import onnx_ops
from onnx_ops.converters.pytorch.internals import Operator
from onnx_ops.converters.pytorch.translation import Translation
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import part
from onnx_ops.operators.sparse.tensor import SparseTensor

TRANSLATIONS: dict[Operator, Translation] = {}

Sizes = Sequence[int | ir.Value]
Window = Sequence[int]

_SPARSE = "Tensor indices, Tensor values, SymInt[] shape"
_FILTER = "Tensor weight, Tensor? bias"
_WINDOW = "int[] stride, int[] padding, int[] dilation"


def _operator(schema: str, fake: Callable[..., Any]) -> Callable[[Translation], Any]:
    """Make the torch operator that the decorated function translates, and give it that name."""

    def define(translation: Translation) -> Any:
        name = translation.__name__
        torch.library.define(f"onnx_ops_spconv::{name}", schema)
        torch.library.register_fake(f"onnx_ops_spconv::{name}", fake)
        operator = getattr(torch.ops.onnx_ops_spconv, name).default
        TRANSLATIONS[operator] = translation
        return operator

    return define


def _new_sites(like: Any, columns: int, channels: int) -> tuple[Any, Any]:
    rows = torch.library.get_ctx().new_dynamic_size()
    return like.new_empty(rows, columns, dtype=torch.int32), like.new_empty(rows, channels)


def _fake_dense(_: Any, values: Any, shape: list[int], channels_first: bool) -> Any:
    sizes = list(shape)
    sizes.insert(1 if channels_first else len(sizes), values.shape[1])
    return values.new_empty(sizes)


def _sparse_3d(graph: Graph, indices: ir.Value, values: ir.Value, shape: Sizes) -> SparseTensor:
    """Add leading spatial axes of size 1, up to three."""
    missing = 4 - len(shape)
    if missing:
        batch = graph.op.Pad(part(graph, indices, 0, 1), [0, 0, 0, missing])
        indices = graph.op.Concat(batch, part(graph, indices, 1, len(shape)), axis=1)
    return SparseTensor(indices, values, vector(graph, [shape[0], *[1] * missing, *shape[1:]]))


def _sites_nd(graph: Graph, x: SparseTensor, ndim: int) -> tuple[ir.Value, ir.Value]:
    if ndim == 3:
        return x.indices, x.values
    kept = part(graph, x.indices, 0, 1), part(graph, x.indices, 4 - ndim, 4)
    return graph.op.Concat(*kept, axis=1), x.values


def _axes_3d(sizes: Window, neutral: int = 1) -> list[int]:
    return [neutral] * (3 - len(sizes)) + list(sizes)


def _window_3d(stride: Window, padding: Window, dilation: Window) -> dict[str, Any]:
    return {
        "stride": _axes_3d(stride),
        "padding": _axes_3d(padding, 0),
        "dilation": _axes_3d(dilation),
    }


def _weight_3d(graph: Graph, weight: ir.Value, ndim: int) -> ir.Value:
    weight = graph.op.Transpose(weight, perm=[*range(1, ndim + 2), 0])
    return weight if ndim == 3 else graph.op.Unsqueeze(weight, list(range(3 - ndim)))


@_operator(
    f"({_SPARSE}, {_FILTER}, int[] dilation) -> Tensor",
    lambda indices, values, _, weight, *rest: values.new_empty(indices.shape[0], len(weight)),
)
def subm_conv(
    graph: Graph,
    indices: ir.Value,
    values: ir.Value,
    shape: Sizes,
    weight: ir.Value,
    bias: ir.Value | None,
    dilation: Window,
) -> ir.Value:
    x = _sparse_3d(graph, indices, values, shape)
    weight = _weight_3d(graph, weight, len(shape) - 1)
    return onnx_ops.subm_conv3d(graph, x, weight, bias, _axes_3d(dilation)).values


@_operator(
    f"({_SPARSE}, {_FILTER}, {_WINDOW}) -> (Tensor, Tensor)",
    lambda _, values, shape, weight, *rest: _new_sites(values, len(shape), len(weight)),
)
def strided_conv(
    graph: Graph,
    indices: ir.Value,
    values: ir.Value,
    shape: Sizes,
    weight: ir.Value,
    bias: ir.Value | None,
    *window: Window,
) -> tuple[ir.Value, ir.Value]:
    x, ndim = _sparse_3d(graph, indices, values, shape), len(shape) - 1
    y = onnx_ops.sparse_conv3d(
        graph, x, _weight_3d(graph, weight, ndim), bias, **_window_3d(*window)
    )
    return _sites_nd(graph, y, ndim)


@_operator(
    f"({_SPARSE}, {_FILTER}, Tensor out_indices, SymInt[] out_shape, {_WINDOW}) -> Tensor",
    lambda _, values, shape, weight, bias, out, *rest: values.new_empty(out.shape[0], len(weight)),
)
def inverse_conv(
    graph: Graph,
    indices: ir.Value,
    values: ir.Value,
    shape: Sizes,
    weight: ir.Value,
    bias: ir.Value | None,
    out_indices: ir.Value,
    out_shape: Sizes,
    *window: Window,
) -> ir.Value:
    x = _sparse_3d(graph, indices, values, shape)
    like = _sparse_3d(graph, out_indices, values, out_shape)
    weight = _weight_3d(graph, weight, len(shape) - 1)
    y = onnx_ops.sparse_inverse_conv3d(graph, x, weight, bias, like=like, **_window_3d(*window))
    return y.values


@_operator(
    f"({_SPARSE}, int[] kernel, {_WINDOW}) -> (Tensor, Tensor)",
    lambda _, values, shape, *rest: _new_sites(values, len(shape), values.shape[1]),
)
def max_pool(
    graph: Graph, indices: ir.Value, values: ir.Value, shape: Sizes, kernel: Window, *window: Window
) -> tuple[ir.Value, ir.Value]:
    x = _sparse_3d(graph, indices, values, shape)
    y = onnx_ops.sparse_max_pool3d(graph, x, _axes_3d(kernel), **_window_3d(*window))
    return _sites_nd(graph, y, len(kernel))


@_operator(
    f"({_SPARSE}, Tensor other_indices, Tensor other_values) -> (Tensor, Tensor)",
    lambda _, values, shape, *rest: _new_sites(values, len(shape), values.shape[1]),
)
def union_add(
    graph: Graph,
    indices: ir.Value,
    values: ir.Value,
    shape: Sizes,
    other_indices: ir.Value,
    other_values: ir.Value,
) -> tuple[ir.Value, ir.Value]:
    a = _sparse_3d(graph, indices, values, shape)
    b = _sparse_3d(graph, other_indices, other_values, shape)
    return _sites_nd(graph, onnx_ops.sparse_add(graph, a, b), len(shape) - 1)


@_operator(f"({_SPARSE}, bool channels_first) -> Tensor", _fake_dense)
def to_dense(
    graph: Graph, indices: ir.Value, values: ir.Value, shape: Sizes, channels_first: bool
) -> ir.Value:
    layout = "NCDHW" if channels_first else "NDHWC"
    dense = onnx_ops.sparse_to_dense(graph, _sparse_3d(graph, indices, values, shape), layout)
    added = [layout.index("D") + axis for axis in range(4 - len(shape))]
    return graph.op.Squeeze(dense, added) if added else dense


@_operator(
    "(Tensor dense) -> (Tensor, Tensor)",
    lambda dense: _new_sites(dense, dense.ndim - 1, dense.shape[-1]),
)
def from_dense(graph: Graph, dense: ir.Value) -> tuple[ir.Value, ir.Value]:
    ndim = len(dense.shape or ()) - 2
    added = list(range(1, 4 - ndim))
    x = onnx_ops.dense_to_sparse(graph, graph.op.Unsqueeze(dense, added) if added else dense)
    indices, values = _sites_nd(graph, x, ndim)
    return graph.op.Cast(indices, to=ir.DataType.INT32), values
