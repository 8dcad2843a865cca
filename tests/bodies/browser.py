"""Run models on onnxruntime-web, under Node."""

import base64
import functools
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

_PACKAGE = Path(__file__).parent / "web"


@functools.cache
def _install():
    if subprocess.run(["npm", "ls"], cwd=_PACKAGE, capture_output=True).returncode != 0:
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=_PACKAGE, check=True)


def _encode(array):
    data = base64.b64encode(array.tobytes()).decode()
    return {"type": array.dtype.name, "dims": array.shape, "data": data}


def _decode(tensor):
    return np.frombuffer(base64.b64decode(tensor["data"]), tensor["type"]).reshape(tensor["dims"])


def run_on_web(jobs, scratch):
    """Run (model, feeds) pairs in one process. Return each one's outputs, or its error message."""
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("Node is not installed")
    _install()
    folders = [scratch / str(number) for number in range(len(jobs))]
    for folder, (model, feeds) in zip(folders, jobs, strict=True):
        folder.mkdir()
        onnx.save(model, folder / "model.onnx")
        inputs = {name: _encode(array) for name, array in feeds.items()}
        (folder / "inputs.json").write_text(json.dumps(inputs))
    subprocess.run(["node", _PACKAGE / "run.mjs", *folders], check=True)
    results = [json.loads((folder / "outputs.json").read_text()) for folder in folders]
    return [result if isinstance(result, str) else list(map(_decode, result)) for result in results]
