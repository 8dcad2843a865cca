"""Avoid the dilation and the end pads that older CUDA `AveragePool` kernels silently ignore."""

import onnx_ir as ir

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.targets import OPSETS
from onnx_ops.graph.tensors import cast
from onnx_ops.operators.pooling.average import average_by_taps, average_of_padded
from onnx_ops.passes.pool_forms.blocked import Operator
from onnx_ops.passes.pool_forms.nodes import stated_windows


def make_averages_plain(model: ir.Model) -> None:
    """Rewrite each dilated or unevenly padded average of the kind that the builders emit."""
    opset = model.opset_imports.get("", 0)
    for node in list(model.graph.all_nodes()):
        if opset in OPSETS and (node.domain, node.op_type) == ("", "AveragePool"):
            _rewrite(node, Graph(opset))


def _rewrite(node: ir.Node, graph: Graph) -> None:
    (x,) = node.inputs
    if x is None or x.shape is None or node.attributes.get_int("ceil_mode"):
        return
    windows = stated_windows(node, graph, x)
    if windows is None or x.dtype not in (ir.DataType.FLOAT, ir.DataType.FLOAT16):
        return
    if windows.dilated or any(axis.before != axis.after for axis in windows.axes):
        operator = Operator(node.op_type, node.attributes.get_int("count_include_pad", 0))
        average = average_by_taps if windows.dilated else average_of_padded
        y = average(windows, cast(graph, x, ir.DataType.FLOAT), operator.divisor(windows))
        replace_node(node, graph, [cast(graph, y, x.dtype)])
