"""Every translation, as torch's exporter takes them."""

import sys
from collections.abc import Callable
from typing import Any

import torch

import onnx_ops
from onnx_ops.converters.pytorch import corrections, pooling
from onnx_ops.converters.pytorch.translation import Translation, for_exporter

# These builders take their arguments in aten's order.
_OUR_OPERATORS: dict[Any, Translation] = {
    torch.ops.aten.mode.default: onnx_ops.mode,
    torch.ops.aten.pixel_shuffle.default: onnx_ops.pixel_shuffle,
    torch.ops.aten.pixel_unshuffle.default: onnx_ops.pixel_unshuffle,
}


def torch_translation_table() -> dict[Callable[..., Any], Callable[..., Any]]:
    """Return a new `custom_translation_table` for `torch.onnx.export`.

    The exported model runs in `onnx_ops.InferenceSession` as it is. Give it to `from_onnx` to add
    the faster forms of pooling, and the function bodies that let it run without our library.
    """
    translations = _OUR_OPERATORS | pooling.TRANSLATIONS | corrections.TRANSLATIONS
    if "spconv.pytorch" in sys.modules:
        from onnx_ops.converters.pytorch import spconv

        translations |= spconv.TRANSLATIONS
    return {operator: for_exporter(operator, each) for operator, each in translations.items()}
