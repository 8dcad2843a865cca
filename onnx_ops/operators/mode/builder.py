"""The most frequent value along an axis."""

import operator

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.operators.mode.schema import MODE


def mode(
    graph: Graph, x: ir.Value, axis: int = -1, keepdim: bool = False
) -> tuple[ir.Value, ir.Value]:
    """Return the most frequent value along `axis`, and the index of its last occurrence.

    The smallest value wins a tie. NaN is not counted, and wins only a row that holds nothing else.
    """
    axis = operator.index(axis)
    shape = None
    if x.shape is not None:
        dims = [dim if isinstance(dim, int) else dim.value for dim in x.shape]
        # A scalar is a row of one element.
        rank = max(len(dims), 1)
        if not -rank <= axis < rank:
            raise ValueError(
                f"Mode: axis {axis} is out of range for rank {len(dims)}; use {-rank} to {rank - 1}"
            )
        position = axis % rank
        if dims and dims[position] == 0:
            raise ValueError(f"Mode: axis {axis} of shape {dims} is empty, so it has no mode")
        shape = dims[:position] + [1] * bool(keepdim and dims) + dims[position + 1 :]
    values, indices = graph.custom(MODE, [x], [shape, shape], axis=axis, keepdims=int(keepdim))
    return values, indices
