"""The declarations of SparseToDense, DenseToSparse and SparseAdd."""

from onnx_ops.graph.schema import Port, Schema, one_of
from onnx_ops.operators.sparse.ports import OUT_INDICES, SHAPE, TENSOR, TYPES, VALUES

_DENSE, _LAYOUT = Port("dense", "T"), {"data_format": one_of("NDHWC", "NCDHW")}

SPARSE_TO_DENSE = Schema("SparseToDense", TENSOR, (_DENSE,), TYPES, _LAYOUT)
DENSE_TO_SPARSE = Schema(
    "DenseToSparse", (_DENSE,), (Port("indices", "int64", rows="in"), VALUES), TYPES
)
SPARSE_ADD = Schema(
    "SparseAdd",
    (
        Port("a_indices", "I", rows="a", holds="sites"),
        Port("a_values", "float32", rows="a"),
        Port("b_indices", "I", rows="b", holds="sites"),
        Port("b_values", "float32", rows="b"),
        SHAPE,
    ),
    (OUT_INDICES, Port("out_values", "float32", rows="out")),
    TYPES,
)
