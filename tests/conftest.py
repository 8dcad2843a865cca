import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(scope="session", params=INSTRUCTION_SETS)
def backend(request):
    """Each way to run our kernels on this machine."""
    backend = Backend(request.param)
    if not backend.available():
        pytest.skip(f"this processor lacks {request.param}")
    return backend


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans and models, which the repository may not hold."""
    if not DATA.is_dir():
        pytest.skip("no real inputs: set ONNX_OPS_DATA")
    return DATA
