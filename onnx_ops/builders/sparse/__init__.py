"""Sparse tensors, and the operations that depend on where their sites are."""

from .dense import dense_to_sparse, sparse_to_dense
from .neighbors import inverse_neighbors, strided_neighbors, submanifold_neighbors
from .pooling import sparse_max_pool3d
from .tensor import SparseTensor, sparse_input
from .union import sparse_add

__all__ = [
    "SparseTensor",
    "dense_to_sparse",
    "inverse_neighbors",
    "sparse_add",
    "sparse_input",
    "sparse_max_pool3d",
    "sparse_to_dense",
    "strided_neighbors",
    "submanifold_neighbors",
]
