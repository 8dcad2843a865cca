"""Convert a Paddle model, or say what is in it."""

import collections
import importlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from onnx_ops.converters.description import Description, TensorDescription
from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.paddle.source import load
from onnx_ops.converters.paddle.translate import Translation
from onnx_ops.passes.pipeline import finalize
from onnx_ops.targets import DEFAULT_OPSET, Target, check_opset, check_target

_NOT_OPERATORS = ("builtin.", "cf.", "data", "feed", "fetch")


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
        live = importlib.import_module("onnx_ops.converters.paddle.live")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = live.save_layer(source, input_spec, Path(folder))
            return convert_to_ir(path, opset=opset, target=target)
    if input_spec is not None:
        raise ConversionError(f"{source}: a saved model has its inputs; input_spec is for a layer")
    saved = load(source)
    translation = Translation(saved, opset)
    if translation.refusals:
        raise UnsupportedOpsError(translation.refusals)
    if not translation.outputs:
        raise ConversionError(f"{saved.path}: the model has no outputs")
    try:
        return finalize(translation.graph.to_model(translation.outputs), target)
    except ValueError as error:
        raise ConversionError(f"{saved.path}: {error}") from error


def describe(path: str | os.PathLike[str]) -> Description:
    """Return a saved model's inputs, outputs and ops, and the ops that will not convert."""
    saved = load(path)
    translation = Translation(saved, DEFAULT_OPSET)
    names = (operation.name for operation in saved.block.walk())
    return Description(
        [_tensor(str(value.name), value) for value in translation.graph.inputs],
        [_tensor(name, value) for name, value in translation.outputs.items()],
        dict(collections.Counter(name for name in names if not name.startswith(_NOT_OPERATORS))),
        translation.refusals,
    )


def _tensor(name: str, value: ir.Value) -> TensorDescription:
    dtype = "unknown" if value.dtype is None else str(value.dtype.numpy())
    if value.shape is None:
        return TensorDescription(name, dtype, None)
    shape = [size if isinstance(size, int) else size.value for size in value.shape]
    return TensorDescription(name, dtype, shape)
