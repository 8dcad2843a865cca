"""onnxruntime's session, with the library registered."""

import os
import re
from typing import TYPE_CHECKING, Any

import onnxruntime

from onnx_ops.extras import import_extra
from onnx_ops.library import default_providers, get_library_path

if TYPE_CHECKING:
    import onnx

_MISSING_EXTENSION = re.compile(
    r"(com\.microsoft\.extensions|ai\.onnx\.contrib):\S+ is not a registered function/op"
)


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
        arguments = (model, options, providers or default_providers(options), provider_options)
        try:
            super().__init__(*arguments, **kwargs)
        except Exception as error:
            # Asking the runtime costs nothing for other models; parsing each one first would.
            if not _MISSING_EXTENSION.search(str(error)):
                raise
            extensions = import_extra("onnxruntime_extensions", "extensions", "This model")
            options.register_custom_ops_library(extensions.get_library_path())
            super().__init__(*arguments, **kwargs)
