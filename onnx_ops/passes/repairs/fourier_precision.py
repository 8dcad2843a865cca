"""In float32, onnxruntime's `DFT` and `STFT` lose digits: four of them at a length of 5,000."""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.passes.repairs.missing_types import in_wider_type

OPERATORS = ["DFT", "STFT"]
# Up to this length, the loss is that of ordinary rounding.
_LONGEST_EXACT = 8


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value] | None:
    x = node.inputs[0]
    if x is None or x.dtype is None or x.dtype == ir.DataType.DOUBLE:
        return None
    if x.shape and all(isinstance(n, int) and n <= _LONGEST_EXACT for n in x.shape[1:-1]):
        return None
    return in_wider_type(graph, node, x.dtype, ir.DataType.DOUBLE)
