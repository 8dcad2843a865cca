"""Reading and replacing the nodes of a model that exists."""

from collections.abc import Sequence
from typing import Any

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph


def attributes_of(node: ir.Node, *without: str) -> dict[str, Any]:
    return {name: each.value for name, each in node.attributes.items() if name not in without}


def nodes_of(model: ir.Model) -> list[ir.Node]:
    """Return every node, those of subgraphs and functions included."""
    scopes = [model.graph, *(function.graph for function in model.functions.values())]
    return [node for scope in scopes for node in scope.all_nodes()]


def replace_node(node: ir.Node, replacement: Graph, outputs: Sequence[ir.Value]) -> None:
    """Put the nodes of `replacement` in the place of `node`, whose names and metadata they keep."""
    graph, outputs = node.graph, replacement.as_outputs(outputs[: len(node.outputs)])
    assert graph is not None
    if stem := node.outputs[0].name:
        # Generated names could clash with the user's in another scope, and get those renamed.
        for index, value in enumerate(v for new in replacement.nodes for v in new.outputs):
            value.name = f"{stem}/part_{index}"
    for old, new in zip(node.outputs, outputs, strict=False):
        new.name, new.doc_string = old.name or new.name, old.doc_string
        new.metadata_props.update(old.metadata_props)
        new.type = old.type or new.type
        new.shape = new.shape if old.shape is None else old.shape
        old.replace_all_uses_with(new, replace_graph_outputs=True)
    same_type = (new for new in replacement.nodes if new.op_type == node.op_type)
    heir = next(same_type, replacement.nodes[-1])
    heir.name, heir.doc_string = heir.name or node.name, node.doc_string
    heir.metadata_props.update(node.metadata_props)
    graph.insert_after(node, replacement.nodes)
    graph.remove(node, safe=True)
