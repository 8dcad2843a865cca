"""What is known of a value before the model runs."""

import math
from collections.abc import Iterable

import numpy as np
import onnx_ir as ir

# A size: known, named, or unknown.
Dim = int | str | ir.SymbolicDim | None

# Shapes, axes and pads are no longer than this. Longer tensors are data.
LARGEST_SHAPE_TENSOR = 64
INT64_MAX = 2**63 - 1


def constant_of(value: ir.Value | None) -> np.ndarray | None:
    """Return the contents of a value that is the same in every run."""
    if value is None or value.is_graph_input():
        return None
    tensor = ir.convenience.get_const_tensor(value)
    return None if tensor is None else tensor.numpy()


def key_of_contents(array: np.ndarray) -> tuple | None:
    """Return a key that equal arrays share, unless they are too large to compare."""
    small = array.size <= LARGEST_SHAPE_TENSOR
    return (array.dtype, array.shape, array.tobytes()) if small else None


def dims_of(value: ir.Value, operator: str = "this operator") -> list[Dim]:
    """Return a value's dimensions, for an operator that cannot be built without its rank."""
    if value.shape is None:
        raise ValueError(
            f"{operator}: the rank of '{value.name or 'its input'}' is unknown; give it a shape"
        )
    return list(value.shape)


def without_negatives(dims: Iterable[Dim]) -> list[Dim]:
    """Users and some exporters write -1 for a size that varies."""
    return [None if isinstance(dim, int) and dim < 0 else dim for dim in dims]


def rank(x: ir.Value) -> int:
    return len(dims_of(x))


def axis_of(x: ir.Value, axis: int) -> int:
    """Return an axis counted from the front. As in the frameworks, a scalar has axis 0 or -1."""
    count = max(rank(x), 1)
    if not -count <= axis < count:
        raise ValueError(f"axis {axis} is out of range for rank {rank(x)}")
    return axis % count


def static_size(x: ir.Value, axis: int) -> int | None:
    size = dims_of(x)[axis]
    return size if isinstance(size, int) else None


def has_at_most(x: ir.Value, elements: int) -> bool:
    return x.shape is not None and x.shape.is_static() and math.prod(x.shape.numpy()) <= elements


def is_float(x: ir.Value) -> bool:
    return x.dtype is not None and x.dtype.is_floating_point()


def common_shape(a: ir.Value, b: ir.Value) -> ir.Shape | None:
    """Return what is known of the shape of a value that is one of these two."""
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return None
    return ir.Shape([m if m == n else None for m, n in zip(a.shape, b.shape, strict=True)])
