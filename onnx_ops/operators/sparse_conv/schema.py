"""SparseConv's declaration."""

from onnx_ops.graph.schema import Port, Schema, one_of
from onnx_ops.operators.sparse.ports import INDICES, TYPES, neighbor_map

SPARSE_CONV = Schema(
    "SparseConv",
    (
        Port("values", "float32", rows="in"),
        neighbor_map("out"),
        Port("weight", "float32"),
        Port("bias", "float32", optional=True),
        Port("residual", "float32", optional=True, rows="out"),
        # The sites of `values`. A map cannot show that `values` has rows to spare; these do.
        INDICES,
    ),
    (Port("out_values", "float32", rows="out"),),
    TYPES,
    {"activation": one_of("none", "relu")},
)
