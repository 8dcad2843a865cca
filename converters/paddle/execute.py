"""Paddle's own answer for a saved model."""

import os
from collections.abc import Mapping

import numpy as np

from onnx_ops import patches
from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.source import locate
from onnx_ops.extras import import_extra


def run_source(path: str | os.PathLike[str], feeds: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """Run a saved model in Paddle on the CPU, with the converted model's inputs and outputs."""
    file = locate(path)
    paddle = import_extra("paddle", "paddle", "Running a Paddle model")

    def set_dynamic(dynamic: bool) -> None:
        if dynamic != paddle.in_dynamic_mode():
            paddle.disable_static() if dynamic else paddle.enable_static()

    guards = [paddle.pir_utils.OldIrGuard] if file.suffix == ".pdmodel" else []
    scope = paddle.static.scope_guard(paddle.static.Scope())
    static = patches.setting(paddle.in_dynamic_mode, set_dynamic, False)
    with static, patches.patched(*(guard() for guard in guards), scope):
        try:
            executor = paddle.static.Executor(paddle.CPUPlace())
            prefix = str(file.with_suffix(""))
            program, names, outputs = paddle.static.load_inference_model(prefix, executor)
            return executor.run(program, {name: feeds[name] for name in names}, outputs)
        except (RuntimeError, ValueError, OSError, IndexError) as error:
            raise ConversionError(f"{file}: Paddle cannot run this model: {error}") from None
