"""A copy of the user's torch module or Paddle layer to export, so that theirs stays as it was."""

import contextlib
import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any


@contextlib.contextmanager
def evaluation_copy(layers: Sequence[Any], shared_weights: Iterable[Any]) -> Iterator[Any]:
    """Yield a copy of the first of `layers` in eval mode. The others are all that it holds."""
    attributes = [dict(vars(layer)) for layer in layers]
    shared = {id(weight): weight for weight in shared_weights}
    for values in attributes:
        for value in values.values():
            # What leads to no layer is shared: locks and computed tensors cannot be copied.
            if not callable(value) and not isinstance(value, dict | list | tuple | set):
                shared[id(value)] = value
    duplicate = copy.deepcopy(layers[0], shared)
    duplicate.eval()
    try:
        # A closure in the copy still calls the original's layers.
        for layer in layers:
            layer.training = False
        yield duplicate
    finally:
        for layer, values in zip(layers, attributes, strict=True):
            vars(layer).clear()
            vars(layer).update(values)
