"""From a module, an exported program or a `.pt2` file to a finished model."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import onnx_ir as ir
import torch

from onnx_ops.converters.pytorch.module import evaluation_copy
from onnx_ops.converters.pytorch.table import torch_translation_table
from onnx_ops.passes.pipeline import finalize
from onnx_ops.targets import DEFAULT_OPSET, Target, check_opset, check_target


def convert_to_ir(
    source: torch.nn.Module,
    args: Any = (),
    *,
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset: int | None = None,
    target: Target = "cpu",
) -> ir.Model:
    """Return what `from_torch` returns, unserialised."""
    opset = check_opset(DEFAULT_OPSET if opset is None else opset)
    check_target(target)
    with evaluation_copy(source) as module:
        exported = torch.onnx.export(
            module,
            args,
            kwargs=kwargs,
            dynamic_shapes=dynamic_shapes,
            input_names=input_names,
            output_names=output_names,
            opset_version=opset,
            custom_translation_table=torch_translation_table(),
            verbose=False,
        )
    return finalize(exported.model, target)


def from_torch(source: torch.nn.Module, args: Any = (), **options: Any) -> onnx.ModelProto:
    """Convert a module, given example arguments."""
    return ir.serde.serialize_model(convert_to_ir(source, args, **options))
