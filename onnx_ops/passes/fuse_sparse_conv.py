"""Fold batch norm into a sparse convolution's weights, and fuse its bias, residual add and ReLU."""

from dataclasses import dataclass, replace

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.folding import evaluate
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import constant_of
from onnx_ops.operators.catalog import schema_of
from onnx_ops.operators.sparse_conv.schema import SPARSE_CONV
from onnx_ops.passes.row_counts import RowCounts


@dataclass(frozen=True)
class _Layer:
    """The parts of a SparseConv node that fusing changes. An array is a new constant."""

    weight: ir.Value | np.ndarray
    bias: ir.Value | np.ndarray | None
    residual: ir.Value | None
    activation: str


def fuse_sparse_conv(model: ir.Model) -> None:
    """Absorb into each SparseConv the nodes that follow it, where nothing else reads its result."""
    rows = RowCounts()
    for node in list(model.graph.all_nodes()):
        fused = _fuse_with_input(node, rows)
        rows.visit(fused or node)


def _fuse_with_input(node: ir.Node, rows: RowCounts) -> ir.Node | None:
    """Replace `node`, and the convolution that feeds it, with one convolution, if that is exact."""
    for position, value in enumerate(node.inputs if node.domain == "" else ()):
        conv = None if value is None else value.producer()
        if conv is None or schema_of(conv) is not SPARSE_CONV:
            continue
        result = conv.outputs[0]
        if conv.graph is not node.graph or result.is_graph_output() or len(result.uses()) != 1:
            continue
        if layer := _absorb(_layer_of(conv), node, position, rows):
            return _rewrite(conv, node, layer)
    return None


def _layer_of(conv: ir.Node) -> _Layer:
    weight, bias, residual = [*conv.inputs[2:], None, None][:3]
    assert weight is not None
    return _Layer(weight, bias, residual, conv.attributes.get_string("activation", "none"))


def _absorb(layer: _Layer, node: ir.Node, position: int, rows: RowCounts) -> _Layer | None:
    """Return the layer that also does the work of `node`, whose input `position` it feeds."""
    if node.op_type == "Identity":
        return layer
    if layer.activation != "none":
        return None
    if node.op_type == "Relu":
        return replace(layer, activation="relu")
    shape = layer.weight.shape
    channels = shape[4] if shape is not None and len(shape) == 5 else None
    if layer.residual is not None or not isinstance(channels, int):
        return None
    with np.errstate(all="ignore"):
        if affine := _affine_of(node, position, channels):
            return _fold(layer, *affine)
    if node.op_type == "Add":
        result, other = node.inputs[position], node.inputs[1 - position]
        assert result is not None and other is not None
        # Add broadcasts, and the kernel does not.
        if list(other.shape or ())[1:] == [channels] and rows.same(result, other):
            return replace(layer, residual=other)
    return None


def _affine_of(node: ir.Node, position: int, channels: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the scale and shift that `node` applies to each channel, if that is all it does."""
    if node.op_type not in ("BatchNormalization", "Add", "Sub", "Mul", "Div"):
        return None
    operands = []
    for value in (*node.inputs[:position], *node.inputs[position + 1 :]):
        array = constant_of(value)
        if array is None or array.shape not in ((), (1,), (1, 1), (channels,), (1, channels)):
            return None
        operands.append(np.broadcast_to(array.astype(np.float64).ravel(), channels))
    ones, zeros = np.ones(channels), np.zeros(channels)
    match node.op_type, position:
        case "BatchNormalization", 0 if not node.attributes.get_int("training_mode", 0):
            gain, offset, mean, variance = operands
            scale = gain / np.sqrt(variance + node.attributes.get_float("epsilon", 1e-5))
            return scale, offset - mean * scale
        case "Add", _:
            return ones, operands[0]
        case "Sub", 0:
            return ones, -operands[0]
        case "Mul", _:
            return operands[0], zeros
        case "Div", 0:
            return 1 / operands[0], zeros
    return None


def _fold(layer: _Layer, scale: np.ndarray, shift: np.ndarray) -> _Layer | None:
    bias = np.zeros_like(shift) if layer.bias is None else _contents_of(layer.bias)
    if bias is None or bias.shape != shift.shape:
        return None
    folded = {"bias": (bias * scale + shift).astype(np.float32)}
    if (scale != 1).any():
        if (weight := _contents_of(layer.weight)) is None:
            return None
        folded["weight"] = (weight * scale).astype(np.float32, order="C")
    # Infinite weights would turn sums into NaN.
    if not all(np.isfinite(array).all() for array in folded.values()):
        return None
    return replace(layer, **folded)


def _contents_of(value: ir.Value | np.ndarray | None) -> np.ndarray | None:
    """Return a constant, also one that a converter left in its framework's layout."""
    if not isinstance(value, ir.Value):
        return value
    node = value.producer()
    if node is None or node.domain != "" or node.op_type not in ("Transpose", "Unsqueeze"):
        return constant_of(value)
    return evaluate(node, _contents_of)


def _rewrite(conv: ir.Node, absorbed: ir.Node, layer: _Layer) -> ir.Node:
    # The new node goes where the absorbed one was, so that its residual is ready.
    graph = Graph()
    weight, bias = (
        graph.constant(each) if isinstance(each, np.ndarray) else each
        for each in (layer.weight, layer.bias)
    )
    shape = conv.outputs[0].shape
    results = graph.custom(
        SPARSE_CONV,
        [*conv.inputs[:2], weight, bias, layer.residual, *conv.inputs[5:]],
        [None if shape is None else list(shape)],
        activation=None if layer.activation == "none" else layer.activation,
    )
    fused = graph.nodes[-1]
    fused.name = conv.name
    fused.metadata_props.update(conv.metadata_props)
    replace_node(absorbed, graph, results)
    assert conv.graph is not None
    conv.graph.remove(conv, safe=True)
    return fused
