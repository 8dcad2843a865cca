"""Neighbour maps, for those who make their own."""

from onnx_ops.operators.sparse_neighbors.builder import (
    inverse_neighbors,
    strided_neighbors,
    submanifold_neighbors,
)

__all__ = ["inverse_neighbors", "strided_neighbors", "submanifold_neighbors"]
