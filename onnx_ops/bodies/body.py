"""The graph that an operator's body is written on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx_ir as ir
from onnx_ir import AttributeType, DataType

from onnx_ops.graph import DTypeLike, Graph
from onnx_ops.schemas import Schema

_CONSTANT_ATTRIBUTES = {
    AttributeType.INT: ("value_int", DataType.INT64),
    AttributeType.INTS: ("value_ints", DataType.INT64),
    AttributeType.STRING: ("value_string", DataType.STRING),
}


class Body(Graph):
    """A body that serves every node of an operator, whatever its attributes, types and ranks.

    A model holds one function per operator, because onnxruntime 1.20 and `onnx.reference` run the
    last overload of a function for all of them. So attributes are read as tensors, and a value of
    the caller's type meets only operators that take every type, until it is `cast`.
    `SpecialisedBody` gives the same methods what is known about one node.
    """

    def __init__(self, schema: Schema, opset: int) -> None:
        super().__init__(opset, schema.name)
        self.schema = schema
        self._outermost = self.nodes

    def attribute(self, name: str) -> ir.Value:
        """Return an attribute as a tensor."""
        kind = self.schema.attributes[name].type
        field, dtype = _CONSTANT_ATTRIBUTES[kind]
        self.nodes.append(ir.Node("", "Constant", [], [ir.RefAttr(field, name, kind)]))
        value = self.nodes[-1].outputs[0]
        value.dtype = dtype
        return value

    def choice(self, name: str, options: Sequence[str]) -> ir.Value:
        """Return the position of a string attribute among `options`."""
        op = self.op
        # Unique compares strings at opset 18; Equal does not.
        given = op.Reshape(self.attribute(name), [1])
        words = op.Concat(op.Constant(value_strings=list(options)), given, axis=0)
        _, first, group = op.Unique(words, outputs=3)
        position = op.Gather(first, op.Gather(group, len(options)))
        unknown = op.Equal(position, len(options))
        return self.unless(unknown, f"{name} must be {' or '.join(options)}", position)

    def unless(self, wrong: ir.Value, problem: str, value: ir.Value) -> ir.Value:
        """Return an int64 value, but stop the run if any of `wrong` is true.

        ONNX has no assertion, so this reads out of bounds, in a node whose name is the message.
        No optimiser can drop a node that the result depends on.
        """
        zero = self.op.Gather([0], self.count(wrong))
        self.nodes[-1].name = f"{self.schema.name}: {problem}"
        return self.op.Add(value, zero)

    def count(self, mask: ir.Value) -> ir.Value:
        return self.op.ReduceSum(self.cast(mask, DataType.INT64), keepdims=0)

    def cast(self, value: ir.Value, dtype: DataType) -> ir.Value:
        return self.op.Cast(value, to=dtype)

    def cast_like(self, value: ir.Value, like: ir.Value) -> ir.Value:
        return self.op.CastLike(value, like)

    def as_float(self, value: ir.Value) -> ir.Value:
        """Return floats or int8 as float32 or float64, with nothing rounded."""
        return self.cast(value, DataType.DOUBLE)

    def is_float(self, value: ir.Value) -> ir.Value:
        half = self.cast_like(self.constant(0.5), value)
        return self.op.Equal(self.cast(half, DataType.FLOAT), 0.5)

    def dims(self, value: ir.Value, start: int = 0, end: int | None = None) -> ir.Value:
        return self.op.Shape(value, start=start or None, end=end)

    def size(self, value: ir.Value, axis: int) -> ir.Value:
        """Return one dimension, with shape [1]."""
        return self.dims(value, axis, axis + 1 or None)

    def rank(self, value: ir.Value) -> ir.Value:
        """Return the rank, with shape [1]."""
        return self.op.Shape(self.op.Shape(value))

    def join(self, *parts: ir.Value | Sequence[int]) -> ir.Value:
        return parts[0] if len(parts) == 1 else self.op.Concat(*parts, axis=0)  # type: ignore[return-value]

    def product(self, dims: ir.Value) -> ir.Value:
        """Return the product of some dimensions, with shape [1]."""
        return self.op.ReduceProd(self.join(dims, [1]))

    def reshape(self, value: ir.Value, *dims: ir.Value | Sequence[int]) -> ir.Value:
        """Reshape, where 0 is an empty dimension."""
        return self.op.Reshape(value, self.join(*dims), allowzero=1)

    def full(self, fill: np.generic, *dims: ir.Value | Sequence[int]) -> ir.Value:
        return self.op.ConstantOfShape(self.join(*dims), value=ir.tensor(np.array([fill])))

    def range(self, count: ir.Value) -> ir.Value:
        return self.op.Range(0, self.op.Squeeze(count), 1)

    def plus_optional(self, matrix: ir.Value, addend: ir.Value | None) -> ir.Value:
        """Add an optional float32 input to a matrix."""
        # A function may use an absent input only where ONNX allows one, such as Gemm's third.
        column = self.full(np.float32(0), self.size(matrix, 0), [1])
        row = self.full(np.float32(0), [1], self.size(matrix, 1))
        return self.op.Add(matrix, self.op.Gemm(column, row, addend))

    def branch(
        self,
        condition: ir.Value,
        then: Callable[[], Sequence[ir.Value]],
        otherwise: Callable[[], Sequence[ir.Value]],
    ) -> Sequence[ir.Value]:
        """Return the results of one of two functions. Both must be valid for every type."""
        first, second = self._subgraph([], then), self._subgraph([], otherwise)
        branches = {"then_branch": first, "else_branch": second}
        return self._control_flow("If", [condition], branches, first.outputs)

    def loop(
        self, count: ir.Value, step: Callable[..., Sequence[ir.Value]], *state: ir.Value
    ) -> Sequence[ir.Value]:
        """Repeat `state = step(i, *state)`. Any further results of `step` are stacked."""
        index = ir.val(None, DataType.INT64, [])
        proceed = ir.val(None, DataType.BOOL, [])
        carried = [ir.val(None, value.dtype) for value in state]
        graph = self._subgraph(
            [index, proceed, *carried], lambda: [proceed, *step(index, *carried)]
        )
        inputs = [self.op.Squeeze(count), self.constant(True), *state]
        return self._control_flow("Loop", inputs, {"body": graph}, graph.outputs[1:])

    def constant(self, contents: npt.ArrayLike, dtype: DTypeLike | None = None) -> ir.Value:
        # Constants are shared, so they live where every subgraph sees them.
        current, self.nodes = self.nodes, self._outermost
        value = super().constant(contents, dtype)
        self.nodes = current
        return value

    def _subgraph(
        self, inputs: Sequence[ir.Value], build: Callable[[], Sequence[ir.Value]]
    ) -> ir.Graph:
        outer, self.nodes = self.nodes, []
        outputs = [x if x.producer() in self.nodes else self.op.Identity(x) for x in build()]
        nodes, self.nodes = self.nodes, outer
        return ir.Graph(inputs, outputs, nodes=nodes, name=self.name)

    def _control_flow(
        self,
        op_type: str,
        inputs: Sequence[ir.Value],
        graphs: dict[str, Any],
        like: Sequence[ir.Value],
    ) -> Sequence[ir.Value]:
        self.standard(op_type, *inputs, outputs=len(like), **graphs)
        for output, inner in zip(self.nodes[-1].outputs, like, strict=True):
            output.type = inner.type
        return self.nodes[-1].outputs
