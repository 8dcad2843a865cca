"""One file for each behaviour of onnxruntime that we work around, and one walk that applies them.

A repair is `rewrite(graph, node)`. It returns the values that replace the node's outputs, or None
if the node is right as it is. It raises `ValueError` if the node cannot be made to run.
"""

from collections.abc import Callable

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.targets import OPSETS, Target
from onnx_ops.passes.repairs import (
    folded_pads,
    fourier_precision,
    group_norm,
    lost_kernels,
    missing_types,
    scatter_race,
    unique_nan,
)

_REPAIRS = fourier_precision, folded_pads, group_norm, lost_kernels, scatter_race, unique_nan
_BY_OPERATOR = {operator: each.rewrite for each in _REPAIRS for operator in each.OPERATORS}


class NoKernelError(ValueError):
    """Its argument is what `repair` returned."""

    def __str__(self) -> str:
        return "; ".join(self.args[0].values())


def repair_reads_sizes(node: ir.Node) -> bool:
    """Tell whether a node may become some that read `Shape`, and so rely on declared sizes."""
    reduces = node.op_type == "ScatterND" and "reduction" in node.attributes
    return reduces or node.op_type in (*group_norm.OPERATORS, *unique_nan.OPERATORS)


def repair(
    model: ir.Model, target: Target, name_of: Callable[[ir.Node], str] = lambda node: node.op_type
) -> dict[str, str]:
    """Rewrite what onnxruntime gets wrong or lacks. Return what is left, with reasons."""
    opset, left = model.opset_imports.get("", 0), {}
    pending = [(node, node) for node in model.graph.all_nodes()] if opset >= OPSETS[0] else []
    for node, origin in pending:
        dtype = missing_types.type_without_kernel(node, opset, target)
        rewrite = missing_types.rewrite if dtype else _BY_OPERATOR.get(node.op_type)
        if rewrite is None or node.domain:
            continue
        try:
            if outputs := rewrite(graph := Graph(opset), node):
                replace_node(node, graph, outputs)
                # What one repair writes may need another.
                pending += ((new, origin) for new in graph.nodes)
        except ValueError as error:
            left[node] = name_of(origin), str(error)
    if left:
        common.RemoveUnusedNodesPass()(model)
    return dict(refusal for node, refusal in left.items() if node.graph is not None)
