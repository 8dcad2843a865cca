"""Convert a Paddle model, or say what is in it."""

import collections
import contextlib
import gc
import importlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from onnx_ops.converters.description import Description, TensorDescription
from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.kernels import fit_to_kernels
from onnx_ops.converters.paddle.source import SavedModel, load
from onnx_ops.converters.paddle.translate import Translation
from onnx_ops.passes.pipeline import finalize
from onnx_ops.targets import DEFAULT_OPSET, Target, check_opset, check_target

_NOT_OPERATORS = ("builtin.", "cf.", "data", "feed", "fetch")


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Nearly all that a conversion allocates stays alive, so collecting only rescans the graph."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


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
    with _without_collection():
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
    with _without_collection():
        saved = load(source)
        model, refusals = _translate(saved, opset, target)
        if refusals:
            raise UnsupportedOpsError(refusals)
        if not model.graph.outputs:
            raise ConversionError(f"{saved.path}: the model has no outputs")
        with _naming(saved):
            return finalize(model, target)


@contextlib.contextmanager
def _naming(saved: SavedModel) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConversionError(f"{saved.path}: {error}") from error


def _translate(saved: SavedModel, opset: int, target: Target) -> tuple[ir.Model, dict[str, str]]:
    """Return as much of the model as converts, and the reason for each op that does not."""
    translation = Translation(saved, opset)
    with _naming(saved):
        model = translation.graph.to_model(translation.outputs)
        misfits = fit_to_kernels(model, target)
    lacking = {translation.op_of(node): reason for node, reason in misfits.items()}
    return model, lacking | translation.refusals


def describe(path: str | os.PathLike[str]) -> Description:
    """Return a saved model's inputs, outputs and ops, and the ops that will not convert."""
    saved = load(path)
    model, refusals = _translate(saved, DEFAULT_OPSET, "cpu")
    names = (operation.name for operation in saved.block.walk())
    return Description(
        [_tensor(value) for value in model.graph.inputs],
        [_tensor(value) for value in model.graph.outputs],
        dict(collections.Counter(name for name in names if not name.startswith(_NOT_OPERATORS))),
        refusals,
    )


def _tensor(value: ir.Value) -> TensorDescription:
    name = str(value.name)
    dtype = "unknown" if value.dtype is None else str(value.dtype.numpy())
    if value.shape is None:
        return TensorDescription(name, dtype, None)
    shape = [size if isinstance(size, int) else size.value for size in value.shape]
    return TensorDescription(name, dtype, shape)
