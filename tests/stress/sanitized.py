"""The pytest plugin of `make sanitize`."""

from pathlib import Path

import pytest

import onnx_ops
from tests.backends import Backend


@pytest.fixture(scope="session", autouse=True)
def instrumented_library():
    assert b"__asan_report" in Path(onnx_ops.get_library_path()).read_bytes()
    usual_options = Backend.options

    def options(self, *arguments, **keywords):
        # AddressSanitizer cannot see where one tensor ends inside a pool of memory.
        options = usual_options(self, *arguments, **keywords)
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        return options

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Backend, "options", options)
        yield
