"""Functions that ONNX has no operator for, and that both Paddle and torch define alike."""

import math
import sys
from collections.abc import Callable
from typing import Any

import onnx_ir as ir

from onnx_ops.graph import Graph
from onnx_ops.inference import dims_of


def is_float(x: ir.Value) -> bool:
    return x.dtype is not None and x.dtype.is_floating_point()


def truncate(graph: Graph, x: ir.Value) -> ir.Value:
    if not is_float(x):
        return x
    return graph.op.Where(graph.op.Less(x, 0), graph.op.Ceil(x), graph.op.Floor(x))


def _crosses_zero(graph: Graph, rest: ir.Value, divisor: ir.Value) -> ir.Value:
    """Tell where a remainder of truncating division is not also that of flooring division."""
    signs_differ = graph.op.Xor(graph.op.Less(rest, 0), graph.op.Less(divisor, 0))
    return graph.op.And(signs_differ, graph.op.Not(graph.op.Equal(rest, 0)))


def remainder(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    if not is_float(x):
        return graph.op.Mod(x, y)
    rest = graph.op.Mod(x, y, fmod=1)
    return graph.op.Where(_crosses_zero(graph, rest, y), graph.op.Add(rest, y), rest)


def floor_divide(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    o = graph.op
    if not is_float(x):
        return o.Div(o.Sub(x, o.Mod(x, y)), y)
    # Python's rule: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
    rest = o.Mod(x, y, fmod=1)
    quotient = o.Round(o.Div(o.Sub(x, rest), y))
    floored = o.Sub(quotient, o.Cast(_crosses_zero(graph, rest, y), to=x.dtype))
    return o.Where(o.Equal(y, 0), o.Div(x, y), floored)


def logarithm(graph: Graph, x: ir.Value, base: int) -> ir.Value:
    """In double, so that powers of the base give whole numbers, which a floor often follows."""
    return graph.op.Div(graph.op.Log(graph.op.Cast(x, to=ir.DataType.DOUBLE)), math.log(base))


def _near_zero(graph: Graph, x: ir.Value, near: ir.Value, far: ir.Value) -> ir.Value:
    return graph.op.Where(graph.op.Less(graph.op.Abs(x), 0.5), near, far)


def log1p(graph: Graph, x: ir.Value) -> ir.Value:
    total = graph.op.Add(x, 1)
    plain = graph.op.Log(total)
    rounding_error = graph.op.Sub(graph.op.Sub(total, 1), x)
    return _near_zero(graph, x, graph.op.Sub(plain, graph.op.Div(rounding_error, total)), plain)


def expm1(graph: Graph, x: ir.Value) -> ir.Value:
    half = graph.op.Tanh(graph.op.Mul(x, 0.5))
    precise = graph.op.Div(graph.op.Add(half, half), graph.op.Sub(1, half))
    return _near_zero(graph, x, precise, graph.op.Sub(graph.op.Exp(x), 1))


def log_sigmoid(graph: Graph, x: ir.Value) -> ir.Value:
    return graph.op.Neg(graph.op.Softplus(graph.op.Neg(x)))


def log_add_exp(graph: Graph, x: ir.Value, y: ir.Value) -> ir.Value:
    o = graph.op
    # Two equal infinities would be NaN apart.
    gap = o.Where(o.Equal(x, y), 0, o.Abs(o.Sub(x, y)))
    return o.Add(o.Max(x, y), o.Softplus(o.Neg(gap)))


def sign_bit(graph: Graph, x: ir.Value) -> ir.Value:
    # The reciprocal tells -0 from 0.
    return graph.op.Or(graph.op.Less(x, 0), graph.op.Less(graph.op.Reciprocal(x), 0))


def atan2(graph: Graph, y: ir.Value, x: ir.Value) -> ir.Value:
    o = graph.op
    at_origin = o.And(o.Equal(y, 0), o.Equal(x, 0))
    angle = o.Atan(o.Where(at_origin, y, o.Div(y, x)))
    turned = o.Where(sign_bit(graph, y), o.Sub(angle, math.pi), o.Add(angle, math.pi))
    return o.Where(sign_bit(graph, x), turned, angle)


def extreme(graph: Graph, op_type: str, x: ir.Value, axes: list[int], keep: bool) -> ir.Value:
    """`ReduceMax` or `ReduceMin`, with NaN for a result that covers one. Runtimes may skip it."""
    result = graph.standard(op_type, x, axes, keepdims=int(keep))
    if not is_float(x):
        return result
    total = graph.op.ReduceSum(graph.op.Abs(x), axes, keepdims=int(keep))
    return graph.op.Where(graph.op.IsNaN(total), total, result)


def sort_keys(graph: Graph, x: ir.Value) -> ir.Value:
    """Return values in the order of `x`, where NaN, which ONNX gives no order, is the largest."""
    if not is_float(x):
        return graph.op.Cast(x, to=ir.DataType.INT64)
    wide = graph.op.Cast(x, to=ir.DataType.DOUBLE)
    return graph.op.Where(graph.op.IsNaN(wide), math.inf, graph.op.Min(wide, sys.float_info.max))


def _running(
    graph: Graph, x: ir.Value, axis: int, start: float, combine: Callable[..., ir.Value]
) -> ir.Value:
    """Return `combine(graph, so_far, element)` after each element along an axis."""
    rank = len(dims_of(x, "Scan"))
    if rank == 0:
        return x
    axis %= rank
    # onnxruntime's Scan crashes on an empty tensor, so an empty axis gets one element meanwhile.
    sizes, origin = graph.op.Shape(x), graph.constant([0] * rank)
    filler = graph.op.Cast(graph.op.Equal(sizes, 0), to=ir.DataType.INT64)
    x = graph.op.Pad(x, graph.op.Concat(origin, filler, axis=0))
    step, shape = Graph(graph.opset, "step"), [None] * (rank - 1)
    state = [ir.Value(type=x.type, shape=ir.Shape(shape)) for _ in range(2)]
    step.inputs += state
    result = combine(step, *state)
    rest = graph.op.Concat(graph.op.Shape(x, end=axis), graph.op.Shape(x, start=axis + 1), axis=0)
    first = graph.op.Expand(graph.constant(start, x.dtype), rest)
    last, results = graph.op.Scan(
        first,
        x,
        body=step.to_ir([result, result]),
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_output_axes=[axis],
        outputs=2,
    )
    last.type, results.type, results.shape = x.type, x.type, ir.Shape([None] * rank)
    return graph.op.Slice(results, origin, sizes)


def cumulative_product(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    return _running(graph, x, axis, 1, lambda step, a, b: step.op.Mul(a, b))


def log_cumsum_exp(graph: Graph, x: ir.Value, axis: int) -> ir.Value:
    return _running(graph, x, axis, -math.inf, log_add_exp)


def scatter_reduce(
    graph: Graph,
    x: ir.Value,
    axis: int,
    index: ir.Value,
    values: ir.Value,
    reduction: str | None,
    include_self: bool,
) -> ir.Value:
    """`ScatterElements`, also for "mean", and for `values` that are larger than `index`."""
    o = graph.op

    def full(number: int, like: ir.Value) -> ir.Value:
        return o.Expand(graph.constant(number, x.dtype), o.Shape(like))

    if reduction == "mean":
        if not is_float(x):
            raise ValueError("the mean of integers is not supported")
        total, count = (
            scatter_reduce(graph, start, axis, index, added, "add", include_self)
            for start, added in ((x, values), (full(1, x), full(1, index)))
        )
        return o.Div(total, count)
    values = o.Slice(values, [0] * len(dims_of(x, "scatter")), o.Shape(index))
    if reduction and not include_self:
        # Start from the reduction's neutral element. For an extreme, any of the values will do.
        neutral = {"add": 0, "mul": 1}.get(reduction)
        first = values if neutral is None else full(neutral, index)
        x = o.ScatterElements(x, index, first, axis=axis)
    return o.ScatterElements(x, index, values, axis=axis, reduction=reduction)


def _filter(o: Any, distance: ir.Value, mode: str) -> ir.Value:
    if mode == "linear":
        return o.Relu(o.Sub(1, distance))
    # Keys' cubic with a = -0.5.
    near = o.Add(o.Mul(o.Mul(distance, distance), o.Sub(o.Mul(distance, 1.5), 2.5)), 1)
    left = o.Relu(o.Sub(2, distance))
    far = o.Mul(o.Mul(left, left), o.Mul(o.Sub(1, distance), 0.5))
    return o.Where(o.Less(distance, 1), near, far)


def resize_antialiased(
    graph: Graph, x: ir.Value, mode: str, sizes: ir.Value, scales: ir.Value | None, corners: bool
) -> ir.Value:
    """Resize the last two of four axes to `sizes`, with a "linear" or "cubic" filter."""
    o = graph.op
    if scales is None and not corners:
        shape = o.Concat(o.Shape(x, end=2), sizes, axis=0)
        options = {"antialias": 1, "cubic_coeff_a": -0.5, "exclude_outside": 1}
        return o.Resize(x, None, None, shape, mode=mode, **options)
    # `Resize` has no such spacing of the samples, so each axis is a product with its weights.
    old, new = (o.Cast(each, to=ir.DataType.DOUBLE) for each in (o.Shape(x, start=2), sizes))
    if corners:
        steps = o.Where(o.Greater(new, 1), o.Div(o.Sub(old, 1), o.Sub(new, 1)), 0)
    else:
        steps = o.Where(o.Equal(old, new), 1, o.Div(1, o.Cast(scales, to=ir.DataType.DOUBLE)))
    for position in (1, 0):
        step = o.Gather(steps, position)
        pixels, samples = (o.Range(0.5, o.Gather(each, position), 1) for each in (old, new))
        offsets = o.Sub(pixels, o.Unsqueeze(o.Mul(samples, step), [1]))
        weights = _filter(o, o.Div(o.Abs(offsets), o.Max(step, 1)), mode)
        weights = o.Cast(o.Div(weights, o.ReduceSum(weights, [1])), to=x.dtype)
        x = o.MatMul(x, o.Transpose(weights)) if position else o.MatMul(weights, x)
    return x
