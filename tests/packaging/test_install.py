"""Each way to install gives a working product, in a new environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def output_of(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def new_environment(folder, *requirements):
    output_of(sys.executable, "-m", "venv", folder)
    output_of(folder / "bin" / "pip", "install", "--quiet", *requirements, cwd=folder)
    return folder / "bin"


def check_main_job(programs, folder):
    """Convert a Paddle model, with no Paddle installed, and run it on our kernel."""
    shutil.copytree(ROOT / "models" / "saved" / "majority_vote", folder / "vote")
    labels = np.zeros((7, 2, 2), np.int64)
    labels[:4] = [[1, 2], [3, 4]]
    np.save(folder / "labels.npy", labels)
    command = programs / "onnx-ops"
    output_of(command, "convert", "vote", "-o", "mode.onnx", cwd=folder)
    output_of(command, "run", "mode.onnx", "labels=labels.npy", "-o", "out.npz", cwd=folder)
    assert next(iter(np.load(folder / "out.npz").values())).tolist() == [[1, 2], [3, 4]]
    report = output_of(command, "bench", "mode.onnx", "--seconds", "0", "--json", cwd=folder)
    assert "Mode" in [entry["operator"] for entry in json.loads(report)["operators"]]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that this tests both."""
    folder = tmp_path_factory.mktemp("dist")
    output_of(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*-py3-none-*.whl"))


def test_the_wheel_is_typed_and_self_contained(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        assert "onnx_ops/py.typed" in archive.namelist()
        library = archive.extract("onnx_ops/lib/libonnx_ops.so", tmp_path)
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library)
    assert symbols.split() == ["RegisterCustomOps"]
    audit = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert 'consistent with the following platform tag: "manylinux_' in audit


def test_the_wheel_works_on_the_oldest_runtime(wheel, tmp_path):
    programs = new_environment(
        tmp_path / "env", wheel, "onnxruntime==1.20.1", "pytest", "hypothesis"
    )
    check_main_job(programs, tmp_path)
    for folder in "tests", "benchmarks", "models", "custom_ops_cpp":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    suites = ["tests/ops", "tests/released", "tests/test_session.py"]
    suites += ["tests/repairs/test_wrong_results.py"]
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    subprocess.run([programs / "pytest", "-q", "-m", "not slow", *suites], cwd=tmp_path, check=True)


def test_a_git_url_installs_on_the_newest_runtime(tmp_path):
    programs = new_environment(tmp_path / "env", f"git+{ROOT.as_uri()}")
    check_main_job(programs, tmp_path)
    # In the checkout, the source folder hides the installed package.
    code = "import onnx_ops.converters; print(onnx_ops.get_library_path())"
    assert output_of(programs / "python", "-c", code, cwd=ROOT).startswith(str(tmp_path))
