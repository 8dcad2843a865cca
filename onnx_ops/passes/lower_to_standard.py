"""Leave a model with no custom domain and no functions."""

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph.schema import DOMAIN
from onnx_ops.operators.catalog import specialise
from onnx_ops.passes.attach_bodies import attach_bodies
from onnx_ops.passes.our_nodes import our_nodes

_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml", DOMAIN}


def lower_to_standard(model: ir.Model) -> None:
    if model.functions:
        common.InlinePass()(model)
    foreign = {
        f"{node.domain}::{node.op_type}"
        for node in model.graph.all_nodes()
        if node.domain not in _STANDARD_DOMAINS
    }
    if foreign:
        raise ValueError(
            f"no standard form is known for {', '.join(sorted(foreign))}; use the target 'cpu'"
        )
    for node in our_nodes(model):
        if all(value is None or value.dtype is not None for value in node.inputs):
            specialise(node, model.opset_imports[""])
    # A node whose types the file does not state gets the function's nodes, which take any.
    attach_bodies(model)
    if model.functions:
        common.InlinePass()(model)
