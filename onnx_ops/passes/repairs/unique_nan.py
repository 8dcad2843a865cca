"""onnxruntime's `Unique` takes NaN to equal every number, so that one NaN can swallow them all."""

import onnx_ir as ir

from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.searching import unique
from onnx_ops.graph.tensors import reshape
from onnx_ops.graph.values import is_float

OPERATORS = ["Unique"]


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value] | None:
    op, (x,), settings = graph.op, node.inputs, attributes_of(node)
    if x is None or not is_float(x):
        return None
    flat = op.Reshape(x, [-1])
    results = unique(graph, flat)
    if settings.get("sorted", 1) and "axis" not in settings:
        return list(results)
    # Each number's place in the order can stand in for it.
    _, first, *others = op.Unique(reshape(graph, results[2], op.Shape(x)), outputs=4, **settings)
    values = op.Gather(x if "axis" in settings else flat, first, axis=settings.get("axis"))
    return [values, first, *others]
