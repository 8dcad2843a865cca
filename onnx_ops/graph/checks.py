"""Checks that a model makes while it runs."""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import count
from onnx_ops.graph.values import constant_of


def checked(graph: Graph, value: ir.Value, wrong: ir.Value, message: str) -> ir.Value:
    """Return `value`, but stop the run if any of `wrong` is true. If that is known, raise now.

    ONNX has no assertion, so this reads out of bounds, in a node whose name is the message.
    No optimiser can drop a node that the result depends on.
    """
    if (known := constant_of(wrong)) is not None:
        if known.any():
            raise ValueError(message)
        return value
    result = graph.op.Gather(graph.op.Unsqueeze(value, [0]), count(graph, wrong))
    result.producer().name = message
    return result
