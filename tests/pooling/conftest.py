import pytest

from onnx_ops.passes import fast_pooling


@pytest.fixture
def rewrite_small_pools(monkeypatch):
    """Give small test inputs the forms that large ones get."""
    monkeypatch.setattr(fast_pooling, "LEAST_WORK", 0)


def pytest_generate_tests(metafunc):
    """Each `seed` is one model of many pools. The first runs always, and the rest are slow."""
    if "seed" in metafunc.fixturenames:
        slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in (0, 1, 2, 4, 5, 6, 7)]
        metafunc.parametrize("seed", [3, *slow])
