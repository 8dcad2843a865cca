"""Build each neighbour map once, however many layers ask for it."""

from collections import ChainMap
from collections.abc import Hashable

import onnx_ir as ir

from onnx_ops.inference import constant_of
from onnx_ops.schemas import (
    DOMAIN,
    INVERSE_NEIGHBORS,
    SCHEMAS,
    STRIDED_NEIGHBORS,
    SUBMANIFOLD_NEIGHBORS,
)

_MAPS = {schema.name for schema in (SUBMANIFOLD_NEIGHBORS, STRIDED_NEIGHBORS, INVERSE_NEIGHBORS)}

# What builders and converters spell once per layer, on the way to its indices and its shape.
_ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Less", "Where", "Cast", "CastLike"),
    *("Concat", "Gather", "Pad", "Reshape", "Shape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
}
_LARGEST_SHAPE_TENSOR = 64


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
        is_map = node.domain == DOMAIN and node.op_type in _MAPS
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
    small = tensor is not None and tensor.size <= _LARGEST_SHAPE_TENSOR
    if small and (array := constant_of(value)) is not None:
        return array.dtype, array.shape, array.tobytes()
    return value


def _attributes_of(node: ir.Node) -> Hashable:
    declared = SCHEMAS[node.op_type].attributes if node.domain == DOMAIN else {}
    values = {name: attribute.default for name, attribute in declared.items()}
    for name, attribute in node.attributes.items():
        is_list = attribute.type == ir.AttributeType.INTS
        values[name] = tuple(attribute.value) if is_list else attribute.value
    return frozenset(values.items())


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
