"""Matrix products and linear systems."""

import functools

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.program import MAX_RANK
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.linalg import inverse
from onnx_ops.graph.tensors import cast, move_axis
from onnx_ops.graph.values import rank


def _product(graph: Graph, x: ir.Value, y: ir.Value, turn_x: bool, turn_y: bool) -> ir.Value:
    operands = ((x, turn_x), (y, turn_y))
    return graph.op.MatMul(
        *(move_axis(graph, m, -1, -2) if turn and rank(m) > 1 else m for m, turn in operands)
    )


def _times(graph: Graph, x: ir.Value, factor: float) -> ir.Value:
    return x if factor == 1 else graph.op.Mul(x, factor)


@mapper("matmul")
def matmul(graph: Graph, op: Op) -> ir.Value:
    return _product(graph, op.input(0), op.input(1), op.attr("transpose_x"), op.attr("transpose_y"))


@mapper("bmm", "mv", "multi_dot")
def plain_product(graph: Graph, op: Op) -> ir.Value:
    return functools.reduce(graph.op.MatMul, op.input(0) if op.name == "multi_dot" else op.inputs())


@mapper("linear_v2")
def linear(graph: Graph, op: Op) -> ir.Value:
    x, weight, bias = op.inputs()
    return graph.op.Add(_product(graph, x, weight, False, op.attr("transpose_weight", False)), bias)


@mapper("addmm", "baddbmm")
def addmm(graph: Graph, op: Op) -> ir.Value:
    addend, x, y = op.inputs()
    product = _times(graph, graph.op.MatMul(x, y), op.attr("alpha"))
    return graph.op.Add(product, _times(graph, addend, op.attr("beta")))


@mapper("dot")
def dot(graph: Graph, op: Op) -> ir.Value:
    return graph.op.ReduceSum(graph.op.Mul(*op.inputs()), [-1], keepdims=0)


@mapper("einsum")
def einsum(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Einsum(*op.input(0), equation=op.attr("equation"))


@mapper("bilinear")
def bilinear(graph: Graph, op: Op) -> ir.Value:
    result = graph.op.Einsum(op.input(0), op.input(2), op.input(1), equation="bi,oij,bj->bo")
    return result if op.optional(3) is None else graph.op.Add(result, op.input(3))


@mapper("cross")
def cross(graph: Graph, op: Op) -> ir.Value:
    (x, y), axis = op.inputs(), op.attr("axis")
    if axis == MAX_RANK:  # Paddle's way to ask for the first axis of size 3.
        sizes = op.input_type(0).shape
        axis = next((a for a, size in enumerate(sizes) if size in (3, None)), 0)
        if sizes[axis] != 3:
            op.refuse("which axis has size 3 depends on a dynamic size; name the axis")

    def term(first: list[int], second: list[int]) -> ir.Value:
        return graph.op.Mul(
            graph.op.Gather(x, first, axis=axis), graph.op.Gather(y, second, axis=axis)
        )

    return graph.op.Sub(term([1, 2, 0], [2, 0, 1]), term([2, 0, 1], [1, 2, 0]))


@mapper("det")
def det(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Det(op.input(0))


@mapper("kron")
def kron(graph: Graph, op: Op) -> ir.Value:
    o, count = graph.op, max(map(rank, op.inputs()))
    if count == 0:
        return o.Mul(*op.inputs())
    x, y = (o.Expand(each, [1] * count) for each in op.inputs())
    odd, even = (list(range(first, 2 * count, 2)) for first in (1, 0))
    products = o.Mul(o.Unsqueeze(x, odd), o.Unsqueeze(y, even))
    return o.Reshape(products, o.Mul(o.Shape(x), o.Shape(y)), allowzero=1)


@mapper("inverse")
def invert(graph: Graph, op: Op) -> ir.Value:
    return cast(graph, inverse(graph, op.input(0)), op.dtype())


@mapper("solve")
def solve(graph: Graph, op: Op) -> ir.Value:
    o, (x, y) = graph.op, op.inputs()
    vectors = rank(y) == 1 or (rank(y) == rank(x) - 1 and len(op.output_types[0].shape) < rank(x))
    y = cast(graph, o.Unsqueeze(y, [-1]) if vectors else y, ir.DataType.DOUBLE)
    result = cast(graph, o.MatMul(inverse(graph, x), y), op.dtype())
    return o.Squeeze(result, [-1]) if vectors else result
