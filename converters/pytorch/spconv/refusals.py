"""The spconv layers that do not convert, and why."""

from typing import Any

import torch
from spconv import constants
from spconv.pytorch.conv import SparseConvolution
from spconv.pytorch.pool import SparseMaxPool

# Their layers hold only torch code and calls to other layers.
_CONTAINERS = {"spconv.pytorch" + name for name in ("", ".identity", ".modules", ".tables")}


def fused_activation(layer: SparseConvolution) -> str:
    return layer.act_type.name if hasattr(layer, "act_type") else "None_"


def unsupported_layers(module: torch.nn.Module) -> dict[torch.nn.Module, tuple[str, str]]:
    """Return a name and a reason for each layer that does not convert."""
    found = {}
    for path, layer in module.named_modules():
        kinds = [kind for kind in type(layer).__mro__ if kind.__module__.startswith("spconv.")]
        if kinds and (reason := _reason(layer, kinds[0].__module__)):
            found[layer] = f"spconv.{kinds[0].__name__}" + (path and f" at '{path}'"), reason
    return found


def _reason(layer: Any, home: str) -> str | None:
    if home in _CONTAINERS:
        return None
    if ".quantization" in home:
        return "quantised layers do not convert; export the float model"
    if not isinstance(layer, SparseConvolution | SparseMaxPool):
        return "only SubMConv, SparseConv, SparseInverseConv and SparseMaxPool layers convert"
    if layer.ndim > 3:
        return "more than three spatial axes"
    if isinstance(layer, SparseMaxPool):
        return "spconv's algorithms disagree on subm=True" if layer.subm else None
    if layer.transposed:
        return "transposed convolution does not convert; SparseInverseConv does"
    if layer.subm and any(size % 2 == 0 for size in layer.kernel_size):
        return f"spconv cannot run a submanifold kernel of even size, {layer.kernel_size}"
    if fused_activation(layer) not in ("None_", "ReLU"):
        return f"act_type {fused_activation(layer)}; use a separate activation layer"
    if not getattr(constants, "ALL_WEIGHT_IS_KRSC", False):
        return "this spconv keeps its weights in an older layout; use spconv 2.2 or later"
    return None
