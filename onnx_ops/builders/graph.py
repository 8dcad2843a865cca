"""The graph that users build models with."""

from collections.abc import Mapping

import onnx
import onnx_ir as ir

from onnx_ops.graph import nodes
from onnx_ops.graph.targets import DEFAULT_OPSET, Target, check_opset
from onnx_ops.passes.pipeline import finalize
from onnx_ops.patches import working_on_graphs


class Graph(nodes.Graph):
    """`graph.op.Relu(x)` adds a standard operator; the builders add everything else."""

    def __init__(self, opset: int = DEFAULT_OPSET, name: str = "main") -> None:
        super().__init__(check_opset(opset), name)

    @working_on_graphs()
    def build(self, outputs: Mapping[str, ir.Value], target: Target = "cpu") -> onnx.ModelProto:
        """Return the finished model, with these named outputs. This uses the `Graph` up."""
        return ir.serde.serialize_model(finalize(self.to_model(outputs), target))
