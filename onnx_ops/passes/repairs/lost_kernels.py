"""Opset 22 gave these operators a new version, for which onnxruntime has no kernel."""

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph

OPERATORS = [
    *("Bernoulli", "GlobalLpPool", "MaxRoiPool", "Multinomial", "RoiAlign"),
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
]
LAST_OPSET = 21


def rewrite(graph: Graph, node: ir.Node) -> None:
    if graph.opset > LAST_OPSET:
        raise ValueError(f"onnxruntime has {node.op_type} only up to opset {LAST_OPSET}")
