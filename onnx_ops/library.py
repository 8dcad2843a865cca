"""Where the compiled operators are."""

from pathlib import Path

import onnx_ops


def get_library_path() -> str:
    """Return the library to give to `register_custom_ops_library`, in any language."""
    for folder in onnx_ops.__path__:
        library = Path(folder, "lib", "libonnx_ops.so")
        if library.is_file():
            return str(library)
    raise FileNotFoundError(
        "the onnx_ops library is not built: run `pip install .` in the checkout"
    )
