"""The dense ops that become onnx-ops' own operators."""

import onnx_ir as ir

import onnx_ops
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph


@mapper("mode")
def mode(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    return tuple(onnx_ops.mode(graph, op.input(0), op.attr("axis"), op.attr("keepdim")))


@mapper("pixel_shuffle", "pixel_unshuffle")
def shuffle(graph: Graph, op: Op) -> ir.Value:
    factor = op.attr("upscale_factor" if op.name == "pixel_shuffle" else "downscale_factor")
    return getattr(onnx_ops, op.name)(graph, op.input(0), factor, op.attr("data_format"))
