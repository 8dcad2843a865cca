"""Build each neighbour map once, however many layers ask for it."""

from collections import ChainMap
from collections.abc import Hashable

import onnx_ir as ir

from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.values import LARGEST_SHAPE_TENSOR, constant_of, key_of_contents
from onnx_ops.operators.catalog import schema_of

# What builders and converters spell once per layer, on the way to its indices and its shape.
_ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Less", "Where", "Cast", "CastLike"),
    *("Concat", "Gather", "Pad", "Reshape", "Shape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
}


def share_neighbor_maps(model: ir.Model) -> None:
    """Replace each map with an earlier one that has the same sites and window."""
    _share(model.graph, ChainMap(), {})


def _share(
    graph: ir.Graph, earlier: ChainMap[Hashable, ir.Node], equal: dict[ir.Value, Hashable]
) -> None:
    """`earlier` holds the computations in scope; `equal` has one key for values that are equal."""
    for node in list(graph):
        for attribute in node.attributes.values():
            if attribute.type == ir.AttributeType.GRAPH:
                _share(attribute.as_graph(), earlier.new_child(), equal)
        is_map = (schema := schema_of(node)) is not None and schema.shared
        if node.domain == "" and node.op_type == "Identity":
            equal[node.outputs[0]] = _key_of(node.inputs[0], equal)
        elif is_map or (node.domain == "" and node.op_type in _ARITHMETIC):
            inputs = tuple(_key_of(value, equal) for value in node.inputs)
            first = earlier.setdefault((node.op_type, inputs, _attributes_of(node)), node)
            equal.update(zip(node.outputs, first.outputs, strict=True))
            if is_map and first is not node:
                _replace(graph, node, first)


def _key_of(value: ir.Value | None, equal: dict[ir.Value, Hashable]) -> Hashable:
    if value is None:
        return None
    if value in equal:
        return equal[value]
    tensor = ir.convenience.get_const_tensor(value)
    small = tensor is not None and tensor.size <= LARGEST_SHAPE_TENSOR
    return key_of_contents(array) if small and (array := constant_of(value)) is not None else value


def _attributes_of(node: ir.Node) -> Hashable:
    values = (schema.defaults() if (schema := schema_of(node)) else {}) | attributes_of(node)
    return frozenset((name, tuple(x) if isinstance(x, list) else x) for name, x in values.items())


def _replace(graph: ir.Graph, node: ir.Node, first: ir.Node) -> None:
    for old, new in zip(node.outputs, first.outputs, strict=True):
        if old.is_graph_output():
            alias = ir.Value(name=old.name, type=old.type, shape=old.shape)
            graph.insert_before(node, ir.node("Identity", [new], outputs=[alias]))
            for position, output in enumerate(graph.outputs):
                if output is old:
                    graph.outputs[position] = alias
        old.replace_all_uses_with(new)
    graph.remove(node, safe=True)
