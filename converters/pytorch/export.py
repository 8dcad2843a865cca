"""Runs torch's exporter on a module or a program."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes import common
from torch.export import ExportedProgram

from onnx_ops import patches
from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.layers import evaluation_copy
from onnx_ops.converters.pytorch.failures import lacks_translation
from onnx_ops.converters.pytorch.general_sizes import declare_fixed_sizes, max_pool1d, pooled_size
from onnx_ops.converters.pytorch.internals import exporter_patches, untranslated
from onnx_ops.converters.pytorch.translation_table import torch_translation_table


def export_program(program: ExportedProgram, opset: int) -> ir.Model:
    return _export(program, opset, lambda: program)


def export_module(
    module: torch.nn.Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    dynamic_shapes: Any,
    opset: int,
) -> ir.Model:
    def export(module: torch.nn.Module, dynamic_shapes: Any) -> ir.Model:
        return _export(
            module,
            opset,
            lambda: torch.export.export(module, args, kwargs),
            # Without kwargs, the exporter takes a dictionary at the end of args for them.
            args=args if kwargs else (*args, {}),
            kwargs=kwargs,
            dynamic_shapes=dynamic_shapes,
        )

    with _evaluation_copy(module) as module:
        if "spconv.pytorch" not in sys.modules:
            return export(module, dynamic_shapes)
        from onnx_ops.converters.pytorch import spconv

        with spconv.traceable(module):
            shapes = spconv.with_dynamic_voxel_count(module, args, kwargs, dynamic_shapes)
            model = export(module, shapes)
        spconv.check_voxel_count(model)
        return model


def _evaluation_copy(module: torch.nn.Module) -> AbstractContextManager[torch.nn.Module]:
    layers = list(module.modules())
    # Some layers, such as LoRA's, write to their weights when they switch to eval mode.
    writes = any(type(layer).train is not torch.nn.Module.train for layer in layers)
    return evaluation_copy(layers, [] if writes else [*module.parameters(), *module.buffers()])


def _export(
    source: torch.nn.Module | ExportedProgram,
    opset: int,
    capture: Callable[[], ExportedProgram],
    **inputs: Any,
) -> ir.Model:
    table = torch_translation_table()
    exact = exporter_patches(pooled_size, table[torch.ops.aten.atan2.default])
    try:
        with exact, patches.attribute(torch, "max_pool1d", max_pool1d):
            exported = torch.onnx.export(
                source,
                **inputs,
                opset_version=opset,
                custom_translation_table=table,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        if lacks_translation(error) and (reasons := untranslated(capture(), table, opset)):
            raise UnsupportedOpsError(reasons) from error
        raise
    _refuse_state(exported.model, exported.exported_program)
    declare_fixed_sizes(exported.model, exported.exported_program)
    return exported.model


def _refuse_state(model: ir.Model, program: ExportedProgram) -> None:
    """The exporter drops updates to weights, which matters if an output depends on them."""
    common.RemoveUnusedNodesPass()(model)
    signature = program.graph_signature
    updated = {*signature.buffers_to_mutate.values(), *signature.parameters_to_mutate.values()}
    if state := sorted(updated & model.graph.initializers.keys()):
        raise ConversionError(
            f"each call updates {', '.join(state)}, but an ONNX model keeps no state; "
            "export the module in eval mode, or make the state an input and an output"
        )
