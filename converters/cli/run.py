"""`onnx-ops run`."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from onnx_ops.converters.cli.feeds import load_feeds, require_all
from onnx_ops.converters.cli.terminal import Terminal, table
from onnx_ops.converters.sessions import open_session
from onnx_ops.converters.sources import require_onnx
from onnx_ops.converters.staging import staged

_MOST_VALUES_SHOWN = 12


def _save(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    # `numpy.savez` takes names as keywords, and so cannot save an output named "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _as_array(name: str, output: Any) -> np.ndarray:
    if not isinstance(output, np.ndarray):
        raise ValueError(f"output '{name}' is not a tensor; run this model with InferenceSession")
    return output.astype(str) if output.dtype == object else output


def _summary(array: np.ndarray) -> str:
    if array.size <= _MOST_VALUES_SHOWN:
        return " ".join(map(str, array.ravel()))
    return f"from {array.min():.6g} to {array.max():.6g}" if array.dtype.kind in "biuf" else ""


def run(
    terminal: Terminal, model: Path, inputs: list[str], output: Path | None, threads: int
) -> None:
    if output and output.suffix.lower() != ".npz":
        raise ValueError(f"outputs are saved as .npz; name the file so, not {output}")
    with terminal.step(f"Running {model}"):
        require_onnx(model)
        session = open_session(model, threads)
        feeds = load_feeds(inputs, session)
        require_all(feeds, session)
        results = zip(session.get_outputs(), session.run(None, feeds), strict=True)
        arrays = {x.name: _as_array(x.name, result) for x, result in results}
        if output:
            with staged(output) as path:
                _save(arrays, path)
    outputs = [
        {"name": name, "dtype": str(x.dtype), "shape": list(x.shape), "summary": _summary(x)}
        for name, x in arrays.items()
    ]
    lines = ["Outputs:", *table(list(entry.values()) for entry in outputs)]
    saved = output and str(output)
    terminal.report({"outputs": outputs, "file": saved}, lines + [f"Wrote {saved}"] * bool(saved))
