"""Give every value a name that no other has, in any subgraph."""

import itertools

import onnx_ir as ir
from onnx_ir.passes import common


def _values_of(graph: ir.Graph) -> list[ir.Value]:
    outputs = (value for node in graph for value in node.outputs)
    return list(dict.fromkeys([*graph.inputs, *graph.initializers.values(), *outputs]))


def name_values(model: ir.Model) -> None:
    """`NameFixPass` lets a subgraph use a name that the graph around it defines further down.

    That is no longer SSA once a constant becomes an initializer, or a runtime reorders the nodes.
    """
    common.NameFixPass()(model)
    # The main graph comes first, so its names stay.
    values = [value for graph in model.graphs() for value in _values_of(graph)]
    existing = {value.name for value in values}
    suffixes = itertools.count(1)
    seen: set[str | None] = set()
    for value in values:
        if value.name and value.name in seen:
            names = (f"{value.name}_{suffix}" for suffix in suffixes)
            value.name = next(name for name in names if name not in existing)
            existing.add(value.name)
        seen.add(value.name)
