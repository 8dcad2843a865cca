"""Sessions that raise their errors and log nothing."""

from pathlib import Path
from typing import Any

import onnxruntime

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
