"""The sum of two sparse tensors."""

import onnx_ir as ir

from onnx_ops.builders.sparse.tensor import SparseTensor, channels_of, check_sparse, grid_of
from onnx_ops.graph import Graph
from onnx_ops.schemas import SPARSE_ADD


def sparse_add(graph: Graph, a: SparseTensor, b: SparseTensor) -> SparseTensor:
    """Add two float32 tensors on the sorted union of their sites. The result has `a`'s shape."""
    operator = SPARSE_ADD.name
    check_sparse(operator, a)
    check_sparse(operator, b)
    grids = grid_of(a), grid_of(b)
    if None not in grids and grids[0] != grids[1]:
        raise ValueError(f"{operator}: the shapes must be equal, got {grids[0]} and {grids[1]}")
    known = {c for c in (channels_of(a), channels_of(b)) if isinstance(c, int)}
    if len(known) > 1:
        raise ValueError(f"{operator}: the channel counts must be equal, got {sorted(known)}")
    a_indices, b_indices = a.indices, b.indices
    if a_indices.dtype != b_indices.dtype:
        # Narrowing could wrap a site that is out of range into the grid.
        a_indices, b_indices = (graph.op.Cast(x.indices, to=ir.DataType.INT64) for x in (a, b))
    indices, values = graph.custom(
        SPARSE_ADD,
        [a_indices, a.values, b_indices, b.values, a.shape],
        [[None, 4], [None, known.pop() if known else channels_of(a)]],
    )
    return SparseTensor(indices, values, a.shape)
