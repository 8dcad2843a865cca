"""Give a model the function of each of our operators that it uses."""

import onnx_ir as ir

from onnx_ops.bodies.catalog import function_of
from onnx_ops.schemas import DOMAIN, SCHEMAS, VERSION
from onnx_ops.targets import IR_VERSION, OPSETS


def detach_bodies(model: ir.Model) -> None:
    for identifier in [key for key in model.functions if key[0] == DOMAIN]:
        del model.functions[identifier]


def our_nodes(model: ir.Model) -> list[ir.Node]:
    """Return the nodes of our domain, having refused any that this release has no body for."""
    scopes = [model.graph, *(f.graph for f in model.functions.values() if f.domain != DOMAIN)]
    nodes = [node for scope in scopes for node in scope.all_nodes() if node.domain == DOMAIN]
    for node in nodes:
        if node.op_type not in SCHEMAS:
            raise ValueError(f"{DOMAIN} has no operator {node.op_type}; upgrade onnx-ops")
        if unknown := sorted(node.attributes.keys() - SCHEMAS[node.op_type].attributes.keys()):
            raise ValueError(f"{node.op_type}: unknown attributes {unknown}; upgrade onnx-ops")
    if nodes and (version := model.opset_imports.get(DOMAIN, VERSION)) != VERSION:
        raise ValueError(f"the model needs version {version} of {DOMAIN}; upgrade onnx-ops")
    if nodes and (opset := model.opset_imports.setdefault("", OPSETS[0])) < OPSETS[0]:
        raise ValueError(f"{nodes[0].op_type} needs opset {OPSETS[0]} or later, got {opset}")
    return nodes


def attach_bodies(model: ir.Model) -> None:
    """Replace whatever functions of our domain the model had."""
    detach_bodies(model)
    nodes = our_nodes(model)
    if not nodes:
        return
    for node in nodes:
        # onnx.reference ignores a function's defaults.
        for name, attribute in SCHEMAS[node.op_type].attributes.items():
            if name not in node.attributes and attribute.default is not None:
                node.attributes.add(ir.Attr(name, attribute.type, attribute.default))
    uses = sorted({(node.op_type, len(node.outputs)) for node in nodes})
    functions = [function_of(*use, model.opset_imports[""]) for use in uses]
    # Ours go first, since the model's own functions may call them.
    functions += model.functions.values()
    model.functions.clear()
    model.functions.update({function.identifier(): function for function in functions})
    model.opset_imports[DOMAIN] = VERSION
    model.ir_version = max(model.ir_version, IR_VERSION)
