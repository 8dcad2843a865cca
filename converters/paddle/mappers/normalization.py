"""Normalisation layers."""

import functools

import onnx_ir as ir

from onnx_ops.converters.paddle.layouts import channel_axis
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.reductions import normalised_groups
from onnx_ops.graph.sizes import size_of
from onnx_ops.graph.tensors import along, cast, fill, move_axis
from onnx_ops.graph.values import axis_of, rank

# Each step of a spectral norm becomes nodes.
_MOST_POWER_STEPS = 200


def _affine(graph: Graph, op: Op, position: int, x: ir.Value, shape: ir.Value) -> list[ir.Value]:
    """Return the scale at `position` and the bias after it, which default to ones and zeros."""
    given = ((op.optional(position), 1), (op.optional(position + 1), 0))
    return [fill(graph, shape, n, x.dtype) if value is None else value for value, n in given]


def _scale_and_shift(graph: Graph, op: Op, x: ir.Value, axis: int) -> ir.Value:
    for op_type, position in (("Mul", 1), ("Add", 2)):
        if (weight := op.optional(position)) is not None:
            x = graph.standard(op_type, x, along(graph, cast(graph, weight, x.dtype), axis, x))
    return x


@mapper("batch_norm", "sync_batch_norm_")
def batch_norm(graph: Graph, op: Op) -> ir.Value:
    op.ignore("momentum")  # It updates the running statistics, which inference leaves alone.
    axis = channel_axis(op.input(0), op.attr("data_format"))
    x, mean, variance = move_axis(graph, op.input(0), axis, 1), op.input(1), op.input(2)
    is_test, trainable, fixed = map(
        op.attr, ("is_test", "trainable_statistics", "use_global_stats")
    )
    if not fixed and (trainable or not is_test):
        # Paddle then normalises by the statistics of the batch at hand.
        others = [0, *range(2, rank(x))]
        mean = graph.op.ReduceMean(x, others, keepdims=0)
        centred = graph.op.Sub(x, along(graph, mean, 1, x))
        variance = graph.op.ReduceMean(graph.op.Mul(centred, centred), others, keepdims=0)
    scale, bias = _affine(graph, op, 3, mean, graph.op.Shape(mean))
    y = graph.op.BatchNormalization(x, scale, bias, mean, variance, epsilon=op.attr("epsilon"))
    return move_axis(graph, y, 1, axis)


@mapper("layer_norm")
def layer_norm(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    axis = axis_of(x, op.attr("begin_norm_axis"))
    shape = graph.op.Shape(x, start=axis)
    scale, bias = (cast(graph, value, x.dtype) for value in _affine(graph, op, 1, x, shape))
    if axis < rank(x) - 1:  # Paddle keeps them flat.
        scale, bias = graph.op.Reshape(scale, shape), graph.op.Reshape(bias, shape)
    return graph.op.LayerNormalization(
        x, scale, bias, axis=axis - rank(x), epsilon=op.attr("epsilon")
    )


@mapper("rms_norm", "fused_rms_norm_quant")
def rms_norm(graph: Graph, op: Op) -> tuple[ir.Value | None, ...]:
    o, x = graph.op, op.input(0)
    # Before Paddle 3.3, `rms_norm` was the name of the fused op.
    if (first := op.attr("begin_norm_axis", None)) is None:
        first, scale, bias, total = -len(op.attr("normalized_shape")), op.optional(1), None, None
    else:
        op.ignore("quant_round_type", "quant_max_bound", "quant_min_bound")
        if op.attr("quant_scale") > 0:
            op.refuse("a quantised result is not supported")
        scale, bias = op.input(3), op.optional(4)
        x = total = functools.reduce(o.Add, filter(None, map(op.optional, (0, 2, 1))))
    first = axis_of(x, first)
    wide = x if x.dtype == ir.DataType.DOUBLE else cast(graph, x, ir.DataType.FLOAT)
    power = o.ReduceMean(o.Mul(wide, wide), list(range(first, rank(x))))
    y = o.Div(wide, o.Sqrt(o.Add(power, op.attr("epsilon"))))
    for op_type, weight in (("Mul", scale), ("Add", bias)):
        if weight is not None:
            weight = o.Reshape(cast(graph, weight, y.dtype), o.Shape(x, start=first))
            y = graph.standard(op_type, y, weight)
    return cast(graph, y, op.dtype()), total


@mapper("instance_norm")
def instance_norm(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    affine = (
        cast(graph, value, x.dtype) for value in _affine(graph, op, 1, x, size_of(graph, x, 1))
    )
    return graph.op.InstanceNormalization(x, *affine, epsilon=op.attr("epsilon"))


@mapper("group_norm")
def group_norm(graph: Graph, op: Op) -> ir.Value:
    axis, groups = channel_axis(op.input(0), op.attr("data_format")), op.attr("groups")
    x = move_axis(graph, op.input(0), axis, 1)
    y = normalised_groups(graph, x, groups, op.attr("epsilon"))
    y = _scale_and_shift(graph, op, graph.op.Reshape(y, graph.op.Shape(x)), 1)
    return move_axis(graph, y, 1, axis)


@mapper("affine_channel")
def affine_channel(graph: Graph, op: Op) -> ir.Value:
    x = op.input(0)
    return _scale_and_shift(graph, op, x, channel_axis(x, op.attr("data_layout")))


@mapper("lrn")
def local_response_norm(graph: Graph, op: Op) -> ir.Value:
    axis, size = channel_axis(op.input(0), op.attr("data_format")), op.attr("n")
    x = move_axis(graph, op.input(0), axis, 1)
    # ONNX divides alpha by the size, and Paddle does not.
    y = graph.op.LRN(
        x, size=size, alpha=op.attr("alpha") * size, beta=op.attr("beta"), bias=op.attr("k")
    )
    return move_axis(graph, y, 1, axis)


@mapper("spectral_norm")
def spectral_norm(graph: Graph, op: Op) -> ir.Value:
    weight, left, right = op.inputs()
    matrix = graph.op.Flatten(move_axis(graph, weight, op.attr("dim"), 0))
    epsilon, steps = op.attr("eps"), op.attr("power_iters")
    if steps > _MOST_POWER_STEPS:
        op.refuse(f"power_iters={steps} is above the limit of {_MOST_POWER_STEPS}")

    def unit(vector: ir.Value) -> ir.Value:
        return graph.op.Div(vector, graph.op.Add(graph.op.ReduceL2(vector), epsilon))

    for _ in range(steps):
        right = unit(graph.op.MatMul(left, matrix))
        left = unit(graph.op.MatMul(matrix, right))
    return graph.op.Div(weight, graph.op.MatMul(left, graph.op.MatMul(matrix, right)))
