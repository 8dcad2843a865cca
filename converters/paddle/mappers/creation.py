"""Ops that make a tensor from attributes or from another tensor's shape."""

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import arange, as_scalar, cast, fill


@mapper("full")
def full(graph: Graph, op: Op) -> ir.Value:
    op.ignore(0)  # The in-place variant overwrites it.
    return fill(graph, op.attr("shape"), op.attr("value"), op.dtype())


@mapper("full_int_array")
def full_int_array(graph: Graph, op: Op) -> ir.Value:
    return graph.constant(op.attr("value"), op.dtype())


@mapper("assign_value")
def assign_value(graph: Graph, op: Op) -> ir.Value:
    op.ignore(0)  # The in-place variant overwrites it.
    values = np.array(op.attr("values")).astype(op.dtype().numpy())
    return graph.constant(values.reshape(op.attr("shape")))


@mapper("full_with_tensor")
def full_with_tensor(graph: Graph, op: Op) -> ir.Value:
    return fill(graph, op.input(1), op.input(0), op.dtype())


@mapper("full_like", "fill")
def full_like(graph: Graph, op: Op) -> ir.Value:
    return fill(graph, graph.op.Shape(op.input(0)), op.input(1), op.dtype())


@mapper("empty", "empty_like")
def empty(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    return fill(graph, x if op.name == "empty" else graph.op.Shape(x), 0, op.dtype())


@mapper("full_batch_size_like")
def full_batch_size_like(graph: Graph, op: Op) -> ir.Value:
    shape = list(op.attr("shape"))
    shape[op.attr("output_dim_idx")] = size_of(graph, op.input(0), op.attr("input_dim_idx"))
    return fill(graph, shape, op.attr("value"), op.dtype())


@mapper("arange")
def evenly_spaced(graph: Graph, op: Op) -> ir.Value:
    dtype = op.dtype()
    working = ir.DataType.FLOAT if dtype == ir.DataType.FLOAT16 else dtype
    return cast(graph, graph.op.Range(*(as_scalar(graph, x, working) for x in op.inputs())), dtype)


@mapper("linspace")
def linspace(graph: Graph, op: Op) -> ir.Value:
    dtype, double = op.dtype(), ir.DataType.DOUBLE
    start, stop = (cast(graph, as_scalar(graph, op.input(i), dtype), double) for i in (0, 1))
    count = as_scalar(graph, op.input(2), double)
    last = graph.op.Sub(count, 1)
    step = graph.op.Div(graph.op.Sub(stop, start), graph.op.Max(last, 1))
    index = graph.op.Range(0, count, 1)
    # Paddle counts the second half back from `stop`, so that both ends are exact.
    rising = graph.op.Add(start, graph.op.Mul(step, index))
    falling = graph.op.Sub(stop, graph.op.Mul(step, graph.op.Sub(last, index)))
    half = graph.op.Max(graph.op.Floor(graph.op.Div(count, 2)), 1)
    return cast(graph, graph.op.Where(graph.op.Less(index, half), rising, falling), dtype)


@mapper("eye")
def eye(graph: Graph, op: Op) -> ir.Value:
    rows, columns = (as_scalar(graph, x, ir.DataType.INT64) for x in op.inputs())
    columns = graph.op.Where(graph.op.Less(columns, 0), rows, columns)
    row = graph.op.Unsqueeze(arange(graph, rows), [1])
    return cast(graph, graph.op.Equal(row, arange(graph, columns)), op.dtype())


@mapper("meshgrid")
def meshgrid(graph: Graph, op: Op) -> list[ir.Value]:
    vectors = [graph.op.Reshape(x, [-1]) for x in op.input(0)]
    shape = vector(graph, [graph.op.Shape(x) for x in vectors])
    axes = range(len(vectors))
    return [
        graph.op.Expand(graph.op.Reshape(x, [-1 if a == axis else 1 for a in axes]), shape)
        for axis, x in enumerate(vectors)
    ]


@mapper("tril_indices", "triu_indices")
def triangle_indices(graph: Graph, op: Op) -> ir.Value:
    upper = op.name == "triu_indices"
    shape = [op.attr(name) for name in (("row", "col") if upper else ("rows", "cols"))]
    ones = fill(graph, shape, True, ir.DataType.BOOL)
    triangle = graph.op.Trilu(ones, op.attr("offset"), upper=int(upper))
    return cast(graph, graph.op.NonZero(triangle), op.dtype())


def _noise(graph: Graph, op: Op, op_type: str, **attributes: float) -> ir.Value:
    if op.attr("seed"):
        op.refuse("the numbers that Paddle draws from a fixed seed cannot be reproduced")
    like = fill(graph, op.input(0), 0, ir.DataType.FLOAT)
    noise = graph.standard(op_type, like, outputs=1, **attributes)
    return cast(graph, noise, op.dtype())


@mapper("uniform")
def uniform(graph: Graph, op: Op) -> ir.Value:
    low, high = float(op.scalar(1)), float(op.scalar(2))
    return _noise(graph, op, "RandomUniformLike", low=low, high=high)


@mapper("gaussian")
def gaussian(graph: Graph, op: Op) -> ir.Value:
    return _noise(graph, op, "RandomNormalLike", mean=op.attr("mean"), scale=op.attr("std"))
