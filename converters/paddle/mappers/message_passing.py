"""Message passing on graphs, and pooling over segments."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.scattering import scatter_reduce
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import along, fill

_REDUCTIONS = {"SUM": "add", "MEAN": "mean", "MAX": "max", "MIN": "min"}


def _pool(graph: Graph, rows: ir.Value, owners: ir.Value, count: ir.Value, kind: str) -> ir.Value:
    """Reduce the rows of each of `count` owners. One without rows gets zeros."""
    zeros = fill(graph, [count, graph.op.Shape(rows, start=1)], 0, rows.dtype)
    index = graph.op.Expand(along(graph, vector(graph, owners), 0, rows), graph.op.Shape(rows))
    return scatter_reduce(graph, zeros, 0, index, rows, kind, include_self=kind == "add")


def _sent(graph: Graph, x: ir.Value, nodes: ir.Value) -> ir.Value:
    return graph.op.Gather(x, vector(graph, nodes))


def _received(graph: Graph, op: Op, messages: ir.Value, position: int) -> ir.Value:
    """The receiving nodes are at `position`, and then their number, or 0 for the senders'."""
    asked = vector(graph, op.input(position + 1))
    count = graph.op.Where(graph.op.Greater(asked, 0), asked, size_of(graph, op.input(0), 0))
    return _pool(graph, messages, op.input(position), count, op.choice("reduce_op", _REDUCTIONS))


def _combined(graph: Graph, op: Op, x: ir.Value, y: ir.Value) -> ir.Value:
    return graph.standard(op.choice("message_op", {"ADD": "Add", "MUL": "Mul"}), x, y)


@mapper("segment_pool")
def segment_pool(graph: Graph, op: Op) -> ir.Value:
    x, segments = op.input(0), vector(graph, op.input(1))
    count = graph.op.Add(graph.op.Gather(vector(graph, [-1, segments]), [-1]), 1)
    return _pool(graph, x, segments, count, op.choice("pooltype", _REDUCTIONS))


@mapper("send_u_recv")
def send_nodes(graph: Graph, op: Op) -> ir.Value:
    return _received(graph, op, _sent(graph, op.input(0), op.input(1)), 2)


@mapper("send_ue_recv")
def send_nodes_and_edges(graph: Graph, op: Op) -> ir.Value:
    messages = _combined(graph, op, _sent(graph, op.input(0), op.input(2)), op.input(1))
    return _received(graph, op, messages, 3)


@mapper("send_uv")
def combine_both_ends(graph: Graph, op: Op) -> ir.Value:
    x, y, sources, destinations = op.inputs()
    return _combined(graph, op, _sent(graph, x, sources), _sent(graph, y, destinations))
