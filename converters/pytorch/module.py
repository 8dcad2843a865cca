"""A copy of the user's module to export, so that theirs stays as it was."""

import contextlib
import copy
from collections.abc import Iterator
from types import MethodType

import torch


@contextlib.contextmanager
def evaluation_copy(module: torch.nn.Module) -> Iterator[torch.nn.Module]:
    """Yield a copy in eval mode. It shares the weights, which must not be written to."""
    originals = list(module.modules())
    # Some layers, such as LoRA's, write to their weights when they switch to eval mode.
    rewrites_weights = any(type(each).train is not torch.nn.Module.train for each in originals)
    shared = {}
    for each in originals:
        weights = [] if rewrites_weights else [*each.parameters(False), *each.buffers(False)]
        for value in [*weights, *vars(each).values()]:
            # What holds no layer is shared: locks and computed tensors cannot be copied.
            if not isinstance(value, torch.nn.Module | dict | list | tuple | set | MethodType):
                shared[id(value)] = value
    duplicate = copy.deepcopy(module, shared)
    duplicate.eval()

    # A closure in the copy still calls the original's layers.
    flags = [each.training for each in originals]
    try:
        for each in originals:
            each.training = False
        yield duplicate
    finally:
        for each, flag in zip(originals, flags, strict=True):
            each.training = flag
