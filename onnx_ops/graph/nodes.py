"""A graph under construction."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
import onnx_ir as ir

from onnx_ops.graph.inference import infer_outputs
from onnx_ops.graph.schema import DOMAIN, VERSION, Schema
from onnx_ops.graph.targets import DEFAULT_OPSET, IR_VERSION
from onnx_ops.graph.values import Dim, key_of_contents, without_negatives

DTypeLike = ir.DataType | npt.DTypeLike


def _data_type(dtype: DTypeLike) -> ir.DataType:
    return dtype if isinstance(dtype, ir.DataType) else ir.DataType.from_numpy(np.dtype(dtype))


def _describe(value: ir.Value, dtype: DTypeLike | None, shape: Sequence[Dim] | None) -> ir.Value:
    value.type = None if dtype is None else ir.TensorType(_data_type(dtype))
    value.shape = None if shape is None else ir.Shape(shape)
    return value


@functools.cache
def _standard_schema(op_type: str, opset: int) -> onnx.defs.OpSchema:
    if not onnx.defs.has(op_type, opset):
        raise ValueError(f"ONNX has no operator {op_type} at opset {opset}")
    return onnx.defs.get_schema(op_type, opset)


@functools.cache
def _attribute_types(op_type: str, opset: int) -> Mapping[str, ir.AttributeType]:
    attributes: Mapping[str, Any] = _standard_schema(op_type, opset).attributes
    return {name: ir.AttributeType(int(attribute.type)) for name, attribute in attributes.items()}


class _StandardOperators:
    def __init__(self, graph: "Graph") -> None:
        self._graph = graph

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        return functools.partial(self._graph.standard, op_type)


class Graph:
    """Collects inputs and nodes, and knows each value's type and shape as soon as it is made."""

    def __init__(self, opset: int = DEFAULT_OPSET, name: str = "main") -> None:
        self.opset = opset
        self.name = name
        self.inputs: list[ir.Value] = []
        self.nodes: list[ir.Node] = []
        self.op = _StandardOperators(self)
        self._initializers: list[ir.Value] = []
        # Values that are made once. Like `nodes`, it belongs to the subgraph being written.
        self.remembered: dict[Hashable, ir.Value] = {}

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[Dim] | None) -> ir.Value:
        """Declare an input. A string or None in `shape` is a size that may vary between runs."""
        if any(value.name == name for value in self.inputs):
            raise ValueError(f"the graph already has an input named '{name}'")
        self.inputs.append(
            _describe(ir.Value(name=name), dtype, shape and without_negatives(shape))
        )
        return self.inputs[-1]

    def initializer(self, name: str, array: np.ndarray) -> ir.Value:
        """Add a named weight."""
        tensor = ir.Tensor(array, name=name)
        value = _describe(ir.Value(name=name, const_value=tensor), tensor.dtype, array.shape)
        self._initializers.append(value)
        return value

    def constant(self, contents: npt.ArrayLike, dtype: DTypeLike | None = None) -> ir.Value:
        """Add a constant. Python floats default to float32, and integers to int64."""
        array = np.asarray(contents, None if dtype is None else _data_type(dtype).numpy())
        if dtype is None and array.dtype == float and not hasattr(contents, "dtype"):
            array = array.astype(np.float32 if array.size else np.int64)
        key = key_of_contents(array)
        if key in self.remembered:
            return self.remembered[key]
        tensor = ir.Tensor(array)
        self.nodes.append(ir.node("Constant", [], {"value": tensor}))
        value = _describe(self.nodes[-1].outputs[0], tensor.dtype, array.shape)
        value.const_value = tensor
        if key is not None:
            self.remembered[key] = value
        return value

    def standard(self, op_type: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """Add a standard node, and return its output, or a tuple of them if `outputs` is not 1.

        An input that is not a value becomes a constant, of the type that the operator ties it to.
        An attribute that is None is left out.
        """
        schema = _standard_schema(op_type, self.opset)
        ports = schema.inputs
        groups = [ports[min(i, len(ports) - 1)].type_str for i in range(len(inputs))]
        tied = {g: x for g, x in zip(groups, inputs, strict=True) if isinstance(x, ir.Value)}
        values = [self._operand(x, tied.get(g)) for g, x in zip(groups, inputs, strict=True)]
        declared = _attribute_types(op_type, self.opset)
        node = self._add("", op_type, values, declared, attributes, outputs)
        # Inference of control flow needs the enclosing scope; the caller describes those outputs.
        if not any(a.type == ir.AttributeType.GRAPH for a in node.attributes.values()):
            infer_outputs(node, schema)
        return node.outputs[0] if outputs == 1 else tuple(node.outputs)

    def custom(
        self,
        schema: Schema,
        inputs: Sequence[ir.Value | None],
        output_shapes: Sequence[Sequence[Dim] | None],
        **attributes: Any,
    ) -> Sequence[ir.Value]:
        """Add one of our operators, with one output for each of `output_shapes`."""
        bound = {key: types[0] for key, types in schema.types.items() if len(types) == 1}
        for port, value in zip(schema.inputs, inputs, strict=False):
            if value is None or value.dtype is None:
                continue
            allowed = (bound[port.type],) if port.type in bound else schema.types[port.type]
            if value.dtype not in allowed:
                raise ValueError(
                    f"{schema.name}: {port.name} is {value.dtype.numpy()}; cast it to "
                    + " or ".join(str(dtype.numpy()) for dtype in allowed)
                )
            bound[port.type] = value.dtype
        declared = {name: attribute.type for name, attribute in schema.attributes.items()}
        node = self._add(DOMAIN, schema.name, inputs, declared, attributes, len(output_shapes))
        for port, value, shape in zip(schema.outputs, node.outputs, output_shapes, strict=False):
            _describe(value, bound.get(port.type), shape)
        return node.outputs

    def foreign(
        self,
        domain: str,
        op_type: str,
        inputs: Sequence[ir.Value | None],
        outputs: Sequence[tuple[DTypeLike, Sequence[Dim] | None]],
        **attributes: Any,
    ) -> Sequence[ir.Value]:
        """Add another library's operator, at version 1, given each output's type and shape."""
        self.nodes.append(
            ir.node(op_type, inputs, attributes, domain=domain, num_outputs=len(outputs))
        )
        for value, (dtype, shape) in zip(self.nodes[-1].outputs, outputs, strict=True):
            _describe(value, dtype, shape)
        return self.nodes[-1].outputs

    def as_outputs(self, values: Sequence[ir.Value]) -> list[ir.Value]:
        """Return each as a value of its own that a node here computes, so that it can be named."""
        results: list[ir.Value] = []
        made_here = set(self.nodes)
        for value in values:
            fresh = value.producer() in made_here and value.const_value is None
            # A subclass might fold the copy away.
            copy = not fresh or value in results
            results.append(Graph.standard(self, "Identity", value) if copy else value)
        return results

    def to_ir(self, outputs: Sequence[ir.Value]) -> ir.Graph:
        """Return the nodes as a graph. This uses the `Graph` up."""
        results, weights = self.as_outputs(outputs), self._initializers
        nodes, self.nodes = self.nodes, []
        return ir.Graph(self.inputs, results, nodes=nodes, initializers=weights, name=self.name)

    def subgraph(
        self, name: str, inputs: Sequence[ir.Value], write: Callable[..., Sequence[ir.Value]]
    ) -> ir.Graph:
        """Return the nodes that `write(*inputs)` adds to this graph, as a graph of their own."""
        outer = self.nodes, self.remembered
        self.nodes, self.remembered = [], {}
        try:
            return ir.Graph(inputs, self.as_outputs(write(*inputs)), nodes=self.nodes, name=name)
        finally:
            self.nodes, self.remembered = outer

    def to_model(self, outputs: Mapping[str, ir.Value]) -> ir.Model:
        """Return the model before any pass has run. This uses the `Graph` up."""
        if clashes := sorted(outputs.keys() & {value.name for value in self.inputs}):
            raise ValueError(f"outputs cannot share a name with an input: {clashes}")
        graph = self.to_ir(list(outputs.values()))
        for name, value in zip(outputs, graph.outputs, strict=True):
            value.name = name
        domains = {node.domain: 1 for node in graph.all_nodes()}
        graph.opset_imports.update(domains | {"": self.opset, DOMAIN: VERSION})
        return ir.Model(graph, ir_version=IR_VERSION, producer_name="onnx-ops")

    def _operand(self, operand: Any, like: ir.Value | None) -> ir.Value | None:
        if operand is None or isinstance(operand, ir.Value):
            return operand
        if like is not None and like.dtype is None:
            return self.op.CastLike(self.constant(np.asarray(operand)), like)
        return self.constant(operand, None if like is None else like.dtype)

    def _add(
        self,
        domain: str,
        op_type: str,
        inputs: Sequence[ir.Value | None],
        declared: Mapping[str, ir.AttributeType],
        attributes: Mapping[str, Any],
        outputs: int,
    ) -> ir.Node:
        if unknown := sorted(attributes.keys() - declared.keys()):
            raise ValueError(f"{op_type}: unknown attributes {unknown}; it has {sorted(declared)}")
        converted = [
            ir.convenience.convert_attribute(name, value, declared[name])
            for name, value in attributes.items()
            if value is not None
        ]
        inputs = list(inputs)
        while inputs and inputs[-1] is None:
            inputs.pop()
        self.nodes.append(ir.Node(domain, op_type, inputs, converted, num_outputs=outputs))
        return self.nodes[-1]
