"""Small steps that mappers of several families share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.builders.pooling.tensors import cast
from onnx_ops.graph import Graph
from onnx_ops.inference import constant_of, dims_of

INT64_MAX = np.iinfo(np.int64).max


def rank(x: ir.Value) -> int:
    return len(dims_of(x, "Paddle op"))


def axis_of(x: ir.Value, axis: int) -> int:
    """Return an axis counted from the front. Paddle lets a scalar have axis 0 or -1."""
    count = max(rank(x), 1)
    if not -count <= axis < count:
        raise ValueError(f"axis {axis} is out of range for rank {rank(x)}")
    return axis % count


def static_size(x: ir.Value, axis: int) -> int | None:
    size = dims_of(x, "Paddle op")[axis]
    return size if isinstance(size, int) else None


def size_of(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    """Return one size as an int64 vector of one element."""
    axis = axis_of(x, axis)
    return graph.op.Shape(x, start=axis, end=axis + 1)


def as_scalar(graph: Graph, x: ir.Value, dtype: ir.DataType | None) -> ir.Value:
    """Return a tensor of one element with rank 0. Paddle gives its scalar arguments rank 1."""
    return cast(graph, graph.op.Squeeze(x, list(range(rank(x)))) if rank(x) else x, dtype)


def int_vector(graph: Graph, parts: ir.Value | Sequence[Any]) -> ir.Value:
    """Return an int64 vector, from a tensor or from a list of numbers and tensors."""
    vectors = []
    for part in [parts] if isinstance(parts, ir.Value) else parts:
        if not isinstance(part, ir.Value):
            part = graph.constant([part], np.int64)
        part = cast(graph, part, ir.DataType.INT64)
        vectors.append(part if rank(part) == 1 else graph.op.Reshape(part, [-1]))
    if len(vectors) == 1:
        return vectors[0]
    return graph.op.Concat(*vectors, axis=0) if vectors else graph.constant([], np.int64)


def fill(graph: Graph, shape: Any, value: Any, dtype: ir.DataType | None) -> ir.Value:
    """Return a tensor of one value, which is a number or a tensor of one element."""
    if isinstance(value, ir.Value):
        return graph.op.Expand(as_scalar(graph, value, dtype), int_vector(graph, shape))
    assert dtype is not None
    if dtype.is_integer() and isinstance(value, float):
        # Paddle saves the value as a double, which rounds the largest int64 up.
        value = min(int(value), INT64_MAX)
    with np.errstate(over="ignore"):
        scalar = np.array(value).astype(dtype.numpy())
    return graph.op.Expand(graph.constant(scalar), int_vector(graph, shape))


def move_axis(graph: Graph, x: ir.Value, source: int, destination: int) -> ir.Value:
    source, destination = axis_of(x, source), axis_of(x, destination)
    if source == destination:
        return x
    order = [axis for axis in range(rank(x)) if axis != source]
    order.insert(destination, source)
    return graph.op.Transpose(x, perm=order)


def positions(graph: Graph, count: ir.Value) -> ir.Value:
    """Return 0, 1, ..., count - 1."""
    return graph.op.Range(0, as_scalar(graph, count, ir.DataType.INT64), 1)


def along(graph: Graph, vector: ir.Value, axis: int, like: ir.Value) -> ir.Value:
    """Shape a vector so that it broadcasts along one axis of `like`."""
    trailing = rank(like) - 1 - axis_of(like, axis)
    return graph.op.Unsqueeze(vector, list(range(1, trailing + 1))) if trailing else vector


def channel_axis(x: ir.Value, data_format: str) -> int:
    if data_format in ("NC", "NCL", "NCW", "NCHW", "NCDHW", "AnyLayout", "Undefined(AnyLayout)"):
        return min(1, rank(x) - 1)
    if data_format in ("NLC", "NWC", "NHWC", "NDHWC"):
        return rank(x) - 1
    raise ValueError(f"data_format {data_format!r} is unknown")


def before_unsqueeze(x: ir.Value) -> tuple[ir.Value, list[int]] | None:
    """Return the input and axes of the `Unsqueeze` that made a value, if one did.

    Paddle runs its 1D and 2D layers on ops of a higher rank, between an unsqueeze and a squeeze.
    """
    node = x.producer()
    if node is None or node.op_type != "Unsqueeze":
        return None
    source, axes = node.inputs[0], constant_of(node.inputs[1])
    if source is None or axes is None:
        return None
    return source, sorted(axis_of(x, int(axis)) for axis in axes.flat)


def scatter_along(
    graph: Graph,
    x: ir.Value,
    axis: int,
    index: ir.Value,
    updates: ir.Value,
    reduction: str | None = None,
) -> ir.Value:
    """Write slices of `updates` to the positions of one axis that the vector `index` names.

    Unlike `ScatterND`, onnxruntime's `ScatterElements` takes repeated positions in order.
    """
    spread = graph.op.Expand(along(graph, index, axis, x), graph.op.Shape(updates))
    return graph.op.ScatterElements(x, spread, updates, axis=axis, reduction=reduction)
