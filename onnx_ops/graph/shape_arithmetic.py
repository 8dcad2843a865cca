"""Follows the nodes that compute shapes in a model that exists, on sizes that are unknown."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.folding import SIZE_TYPES, evaluate, evaluate_shape
from onnx_ops.graph.symbolic import ONE, Monomial, monomials_of, multiplied
from onnx_ops.graph.values import LARGEST_SHAPE_TENSOR, constant_of, has_at_most

# Arrays of Monomial, for the values that hold shapes.
Contents = dict[ir.Value, np.ndarray]
# No result of these is much larger than their inputs.
_MOVES = {"Cast", "Concat", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"}


def contents_of(value: ir.Value | None, contents: Contents) -> np.ndarray | None:
    if value is None or value in contents:
        return None if value is None else contents[value]
    if value.dtype not in SIZE_TYPES or not has_at_most(value, LARGEST_SHAPE_TENSOR):
        return None
    return None if (constant := constant_of(value)) is None else _each(_as_monomial, constant)


def follow(node: ir.Node, contents: Contents) -> None:
    """Record what a node outputs, if it is shape arithmetic on what is known."""

    def operand(value: ir.Value) -> np.ndarray | None:
        array = contents_of(value, contents)
        if array is None or any(size.number is None for size in array.flat):
            return array
        return _each(lambda size: size.number, array).astype(np.int64)

    result = None
    # Unknown, or invalid, which is for the runtime to report.
    with contextlib.suppress(LookupError, ValueError, TypeError, OverflowError):
        if node.op_type == "Shape" and node.inputs[0] is not None:
            result = evaluate_shape(node, monomials_of(node.inputs[0]))
        elif node.op_type in _MOVES:
            result = evaluate(node, operand)
        elif node.op_type in ("Mul", "Div"):
            a, b = (contents_of(value, contents) for value in node.inputs)
            function = _divide if node.op_type == "Div" else lambda x, y: _plain(x) * _plain(y)
            result = None if a is None or b is None else _each(function, a, b)
    if node.op_type == "Cast" and node.attributes.get_int("to") not in SIZE_TYPES:
        return
    if result is not None and result.ndim <= 1 and result.size <= LARGEST_SHAPE_TENSOR:
        contents[node.outputs[0]] = _each(_as_monomial, result)


def _as_monomial(size: Any) -> Monomial:
    return size if isinstance(size, Monomial) else Monomial.of(int(size))


def _each(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def _plain(size: Monomial) -> Monomial:
    """Refuse what makes a bound meaningless, or lets a long chain of nodes grow it without end."""
    parts = (size.coefficient.numerator, size.coefficient.denominator)
    growth = len(size.quotients) + sum(abs(power) for _, power in size.powers)
    if size.coefficient <= 0 or max(parts) >= 2**31 or growth > LARGEST_SHAPE_TENSOR:
        raise LookupError
    return size


def _divide(a: Monomial, b: Monomial) -> Monomial:
    if b.quotients:
        raise LookupError
    quotient = _plain(a) / _plain(b)
    if not quotient.powers and not quotient.quotients:
        return Monomial.of(int(quotient.coefficient))
    if quotient.coefficient.denominator == 1 and not a.quotients and not b.powers:
        return quotient
    return Monomial(quotient.coefficient, quotient.powers, quotient.quotients | {quotient.bound})


def reshaped(
    node: ir.Node, sizes: list[Monomial] | None, contents: Contents
) -> list[Monomial] | None:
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
        given, total = multiplied(result), multiplied(sizes)
        rounded = given.quotients or total.quotients
        result[rest] = Monomial.unknown((node.outputs[0], rest)) if rounded else total / given
    return result
