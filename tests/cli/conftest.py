import numpy as np
import onnx
import pytest
from typer.testing import CliRunner

from models import upscale
from onnx_ops.converters.cli.app import app


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in a folder that holds `up.onnx` and `images.npy`."""
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    monkeypatch.chdir(folder)
    onnx.save(upscale.with_depth_to_space(2), "up.onnx")
    np.save("images.npy", np.random.default_rng(0).random((1, 3, 5, 7), np.float32))

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result.stderr if status else result.stdout

    return run
