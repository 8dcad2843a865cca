"""onnxruntime 1.20's optimiser folds a `Pad` of zeros into the pads of the pool that follows.

The pool then misses the zeros, and a pad as wide as the kernel does not load. The optimiser passes
over a `Pad` that names its axes. That must be all of them, as its handling of transposes assumes.
"""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import constant_of

OPERATORS = ["Pad"]
# What the optimiser may take out from between the two.
_REMOVABLE = {
    *("Cast", "CastLike", "Dropout", "Expand", "Identity", "Reshape", "Slice", "Transpose"),
    *("Add", "Div", "Mul", "Sub"),
}


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value] | None:
    x, pads, filler, axes = [*node.inputs, None, None][:4]
    if axes or node.attributes.get_string("mode", "constant") != "constant":
        return None
    if (known := constant_of(filler)) is not None and known.any():
        return None
    # It folds only along a chain in which each node has one reader.
    while len(readers := node.successors()) == 1 and readers[0].op_type in _REMOVABLE:
        node = readers[0]
    if not any(each.op_type in ("AveragePool", "MaxPool") for each in readers):
        return None
    amounts = constant_of(pads)
    count = len((x and x.shape) or ()) if amounts is None else amounts.size // 2
    return [graph.op.Pad(x, pads, filler, graph.constant(range(count)))] if count else None
