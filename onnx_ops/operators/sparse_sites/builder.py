"""Between sparse and dense tensors, and the sum of two sparse ones."""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import Dim
from onnx_ops.operators.sparse.tensor import SparseTensor, channels_of, check_sparse, grid_of
from onnx_ops.operators.sparse_sites.schema import DENSE_TO_SPARSE, SPARSE_ADD, SPARSE_TO_DENSE


def sparse_to_dense(graph: Graph, x: SparseTensor, data_format: str = "NDHWC") -> ir.Value:
    """Write the sites into a grid of zeros. Of duplicate sites, the last row wins."""
    operator = SPARSE_TO_DENSE.name
    if data_format not in SPARSE_TO_DENSE.attributes["data_format"].choices:
        raise ValueError(f"{operator}: data_format must be NDHWC or NCDHW, got '{data_format}'")
    check_sparse(operator, x)
    grid = grid_of(x)
    dims: list[Dim] = [None] * 4 if grid is None else [*grid]
    dims.insert(data_format.index("C"), channels_of(x))
    return graph.custom(SPARSE_TO_DENSE, x, [dims], data_format=data_format)[0]


def dense_to_sparse(graph: Graph, dense: ir.Value) -> SparseTensor:
    """Return the sorted sites of an NDHWC tensor at which any channel is not zero."""
    dims: list[Dim] = [None] * 5 if dense.shape is None else list(dense.shape)
    if len(dims) != 5:
        raise ValueError(
            f"{DENSE_TO_SPARSE.name}: dense must have shape [N, D, H, W, C], got {dense.shape}"
        )
    indices, values = graph.custom(DENSE_TO_SPARSE, [dense], [[None, 4], [None, dims[4]]])
    known = [size for size in dims[:4] if isinstance(size, int)]
    shape = graph.constant(known) if len(known) == 4 else graph.op.Shape(dense, end=4)
    return SparseTensor(indices, values, shape)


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
