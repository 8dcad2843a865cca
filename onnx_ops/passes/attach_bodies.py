"""Give a model the function of each of our operators that it uses."""

import onnx_ir as ir

from onnx_ops.graph.schema import DOMAIN, VERSION
from onnx_ops.graph.targets import IR_VERSION
from onnx_ops.operators.catalog import SCHEMAS, function_of
from onnx_ops.passes.our_nodes import our_nodes


def detach_bodies(model: ir.Model) -> None:
    for identifier in [key for key in model.functions if key[0] == DOMAIN]:
        del model.functions[identifier]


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
