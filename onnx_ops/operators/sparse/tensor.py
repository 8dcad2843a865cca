"""The three values that make a sparse tensor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.description import may_equal
from onnx_ops.graph.nodes import DTypeLike, Graph
from onnx_ops.graph.values import Dim, constant_of


class SparseTensor(NamedTuple):
    # [nnz, 4], int32 or int64: rows of (n, d, h, w), in any order.
    indices: ir.Value
    # [nnz, C]
    values: ir.Value
    # int64 [4]: (N, D, H, W)
    shape: ir.Value


def sparse_input(
    graph: Graph,
    channels: Dim,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike = np.float32,
    index_dtype: DTypeLike = np.int32,
    prefix: str = "",
) -> SparseTensor:
    """Declare the inputs `indices`, `values` and, unless it is given here, `shape`.

    `shape` is (N, D, H, W). `prefix` goes before each name.
    """
    if shape is not None and (
        len(shape) != 4 or not all(isinstance(n, int | np.integer) and n >= 0 for n in shape)
    ):
        raise ValueError(f"sparse_input: shape is {shape}; give (N, D, H, W), or None to vary")
    rows = f"{prefix}nnz"
    return SparseTensor(
        graph.input(f"{prefix}indices", index_dtype, [rows, 4]),
        graph.input(f"{prefix}values", dtype, [rows, channels]),
        graph.input(f"{prefix}shape", np.int64, [4])
        if shape is None
        else graph.constant(shape, np.int64),
    )


def rows_of(x: SparseTensor) -> Dim:
    return None if x.indices.shape is None else x.indices.shape[0]


def channels_of(x: SparseTensor) -> Dim:
    return None if x.values.shape is None else x.values.shape[1]


def grid_of(x: SparseTensor) -> list[int] | None:
    """Return (N, D, H, W) if it is the same in every run."""
    sizes = constant_of(x.shape)
    return None if sizes is None else sizes.tolist()


def check_sparse(operator: str, x: SparseTensor) -> None:
    """Reject a tensor whose parts are known to have the wrong shapes."""
    for name, value, layout in zip(x._fields, x, (("nnz", 4), ("nnz", "C"), (4,)), strict=True):
        if not may_equal(value.shape, layout):
            wanted = ", ".join(map(str, layout))
            raise ValueError(f"{operator}: {name} must have shape [{wanted}], got {value.shape}")
