"""Walk a Paddle program and call each op's mapper."""

import collections
import itertools
from dataclasses import replace
from typing import Any

import onnx_ir as ir

import onnx_ops
from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.complex_numbers import PART_TYPES, mapper_for_complex
from onnx_ops.converters.paddle.mutation import with_explicit_writes
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.program import Block, Operation, ValueType
from onnx_ops.converters.paddle.registry import find_mapper
from onnx_ops.converters.paddle.source import SavedModel
from onnx_ops.graph.folding import FoldingGraph
from onnx_ops.graph.nodes import Graph

# Paddle declares other types for the outputs of these ops than it computes.
_MISDECLARED = {"all", "any", "bincount", "equal_all", "generate_proposals", "indices_sp"}
_MISDECLARED |= {"exp", "expm1", "log1p", "unique", "unique_consecutive"}
# What a mapper raises on attributes or inputs of a kind that Paddle never saves.
_MALFORMED = (TypeError, LookupError, AttributeError, ArithmeticError, ir.serde.SerdeError)
# Stands for the result of a refused op, when nothing can be made to look like it.
_MISSING = object()


class _Graph(FoldingGraph, onnx_ops.Graph):
    """Paddle passes axes, shapes and pads as tensors, which ONNX often needs as attributes."""


class Translation:
    """Converts as much of a model as it can, so that `refusals` lists every op that it cannot."""

    def __init__(self, model: SavedModel, opset: int) -> None:
        self.graph = _Graph(opset)
        self.outputs: dict[str, ir.Value] = {}
        self.refusals: dict[str, str] = {}
        self._model = model
        block = with_explicit_writes(model.block)
        self._readers = collections.Counter(n for op in block.walk() for n in op.inputs if n)
        self._types: dict[int, ValueType] = {}
        # One map for each enclosing block, so that a branch's writes stay in it.
        self._values: collections.ChainMap[int, Any] = collections.ChainMap()
        self._parameter_ids: set[int] = set()
        self._parameters: dict[str, ir.Value] = {}
        self._fetched: list[tuple[int, str, Any]] = []
        self._op_names: dict[ir.Node, str] = {}
        self._counter = itertools.count()
        self._convert_block(block)
        for _, name, value in sorted(self._fetched, key=lambda entry: entry[0]):
            self._add_output(name, value)

    def op_of(self, node: ir.Node) -> str:
        """Return the name of the Paddle op that a node serves."""
        return self._op_names.get(node, node.op_type)

    def _convert_block(self, block: Block, *arguments: Any) -> list[Any]:
        numbers = [number for number, _ in block.arguments]
        self._values = self._values.new_child(dict(zip(numbers, arguments, strict=True)))
        self._types.update(block.arguments)
        try:
            for operation in block.operations:
                if operation.name == "cf.yield":
                    return self._read(operation)
                self._convert_or_refuse(operation)
            return []
        finally:
            self._values = self._values.parents

    def _read(self, operation: Operation) -> list[Any]:
        return [self._values[n] if n else None for n in operation.inputs]

    def _convert_or_refuse(self, operation: Operation) -> None:
        self._types.update(operation.outputs)
        first_node = len(self.graph.nodes)
        try:
            self._convert(operation)
        except (ValueError, *_MALFORMED) as error:
            malformed = f"unexpected inputs or attributes ({type(error).__name__}: {error})"
            if not any(value is _MISSING for value in self._read(operation)):
                reason = str(error) if isinstance(error, ValueError) else malformed
                self.refusals.setdefault(operation.name, reason)
            self._values.update((n, _stand_in(declared)) for n, declared in operation.outputs)
        # Unique across nested graphs, and a profile shows which Paddle op each node serves.
        for node in self.graph.nodes[first_node:]:
            if self._op_names.setdefault(node, operation.name) != operation.name:
                continue  # It is in the branch that a constant condition took.
            label = f"{operation.name}.{next(self._counter)}"
            # A name given by the mapper is the message of a run-time check.
            node.name = f"{label}: {node.name}" if node.name else label
            for position, value in enumerate(node.outputs):
                value.name = f"{label}.{position}"

    def _convert(self, operation: Operation) -> None:
        operation = self._with_true_types(operation)
        op = Op(operation, self._read(operation), self._readers, self._types, self._convert_block)
        if operation.name == "builtin.parameter":
            self._parameter_ids.add(operation.outputs[0][0])
            self._values[operation.outputs[0][0]] = self._parameter(op.attr("name"))
            return
        if operation.name == "fetch":
            self._fetched.append((int(op.attr("col")), str(op.attr("name")), op.input(0)))
            return
        convert = _model_input if operation.name in ("data", "feed") else find_mapper(op.name)
        if convert is not None and self._is_complex(operation):
            convert = mapper_for_complex(op.name) or op.refuse("it cannot take complex tensors")
        if convert is None:
            self.refusals[operation.name] = "no mapper is registered for it"
            op.refuse(self.refusals[operation.name])
        if any(value is _MISSING for value in self._read(operation)):
            op.refuse("it reads the result of a refused op")
        if any(number in self._parameter_ids for number, _ in operation.outputs):
            op.refuse("it overwrites a parameter, so that each run would depend on the last")
        result = convert(self.graph, op)
        op.refuse_unread()
        # A named tuple is one output.
        results = result if type(result) is tuple else (result,)
        for position, (number, declared) in enumerate(operation.outputs):
            value = results[position] if position < len(results) else None
            if value is not None:
                _reconcile(value, declared, op)
            elif op.is_used(position):
                op.refuse(f"the model uses its output {position}, which is not supported")
            self._values[number] = value

    def _with_true_types(self, operation: Operation) -> Operation:
        """A type that Paddle declared wrongly spreads to the results of the ops that read it."""
        pairs = [
            (declared.dtype, x.dtype)
            for number, value in zip(operation.inputs, self._read(operation), strict=True)
            if isinstance(value, ir.Value | list)
            for declared, x in _leaves(self._types[number], value)
        ]
        # Of inputs that are declared alike, the first gives its type to the results.
        true_types = {old: new for old, new in dict(reversed(pairs)).items() if old != new}
        if not true_types or "dtype" in operation.attributes or operation.name == "shape":
            return operation

        def corrected(declared: ValueType) -> ValueType:
            dtype = true_types.get(declared.dtype, declared.dtype)
            return replace(declared, dtype=dtype, items=tuple(map(corrected, declared.items)))

        return replace(operation, outputs=[(n, corrected(each)) for n, each in operation.outputs])

    def _is_complex(self, operation: Operation) -> bool:
        numbers = [*operation.inputs, *(number for number, _ in operation.outputs)]
        types = [self._types[number] for number in numbers if number]
        return any(each.dtype in PART_TYPES for outer in types for each in (outer, *outer.items))

    def _parameter(self, name: str) -> ir.Value:
        if name not in self._parameters:
            self._parameters[name] = self.graph.initializer(name, self._model.parameters[name])
        return self._parameters[name]

    def _add_output(self, name: str, value: Any) -> None:
        if isinstance(value, ir.Value) and isinstance(value.type, ir.TensorType):
            taken = (self.outputs, self._parameters, [x.name for x in self.graph.inputs], [""])
            while any(name in names for names in taken):
                name = f"{name}_output"
            self.outputs[name] = value
        elif value is not _MISSING:
            self.refusals["fetch"] = f"output {name!r} is not a dense tensor of real numbers"


def _model_input(graph: Graph, op: Op) -> Any:
    name, declared = str(op.attr("name")), op.output_types[0]
    op.ignore("shape", "col")  # The declared type repeats them.
    if declared.kind != "dense":
        raise ConversionError(f"input {name!r} is not a dense tensor")
    shape = [f"{name}_dim{axis}" if n is None else n for axis, n in enumerate(declared.shape)]
    return graph.input(name, op.dtype(), shape)


def _leaves(declared: ValueType, value: Any) -> list[tuple[ValueType, ir.Value]]:
    pairs = (
        zip(declared.items, value, strict=False) if isinstance(value, list) else [(declared, value)]
    )
    return [(each, x) for each, x in pairs if each.kind == "dense" and isinstance(x, ir.Value)]


def _reconcile(value: Any, declared: ValueType, op: Op) -> None:
    """Complete what inference knows of a value from what Paddle declares, and compare types."""
    if isinstance(value, list) and declared.kind == "list":
        for item, item_type in zip(value, declared.items, strict=True):
            _reconcile(item, item_type, op)
    if not isinstance(value, ir.Value) or declared.kind != "dense" or declared.dtype is None:
        return
    if value.type is None:
        value.dtype = declared.dtype
    if value.dtype != declared.dtype and op.name not in _MISDECLARED:
        op.refuse(f"its result would be {value.dtype}, where Paddle declares {declared.dtype}")
    # The rank alone: runtimes fold declared sizes, and Paddle's may be those of an example input.
    if value.shape is None:
        value.shape = ir.Shape([None] * len(declared.shape))


def _stand_in(declared: ValueType) -> Any:
    if declared.kind == "list":
        return [_stand_in(item) for item in declared.items]
    if declared.kind != "dense" or declared.dtype is None or declared.dtype in PART_TYPES:
        return _MISSING
    return ir.Value(type=ir.TensorType(declared.dtype), shape=ir.Shape(declared.shape))
