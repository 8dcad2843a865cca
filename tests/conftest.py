import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import onnx_ops
from benchmarks.scans import DATA
from tests.backends import INSTRUCTION_SETS, Backend

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--library", type=Path, help="test FOLDER/lib/libonnx_ops.so", metavar="FOLDER"
    )
    parser.addoption("--cuda", choices=["staged", "provider"], help="test the CUDA kernels")


def pytest_configure(config):
    if folder := config.getoption("--library"):
        onnx_ops.__path__.insert(0, str(folder.resolve()))
        if Path(onnx_ops.get_library_path()).parents[1] != folder.resolve():
            raise pytest.UsageError(f"{folder} has no lib/libonnx_ops.so")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        cuda = metafunc.config.getoption("--cuda")
        backends = [Backend(cuda=cuda)] if cuda else [Backend(name) for name in INSTRUCTION_SETS]
        names = [cuda] if cuda else INSTRUCTION_SETS
        metafunc.parametrize("backend", backends, ids=names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def backend(request):
    """Each way to run our kernels on this machine."""
    if not request.param.available():
        pytest.skip(f"this processor lacks {request.param.instruction_set}")
    return request.param


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans and models, which the repository may not hold."""
    if not DATA.is_dir():
        pytest.skip("no real inputs: set ONNX_OPS_DATA")
    return DATA


@pytest.fixture(scope="session")
def runtime_headers(tmp_path_factory):
    """The folder of onnxruntime's C++ headers."""
    folder = tmp_path_factory.mktemp("runtime") / "headers"
    fetch = Path(__file__).parents[1] / "custom_ops_cpp" / "cmake" / "fetch_headers.py"
    subprocess.run([sys.executable, fetch, folder], check=True)
    return next(folder.rglob("onnxruntime_cxx_api.h")).parent
