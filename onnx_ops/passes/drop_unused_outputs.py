"""Spare our kernels the optional outputs that nothing reads."""

import onnx_ir as ir

from onnx_ops.operators.catalog import SCHEMAS
from onnx_ops.passes.our_nodes import our_nodes


def drop_unused_outputs(model: ir.Model) -> None:
    """Give all the nodes of an operator the fewest outputs that serve each of them.

    They share one function, and a node with fewer outputs than its function fails shape inference.
    """
    nodes = our_nodes(model)
    needed: dict[str, int] = {}
    for node in nodes:
        required = sum(not port.optional for port in SCHEMAS[node.op_type].outputs)
        read = [n for n, x in enumerate(node.outputs, 1) if x.uses() or x.is_graph_output()]
        needed[node.op_type] = max(needed.get(node.op_type, required), required, *read)
    for node in nodes:
        node.resize_outputs(needed[node.op_type])
