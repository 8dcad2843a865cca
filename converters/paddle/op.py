"""One Paddle op, as its mapper sees it."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.program import Operation, ValueType
from onnx_ops.graph.values import constant_of

# These say where an op came from or which kernel runs it, and never change its result.
_BOOKKEEPING = frozenset(
    {
        "struct_name",
        "place",
        "stop_gradient",
        "persistable",
        "op_callstack",
        "op_device",
        "op_namescope",
        "op_role",
        "op_role_var",
        "origin_id",
        "use_cudnn",
    }
)
_REQUIRED: Any = object()


class Op:
    """Inputs by position and attributes by name. Whatever a mapper leaves unread is a refusal."""

    def __init__(
        self,
        operation: Operation,
        inputs: Sequence[Any],
        readers: Mapping[int, int],
        types: Mapping[int, ValueType],
        convert_block: Callable[..., list[Any]],
    ) -> None:
        self.name = operation.name
        # `relu` for `relu_`.
        self.plain_name = operation.name.removesuffix("_")
        self.blocks = operation.blocks
        self.input_count = len(inputs)
        self.output_types: list[ValueType] = [declared for _, declared in operation.outputs]
        # convert_block(block, *arguments) returns what a nested block yields.
        self.convert_block = convert_block
        self._operation = operation
        self._inputs = inputs
        self._readers = readers
        self._types = types
        self._unread_inputs = {i for i, value in enumerate(inputs) if value is not None}
        self._unread_attributes = operation.attributes.keys() - _BOOKKEEPING

    def optional(self, position: int) -> Any:
        """Return an input (a value, or a list of them), or None if absent."""
        self._unread_inputs.discard(position)
        return self._inputs[position] if position < len(self._inputs) else None

    def input(self, position: int) -> Any:
        """Return an input that must be present."""
        value = self.optional(position)
        if value is None:
            self.refuse(f"input {position} is absent")
        return value

    def inputs(self) -> list[Any]:
        """Return every input, with None for an absent one."""
        return [self.optional(position) for position in range(self.input_count)]

    def with_input(self, position: int, value: Any) -> "Op":
        """Return this op with one input replaced, to hand to another op's mapper."""
        other = copy.copy(self)
        other._inputs = [*self._inputs[:position], value, *self._inputs[position + 1 :]]
        other.input_count = len(other._inputs)
        return other

    def known(self, position: int) -> np.ndarray | None:
        """Return an input's contents if they are the same in every run. A list is joined."""
        value = self.input(position)
        if not isinstance(value, list):
            return constant_of(value)
        parts = [part for part in map(constant_of, value) if part is not None]
        return np.array([part.item() for part in parts]) if len(parts) == len(value) else None

    def constant(self, position: int) -> np.ndarray:
        """Return the contents of an input that ONNX needs at conversion time."""
        contents = self.known(position)
        if contents is None:
            self.refuse(f"input {position} is computed at run time, and must be a constant")
        return contents

    def ints(self, position: int) -> list[int]:
        """Return a constant input as a list."""
        return [int(number) for number in self.constant(position).flat]

    def scalar(self, position: int) -> Any:
        """Return a constant input as a Python number."""
        return self.constant(position).item()

    def attr(self, name: str, default: Any = _REQUIRED) -> Any:
        """Return an attribute. Give a default for one that some versions of Paddle do not save."""
        self._unread_attributes.discard(name)
        value = self._operation.attributes.get(name, default)
        if value is _REQUIRED:
            self.refuse(f"attribute {name} is missing")
        return value

    def choice(self, name: str, meanings: Any) -> Any:
        """Return what a mapping holds for an attribute's value, and refuse any other value."""
        value = self.attr(name)
        if value not in meanings:
            self.refuse(f"{name}={value!r} is not supported; only {list(meanings)} are")
        return meanings[value]

    def require(self, name: str, *allowed: Any) -> None:
        """Refuse unless an attribute is absent or has one of these values."""
        value = self.attr(name, allowed[0])
        if value not in allowed:
            self.refuse(f"{name}={value!r} is not supported; only {list(allowed)}")

    def ignore(self, *what: str | int) -> None:
        """Declare that these attributes (by name) and inputs (by position) change no result."""
        self._unread_attributes.difference_update(what)
        self._unread_inputs.difference_update(what)

    def input_type(self, position: int) -> ValueType:
        """Return what Paddle declares for an input."""
        return self._types[self._operation.inputs[position]]

    def dtype(self, position: int = 0) -> ir.DataType:
        """Return the element type that Paddle declares for an output."""
        self.ignore("dtype")  # The declared type repeats it, and resolves "the same as the input".
        dtype = self.output_types[position].dtype
        if dtype is None:
            self.refuse(f"output {position} has an element type that is not supported")
        return dtype

    def is_used(self, position: int) -> bool:
        """Tell whether anything reads an output."""
        outputs = self._operation.outputs
        return position < len(outputs) and outputs[position][0] in self._readers

    def is_only_reader(self, position: int) -> bool:
        """Tell whether no other op reads an input."""
        return self._readers[self._operation.inputs[position]] == 1

    def refuse(self, reason: str) -> NoReturn:
        """Give up on this op. The error that the user sees adds its name."""
        raise ConversionError(reason)

    def refuse_unread(self) -> None:
        attributes = self._operation.attributes
        unread = [f"attribute {n}={attributes[n]!r:.60}" for n in sorted(self._unread_attributes)]
        unread += [f"input {position}" for position in sorted(self._unread_inputs)]
        if unread:
            self.refuse(f"its mapper does not understand {', '.join(unread)}")
