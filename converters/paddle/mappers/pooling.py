"""Dense pooling. Paddle saves 1D pooling as 2D with a height of 1."""

import math
from typing import Any

import onnx_ir as ir

import onnx_ops
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.values import rank
from onnx_ops.operators.pooling.average import lp_pool


def _sizes(graph: Graph, op: Op, position: int) -> list[Any]:
    """Return one size for each of the two spatial axes, from an input that may vary."""
    if op.known(position) is not None:
        return op.ints(position)
    sizes = vector(graph, op.input(position))
    return [graph.op.Gather(sizes, axis) for axis in (-2, -1)]


def _data_format(op: Op) -> str | None:
    saved = op.attr("data_format")
    # Paddle takes every other spelling, such as an old model's "AnyLayout", as channels first.
    if saved not in ("NHWC", "NDHWC"):
        op.require("data_format", "NCHW", "NCDHW", "AnyLayout")
        return None
    return "NHWC" if rank(op.input(0)) == 4 else "NDHWC"


def _window(op: Op, kernel_size: list[int]) -> dict[str, Any]:
    paddings = {"EXPLICIT": op.attr("paddings"), "SAME": "SAME", "VALID": "VALID"}
    op.require("padding_algorithm", *paddings)
    return {
        "kernel_size": kernel_size,
        "stride": op.attr("strides"),
        "padding": paddings[op.attr("padding_algorithm", "EXPLICIT")],
        "ceil_mode": op.attr("ceil_mode", False),
        "dilation": op.attr("dilations", 1),
    }


def _output_size(op: Op, kernel_size: list[Any]) -> Any:
    """Return the size that a global or adaptive pool gives, or None for any other pool."""
    is_global, adaptive = op.attr("global_pooling"), op.attr("adaptive", False)
    if not is_global and not adaptive:
        return None
    op.require("dilations", [1] * (rank(op.input(0)) - 2))
    op.ignore("strides", "paddings", "padding_algorithm", "ceil_mode", "exclusive")
    if is_global:
        # Paddle sets the kernel to the input's size, which an adaptive pool then keeps.
        return [None] * (rank(op.input(0)) - 2) if adaptive else 1
    return kernel_size


@mapper("pool2d", "pool3d")
def pool(graph: Graph, op: Op) -> ir.Value:
    x, data_format = op.input(0), _data_format(op)
    is_max = op.choice("pooling_type", {"max": True, "avg": False})
    kernel_size = _sizes(graph, op, 1) if op.name == "pool2d" else op.attr("kernel_size")
    if is_max and op.attr("adaptive"):
        op.refuse("Paddle's own result is wrong for adaptive max pooling in this op")
    if (size := _output_size(op, kernel_size)) is not None:
        adaptive_pool = onnx_ops.adaptive_max_pool if is_max else onnx_ops.adaptive_avg_pool
        return adaptive_pool(graph, x, size, data_format=data_format)
    window = _window(op, op.ints(1) if op.name == "pool2d" else kernel_size)
    exclusive = op.attr("exclusive")
    if is_max:
        return onnx_ops.max_pool(graph, x, **window, data_format=data_format)
    return onnx_ops.avg_pool(graph, x, **window, exclusive=exclusive, data_format=data_format)


@mapper("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(graph: Graph, op: Op) -> Any:
    x, kernel_size = op.input(0), op.attr("kernel_size")
    if (size := _output_size(op, kernel_size)) is not None:
        return onnx_ops.adaptive_max_pool(graph, x, size, op.is_used(1))
    if len(op.attr("paddings")) != len(kernel_size):
        op.refuse(f"Paddle cannot return a mask with the uneven paddings {op.attr('paddings')}")
    return onnx_ops.max_pool(graph, x, **_window(op, kernel_size), return_mask=op.is_used(1))


@mapper("lp_pool2d")
def lp_pool2d(graph: Graph, op: Op) -> ir.Value:
    op.require("pooling_type", "lp")
    op.require("global_pooling", False)
    op.require("adaptive", False)
    op.ignore("exclusive")
    x, norm_type = op.input(0), op.attr("norm_type")
    window = _window(op, op.attr("kernel_size"))
    window["data_format"] = _data_format(op)
    if norm_type == math.inf:
        return onnx_ops.max_pool(graph, x, **window)
    return lp_pool(graph, x, norm_type, **window)


@mapper("unpool", "unpool3d")
def unpool(graph: Graph, op: Op) -> ir.Value:
    # Paddle has already turned the window into the output's size.
    op.ignore("ksize", "strides", "padding", "paddings", "dilations")
    op.require("data_format", "NCHW", "NCDHW")
    size = _sizes(graph, op, 2) if op.name == "unpool" else op.attr("output_size")
    if any(isinstance(each, int) and each < 1 for each in size):
        op.refuse(f"Paddle saved the output size {size}; at a dynamic size, give it output_size")
    return onnx_ops.max_unpool(graph, op.input(0), op.input(1), 1, output_size=size)
