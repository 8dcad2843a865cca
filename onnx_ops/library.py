"""Where the compiled operators are, and which devices they run on."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import onnx_ops
from onnx_ops import patches

if TYPE_CHECKING:
    import onnxruntime


def get_library_path() -> str:
    """Return the library to give to `register_custom_ops_library`, in any language."""
    for folder in onnx_ops.__path__:
        library = Path(folder, "lib", "libonnx_ops.so")
        if library.is_file():
            return str(library)
    raise FileNotFoundError(
        "the onnx_ops library is not built: run `pip install .` in the checkout"
    )


def has_cuda_kernels(options: "onnxruntime.SessionOptions") -> bool:
    """Say whether the library that is registered on `options` was built with CUDA."""
    return options.get_session_config_entry("onnx_ops.has_cuda") == "1"


def default_providers(options: "onnxruntime.SessionOptions") -> list[str]:
    """Return CUDA, if both onnxruntime and the library on `options` have it, and then the CPU."""
    import onnxruntime

    cuda = "CUDAExecutionProvider"
    if not has_cuda_kernels(options) or cuda not in onnxruntime.get_available_providers():
        return ["CPUExecutionProvider"]
    # From 1.21 on, this finds the CUDA libraries that pip installed. It prints what is missing.
    if hasattr(onnxruntime, "preload_dlls"):
        with patches.attribute(sys, "stdout", sys.stderr):
            onnxruntime.preload_dlls()
    return [cuda, "CPUExecutionProvider"]
