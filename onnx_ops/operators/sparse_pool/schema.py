"""SparseMaxPool3D's declaration."""

from onnx_ops.graph.schema import Schema
from onnx_ops.operators.sparse.ports import OUT_INDICES, OUT_VALUES, TENSOR, TYPES, WINDOW

SPARSE_MAX_POOL_3D = Schema("SparseMaxPool3D", TENSOR, (OUT_INDICES, OUT_VALUES), TYPES, WINDOW)
