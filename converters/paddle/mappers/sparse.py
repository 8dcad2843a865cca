"""Making and unpacking sparse tensors, and the layers that move their sites."""

import math
from dataclasses import replace
from typing import Any

import onnx_ir as ir

import onnx_ops
from onnx_ops.converters.paddle.coo import Coo, coalesced, if_sorted, mark_sorted, remember
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import rank, static_size
from onnx_ops.operators.sparse.tensor import SparseTensor, grid_of

# The columns of (n, d, h, w) that an NHWC tensor has.
_PLANAR_COLUMNS = [0, 2, 3]


def _is_planar(op: Op, dense_rank: int, sparse_rank: int) -> bool:
    if dense_rank not in (4, 5) or sparse_rank != dense_rank - 1:
        op.refuse("a sparse tensor must be NDHWC or NHWC, with only its channels dense")
    return dense_rank == 4


@mapper("sparse_coo_tensor_sp")
def create(graph: Graph, op: Op) -> Coo:
    values, indices = op.inputs()
    shape = op.attr("shape")
    planar = _is_planar(op, len(shape), len(shape) + 1 - rank(values))
    if static_size(indices, 0) not in (None, len(shape) - 1):
        op.refuse(f"indices has shape {indices.shape}; give [{len(shape) - 1}, nnz]")
    if min(shape) < 0:
        op.refuse(f"shape is {shape}, and Paddle cannot run a saved model that leaves it open")

    def rows() -> ir.Value:
        sites = graph.op.Transpose(indices, perm=[1, 0])
        if not planar:
            return sites
        return graph.op.Mul(graph.op.Gather(sites, [0, 0, 1, 2], axis=1), [1, 0, 1, 1])

    grid = graph.constant([shape[0], *[1] * planar, *shape[1:-1]])
    return Coo(SparseTensor(remember(graph, indices, "rows", rows), values, grid), planar)


@mapper("indices_sp")
def indices_of(graph: Graph, op: Op) -> ir.Value:
    x: Coo = op.input(0)
    rows = x.tensor.indices
    columns = graph.op.Gather(rows, _PLANAR_COLUMNS, axis=1) if x.planar else rows
    indices = graph.op.Transpose(columns, perm=[1, 0])
    remember(graph, indices, "rows", lambda: rows)
    return indices


@mapper("values_coo_sp")
def values_of(graph: Graph, op: Op) -> ir.Value:
    return op.input(0).tensor.values


@mapper("dense_to_coo_sp")
def from_dense(graph: Graph, op: Op) -> Coo:
    dense = op.input(0)
    planar = _is_planar(op, rank(dense), op.attr("sparse_dim"))
    dense = graph.op.Unsqueeze(dense, [1]) if planar else dense
    return Coo(mark_sorted(onnx_ops.dense_to_sparse(graph, dense)), planar)


@mapper("coo_to_dense_sp")
def to_dense(graph: Graph, op: Op) -> ir.Value:
    x: Coo = op.input(0)
    dense = onnx_ops.sparse_to_dense(graph, x.tensor)
    return graph.op.Squeeze(dense, [1]) if x.planar else dense


@mapper("coalesce_sp")
def coalesce(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    return Coo(coalesced(graph, _keys_fit(op, x.tensor)), x.planar)


def _keys_fit(op: Op, x: SparseTensor) -> SparseTensor:
    """Paddle numbers the cells of the grid in the type of the indices."""
    grid = grid_of(x)
    if grid and x.indices.dtype == ir.DataType.INT32 and math.prod(grid) > 2**31:
        op.refuse(f"Paddle overflows on a grid of {grid} with int32 indices; use int64 indices")
    return x


def _per_axis(op: Op, x: Coo, name: str, depth: int) -> list[int]:
    """Return a window attribute for (d, h, w). `depth` stands in for what NHWC lacks."""
    values = op.attr(name)
    if len(values) != 3 - x.planar:
        op.refuse(f"{name}={values}: Paddle misreads anything but one number for each axis")
    return [depth] * x.planar + values


def _window(op: Op, x: Coo) -> dict[str, Any]:
    return {
        "stride": _per_axis(op, x, "strides", 1),
        "padding": _per_axis(op, x, "paddings", 0),
        "dilation": _per_axis(op, x, "dilations", 1),
    }


@mapper("maxpool_sp")
def max_pool(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    kernel = _per_axis(op, x, "kernel_sizes", 1)
    pooled = onnx_ops.sparse_max_pool3d(graph, x.tensor, kernel, **_window(op, x))
    return Coo(mark_sorted(_keys_fit(op, pooled)), x.planar)


@mapper("conv3d_sp")
def convolve(graph: Graph, op: Op) -> Coo:
    x, weight = op.inputs()
    op.require("groups", 1)
    weight = graph.op.Unsqueeze(weight, [0]) if x.planar else weight
    if op.attr("subm"):
        result = _submanifold(graph, op, x, weight)
    else:
        op.require("key", "")
        result = onnx_ops.sparse_conv3d(graph, x.tensor, weight, **_window(op, x))
    return replace(x, tensor=mark_sorted(_keys_fit(op, result)))


def _submanifold(graph: Graph, op: Op, x: Coo, weight: ir.Value) -> SparseTensor:
    op.ignore("strides", "paddings")  # Paddle overrides them.
    kernel = [static_size(weight, axis) or 0 for axis in range(3)]
    dilation = _per_axis(op, x, "dilations", 1)
    if any(k % 2 == 0 or (k > 1 and d > 1) for k, d in zip(kernel, dilation, strict=True)):
        op.refuse(
            f"Paddle's submanifold convolution is wrong with an even or dilated kernel, and this "
            f"one has size {kernel[x.planar :]} and dilation {dilation[x.planar :]}"
        )
    sites = coalesced(graph, x.tensor)
    if key := op.attr("key"):
        # Paddle reuses the neighbours of the key's first layer, as row numbers of its input.
        first_kernel, first = x.keyed.setdefault(key, (kernel, x.tensor))
        if first_kernel != kernel or coalesced(graph, first).indices is not sites.indices:
            op.refuse(f"key {key!r} is used for two kernel sizes, or for two sets of sites")
        if first.indices is not x.tensor.indices:
            values = if_sorted(graph, sites.values, first, "keyed submanifold convolution")
            sites = sites._replace(values=values)
            x.keyed[key] = kernel, sites  # One check serves the later layers too.
    return onnx_ops.subm_conv3d(graph, sites, weight)
