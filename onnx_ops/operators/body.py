"""The graph that an operator's body is written on."""

from collections.abc import Callable, Sequence

import onnx_ir as ir
from onnx_ir import AttributeType, DataType

from onnx_ops.graph.checks import checked
from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.folding import FoldingGraph
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.schema import Port, Schema
from onnx_ops.graph.sizes import size_of
from onnx_ops.graph.targets import OPSETS
from onnx_ops.graph.tensors import cast, fill

_CONSTANT_ATTRIBUTES = {
    AttributeType.INT: ("value_int", DataType.INT64),
    AttributeType.INTS: ("value_ints", DataType.INT64),
    AttributeType.FLOAT: ("value_float", DataType.FLOAT),
    AttributeType.FLOATS: ("value_floats", DataType.FLOAT),
    AttributeType.STRING: ("value_string", DataType.STRING),
}
# No body casts to this, so `cast` never takes a value of the caller's type to be cast already.
_CALLERS_TYPE = DataType.UINT32

# write(body, *inputs) returns the outputs.
Writer = Callable[..., Sequence[ir.Value]]
# What `body_of` has seen, by operator.
DECLARED: dict[str, tuple[Schema, Writer]] = {}


def body_of(schema: Schema) -> Callable[[Writer], Writer]:
    """Decorate the function that writes an operator in standard ONNX, and so add the operator."""
    return lambda write: DECLARED.setdefault(schema.name, (schema, write))[1]


class Body(Graph):
    """A body that serves every node of an operator, whatever its attributes, types and ranks.

    A model holds one function per operator, because onnxruntime 1.20 and `onnx.reference` run the
    last overload of a function for all of them. So attributes are read as tensors, and a value of
    the caller's type meets only operators that take every type, until it is cast.
    """

    def __init__(self, schema: Schema, opset: int) -> None:
        super().__init__(min(opset, OPSETS[-1]), schema.name)
        self.schema = schema

    def declare(self, port: Port) -> ir.Value:
        only, *others = self.schema.types[port.type]
        return self.input(port.name, _CALLERS_TYPE if others else only, None)

    def attribute(self, name: str) -> ir.Value:
        """Return an attribute as a tensor."""
        kind = self.schema.attributes[name].type
        field, dtype = _CONSTANT_ATTRIBUTES[kind]
        self.nodes.append(ir.Node("", "Constant", [], [ir.RefAttr(field, name, kind)]))
        value = self.nodes[-1].outputs[0]
        value.dtype = dtype
        return value

    def choice(self, name: str) -> ir.Value:
        """Return the position of a string attribute among its choices."""
        op, choices = self.op, self.schema.attributes[name].choices
        # Unique compares strings at opset 18; Equal does not.
        given = op.Reshape(self.attribute(name), [1])
        words = op.Concat(op.Constant(value_strings=list(choices)), given, axis=0)
        _, first, group = op.Unique(words, outputs=3)
        position = op.Gather(first, op.Gather(group, len(choices)))
        unknown = op.Equal(position, len(choices))
        return self.unless(unknown, f"{name} must be {' or '.join(choices)}", position)

    def unless(self, wrong: ir.Value, problem: str, value: ir.Value) -> ir.Value:
        """`checked`, with the operator's name in the message."""
        return checked(self, value, wrong, f"{self.schema.name}: {problem}")

    def cast_like(self, value: ir.Value, like: ir.Value) -> ir.Value:
        return self.op.CastLike(value, like)

    def as_float(self, value: ir.Value) -> ir.Value:
        """Return floats or int8 as float32 or float64, with nothing rounded."""
        return cast(self, value, DataType.DOUBLE)

    def plus_optional(self, matrix: ir.Value, addend: ir.Value | None) -> ir.Value:
        """Add an optional float32 input to a matrix."""
        # A function may use an absent input only where ONNX allows one, such as Gemm's third.
        column = fill(self, [size_of(self, matrix, 0), 1], 0, DataType.FLOAT)
        row = fill(self, [1, size_of(self, matrix, 1)], 0, DataType.FLOAT)
        return self.op.Add(matrix, self.op.Gemm(column, row, addend))


class SpecialisedBody(Body, FoldingGraph):
    """Works out now whatever follows from one node's attributes, types and fixed dimensions."""

    largest_folded = 256

    def __init__(self, schema: Schema, node: ir.Node, opset: int) -> None:
        super().__init__(schema, opset)
        self.settings = schema.defaults() | attributes_of(node)

    def attribute(self, name: str) -> ir.Value:
        _, dtype = _CONSTANT_ATTRIBUTES[self.schema.attributes[name].type]
        return self.constant(self.settings[name], dtype)

    def choice(self, name: str) -> ir.Value:
        given, choices = self.settings[name], self.schema.attributes[name].choices
        if given not in choices:
            raise ValueError(f"{self.name}: {name} must be {' or '.join(choices)}, got {given!r}")
        return self.constant(choices.index(given))

    def cast_like(self, value: ir.Value, like: ir.Value) -> ir.Value:
        return cast(self, value, like.dtype)

    def as_float(self, value: ir.Value) -> ir.Value:
        return value if value.dtype == DataType.DOUBLE else cast(self, value, DataType.FLOAT)

    def plus_optional(self, matrix: ir.Value, addend: ir.Value | None) -> ir.Value:
        return matrix if addend is None else self.op.Add(matrix, addend)
