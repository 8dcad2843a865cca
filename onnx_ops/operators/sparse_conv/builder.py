"""Submanifold, strided and inverse convolution. Weights are [kD, kH, kW, Cin, Cout].

Each layer asks for a neighbour map of its own; a pass later merges the maps that are equal.
"""

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.description import may_equal
from onnx_ops.graph.nodes import Graph
from onnx_ops.operators.sliding import Ints, Padding
from onnx_ops.operators.sparse.tensor import SparseTensor, channels_of, check_sparse, grid_of
from onnx_ops.operators.sparse_conv.schema import SPARSE_CONV
from onnx_ops.operators.sparse_neighbors import builder as maps

# An array becomes a float32 constant.
Weights = ir.Value | np.ndarray

_OPERATOR = SPARSE_CONV.name


def subm_conv3d(
    graph: Graph, x: SparseTensor, weight: Weights, bias: Weights | None = None, dilation: Ints = 1
) -> SparseTensor:
    """Convolve at `x`'s own sites, which keep their order. The kernel's centre is tap k // 2."""
    neighbors = maps.submanifold_neighbors(graph, x, _kernel_of(weight), dilation)
    return x._replace(values=_convolve(graph, x, neighbors, weight, bias))


def sparse_conv3d(
    graph: Graph,
    x: SparseTensor,
    weight: Weights,
    bias: Weights | None = None,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
) -> SparseTensor:
    """Convolve wherever the window holds a site. Rows of the result are sorted."""
    kernel = _kernel_of(weight)
    indices, neighbors, shape = maps.strided_neighbors(graph, x, kernel, stride, padding, dilation)
    return SparseTensor(indices, _convolve(graph, x, neighbors, weight, bias), shape)


def sparse_inverse_conv3d(
    graph: Graph,
    x: SparseTensor,
    weight: Weights,
    bias: Weights | None = None,
    *,
    like: SparseTensor,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
) -> SparseTensor:
    """Go back through a strided convolution or a pool, to the sites of its input `like`.

    The kernel, `stride`, `padding` and `dilation` are that layer's, and `x` has its output sites.
    """
    _, forward, shape = maps.strided_neighbors(
        graph, like, _kernel_of(weight), stride, padding, dilation
    )
    actual, expected = grid_of(x), grid_of(x._replace(shape=shape))
    if actual and expected and actual != expected:
        raise ValueError(
            f"{_OPERATOR}: x has shape {actual}, but this window takes `like` to {expected}; pass "
            "the stride, padding and dilation of the layer that made x"
        )
    neighbors = maps.inverse_neighbors(graph, forward, like)
    return like._replace(values=_convolve(graph, x, neighbors, weight, bias))


def _kernel_of(weight: Weights) -> list[int]:
    dims = [] if weight.shape is None else list(weight.shape)
    kernel = [size for size in dims[:3] if isinstance(size, int)]
    if len(dims) != 5 or len(kernel) != 3 or 0 in dims:
        raise ValueError(
            f"{_OPERATOR}: weight has shape {weight.shape}; give [kD, kH, kW, Cin, Cout], with a "
            "fixed kernel and no size of 0"
        )
    return kernel


def _convolve(
    graph: Graph, x: SparseTensor, neighbors: ir.Value, weight: Weights, bias: Weights | None
) -> ir.Value:
    check_sparse(_OPERATOR, x)
    assert weight.shape is not None and neighbors.shape is not None
    in_channels, out_channels = weight.shape[3], weight.shape[4]
    if not may_equal([channels_of(x)], [in_channels]):
        raise ValueError(
            f"{_OPERATOR}: values has {channels_of(x)} channels, but weight {weight.shape} takes "
            f"{in_channels}; its layout is [kD, kH, kW, Cin, Cout]"
        )
    if bias is not None and not may_equal(bias.shape, [out_channels]):
        raise ValueError(f"{_OPERATOR}: bias has shape {bias.shape}; give [{out_channels}]")
    parameters = [
        graph.constant(each, np.float32) if isinstance(each, np.ndarray) else each
        for each in (weight, bias)
    ]
    inputs = [x.values, neighbors, *parameters, None, x.indices]
    return graph.custom(SPARSE_CONV, inputs, [[neighbors.shape[1], out_channels]])[0]
