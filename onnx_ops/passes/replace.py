"""Replace a node with what a builder makes."""

from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.graph import Graph


def replace_node(node: ir.Node, replacement: Graph, outputs: Sequence[ir.Value]) -> None:
    """Put the nodes of `replacement` in the place of `node`, whose output names they take over."""
    graph = node.graph
    assert graph is not None
    renamed: list[ir.Value] = []
    for old, new in zip(node.outputs, outputs, strict=False):
        if new.producer() not in replacement.nodes or new in renamed:
            new = replacement.op.Identity(new)
        renamed.append(new)
        new.name = old.name
        new.type = old.type or new.type
        new.shape = new.shape if old.shape is None else old.shape
        old.replace_all_uses_with(new, replace_graph_outputs=True)
    graph.insert_after(node, replacement.nodes)
    graph.remove(node, safe=True)
