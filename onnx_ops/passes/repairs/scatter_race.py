"""onnxruntime's `ScatterND` with a reduction races on repeated places, and loses updates."""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.scattering import DISTINCT_PLACES, scatter_at

OPERATORS = ["ScatterND"]


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value] | None:
    reduction = node.attributes.get_string("reduction", "none")
    if reduction == "none" or DISTINCT_PLACES in node.metadata_props:
        return None
    x, places, updates = filter(None, node.inputs)
    return [scatter_at(graph, x, places, updates, reduction)]
