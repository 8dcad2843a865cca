"""How one of our operators is declared, once, for builders, bodies, passes and converters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from onnx_ir import AttributeType, DataType

DOMAIN = "onnx_ops"
VERSION = 1


@dataclass(frozen=True)
class Port:
    name: str
    # A key of `Schema.types`. Ports with the same key have the same type.
    type: str
    optional: bool = False
    # Ports with the same label have as many rows as each other, along their `rows_axis`.
    rows: str | None = None
    rows_axis: int = 0
    # The part of a sparse tensor that an input holds, if arbitrary numbers will not do.
    holds: Literal["sites", "grid"] | None = None


@dataclass(frozen=True)
class Attribute:
    type: AttributeType
    # None for a required attribute.
    default: int | float | str | tuple[int, ...] | tuple[float, ...] | None = None
    # What a string may be.
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    types: Mapping[str, tuple[DataType, ...]]
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # Many layers ask for the same result, so equal nodes are merged.
    shared: bool = False

    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.attributes.items()}


def types_named(names: str) -> tuple[DataType, ...]:
    return tuple(DataType[name] for name in names.split())


def one_of(*choices: str) -> Attribute:
    """Declare a string attribute, which defaults to the first choice."""
    return Attribute(AttributeType.STRING, choices[0], choices)
