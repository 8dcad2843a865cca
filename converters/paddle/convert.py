"""Convert a Paddle model, or say what is in it."""

import collections
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.loading import blaming
from onnx_ops.converters.paddle.live import save_layer
from onnx_ops.converters.paddle.source import SavedModel, load
from onnx_ops.converters.paddle.translate import Translation
from onnx_ops.graph.description import Description, TensorDescription
from onnx_ops.graph.targets import DEFAULT_OPSET, Target, check_opset, check_target
from onnx_ops.passes.pipeline import finalize
from onnx_ops.passes.repairs import repair
from onnx_ops.patches import working_on_graphs

_NOT_OPERATORS = ("builtin.", "cf.", "data", "feed", "fetch")


@working_on_graphs()
def from_paddle(
    source: Any,
    *,
    input_spec: Sequence[Any] | None = None,
    opset: int | None = None,
    target: Target = "cpu",
) -> onnx.ModelProto:
    """Convert a `.json` or `.pdmodel` file, a folder that holds one, or a layer with `input_spec`.

    Raises `UnsupportedOpsError` with every op that will not convert, and `ConversionError` for a
    model that cannot be read.
    """
    model = convert_to_ir(source, input_spec=input_spec, opset=opset, target=target)
    return ir.serde.serialize_model(model)


@working_on_graphs()
def convert_to_ir(
    source: Any,
    *,
    input_spec: Sequence[Any] | None = None,
    opset: int | None = None,
    target: Target = "cpu",
) -> ir.Model:
    """`from_paddle`, before serialising. The weights are views of the mapped parameter file."""
    opset = check_opset(DEFAULT_OPSET if opset is None else opset)
    check_target(target)
    if not isinstance(source, str | os.PathLike):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = save_layer(source, input_spec, Path(folder))
            return convert_to_ir(path, opset=opset, target=target)
    if input_spec is not None:
        raise ConversionError(f"{source}: a saved model has its inputs; input_spec is for a layer")
    saved = load(source)
    model, refusals = _translate(saved, opset, target)
    if refusals:
        raise UnsupportedOpsError(refusals)
    if not model.graph.outputs:
        raise ConversionError(f"{saved.path}: the model has no outputs")
    with blaming(saved.path):
        return finalize(model, target)


def _translate(saved: SavedModel, opset: int, target: Target) -> tuple[ir.Model, dict[str, str]]:
    """Return as much of the model as converts, and the reason for each op that does not."""
    translation = Translation(saved, opset)
    with blaming(saved.path):
        model = translation.graph.to_model(translation.outputs)
        return model, repair(model, target, translation.op_of) | translation.refusals


@working_on_graphs()
def describe(path: str | os.PathLike[str]) -> Description:
    """Return a saved model's inputs, outputs and ops, and the ops that will not convert."""
    saved = load(path)
    model, refusals = _translate(saved, DEFAULT_OPSET, "cpu")
    names = (operation.name for operation in saved.block.walk())
    return Description(
        [TensorDescription.of_value(value) for value in model.graph.inputs],
        [TensorDescription.of_value(value) for value in model.graph.outputs],
        dict(collections.Counter(name for name in names if not name.startswith(_NOT_OPERATORS))),
        refusals,
    )
