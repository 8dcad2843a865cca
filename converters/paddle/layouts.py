"""Where Paddle puts the channels, and how it runs a layer at a higher rank."""

import onnx_ir as ir

from onnx_ops.graph.values import axis_of, constant_of, rank


def channel_axis(x: ir.Value, data_format: str) -> int:
    if data_format in ("NC", "NCL", "NCW", "NCHW", "NCDHW", "AnyLayout", "Undefined(AnyLayout)"):
        return min(1, rank(x) - 1)
    if data_format in ("NLC", "NWC", "NHWC", "NDHWC"):
        return rank(x) - 1
    raise ValueError(f"data_format {data_format!r} is unknown")


def before_unsqueeze(x: ir.Value) -> tuple[ir.Value, list[int]] | None:
    """Return the input and axes of the `Unsqueeze` that made a value, if one did.

    Paddle runs its 1D and 2D layers on ops of a higher rank, between an unsqueeze and a squeeze.
    """
    node = x.producer()
    if node is None or node.op_type != "Unsqueeze":
        return None
    source, axes = node.inputs[0], constant_of(node.inputs[1])
    if source is None or axes is None:
        return None
    return source, sorted(axis_of(x, int(axis)) for axis in axes.flat)
