"""onnxruntime has no kernel for `GroupNormalization`, and runs ONNX's formula for it.

That takes the variance as mean(x^2) - mean(x)^2, which is noise for data far from zero.
"""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.reductions import normalised_groups
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import cast

OPERATORS = ["GroupNormalization"]


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value] | None:
    x, scale, bias = filter(None, node.inputs)
    if scale.dtype not in (ir.DataType.FLOAT, ir.DataType.FLOAT16):
        return None
    op, groups = graph.op, node.attributes.get_int("num_groups", 1)
    epsilon = node.attributes.get_float("epsilon", 1e-5)
    y = normalised_groups(graph, cast(graph, x, scale.dtype), groups, epsilon)
    # Before opset 21, the scale and the bias are for each group and not for each channel.
    y = op.Reshape(y, vector(graph, [0, op.Shape(scale), -1]))
    y = op.Add(op.Mul(y, op.Unsqueeze(scale, [1])), op.Unsqueeze(bias, [1]))
    return [op.Reshape(y, op.Shape(x))]
