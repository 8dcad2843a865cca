"""Which converter reads a file."""

import importlib
from pathlib import Path
from types import ModuleType

_ROUTES = {".json": "paddle", ".pdmodel": "paddle", ".pt2": "pytorch", ".onnx": "onnx"}
_WEIGHTS_ALONE = "it holds weights or a pickle, not a graph"
_ADVICE = {
    ".pdiparams": "pass the .json or .pdmodel file beside it",
    ".pdparams": f"{_WEIGHTS_ALONE}: save the layer with paddle.jit.save",
    ".pt": f"{_WEIGHTS_ALONE}: save the module with torch.export.save, as .pt2",
}
_ADVICE[".pth"] = _ADVICE[".pt"]


def route_for(source: Path) -> ModuleType:
    """Return the package that has `convert_to_ir`, `run_source` and `describe` for this source."""
    source.stat()
    suffix = source.suffix.lower()
    route = "paddle" if source.is_dir() else _ROUTES.get(suffix)
    if route is None:
        advice = _ADVICE.get(suffix, f"expected a folder or one of {', '.join(_ROUTES)}")
        raise ValueError(f"not a kind of model that converts; {advice}")
    return importlib.import_module(f"onnx_ops.converters.{route}")


def require_onnx(model: Path) -> None:
    model.stat()
    if model.is_dir() or _ROUTES.get(model.suffix.lower(), "onnx") != "onnx":
        raise ValueError("not an ONNX file; make one with `onnx-ops convert`")
