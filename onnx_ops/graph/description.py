"""A model's inputs, outputs and operators. `onnx-ops run` uses this without importing onnx."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

_NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "str", "undefined": "unknown"}


def may_equal(a: Any, b: Any) -> bool:
    """Tell whether two shapes can be the same. A size that is not an integer could be any."""
    if a is None or b is None:
        return True
    known = (pair for pair in zip(a, b, strict=True) if all(isinstance(n, int) for n in pair))
    return len(a) == len(b) and all(m == n for m, n in known)


@dataclass(frozen=True)
class TensorDescription:
    name: str
    # A NumPy type name, such as "float32".
    dtype: str
    # None for an unknown rank. A string or None in it is a size that may vary.
    shape: list[int | str | None] | None

    @classmethod
    def of(cls, name: str, dtype: str, sizes: Iterable[Any] | None) -> "TensorDescription":
        """Take a type under ONNX's name or NumPy's, and any framework's symbols for sizes."""
        shape = [n if n is None or isinstance(n, int) else str(n) for n in sizes or ()]
        return cls(name, _NUMPY_NAMES.get(dtype, dtype), None if sizes is None else shape)

    @classmethod
    def of_value(cls, value: Any) -> "TensorDescription":
        """Describe an `onnx_ir.Value`. One that is no tensor has its whole type, and no shape."""
        if value.type is None or value.type.elem_type is not value.dtype:
            return cls(value.name or "", str(value.type or "unknown"), None)
        sizes = None if value.shape is None else [getattr(n, "value", n) for n in value.shape]
        return cls.of(value.name or "", value.dtype.name.lower(), sizes)


@dataclass(frozen=True)
class Description:
    inputs: list[TensorDescription]
    outputs: list[TensorDescription]
    # How often each operator occurs, under the source's own name for it.
    operators: dict[str, int]
    # The operators that will not convert, with the reason for each.
    unsupported: dict[str, str] = field(default_factory=dict)
    # For ONNX files: our operators that carry a standard function body, and those that do not.
    faster_with_library: list[str] = field(default_factory=list)
    need_library: list[str] = field(default_factory=list)
