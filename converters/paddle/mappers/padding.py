"""Padding."""

import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import before_unsqueeze
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import as_scalar
from onnx_ops.graph.values import constant_of

_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@mapper("pad")
def pad(graph: Graph, op: Op) -> ir.Value:
    x, pairs = op.input(0), op.attr("paddings")
    value = as_scalar(graph, op.input(1), x.dtype) if op.input_count > 1 else op.attr("pad_value")
    return graph.op.Pad(x, pairs[::2] + pairs[1::2], value)


@mapper("pad3d")
def pad3d(graph: Graph, op: Op) -> ir.Value:
    x, mode, value = op.input(0), op.choice("mode", _MODES), op.attr("pad_value")
    if mode == "wrap" and graph.opset < 19:
        op.refuse("circular padding needs opset 19 or later")
    value = value if mode == "constant" else None
    # Paddle lists the pads from the last spatial axis to the first; 6 is a zero that we append.
    sources = op.choice("data_format", {"NCDHW": [6, 6, 4, 2, 0], "NDHWC": [6, 4, 2, 0, 6]})
    pads = vector(graph, [vector(graph, op.input(1)), 0, 0])
    known, unsqueezed = constant_of(pads), before_unsqueeze(x)
    added: list[int] = []
    # Padding the lower rank directly lets onnxruntime fold it into a convolution.
    if (
        known is not None
        and unsqueezed
        and not any(known[sources[a] : sources[a] + 2].any() for a in unsqueezed[1])
    ):
        x, added = unsqueezed
    starts = [source for axis, source in enumerate(sources) if axis not in added]
    y = graph.op.Pad(x, graph.op.Gather(pads, starts + [n + 1 for n in starts]), value, mode=mode)
    return graph.op.Unsqueeze(y, added) if added else y
