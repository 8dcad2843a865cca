"""Every private name of torch and onnxscript that we use. Any release may change these."""

from collections.abc import Callable
from typing import Any

import onnx_ir as ir
import torch
from onnxscript.function_libs.torch_lib.ops import core
from torch import _meta_registrations
from torch.export import _patches
from torch.export.dynamic_shapes import _combine_args, _tree_map_with_path
from torch.export.pt2_archive import _package
from torch.onnx._internal.exporter import _core, _dispatching, _errors, _registration
from torch.utils import _pytree

from onnx_ops import patches

Operator = torch._ops.OperatorBase
DispatchError = _errors.DispatchError
assume = torch._check
combine_args, map_with_path = _combine_args, _tree_map_with_path
load_pt2 = _package.load_pt2
pytree = _pytree


def parameters_of(operator: Any) -> list[Any]:
    return operator._schema.arguments


def untranslated(program: Any, table: dict[Any, Any], opset: int) -> dict[str, str]:
    """Return every operator that nothing translates; the exporter names only the first."""
    registry = _registration.ONNXRegistry.from_torchlib(opset)
    for operator, translation in table.items():
        registry.register_op(operator, translation)
    decomposed = _core._prepare_exported_program_for_export(program, registry=registry)
    reasons = {}
    for module in decomposed.graph_module.modules():
        for node in module.graph.nodes:
            if node.op == "call_function" and not _dispatching.dispatch(node, registry)[0]:
                known = registry.is_registered(node.target)
                reasons[str(node.target)] = "no ONNX translation" + known * " for these types"
    return reasons


def exporter_patches(pooled_size: Callable[..., Any], atan2: Callable[..., Any]) -> patches.Patch:
    """Put in the exporter what a translation table cannot."""
    add_outputs = _core._handle_output_node

    # It means to leave Python constants out of the results, but fails on them.
    def add_other_outputs(node: torch.fx.Node, values: Any, graph_like: Any) -> None:
        if isinstance(graph_like, ir.Graph):
            node.args = (tuple(x for x in node.args[0] if isinstance(x, torch.fx.Node)),)
        add_outputs(node, values, graph_like)

    return patches.patched(
        patches.attribute(_core, "_handle_output_node", add_other_outputs),
        patches.attribute(_meta_registrations, "pooling_output_shape_pad_lr", pooled_size),
        # Its angle of -1+0j is -pi, and a table cannot translate complex operators.
        patches.attribute(core, "_atan2", lambda y, x, **_: atan2(y, x)),
        # It holds these while it captures, but not when it traces again to decompose.
        _patches.register_gru_while_loop_decomposition(),
        _patches.register_lstm_while_loop_decomposition(),
    )


def as_container(kind: type, *functions: Any, **options: Any) -> patches.Patch:
    """Register a class with `pytree`. The public call also tells optree, with no way back."""

    def register(wanted: bool) -> None:
        if wanted and kind not in pytree.SUPPORTED_NODES:
            pytree._private_register_pytree_node(kind, *functions, **options)
        elif not wanted and kind in pytree.SUPPORTED_NODES:
            pytree._deregister_pytree_node(kind)

    return patches.setting(lambda: kind in pytree.SUPPORTED_NODES, register, True)
