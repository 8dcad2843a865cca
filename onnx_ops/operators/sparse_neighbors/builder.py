"""Builders of the maps, which the builders of convolutions call."""

import math

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.operators.sliding import Ints, Padding, per_axis
from onnx_ops.operators.sparse.placement import place_window
from onnx_ops.operators.sparse.ports import MAX_TAPS
from onnx_ops.operators.sparse.tensor import SparseTensor, check_sparse, rows_of
from onnx_ops.operators.sparse_neighbors import schema


def _count_taps(operator: str, kernel: list[int]) -> int:
    if (taps := math.prod(kernel)) > MAX_TAPS:
        raise ValueError(f"{operator}: kernel {kernel} has {taps} taps; the limit is {MAX_TAPS}")
    return taps


def submanifold_neighbors(
    graph: Graph, x: SparseTensor, kernel_size: Ints, dilation: Ints = 1
) -> ir.Value:
    """Return the map of a window centred on each of `x`'s sites, in `x`'s row order."""
    operator = schema.SUBMANIFOLD_NEIGHBORS.name
    check_sparse(operator, x)
    kernel = per_axis(operator, "kernel_size", kernel_size, 3)
    dilations = per_axis(operator, "dilation", dilation, 3)
    return graph.custom(
        schema.SUBMANIFOLD_NEIGHBORS,
        [x.indices, x.shape],
        [[_count_taps(operator, kernel), rows_of(x)]],
        kernel_shape=kernel,
        dilations=dilations,
    )[0]


def strided_neighbors(
    graph: Graph,
    x: SparseTensor,
    kernel_size: Ints,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
) -> tuple[ir.Value, ir.Value, ir.Value]:
    """Return the sorted `indices` of the windows that hold a site, their map, and their `shape`."""
    operator = schema.STRIDED_NEIGHBORS.name
    window = place_window(graph, operator, x, kernel_size, stride, padding, dilation)
    indices, neighbors = graph.custom(
        schema.STRIDED_NEIGHBORS,
        [window.indices, window.shape],
        [[None, 4], [_count_taps(operator, window.attributes["kernel_shape"]), None]],
        **window.attributes,
    )
    return indices, neighbors, window.out_shape


def inverse_neighbors(graph: Graph, neighbors: ir.Value, like: SparseTensor) -> ir.Value:
    """Turn round a map that was built from `like`, so that it leads back to `like`'s rows."""
    check_sparse(schema.INVERSE_NEIGHBORS.name, like)
    taps = None if neighbors.shape is None else neighbors.shape[0]
    return graph.custom(
        schema.INVERSE_NEIGHBORS, [neighbors, like.indices], [[taps, rows_of(like)]]
    )[0]
