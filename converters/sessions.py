"""Quiet sessions, and the inputs that they take."""

from pathlib import Path
from typing import Any

import onnxruntime

from onnx_ops.graph.description import TensorDescription
from onnx_ops.session import InferenceSession


def open_session(model: Any, threads: int = 0, profile: Path | None = None) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Errors arrive as exceptions too, and the log would print a model's names unescaped.
    options.log_severity_level = 4
    if profile:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile)
    return InferenceSession(model, options)


def _describe(argument: onnxruntime.NodeArg) -> TensorDescription:
    name = argument.type.removeprefix("tensor(").removesuffix(")")
    if "(" in name:
        raise ValueError(f"input '{argument.name}' is a {argument.type}, which no .npy file holds")
    # onnxruntime gives a scalar and an unknown rank alike as [], and checks the scalar itself.
    return TensorDescription.of(argument.name, name, argument.shape or None)


def required_inputs(session: InferenceSession) -> list[TensorDescription]:
    return [_describe(argument) for argument in session.get_inputs()]


def optional_inputs(session: InferenceSession) -> list[TensorDescription]:
    return [_describe(argument) for argument in session.get_overridable_initializers()]
