"""Lets `torch.unique` load on the integer types that onnxruntime's `Unique` lacks."""

import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.passes.replace import replace_node

_NARROW = {ir.DataType.BOOL, ir.DataType.UINT8, ir.DataType.INT16, ir.DataType.INT32}


def widen_unique(model: ir.Model) -> None:
    """Work in int64. Sparse models, for one, merge their int32 indices this way."""
    for node in list(model.graph.all_nodes()):
        x = node.inputs[0] if (node.domain, node.op_type) == ("", "Unique") else None
        if x is None or x.dtype not in _NARROW:
            continue
        graph = Graph()
        attributes = {name: attribute.value for name, attribute in node.attributes.items()}
        wide = graph.op.Cast(x, to=ir.DataType.INT64)
        values, *others = graph.op.Unique(wide, outputs=4, **attributes)
        replace_node(node, graph, [graph.op.Cast(values, to=x.dtype), *others])
