"""A body for one node."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import onnx_ir as ir
from onnx.reference import ReferenceEvaluator
from onnx_ir import DataType

from onnx_ops.bodies.body import Body
from onnx_ops.inference import constant_of
from onnx_ops.schemas import SCHEMAS

_LARGEST_FOLDED = 256


def _is_small(value: ir.Value) -> bool:
    shape = value.shape
    return shape is not None and shape.is_static() and math.prod(shape.numpy()) <= _LARGEST_FOLDED


class SpecialisedBody(Body):
    """Works out now whatever follows from a node's attributes, types and fixed dimensions."""

    def __init__(self, node: ir.Node, opset: int) -> None:
        super().__init__(SCHEMAS[node.op_type], opset)
        self.node = node

    def setting(self, name: str) -> Any:
        """Return an attribute as a Python value."""
        given = self.node.attributes.get(name)
        return self.schema.attributes[name].default if given is None else given.value

    def attribute(self, name: str) -> ir.Value:
        return self.constant(self.setting(name))

    def choice(self, name: str, options: Sequence[str]) -> ir.Value:
        if (given := self.setting(name)) not in options:
            raise ValueError(
                f"{self.schema.name}: {name} must be {' or '.join(options)}, got {given!r}"
            )
        return self.constant(options.index(given))

    def unless(self, wrong: ir.Value, problem: str, value: ir.Value) -> ir.Value:
        if (known := constant_of(wrong)) is None:
            return super().unless(wrong, problem, value)
        if known.any():
            raise ValueError(f"{self.schema.name}: {problem}")
        return value

    def cast(self, value: ir.Value, dtype: DataType) -> ir.Value:
        return value if value.dtype == dtype else super().cast(value, dtype)

    def cast_like(self, value: ir.Value, like: ir.Value) -> ir.Value:
        assert like.dtype is not None
        return self.cast(value, like.dtype)

    def as_float(self, value: ir.Value) -> ir.Value:
        return value if value.dtype == DataType.DOUBLE else self.cast(value, DataType.FLOAT)

    def dims(self, value: ir.Value, start: int = 0, end: int | None = None) -> ir.Value:
        if value.shape is not None and all(isinstance(d, int) for d in value.shape[start:end]):
            return self.constant(value.shape.dims[start:end], DataType.INT64)  # type: ignore[arg-type]
        return super().dims(value, start, end)

    def rank(self, value: ir.Value) -> ir.Value:
        return super().rank(value) if value.shape is None else self.constant([len(value.shape)])

    def plus_optional(self, matrix: ir.Value, addend: ir.Value | None) -> ir.Value:
        return matrix if addend is None else self.op.Add(matrix, addend)

    def branch(
        self,
        condition: ir.Value,
        then: Callable[[], Sequence[ir.Value]],
        otherwise: Callable[[], Sequence[ir.Value]],
    ) -> Sequence[ir.Value]:
        if (known := constant_of(condition)) is None:
            return super().branch(condition, then, otherwise)
        return then() if known else otherwise()

    def standard(self, op_type: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        result = super().standard(op_type, *inputs, outputs=outputs, **attributes)
        node = self.nodes[-1]
        operands = [x for x in node.inputs if x is not None]
        if not all(map(_is_small, [*operands, *node.outputs])):
            return result
        arrays = [constant_of(x) for x in operands]
        if any(array is None for array in arrays):
            return result
        proto = ir.serde.serialize_node(ir.Node("", op_type, [], node.attributes.values()))
        feeds = {f"input_{i}": array for i, array in enumerate(arrays)}
        proto.input[:] = feeds
        proto.output[:] = [f"output_{i}" for i in range(outputs)]
        evaluator = ReferenceEvaluator(proto, opsets={"": self.opset})
        folded = zip(evaluator.run(None, feeds), node.outputs, strict=True)
        constants = tuple(self.constant(array, output.dtype) for array, output in folded)
        return constants[0] if outputs == 1 else constants
