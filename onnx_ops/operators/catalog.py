"""Every operator of our domain. A family is found by its `body.py`, so nothing lists them."""

import functools
import importlib
from pathlib import Path

import onnx
import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.naming import name_values
from onnx_ops.graph.schema import DOMAIN, Schema
from onnx_ops.graph.targets import IR_VERSION
from onnx_ops.operators.body import DECLARED, Body, SpecialisedBody

for _file in sorted(Path(__file__).parent.glob("*/body.py")):
    importlib.import_module(f"{__package__}.{_file.parent.name}.body")

SCHEMAS = {name: schema for name, (schema, _) in DECLARED.items()}


def schema_of(node: ir.Node) -> Schema | None:
    return SCHEMAS.get(node.op_type) if node.domain == DOMAIN else None


def inputs_holding(node: ir.Node, part: str) -> list[ir.Value]:
    """Return the inputs that hold "sites" or a "grid", if a node is one of ours."""
    ports = schema.inputs if (schema := schema_of(node)) else ()
    return [x for port, x in zip(ports, node.inputs, strict=False) if x and port.holds == part]


def specialise(node: ir.Node, opset: int) -> None:
    """Replace one of our nodes with the standard ones that it comes to."""
    schema, write = DECLARED[node.op_type]
    body = SpecialisedBody(schema, node, opset)
    replace_node(node, body, write(body, *node.inputs))


def function_of(operator: str, outputs: int, opset: int) -> ir.Function:
    """Return a new copy of the function that serves every node of an operator."""
    return ir.serde.deserialize_function(_function_proto(operator, outputs, opset))


@functools.cache
def _function_proto(operator: str, outputs: int, opset: int) -> onnx.FunctionProto:
    schema, write = DECLARED[operator]
    body = Body(schema, opset)
    graph = body.to_ir(write(body, *map(body.declare, schema.inputs))[:outputs])
    graph.opset_imports[""] = opset
    for port, value in zip(schema.outputs, graph.outputs, strict=False):
        value.name = port.name
    model = ir.Model(graph, ir_version=IR_VERSION)
    common.RemoveUnusedNodesPass()(model)
    name_values(model)
    for node in graph.all_nodes():
        for value in node.outputs:
            value.type = value.shape = None
    attributes = [ir.Attr(name, a.type, a.default) for name, a in schema.attributes.items()]
    function = ir.Function(DOMAIN, operator, graph=graph, attributes=attributes)
    return ir.serde.serialize_function(function, create_value_info=False)
