"""Paddle's own answer for a saved model."""

import contextlib
import os
from collections.abc import Mapping

import numpy as np

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.source import locate
from onnx_ops.extras import import_extra


def run_source(path: str | os.PathLike[str], feeds: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """Run a saved model in Paddle on the CPU, with the converted model's inputs and outputs."""
    file = locate(path)
    paddle = import_extra("paddle", "paddle", "Running a Paddle model")
    with contextlib.ExitStack() as restore:
        if paddle.in_dynamic_mode():
            paddle.enable_static()
            restore.callback(paddle.disable_static)
        if file.suffix == ".pdmodel":
            restore.enter_context(paddle.pir_utils.OldIrGuard())
        restore.enter_context(paddle.static.scope_guard(paddle.static.Scope()))
        try:
            executor = paddle.static.Executor(paddle.CPUPlace())
            prefix = str(file.with_suffix(""))
            program, names, outputs = paddle.static.load_inference_model(prefix, executor)
            return executor.run(program, {name: feeds[name] for name in names}, outputs)
        except (RuntimeError, ValueError, OSError, IndexError) as error:
            raise ConversionError(f"{file}: Paddle cannot run this model: {error}") from None
