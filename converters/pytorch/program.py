"""Programs saved by `torch.export.save`."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.pytorch.failures import reported
from onnx_ops.converters.pytorch.internals import load_pt2, pytree

_ADVICE = "save the model with torch.export.save(torch.export.export(module, args), path)"


def load_program(path: str | os.PathLike[str]) -> ExportedProgram:
    """Read a `.pt2` file. This unpickles parts of it, and so may run code that it holds."""
    with reported(f"{path}: cannot read it"), Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise ConversionError(f"{path}: is cut short, or is no .pt2 archive; {_ADVICE}")
        if not any(name.endswith("archive_format") for name in zipfile.ZipFile(file).namelist()):
            raise ConversionError(
                f"{path}: is no .pt2 archive of torch 2.8 or later; "
                f"torch.save and torch.jit.save write other formats, so {_ADVICE}"
            )
        file.seek(0)
        # torch.export.load would log the cause of a failure, and raise an error without it.
        programs = list(load_pt2(file).exported_programs.values())
    if len(programs) != 1:
        raise ConversionError(f"{path}: holds {len(programs)} exported programs; {_ADVICE}")
    return programs[0]


def user_inputs(program: ExportedProgram) -> list[Any]:
    """Return the flattened arguments of `forward`. Those that were no tensors are constants."""
    specs = program.graph_signature.input_specs
    return [spec.arg for spec in specs if spec.kind == InputKind.USER_INPUT]


def user_outputs(program: ExportedProgram) -> list[Any]:
    """Return the flattened results of `forward`."""
    specs = program.graph_signature.output_specs
    return [spec.arg for spec in specs if spec.kind == OutputKind.USER_OUTPUT]


def run_source(path: str | os.PathLike[str], feeds: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """Return torch's own outputs for a `.pt2` file, given the converted model's inputs."""
    program = load_program(path)
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    with reported(f"{path}: torch cannot run it on these inputs"), torch.no_grad():
        leaves = [
            each.value
            if isinstance(each, ConstantArgument)
            else _to_torch(feeds[each.name], examples[each.name])
            for each in user_inputs(program)
        ]
        args, kwargs = pytree.tree_unflatten(leaves, program.call_spec.in_spec)
        results = pytree.tree_leaves(program.module()(*args, **kwargs))
        return [
            _to_numpy(torch.as_tensor(result))
            for result, each in zip(results, user_outputs(program), strict=True)
            if not isinstance(each, ConstantArgument)
        ]


# The exporter gives a complex tensor a last axis of two.
def _to_torch(array: np.ndarray, example: Any) -> Any:
    if not isinstance(example, torch.Tensor):
        return array.item()
    tensor = torch.from_numpy(array.copy())
    return torch.view_as_complex(tensor) if example.is_complex() else tensor


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    real = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    return real.numpy(force=True)
