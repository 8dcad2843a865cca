"""Convolutions, their transposes, and sliding blocks. Paddle runs 1D layers as 2D."""

from typing import Any

import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import channel_axis
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import length, size_of, sizes_of, vector
from onnx_ops.graph.tensors import arange, move_axis
from onnx_ops.graph.values import constant_of, rank, static_size
from onnx_ops.operators.sliding import Axis


def _kernel(op: Op, weight: ir.Value) -> list[int]:
    sizes = [static_size(weight, axis) for axis in range(2, rank(weight))]
    if None in sizes:
        op.refuse("the kernel's size must be static")
    return [size or 0 for size in sizes]


def _padding(graph: Graph, op: Op, x: ir.Value, weight: ir.Value) -> tuple[ir.Value, list[int]]:
    """Return the pads, starts then ends, and the dilations, for a channels-first input."""
    given, dilations, count = op.attr("paddings"), op.attr("dilations"), rank(x) - 2
    explicit = given * 2 if len(given) == count else given[::2] + given[1::2]
    pads = op.choice(
        "padding_algorithm", {"EXPLICIT": explicit, "VALID": [0] * 2 * count, "SAME": None}
    )
    if pads is not None:
        return graph.constant(pads), dilations
    # With SAME, Paddle drops the dilation.
    windows = zip(
        _kernel(op, weight), op.attr("strides"), sizes_of(graph, x, op.name)[2:], strict=True
    )
    axes = [Axis(kernel, stride).padded_same(size) for kernel, stride, size in windows]
    return vector(graph, [*(a.before for a in axes), *(a.after for a in axes)]), [1] * count


@mapper("conv2d", "depthwise_conv2d", "conv3d")
def convolution(graph: Graph, op: Op) -> ir.Value:
    axis = channel_axis(op.input(0), op.attr("data_format"))
    x, weight, strides = move_axis(graph, op.input(0), axis, 1), op.input(1), op.attr("strides")
    pads, dilations = _padding(graph, op, x, weight)
    padding: dict[str, Any] = {}
    if (known := constant_of(pads)) is not None:
        padding["pads"] = known.tolist()
    elif all(size >= stride for size, stride in zip(_kernel(op, weight), strides, strict=True)):
        # onnxruntime gets this wrong only with dilation, or a stride above the kernel.
        padding["auto_pad"] = "SAME_UPPER"
    else:
        x = graph.op.Pad(x, pads, None, list(range(2, rank(x))))
    y = graph.op.Conv(
        x, weight, strides=strides, dilations=dilations, group=op.attr("groups"), **padding
    )
    return move_axis(graph, y, 1, axis)


@mapper("conv2d_transpose", "depthwise_conv2d_transpose", "conv3d_transpose")
def transposed_convolution(graph: Graph, op: Op) -> ir.Value:
    axis = channel_axis(op.input(0), op.attr("data_format"))
    x, weight, strides = move_axis(graph, op.input(0), axis, 1), op.input(1), op.attr("strides")
    pads, dilations = _padding(graph, op, x, weight)
    count = rank(x) - 2
    starts, ends = graph.op.Slice(pads, [0], [count]), graph.op.Slice(pads, [count], [2 * count])
    extra = graph.constant(op.attr("output_padding") or [0] * count)
    wanted = vector(graph, op.input(2) if op.input_count > 2 else op.attr("output_size"))
    if static_size(wanted, 0) != 0:
        spans = [d * (size - 1) + 1 for d, size in zip(dilations, _kernel(op, weight), strict=True)]
        whole = graph.op.Add(
            graph.op.Mul(graph.op.Sub(graph.op.Shape(x, start=2), 1), strides), spans
        )
        extra = graph.op.Sub(graph.op.Add(wanted, graph.op.Add(starts, ends)), whole)
    options = {"strides": strides, "dilations": dilations, "group": op.attr("groups")}
    known_pads, known_extra = constant_of(pads), constant_of(extra)
    if known_pads is not None and known_extra is not None and (known_extra < strides).all():
        y = graph.op.ConvTranspose(
            x, weight, pads=known_pads.tolist(), output_padding=known_extra.tolist(), **options
        )
    else:
        # Negative pads crop.
        margins = graph.op.Concat(graph.op.Neg(starts), graph.op.Sub(extra, ends), axis=0)
        y = graph.op.Pad(
            graph.op.ConvTranspose(x, weight, **options), margins, None, list(range(2, rank(x)))
        )
    return move_axis(graph, y, 1, axis)


@mapper("unfold")
def unfold(graph: Graph, op: Op) -> ir.Value:
    x = graph.op.Pad(op.input(0), op.attr("paddings"), None, [2, 3])
    (height, width), strides, dilations = map(op.attr, ("kernel_sizes", "strides", "dilations"))
    for axis, size in ((3, width), (2, height)):
        taps = arange(graph, size, dilations[axis - 2])
        limit = graph.op.Sub(length(graph, x, axis), (size - 1) * dilations[axis - 2])
        origins = graph.op.Range(0, limit, strides[axis - 2])
        x = graph.op.Gather(x, graph.op.Add(graph.op.Unsqueeze(taps, [1]), origins), axis=axis)
    rows = graph.op.Mul(size_of(graph, x, 1), height * width)
    return graph.op.Reshape(
        graph.op.Transpose(x, perm=[0, 1, 2, 4, 3, 5]), vector(graph, [0, rows, -1])
    )


@mapper("fold")
def fold(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Col2Im(
        op.input(0),
        op.attr("output_sizes"),
        op.attr("kernel_sizes"),
        strides=op.attr("strides"),
        pads=op.attr("paddings"),
        dilations=op.attr("dilations"),
    )
