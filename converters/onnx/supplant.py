"""Replaces a node of a user's model, keeping its names and metadata."""

from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.passes.replace import replace_node


def supplant(node: ir.Node, replacement: Graph, outputs: Sequence[ir.Value]) -> None:
    stem = node.outputs[0].name
    # Generated names could clash with the user's in another scope, and get those renamed.
    for index, value in enumerate(v for new in replacement.nodes for v in new.outputs):
        value.name = f"{stem}/part_{index}"
    for old, new in zip(node.outputs, outputs, strict=False):
        new.doc_string = old.doc_string
        new.metadata_props.update(old.metadata_props)
    same_type = (new for new in replacement.nodes if new.op_type == node.op_type)
    heir = next(same_type, replacement.nodes[-1])
    heir.name, heir.doc_string = node.name, node.doc_string
    heir.metadata_props.update(node.metadata_props)
    replace_node(node, replacement, outputs)
