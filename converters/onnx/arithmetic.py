"""Evaluates the nodes that compute shapes, on symbolic sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.onnx.sizes import ONE, Size, product, sizes_of
from onnx_ops.inference import constant_of

# Longer tensors are data, not shapes.
LONGEST_SHAPE = 64
# Arrays of Size, for the values that hold shapes.
Contents = dict[ir.Value, np.ndarray]


def contents_of(value: ir.Value | None, contents: Contents) -> np.ndarray | None:
    if value is None or value in contents:
        return None if value is None else contents[value]
    short = value.shape is not None and value.shape.is_static() and _is_short(value.shape.numpy())
    if not short or value.dtype not in (ir.DataType.INT32, ir.DataType.INT64):
        return None
    constant = constant_of(value)
    return None if constant is None else _each(lambda number: Size.of(int(number)), constant)


def evaluate(node: ir.Node, contents: Contents) -> None:
    """Record what a node outputs, if it is shape arithmetic on what is known."""
    rule = _RULES.get(node.op_type)
    if rule is None or not node.inputs:
        return
    try:
        result = np.asarray(rule(_Arguments(node, contents)), object)
    except (LookupError, ValueError, TypeError):
        # Unknown, or invalid, which is for the runtime to report.
        return
    if _is_short(result.shape):
        contents[node.outputs[0]] = result


def _is_short(shape: tuple[int, ...]) -> bool:
    return len(shape) <= 1 and max(shape, default=0) <= LONGEST_SHAPE


def _each(function: Callable[..., Size], *arrays: np.ndarray) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


@dataclass(frozen=True)
class _Arguments:
    """A node's inputs and attributes. Raises LookupError for one that is not known."""

    node: ir.Node
    contents: Contents

    def __getitem__(self, index: int) -> np.ndarray:
        array = contents_of(self.node.inputs[index], self.contents)
        if array is None:
            raise LookupError
        return array

    def numbers(self, index: int, attribute: str, default: Any = None) -> Any:
        """Return an input, or the attribute that it was in older opsets."""
        if index < len(self.node.inputs) and self.node.inputs[index] is not None:
            # An unknown size is None, which NumPy refuses.
            numbers = [size.number for size in self[index].flat]
            return np.array(numbers, object).astype(np.int64).reshape(self[index].shape)
        given = self.node.attributes.get(attribute)
        return default if given is None else given.value


def _shape(arguments: _Arguments) -> list[Size]:
    x, attributes = arguments.node.inputs[0], arguments.node.attributes
    sizes = None if x is None else sizes_of(x)
    if sizes is None:
        raise LookupError
    return sizes[attributes.get_int("start", 0) : attributes.get_int("end")]


def _slice(arguments: _Arguments) -> np.ndarray:
    (start,), (end,) = arguments.numbers(1, "starts"), arguments.numbers(2, "ends")
    if list(arguments.numbers(4, "steps", [1])) != [1]:
        raise LookupError
    return arguments[0][int(start) : int(end)]


def _cast(arguments: _Arguments) -> np.ndarray:
    if arguments.node.attributes.get_int("to") not in (ir.DataType.INT32, ir.DataType.INT64):
        raise LookupError
    return arguments[0]


def _plain(size: Size) -> Size:
    """Refuse what makes a bound meaningless, or lets a long chain of nodes grow it without end."""
    parts = (size.coefficient.numerator, size.coefficient.denominator)
    growth = len(size.quotients) + sum(abs(power) for _, power in size.powers)
    if size.coefficient <= 0 or max(parts) >= 2**31 or growth > LONGEST_SHAPE:
        raise LookupError
    return size


def _divide(a: Size, b: Size) -> Size:
    if b.quotients:
        raise LookupError
    quotient = _plain(a) / _plain(b)
    if not quotient.powers and not quotient.quotients:
        return Size.of(int(quotient.coefficient))
    if quotient.coefficient.denominator == 1 and not a.quotients and not b.powers:
        return quotient
    return Size(quotient.coefficient, quotient.powers, quotient.quotients | {quotient.bound})


_RULES: dict[str, Callable[[_Arguments], Any]] = {
    "Shape": _shape,
    "Slice": _slice,
    "Cast": _cast,
    "Identity": lambda a: a[0],
    "Gather": lambda a: a[0][a.numbers(1, "indices")],
    "Concat": lambda a: np.concatenate([a[i] for i in range(len(a.node.inputs))]),
    "Squeeze": lambda a: a[0].squeeze(),
    "Unsqueeze": lambda a: np.expand_dims(a[0], tuple(a.numbers(1, "axes"))),
    "Reshape": lambda a: a[0].reshape(a.numbers(1, "shape")),
    "Mul": lambda a: _each(lambda x, y: _plain(x) * _plain(y), a[0], a[1]),
    "Div": lambda a: _each(_divide, a[0], a[1]),
}


def reshaped(node: ir.Node, sizes: list[Size] | None, contents: Contents) -> list[Size] | None:
    """Return the dimensions that a Reshape gives to a non-empty tensor of these sizes."""
    target = contents_of(node.inputs[1], contents) if len(node.inputs) == 2 else None
    if target is None or target.ndim != 1 or sizes is None:
        return None
    result, rest = list(target), None
    for axis, size in enumerate(result):
        if size.number == 0 and not node.attributes.get_int("allowzero") and axis < len(sizes):
            result[axis] = sizes[axis]
        elif size.number == -1 and rest is None:
            result[axis], rest = ONE, axis
    if any(size.coefficient <= 0 for size in (*result, *sizes)):
        return None
    if rest is not None:
        given, total = product(result), product(sizes)
        rounded = given.quotients or total.quotients
        result[rest] = Size.unknown((node.outputs[0], rest)) if rounded else total / given
    return result
