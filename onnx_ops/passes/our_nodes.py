"""Find the nodes of our domain, which may come from a file that we did not write."""

import onnx_ir as ir

from onnx_ops.graph.editing import nodes_of
from onnx_ops.graph.schema import DOMAIN, VERSION
from onnx_ops.graph.targets import OPSETS
from onnx_ops.operators.catalog import SCHEMAS


def our_nodes(model: ir.Model) -> list[ir.Node]:
    """Return the nodes of our domain, having refused any that this release has no body for."""
    nodes = [node for node in nodes_of(model) if node.domain == DOMAIN]
    if not nodes:
        return nodes
    if (version := model.opset_imports.get(DOMAIN, VERSION)) != VERSION:
        raise ValueError(f"the model needs version {version} of {DOMAIN}; upgrade onnx-ops")
    if (opset := model.opset_imports.setdefault("", OPSETS[0])) < OPSETS[0]:
        raise ValueError(f"{nodes[0].op_type} needs opset {OPSETS[0]} or later, got {opset}")
    for node in nodes:
        _check(node)
    return nodes


def _check(node: ir.Node) -> None:
    operator = node.op_type
    if (schema := SCHEMAS.get(operator)) is None:
        raise ValueError(f"{DOMAIN} has no operator {operator}; upgrade onnx-ops")
    if unknown := sorted(node.attributes.keys() - schema.attributes.keys()):
        raise ValueError(
            f"{operator}: unknown attributes {unknown}; it has {sorted(schema.attributes)}"
        )
    for name, attribute in schema.attributes.items():
        given = node.attributes.get(name)
        if given is None and attribute.default is None:
            raise ValueError(f"{operator}: the attribute {name} is missing")
        if given is not None and given.type != attribute.type:
            raise ValueError(f"{operator}: {name} must be {attribute.type}, got {given.type}")
    for side, values, ports in [
        ("inputs", node.inputs, schema.inputs),
        ("outputs", node.outputs, schema.outputs),
    ]:
        present = {position for position, value in enumerate(values) if value is not None}
        required = {position for position, port in enumerate(ports) if not port.optional}
        if len(values) > len(ports) or not required <= present:
            names = ", ".join(port.name for port in ports)
            raise ValueError(f"{operator}: got {len(present)} {side}; it has {names}")
