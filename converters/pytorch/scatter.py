"""Makes `index_add` and an accumulating `index_put` right on more than one thread."""

import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.passes.replace import replace_node


def order_scatters(model: ir.Model) -> None:
    """onnxruntime's `ScatterND` races on repeated positions; its `ScatterElements` does not."""
    for node in list(model.graph.all_nodes()):
        if (node.domain, node.op_type) != ("", "ScatterND"):
            continue
        if (reduction := node.attributes.get_string("reduction", "none")) == "none":
            continue
        data, indices, updates = node.inputs
        if indices is None or not indices.shape or not isinstance(depth := indices.shape[-1], int):
            raise ValueError(f"cannot tell how many axes the scatter {node.name} indexes")
        graph = Graph()
        op = graph.op
        table = op.Flatten(data, axis=depth)
        updates = op.Flatten(updates, axis=len(indices.shape) - 1)
        rows = _rows(graph, op.Flatten(indices, axis=-1), op.Shape(data, end=depth), depth)
        spread = op.Expand(rows, op.Shape(updates))
        table = op.ScatterElements(table, spread, updates, reduction=reduction)
        replace_node(node, graph, [op.Reshape(table, op.Shape(data), allowzero=1)])


def _rows(graph: Graph, places: ir.Value, sizes: ir.Value, depth: int) -> ir.Value:
    """Number [count, depth] places in row-major order. One that is out of range stays so."""
    op = graph.op
    if depth == 1:
        return places
    places = op.Where(op.Less(places, 0), op.Add(places, sizes), places)
    inside = op.And(op.GreaterOrEqual(places, 0), op.Less(places, sizes))
    places = op.Where(inside, places, op.ReduceProd(sizes))
    rows = op.Gather(places, [0], axis=1)
    for axis in range(1, depth):
        rows = op.Add(op.Mul(rows, op.Gather(sizes, axis)), op.Gather(places, [axis], axis=1))
    return rows
