"""What spconv's layers do while a model is traced, quirks included."""

from dataclasses import dataclass
from typing import Any

import torch
from spconv.pytorch import SparseConvTensor, SparseSequential
from spconv.pytorch.conv import SparseConvolution
from spconv.pytorch.modules import is_spconv_module
from spconv.pytorch.ops import get_conv_output_size
from spconv.pytorch.pool import SparseMaxPool

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.pytorch.spconv import operators
from onnx_ops.converters.pytorch.spconv.refusals import fused_activation
from onnx_ops.converters.pytorch.spconv.tensor import LOST_IN_ADD, parts_of


@dataclass(frozen=True)
class _Keyed:
    """What an `indice_key` remembers: a layer, and the sites on each side of it."""

    layer: Any
    source: SparseConvTensor
    result: SparseConvTensor


def sequential(self: SparseSequential, input: Any) -> Any:
    """Run each layer. spconv first asks whether there are any sites, which cannot be traced."""
    for layer in (self[position] for position in range(len(self))):
        if isinstance(input, SparseConvTensor) and not is_spconv_module(layer):
            input = input.replace_feature(layer(input.features))
        else:
            input = layer(input)
    return input


def convolution(
    self: SparseConvolution, input: SparseConvTensor, add_input: SparseConvTensor | None = None
) -> SparseConvTensor:
    if (channels := input.features.shape[1]) != self.in_channels:
        raise _error(self, f"it takes {self.in_channels} channels, and got {channels}")
    if self.conv1x1:
        # spconv reshapes this weight instead of transposing it, and ignores keys and add_input.
        features = input.features @ self.weight.reshape(self.in_channels, self.out_channels)
        return input.replace_feature(features if self.bias is None else features + self.bias)

    if self.inverse:
        result = _inverse(self, input)
    elif self.subm:
        result = _submanifold(self, input)
    else:
        sites = operators.strided_conv(*parts_of(input), self.weight, self.bias, *_window(self))
        result = _after_window(self, input, *sites)

    if fused_activation(self) == "ReLU":
        if add_input is not None:
            raise _error(self, "add_input with act_type differs between spconv's algorithms")
        return result.replace_feature(result.features.relu())
    return result if add_input is None else result + add_input


def max_pool(self: SparseMaxPool, input: SparseConvTensor) -> SparseConvTensor:
    indices, features = operators.max_pool(*parts_of(input), self.kernel_size, *_window(self))
    # spconv starts each maximum from zero.
    return _after_window(self, input, indices, features.relu())


def _submanifold(layer: SparseConvolution, x: SparseConvTensor) -> SparseConvTensor:
    """Stride and padding are ignored, and a known key brings its own sites."""
    keyed = _recall(layer, x)
    if keyed is not None:
        earlier = keyed.layer
        if not earlier.subm or (earlier.kernel_size, earlier.dilation) != (
            layer.kernel_size,
            layer.dilation,
        ):
            raise _key_error(layer, f"belongs to a different kind of layer, {earlier}")
        _check_grid(layer, x, keyed)
        x = _moved(x, keyed.result.indices, x.features, x.spatial_shape)
    features = operators.subm_conv(*parts_of(x), layer.weight, layer.bias, layer.dilation)
    result = _moved(x, x.indices, features, x.spatial_shape)
    return _remember(layer, x, result) if keyed is None else result


def _inverse(layer: SparseConvolution, x: SparseConvTensor) -> SparseConvTensor:
    keyed = _recall(layer, x)
    if keyed is None or keyed.layer.subm:
        raise _key_error(layer, "must be that of an earlier strided convolution or pool")
    if keyed.layer.kernel_size != layer.kernel_size:
        raise _key_error(layer, f"belongs to a layer with another kernel, {keyed.layer}")
    _check_grid(layer, x, keyed)
    indices, _, shape = parts_of(keyed.source)
    features = operators.inverse_conv(
        *parts_of(keyed.result.replace_feature(x.features)),
        *(layer.weight, layer.bias, indices, shape, *_window(keyed.layer)),
    )
    return _moved(x, indices, features, keyed.source.spatial_shape)


def _window(layer: Any) -> tuple[list[int], list[int], list[int]]:
    return layer.stride, layer.padding, layer.dilation


def _after_window(
    layer: Any, x: SparseConvTensor, indices: torch.Tensor, features: torch.Tensor
) -> SparseConvTensor:
    if _recall(layer, x) is not None:
        raise _key_error(layer, "is taken; only submanifold layers may share a key")
    grid = get_conv_output_size(x.spatial_shape, layer.kernel_size, *_window(layer))
    if any(isinstance(size, int) and size < 1 for size in grid):
        raise _error(layer, f"its window does not fit a grid of {x.spatial_shape}")
    return _remember(layer, x, _moved(x, indices, features, grid))


def _moved(
    x: SparseConvTensor, indices: torch.Tensor, features: torch.Tensor, grid: list[int]
) -> SparseConvTensor:
    return SparseConvTensor(features, indices, grid, x.batch_size, indice_dict=dict(x.indice_dict))


def _remember(layer: Any, source: SparseConvTensor, result: SparseConvTensor) -> SparseConvTensor:
    if layer.indice_key is not None:
        # Copies, as the model may go on to assign to a tensor's indices or shape.
        result.indice_dict[layer.indice_key] = _Keyed(
            layer, source.shadow_copy(), result.shadow_copy()
        )
    return result


def _recall(layer: Any, x: SparseConvTensor) -> _Keyed | None:
    keyed = x.find_indice_pair(layer.indice_key)
    if keyed is LOST_IN_ADD:
        raise _key_error(
            layer,
            "was set before a sparse_add, after which spconv's answer depends on the order of the "
            "rows; use a new key, or add with + where the sites are the same",
        )
    return keyed


def _check_grid(layer: Any, x: SparseConvTensor, keyed: _Keyed) -> None:
    if x.spatial_shape != (grid := keyed.result.spatial_shape):
        raise _key_error(layer, f"was set on a grid of {grid}, not {x.spatial_shape}")


def _key_error(layer: Any, problem: str) -> ConversionError:
    return _error(layer, f"indice_key {layer.indice_key!r} {problem}")


def _error(layer: Any, problem: str) -> ConversionError:
    return ConversionError(f"{layer}: {problem}")
