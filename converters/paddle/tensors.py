"""Small steps that mappers of several families share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.inference import dims_of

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


def is_float(x: ir.Value) -> bool:
    return x.dtype is not None and x.dtype.is_floating_point()


def cast(graph: Graph, x: ir.Value, dtype: ir.DataType | None) -> ir.Value:
    return x if x.dtype == dtype else graph.op.Cast(x, to=dtype)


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


def where(graph: Graph, condition: ir.Value, x: ir.Value, y: Any) -> ir.Value:
    """`Where`, for the types that onnxruntime has no kernel for too."""
    if x.dtype not in (ir.DataType.BOOL, ir.DataType.INT8, ir.DataType.INT16):
        return graph.op.Where(condition, x, y)
    wide = [cast(graph, v, ir.DataType.INT32) if isinstance(v, ir.Value) else v for v in (x, y)]
    return cast(graph, graph.op.Where(condition, *wide), x.dtype)
