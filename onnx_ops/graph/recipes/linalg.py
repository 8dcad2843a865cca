"""Linear algebra."""

import onnx_ir as ir

from onnx_ops.graph.control_flow import loop
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import length, size_of
from onnx_ops.graph.tensors import cast, numbered
from onnx_ops.graph.values import INT64_MAX, rank


def inverse(graph: Graph, x: ir.Value) -> ir.Value:
    """Gauss-Jordan elimination with partial pivoting, in float64."""
    o, rows = graph.op, numbered(graph, x, -1)
    identity = o.Expand(o.Equal(rows, o.Unsqueeze(rows, [1])), o.Shape(x))
    both = o.Concat(*(cast(graph, each, ir.DataType.DOUBLE) for each in (x, identity)), axis=-1)

    def eliminate(k: ir.Value, matrix: ir.Value) -> list[ir.Value]:
        here, is_here = o.Unsqueeze(k, [0]), o.Equal(rows, k)
        sizes = o.Where(o.Less(rows, k), -1, o.Abs(o.Gather(matrix, k, axis=-1)))
        pivot = o.ArgMax(sizes, axis=rank(sizes) - 1)
        swapped = o.Where(is_here, pivot, o.Where(o.Equal(rows, pivot), k, rows))
        order = o.Expand(o.Unsqueeze(swapped, [-1]), o.Shape(matrix))
        matrix = o.GatherElements(matrix, order, axis=-2)
        row = o.Gather(matrix, here, axis=-2)
        row = o.Div(row, o.Gather(row, here, axis=-1))
        others = o.Sub(matrix, o.Mul(o.Gather(matrix, here, axis=-1), row))
        return [o.Where(o.Unsqueeze(is_here, [1]), row, others)]

    (reduced,) = loop(graph, length(graph, x, -1), [both], eliminate)
    result = o.Slice(reduced, size_of(graph, x, -1), [INT64_MAX], [-1])
    result.shape = x.shape
    return result
