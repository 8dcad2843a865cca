"""The declarations of the three maps."""

from onnx_ops.graph.schema import Schema
from onnx_ops.operators.sparse import ports

_SITES = ports.INDICES, ports.SHAPE
_OWN, _STRIDED = ports.neighbor_map("in"), ports.neighbor_map("out")
_INVERSE = ports.neighbor_map("in", "out_neighbors")

SUBMANIFOLD_NEIGHBORS = Schema(
    "SubmanifoldNeighbors", _SITES, (_OWN,), ports.TYPES, ports.KERNEL, shared=True
)
STRIDED_NEIGHBORS = Schema(
    "StridedNeighbors",
    _SITES,
    (ports.OUT_INDICES, _STRIDED),
    ports.TYPES,
    ports.WINDOW,
    shared=True,
)
INVERSE_NEIGHBORS = Schema(
    "InverseNeighbors", (_STRIDED, ports.INDICES), (_INVERSE,), ports.TYPES, shared=True
)
