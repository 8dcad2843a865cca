"""Pixel shuffle and unshuffle: one transpose, which is the same for both layouts.

With the leading dimensions merged into the first, and (i, j) the position within a block:

    layout   packed              spread
    NCHW     [C, i, j, H, W]     [C, H, i, W, j]
    NHWC     [H, W, C, i, j]     [H, i, W, j, C]
"""

from collections.abc import Sequence
from typing import Any

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.graph.sizes import vector, volume
from onnx_ops.graph.tensors import reshape
from onnx_ops.graph.values import static_size
from onnx_ops.operators.body import Body, SpecialisedBody, body_of
from onnx_ops.operators.pixel_shuffle.schema import MAX_FACTOR, PIXEL_SHUFFLE, PIXEL_UNSHUFFLE

# For each layout, positions in (C, H, W, factor).
_IMAGE = [[0, 1, 2], [1, 2, 0]]
_PACKED = [[0, 3, 3, 1, 2], [1, 2, 0, 3, 3]]
_SPREAD = [[0, 1, 3, 2, 3], [1, 3, 2, 3, 0]]
# What onnxruntime 1.20 has kernels for.
_SPACE_TO_DEPTH_TYPES = (DataType.FLOAT, DataType.DOUBLE)
_DEPTH_TO_SPACE_TYPES = (*_SPACE_TO_DEPTH_TYPES, DataType.FLOAT16)


@body_of(PIXEL_SHUFFLE)
def pixel_shuffle(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    if (known := _settings_for_images(body, x)) and x.dtype in _DEPTH_TO_SPACE_TYPES:
        return [body.op.DepthToSpace(x, blocksize=known["upscale_factor"], mode="CRD")]
    return [_rearrange(body, x, "upscale_factor", spread=True)]


@body_of(PIXEL_UNSHUFFLE)
def pixel_unshuffle(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    known = _settings_for_images(body, x)
    # With more channels, SpaceToDepth orders them differently.
    if known and static_size(x, 1) == 1 and x.dtype in _SPACE_TO_DEPTH_TYPES:
        return [body.op.SpaceToDepth(x, blocksize=known["downscale_factor"])]
    return [_rearrange(body, x, "downscale_factor", spread=False)]


def _settings_for_images(body: Body, x: ir.Value) -> dict[str, Any] | None:
    """Return a node's attributes, if it is known to take the NCHW batch that ONNX's own do."""
    if not isinstance(body, SpecialisedBody) or len(x.shape or ()) != 4:
        return None
    return body.settings if body.settings["data_format"] == "NCHW" else None


def _rearrange(body: Body, x: ir.Value, attribute: str, spread: bool) -> ir.Value:
    op = body.op
    layout = body.choice("data_format")
    factor = op.Reshape(body.attribute(attribute), [1])
    beyond = op.Or(op.Less(factor, 1), op.Greater(factor, MAX_FACTOR))
    factor = body.unless(beyond, f"{attribute} must be from 1 to {MAX_FACTOR}", factor)
    area = op.Mul(factor, factor)
    in_channels, in_pixels = vector(body, [area, 1, 1]), vector(body, [1, factor, factor])
    divisor, multiplier = (in_channels, in_pixels) if spread else (in_pixels, in_channels)

    batch, image = op.Shape(x, end=-3), op.Shape(x, start=-3)
    sizes = op.Gather(image, op.Gather([[0, 1, 2], [2, 0, 1]], layout))
    uneven = op.Greater(op.Mod(sizes, divisor), 0)
    sizes = body.unless(uneven, f"the shape does not fit {attribute}", op.Div(sizes, divisor))

    source, perm = (_PACKED, [0, 3, 1, 4, 2]) if spread else (_SPREAD, [0, 2, 4, 1, 3])
    blocks = op.Gather(vector(body, [sizes, factor]), op.Gather(source, layout))
    blocks = op.Mul(blocks, vector(body, [volume(body, batch), 1, 1, 1, 1]))
    moved = op.Transpose(reshape(body, x, blocks), perm=perm)
    return reshape(
        body, moved, [batch, op.Gather(op.Mul(sizes, multiplier), op.Gather(_IMAGE, layout))]
    )
