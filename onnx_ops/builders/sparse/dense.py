"""Between sparse and dense tensors."""

import onnx_ir as ir

from onnx_ops.builders.sparse.tensor import SparseTensor, channels_of, check_sparse, grid_of
from onnx_ops.graph import Graph
from onnx_ops.inference import Dim
from onnx_ops.schemas import DENSE_TO_SPARSE, SPARSE_TO_DENSE


def sparse_to_dense(graph: Graph, x: SparseTensor, data_format: str = "NDHWC") -> ir.Value:
    """Write the sites into a grid of zeros. Of duplicate sites, the last row wins."""
    operator = SPARSE_TO_DENSE.name
    if data_format not in ("NDHWC", "NCDHW"):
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
