"""Makes spconv traceable for the length of an export, and then puts it back as it was."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import torch
from spconv.pytorch import SparseConvTensor, SparseSequential, functional
from spconv.pytorch.conv import SparseConvolution
from spconv.pytorch.pool import SparseMaxPool

from onnx_ops import patches
from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.pytorch.internals import as_container, pytree
from onnx_ops.converters.pytorch.spconv import layers, tensor
from onnx_ops.converters.pytorch.spconv.refusals import unsupported_layers


@contextlib.contextmanager
def traceable(module: torch.nn.Module) -> Iterator[None]:
    """Swap spconv's methods for ours. Subclasses, hooks and the user's `forward` run unchanged."""
    # A layer that inference never reaches, such as a head for training, does no harm.
    unsupported = unsupported_layers(module)

    def refuse(*_: Any) -> None:
        raise UnsupportedOpsError(dict(unsupported.values()))

    refusals = (patches.attribute(layer, "forward", refuse) for layer in unsupported)
    # The originals are read under the lock, when no other thread has them swapped.
    with _as_container(), patches.patched(*(_swap(*each) for each in _replacements()), *refusals):
        yield


def _swap(owner: Any, name: str, replacement: Callable[..., Any]) -> patches.Patch:
    return patches.attribute(owner, name, _in_this_thread(vars(owner)[name], replacement))


def _replacements() -> list[tuple[Any, str, Callable[..., Any]]]:
    # A model may have imported these by name, into any module.
    adds = {id(functional.sparse_add), id(functional.sparse_add_hash_based)}
    modules = {id(each): each for each in list(sys.modules.values()) if type(each) is ModuleType}
    return [
        (SparseConvolution, "forward", layers.convolution),
        (SparseMaxPool, "forward", layers.max_pool),
        (SparseSequential, "forward", layers.sequential),
        (
            SparseConvTensor,
            "__init__",
            functools.partial(tensor.construct, SparseConvTensor.__init__),
        ),
        (SparseConvTensor, "dense", tensor.dense),
        (SparseConvTensor, "from_dense", tensor.from_dense),
        *(
            (module, name, tensor.sparse_add)
            for module in modules.values()
            for name, value in list(vars(module).items())
            if id(value) in adds
        ),
    ]


def _in_this_thread(original: Any, replacement: Callable[..., Any]) -> Any:
    """Other threads may be running spconv for real."""
    if isinstance(original, classmethod):
        return classmethod(_in_this_thread(original.__func__, replacement))
    exporting = threading.get_ident()

    @functools.wraps(original)
    def choose(*args: Any, **kwargs: Any) -> Any:
        return (replacement if threading.get_ident() == exporting else original)(*args, **kwargs)

    return choose


def _as_container() -> patches.Patch:
    """A sparse tensor among a model's arguments or results stands for its features and indices."""
    names = "features", "indices"

    def flatten(x: SparseConvTensor) -> tuple[list[torch.Tensor], Any]:
        return [x.features, x.indices], (tuple(x.spatial_shape), x.batch_size)

    def flatten_with_keys(x: SparseConvTensor) -> tuple[list[Any], Any]:
        children, grid = flatten(x)
        return list(zip(map(pytree.GetAttrKey, names), children, strict=True)), grid

    def unflatten(children: Any, grid: Any) -> SparseConvTensor:
        # torch also fills containers with things that are not tensors, which __init__ rejects.
        x = SparseConvTensor(torch.empty(0, 1), torch.empty(0, 2, dtype=torch.int32), [1], 1)
        x._features, x.indices = children
        x.spatial_shape, x.batch_size = list(grid[0]), grid[1]
        return x

    return as_container(
        SparseConvTensor,
        flatten,
        unflatten,
        serialized_type_name="spconv.pytorch.SparseConvTensor",
        flatten_with_keys_fn=flatten_with_keys,
    )
