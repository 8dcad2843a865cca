"""LSTM, GRU and simple recurrent layers."""

from typing import Any

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import arange, as_scalar, cast, part
from onnx_ops.graph.values import static_size

# The ONNX operator, Paddle's gates in ONNX's order, and the activation where it is a choice.
_CELLS = {
    "LSTM": ("LSTM", [0, 3, 1, 2], None),
    "GRU": ("GRU", [1, 0, 2], None),
    "RNN_TANH": ("RNN", [0], "Tanh"),
    "RNN_RELU": ("RNN", [0], "Relu"),
}


@mapper("rnn")
def rnn(graph: Graph, op: Op) -> tuple[Any, ...]:
    o = graph.op
    x, states, weights, lengths = op.input(0), op.input(1), op.input(2), op.optional(3)
    op.ignore(4, "seed", "input_size")  # Dropout's state, and a size that the weights repeat.
    if op.attr("dropout_prob") * (not op.attr("is_test")):
        op.refuse("it applies dropout; save the layer in eval mode")
    op_type, gates, activation = op.choice("mode", _CELLS)
    hidden, layers = op.attr("hidden_size"), op.attr("num_layers")
    directions = 1 + op.attr("is_bidirec")
    if len(weights) != 4 * layers * directions or static_size(weights[1], 1) != hidden:
        op.refuse("ONNX has no recurrent layer with a projection")
    attributes = {
        "hidden_size": hidden,
        "direction": "bidirectional" if directions == 2 else "forward",
        **({"activations": [activation] * directions} if activation else {}),
        **({"linear_before_reset": 1} if op_type == "GRU" else {}),
    }
    rows = [gate * hidden + row for gate in gates for row in range(hidden)]

    def stacked(first: int) -> ir.Value:
        each = (o.Unsqueeze(weights[first + 2 * d], [0]) for d in range(directions))
        return o.Gather(o.Concat(*each, axis=0), rows, axis=1)

    lengths = lengths and cast(graph, lengths, ir.DataType.INT32)
    finals = []
    for layer in range(layers):
        # Paddle lists every cell's input and hidden weights, then the biases in the same order.
        weight, bias = 2 * directions * layer, 2 * directions * (layers + layer)
        biases = o.Concat(stacked(bias), stacked(bias + 1), axis=1)
        initial = [part(graph, s, layer * directions, (layer + 1) * directions, 0) for s in states]
        inputs = x, stacked(weight), stacked(weight + 1), biases, lengths, *initial
        y, *final = graph.standard(op_type, *inputs, outputs=1 + len(states), **attributes)
        x = o.Reshape(o.Transpose(y, perm=[0, 2, 1, 3]), [0, 0, directions * hidden])
        finals.append(final)
    results = [o.Concat(*each, axis=0) for each in zip(*finals, strict=True)]
    if lengths is not None:
        # onnxruntime zeroes the state of an empty sequence.
        empty = o.Unsqueeze(o.Equal(lengths, 0), [1])
        results = [o.Where(empty, old, new) for old, new in zip(states, results, strict=True)]
    return x, None, results


@mapper("sequence_mask")
def sequence_mask(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    op.ignore("out_dtype")  # The declared type repeats it.
    lengths = op.input(0)
    width = as_scalar(graph, op.input(1), ir.DataType.INT64)
    longest = cast(graph, o.ReduceMax(lengths, keepdims=0), ir.DataType.INT64)
    known = op.known(1)
    if known is None:
        width = o.Where(o.Less(width, 0), longest, width)
    elif known.item() < 0:
        width = longest
    steps = cast(graph, arange(graph, width), lengths.dtype)
    return cast(graph, o.Less(steps, o.Unsqueeze(lengths, [-1])), op.dtype())
