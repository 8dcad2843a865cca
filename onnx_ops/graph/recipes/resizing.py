"""Antialiased resizing."""

from typing import Any

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph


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
