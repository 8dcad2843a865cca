"""Reads the windows of a `MaxPool` or `AveragePool` node, before ceil mode extends them."""

from dataclasses import replace

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import sizes_of
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis


def stated_axes(node: ir.Node) -> list[Axis]:
    kernels = node.attributes["kernel_shape"].as_ints()
    rank, ints = len(kernels), node.attributes.get_ints
    strides, dilations = (ints(name) or [1] * rank for name in ("strides", "dilations"))
    pads = ints("pads") or [0] * (2 * rank)
    return [
        Axis(*each) for each in zip(kernels, strides, dilations, pads, pads[rank:], strict=False)
    ]


def stated_windows(node: ir.Node, graph: Graph, x: ir.Value) -> Windows | None:
    sizes, axes = sizes_of(graph, x, node.op_type), stated_axes(node)
    if len(axes) != len(sizes) - 2:
        return None
    auto_pad = node.attributes.get_string("auto_pad", "NOTSET")
    if auto_pad in ("SAME_UPPER", "SAME_LOWER"):
        # Here onnxruntime departs from the standard, so no rewrite could agree with both.
        if any(axis.dilation > 1 or axis.stride > axis.kernel for axis in axes):
            return None
        axes = [axis.padded_same(size) for axis, size in zip(axes, sizes[2:], strict=True)]
    if auto_pad == "SAME_LOWER":
        axes = [replace(axis, before=axis.after, after=axis.before) for axis in axes]
    return Windows(graph, sizes, axes)
