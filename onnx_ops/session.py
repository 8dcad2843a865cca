"""onnxruntime's session, with the library registered."""

import os
from typing import TYPE_CHECKING, Any

import onnxruntime

from onnx_ops.library import get_library_path

if TYPE_CHECKING:
    import onnx


class InferenceSession(onnxruntime.InferenceSession):
    """An `onnxruntime.InferenceSession` that runs our operators, from a path, bytes or a model."""

    def __init__(
        self,
        model: "str | os.PathLike[str] | bytes | onnx.ModelProto",
        sess_options: onnxruntime.SessionOptions | None = None,
        providers: Any = None,
        provider_options: Any = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(model, str | os.PathLike | bytes):
            model = model.SerializeToString()
        options = sess_options or onnxruntime.SessionOptions()
        options.register_custom_ops_library(get_library_path())
        super().__init__(
            model, options, providers or ["CPUExecutionProvider"], provider_options, **kwargs
        )
