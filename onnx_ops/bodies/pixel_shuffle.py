"""Pixel shuffle and unshuffle: one transpose, which is the same for both layouts.

With the leading dimensions merged into the first, and (i, j) the position within a block:

    layout   packed              spread
    NCHW     [C, i, j, H, W]     [C, H, i, W, j]
    NHWC     [H, W, C, i, j]     [H, i, W, j, C]
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import onnx_ir as ir
from onnx_ir import DataType

from onnx_ops.bodies.body import Body
from onnx_ops.builders.pixel_shuffle import MAX_FACTOR

if TYPE_CHECKING:
    from onnx_ops.bodies.specialised import SpecialisedBody

_LAYOUTS = ("NCHW", "NHWC")
# For each layout, positions in (C, H, W, factor).
_IMAGE = [[0, 1, 2], [1, 2, 0]]
_PACKED = [[0, 3, 3, 1, 2], [1, 2, 0, 3, 3]]
_SPREAD = [[0, 1, 3, 2, 3], [1, 3, 2, 3, 0]]
# What onnxruntime 1.20 has kernels for.
_SPACE_TO_DEPTH_TYPES = (DataType.FLOAT, DataType.DOUBLE)
_DEPTH_TO_SPACE_TYPES = (*_SPACE_TO_DEPTH_TYPES, DataType.FLOAT16)


def pixel_shuffle(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    return [_rearrange(body, x, "upscale_factor", spread=True)]


def pixel_unshuffle(body: Body, x: ir.Value) -> Sequence[ir.Value]:
    return [_rearrange(body, x, "downscale_factor", spread=False)]


def depth_to_space(body: "SpecialisedBody", x: ir.Value) -> Sequence[ir.Value]:
    if not _is_image_batch(body, x) or x.dtype not in _DEPTH_TO_SPACE_TYPES:
        return pixel_shuffle(body, x)
    return [body.op.DepthToSpace(x, blocksize=body.setting("upscale_factor"), mode="CRD")]


def space_to_depth(body: "SpecialisedBody", x: ir.Value) -> Sequence[ir.Value]:
    # With more channels, SpaceToDepth orders them differently.
    one_channel = _is_image_batch(body, x) and x.shape is not None and x.shape[1] == 1
    if not one_channel or x.dtype not in _SPACE_TO_DEPTH_TYPES:
        return pixel_unshuffle(body, x)
    return [body.op.SpaceToDepth(x, blocksize=body.setting("downscale_factor"))]


def _is_image_batch(body: "SpecialisedBody", x: ir.Value) -> bool:
    return x.shape is not None and len(x.shape) == 4 and body.setting("data_format") == "NCHW"


def _rearrange(body: Body, x: ir.Value, attribute: str, spread: bool) -> ir.Value:
    op = body.op
    layout = body.choice("data_format", _LAYOUTS)
    factor = op.Reshape(body.attribute(attribute), [1])
    beyond = op.Or(op.Less(factor, 1), op.Greater(factor, MAX_FACTOR))
    factor = body.unless(beyond, f"{attribute} must be from 1 to {MAX_FACTOR}", factor)
    area = op.Mul(factor, factor)
    in_channels, in_pixels = body.join(area, [1, 1]), body.join([1], factor, factor)
    divisor, multiplier = (in_channels, in_pixels) if spread else (in_pixels, in_channels)

    batch, image = body.dims(x, 0, -3), body.dims(x, -3)
    sizes = op.Gather(image, op.Gather([[0, 1, 2], [2, 0, 1]], layout))
    uneven = op.Greater(op.Mod(sizes, divisor), 0)
    sizes = body.unless(uneven, f"the shape does not fit {attribute}", op.Div(sizes, divisor))

    source, perm = (_PACKED, [0, 3, 1, 4, 2]) if spread else (_SPREAD, [0, 2, 4, 1, 3])
    blocks = op.Gather(body.join(sizes, factor), op.Gather(source, layout))
    blocks = op.Mul(blocks, body.join(body.product(batch), [1, 1, 1, 1]))
    moved = op.Transpose(body.reshape(x, blocks), perm=perm)
    return body.reshape(
        moved, batch, op.Gather(op.Mul(sizes, multiplier), op.Gather(_IMAGE, layout))
    )
