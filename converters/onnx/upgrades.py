"""The upgrades that onnx's version converter refuses or gets wrong."""

from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import constant_of, dims_of

Upgrade = Callable[[Graph, ir.Node], ir.Value]

_BINARY = {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less"}


def upgrade_for(node: ir.Node, old: int, new: int) -> Upgrade | None:
    """Return our own way between two versions of a node's operator, if it needs one."""
    attributes = attributes_of(node)
    match node.op_type:
        case "Clip" if old < 11:
            return _clip
        case "Pad" if 2 <= old < 11:
            return _pad
        case "Resize" if old == 10 and attributes.get("mode", "nearest") == "nearest":
            return _nearest_resize
        case "Resize" if attributes.get("coordinate_transformation_mode") == "tf_half_pixel_for_nn":
            return _tensorflow_resize
        case "BatchNormalization" if old < 14 and len(node.outputs) > 1:
            raise ValueError("it is in training mode; export the model for inference")
        case "BatchNormalization" if old == 7 and attributes.get("spatial") == 0:
            return _elementwise_batch_norm
        case "GroupNormalization" if old < 21 <= new:
            return _group_norm
        case "Scan":
            raise ValueError("its batch axis and sequence lengths were removed in opset 9")
        case "Gemm" if old < 7:
            return _gemm
        case "PRelu" if old < 7:
            return _prelu
        case op_type if op_type in _BINARY and old < 7:
            return _binary
    return None


def _clip(graph: Graph, node: ir.Node) -> ir.Value:
    (x,) = node.inputs
    # A bound beyond float16 becomes an infinity.
    with np.errstate(over="ignore"):
        return graph.op.Clip(x, *map(node.attributes.get_float, ("min", "max")))


def _pad(graph: Graph, node: ir.Node) -> ir.Value:
    (x,), attributes = node.inputs, attributes_of(node)
    pads, fill = attributes.get("pads"), attributes.get("value")
    return graph.op.Pad(x, pads, fill, mode=attributes.get("mode"))


def _nearest_resize(graph: Graph, node: ir.Node) -> ir.Value:
    """Opset 10 rounds down along axes that grow, and up along those that shrink."""
    x, scales = node.inputs
    known = constant_of(scales)

    def resize(x: ir.Value | None, scales: ir.Value | None, rounding: str) -> ir.Value:
        return graph.op.Resize(
            x, None, scales, coordinate_transformation_mode="asymmetric", nearest_mode=rounding
        )

    if known is not None and ((known >= 1).all() or (known <= 1).all()):
        return resize(x, scales, "floor" if (known >= 1).all() else "ceil")
    smaller = resize(x, graph.op.Min(scales, 1.0), "ceil")
    return resize(smaller, graph.op.Max(scales, 1.0), "floor")


def _tensorflow_resize(graph: Graph, node: ir.Node) -> ir.Value:
    """Rounding (x + 0.5) / scale down is rounding (x + 0.5) / scale - 0.5 to the nearest."""
    attributes = attributes_of(node)
    if (attributes.get("mode", "nearest"), attributes.get("nearest_mode")) != ("nearest", "floor"):
        raise ValueError("tf_half_pixel_for_nn has a later equivalent only for nearest and floor")
    x, _, scales, *sizes = node.inputs
    return graph.op.Resize(
        x,
        None,
        None if any(sizes) else scales,
        *sizes,
        coordinate_transformation_mode="half_pixel",
        nearest_mode="round_prefer_ceil",
    )


def _elementwise_batch_norm(graph: Graph, node: ir.Node) -> ir.Value:
    op, (x, *statistics) = graph.op, node.inputs
    flat = (op.Reshape(value, [-1]) for value in statistics)
    y = op.BatchNormalization(op.Flatten(x), *flat, **attributes_of(node, "spatial"))
    return op.Reshape(y, op.Shape(x))


def _group_norm(graph: Graph, node: ir.Node) -> ir.Value:
    """The scale and bias were for each group, and are now for each channel."""
    op, (x, scale, bias) = graph.op, node.inputs
    group_size = op.Div(op.Shape(x, start=1, end=2), [node.attributes.get_int("num_groups", 1)])
    repeated = (op.Expand(op.Unsqueeze(value, [1]), group_size) for value in (scale, bias))
    return op.GroupNormalization(x, *(op.Reshape(v, [-1]) for v in repeated), **attributes_of(node))


def _gemm(graph: Graph, node: ir.Node) -> ir.Value:
    return graph.op.Gemm(*node.inputs, **attributes_of(node, "broadcast"))


def _aligned(graph: Graph, node: ir.Node, axis: int) -> ir.Value:
    """Return the second input, shaped to line up with the first from `axis` on."""
    a, b = node.inputs
    if a is None or b is None:
        raise ValueError("it lacks an input")
    rank = len(dims_of(a, node.op_type))
    trailing = rank - (axis + rank if axis < 0 else axis) - len(dims_of(b, node.op_type))
    return graph.op.Unsqueeze(b, list(range(-trailing, 0))) if trailing > 0 else b


def _prelu(graph: Graph, node: ir.Node) -> ir.Value:
    """A vector of slopes was for the channels."""
    x, slope = node.inputs
    per_channel = slope is not None and len(dims_of(slope, node.op_type)) == 1
    return graph.op.PRelu(x, _aligned(graph, node, 1) if per_channel else slope)


def _binary(graph: Graph, node: ir.Node) -> ir.Value:
    a, b = node.inputs
    axis = node.attributes.get_int("axis") if node.attributes.get_int("broadcast") else None
    return graph.standard(node.op_type, a, b if axis is None else _aligned(graph, node, axis))
