"""Translations to Mode, PixelShuffle and PixelUnshuffle."""

import torch

import onnx_ops
from onnx_ops.converters.pytorch.translation import Translation

aten = torch.ops.aten

# These builders take their arguments in aten's order.
TRANSLATIONS: dict[torch._ops.OpOverload, Translation] = {
    aten.mode.default: onnx_ops.mode,
    aten.pixel_shuffle.default: onnx_ops.pixel_shuffle,
    aten.pixel_unshuffle.default: onnx_ops.pixel_unshuffle,
}
