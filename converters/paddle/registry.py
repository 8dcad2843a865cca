"""Which function converts which Paddle op."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

from onnx_ops.converters.paddle import mappers
from onnx_ops.converters.paddle.op import Op
from onnx_ops.graph.nodes import Graph

# Returns the op's output, or a tuple of its outputs, of which trailing ones may be left out.
Mapper = Callable[[Graph, Op], Any]
AnyMapper = TypeVar("AnyMapper", bound=Mapper)

_built_in: dict[str, Mapper] = {}
_users: dict[str, Mapper] = {}


def register_paddle_mapper(*names: str) -> Callable[[AnyMapper], AnyMapper]:
    """Decorate `mapper(graph, op)` to convert the Paddle ops with these names.

    It takes the place of a built-in mapper of the same name, and serves the in-place variant
    (`relu_` for `relu`) too.
    """
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('name the ops to convert, as in @register_paddle_mapper("relu")')

    def register(mapper: AnyMapper) -> AnyMapper:
        _users.update(dict.fromkeys(names, mapper))
        return mapper

    return register


def mapper(*names: str) -> Callable[[AnyMapper], AnyMapper]:
    """Register a built-in mapper."""

    def register(function: AnyMapper) -> AnyMapper:
        if taken := _built_in.keys() & names:
            raise ValueError(f"{sorted(taken)} already have a mapper")
        _built_in.update(dict.fromkeys(names, function))
        return function

    return register


@functools.cache
def built_in_mappers() -> dict[str, Mapper]:
    for module in pkgutil.iter_modules(mappers.__path__):
        importlib.import_module(f"{mappers.__name__}.{module.name}")
    return _built_in


def find_mapper(name: str) -> Mapper | None:
    plain = name.removesuffix("_")
    known = built_in_mappers()
    return _users.get(name) or _users.get(plain) or known.get(name) or known.get(plain)
