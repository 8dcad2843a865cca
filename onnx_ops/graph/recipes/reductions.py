"""Reductions, running reductions, and normalising by them."""

import math

import onnx_ir as ir

from onnx_ops.graph.control_flow import scan
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.elementwise import log_add_exp
from onnx_ops.graph.tensors import fill
from onnx_ops.graph.values import is_float


def extreme(graph: Graph, op_type: str, x: ir.Value, axes: list[int], keep: bool) -> ir.Value:
    """`ReduceMax` or `ReduceMin`, with NaN for a result that covers one. Runtimes may skip it."""
    result = graph.standard(op_type, x, axes, keepdims=int(keep))
    if not is_float(x):
        return result
    total = graph.op.ReduceSum(graph.op.Abs(x), axes, keepdims=int(keep))
    return graph.op.Where(graph.op.IsNaN(total), total, result)


def cumulative_product(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    return scan(graph, x, axis, 1, graph.op.Mul)


def log_cumsum_exp(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    return scan(graph, x, axis, -math.inf, lambda a, b: log_add_exp(graph, a, b))


def normalised_groups(graph: Graph, x: ir.Value, groups: int, epsilon: float) -> ir.Value:
    """Return a group norm of channels-first `x` before its scale and bias, as [N, groups, rest]."""
    neutral = (fill(graph, [groups], value, x.dtype) for value in (1, 0))
    grouped = graph.op.Reshape(x, [0, groups, -1])
    return graph.op.InstanceNormalization(grouped, *neutral, epsilon=epsilon)
