"""What `onnx-ops inspect` reports about a model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TensorDescription:
    name: str
    # A NumPy type name, such as "float32".
    dtype: str
    # None for an unknown rank. A string or None in it is a size that may vary.
    shape: list[int | str | None] | None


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
