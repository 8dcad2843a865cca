"""What `SparseConvTensor` and the functions on it do while a model is traced."""

from collections.abc import Callable
from typing import Any

import torch
from spconv.pytorch import SparseConvTensor
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.pytorch.internals import assume
from onnx_ops.converters.pytorch.spconv import operators

# Stands in `indice_dict` for a key that an operand of `sparse_add` had.
LOST_IN_ADD = object()


def parts_of(x: SparseConvTensor) -> tuple[torch.Tensor, torch.Tensor, list[int]]:
    if len(x.spatial_shape) > 3:
        raise UnsupportedOpsError({"spconv.SparseConvTensor": "more than three spatial axes"})
    assume(x.features.shape[0] == x.indices.shape[0])
    return x.indices, x.features, [x.batch_size, *x.spatial_shape]


def _size(size: Any) -> Any:
    if isinstance(size, torch.Tensor):
        size = size.item()
    if not isinstance(size, torch.SymInt):
        return int(size)
    assume(size > 0)
    return size


def construct(
    original: Callable[..., None],
    self: SparseConvTensor,
    features: torch.Tensor,
    indices: torch.Tensor,
    spatial_shape: Any,
    batch_size: Any,
    *args: Any,
    **kwargs: Any,
) -> None:
    """Keep a batch size or a grid that is worked out from the inputs, which spconv would freeze."""
    sizes = [_size(size) for size in spatial_shape]
    original(self, features, indices, [1] * len(sizes), _size(batch_size), *args, **kwargs)
    self.spatial_shape = sizes
    # Batch norm asks whether its input is empty. The exported graph takes zero rows all the same.
    for rows in features.shape[0], indices.shape[0]:
        if has_free_unbacked_symbols(rows):
            assume(rows > 0)


def dense(self: SparseConvTensor, channels_first: bool = True) -> torch.Tensor:
    return operators.to_dense(*parts_of(self), bool(channels_first))


def from_dense(cls: type[SparseConvTensor], x: torch.Tensor) -> SparseConvTensor:
    if not 3 <= x.ndim <= 5:
        raise UnsupportedOpsError({"spconv.from_dense": f"rank {x.ndim}; 3 to 5 convert"})
    indices, features = operators.from_dense(x)
    return cls(features, indices, x.shape[1:-1], x.shape[0])


def sparse_add(*terms: SparseConvTensor) -> SparseConvTensor:
    first = terms[0]
    indices, features, shape = parts_of(first)
    # One term alone is still sorted.
    others = [parts_of(term) for term in terms[1:]] or [(indices[:0], features[:0], shape)]
    for other_indices, other_features, other_shape in others:
        if other_shape != shape:
            raise ConversionError(f"sparse_add: the shapes {shape} and {other_shape} differ")
        indices, features = operators.union_add(
            indices, features, shape, other_indices, other_features
        )
    keys = {key: LOST_IN_ADD for term in terms for key in term.indice_dict}
    return SparseConvTensor(
        features, indices, first.spatial_shape, first.batch_size, indice_dict=keys
    )
