"""Find a saved model's files, and read them."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.legacy import read_legacy_program
from onnx_ops.converters.paddle.parameters import read_parameters
from onnx_ops.converters.paddle.program import Block, read_program

# In order of preference, where a model is saved both ways.
_SUFFIXES = (".json", ".pdmodel")


@dataclass(frozen=True)
class SavedModel:
    path: Path
    block: Block
    parameters: dict[str, np.ndarray]


def load(source: str | os.PathLike[str]) -> SavedModel:
    path = locate(source)
    block, stored = (
        read_legacy_program(path) if path.suffix == ".pdmodel" else (read_program(path), {})
    )
    declared = stored | {
        operation.attributes["name"]: operation.outputs[0][1]
        for operation in block.walk()
        if operation.name == "builtin.parameter"
    }
    return SavedModel(path, block, read_parameters(path.with_suffix(".pdiparams"), declared))


def locate(source: str | os.PathLike[str]) -> Path:
    """Return the model file meant by a file, a folder, or the prefix given to `paddle.jit.save`."""
    path = Path(source)
    if path.is_dir():
        return _only_model_in(path)
    if path.is_file() and path.suffix != ".pdiparams":
        return path
    if found := _model_at(path.with_suffix("") if path.suffix == ".pdiparams" else path):
        return found
    problem = "it holds parameters alone; the .json model is not beside it"
    raise ConversionError(f"{path}: {problem if path.is_file() else 'no such file or folder'}")


def _model_at(prefix: Path) -> Path | None:
    files = (Path(f"{prefix}{suffix}") for suffix in _SUFFIXES)
    return next((file for file in files if file.is_file()), None)


def _only_model_in(folder: Path) -> Path:
    prefixes = {file.with_suffix("") for suffix in _SUFFIXES for file in folder.glob(f"*{suffix}")}
    models = sorted(filter(None, map(_model_at, prefixes)))
    # Exported folders hold other JSON too, such as a configuration or a vocabulary.
    models = [model for model in models if model.with_suffix(".pdiparams").is_file()] or models
    if not models:
        raise ConversionError(f"{folder}: this folder holds no .json or .pdmodel model")
    if len(models) > 1:
        names = ", ".join(model.name for model in models)
        raise ConversionError(f"{folder}: this folder holds several models; name one of {names}")
    return models[0]
