"""What holds of the library with and without CUDA, on a machine with or without a GPU."""

import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import onnx_ops
from onnx_ops.library import default_providers, has_cuda_kernels
from tests.backends import Backend

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@pytest.fixture
def options():
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(onnx_ops.get_library_path())
    return options


@pytest.fixture
def built_with_cuda():
    return b".nv_fatbin" in Path(onnx_ops.get_library_path()).read_bytes()


def test_it_knows_whether_it_has_cuda(options, built_with_cuda):
    assert has_cuda_kernels(options) == built_with_cuda


@pytest.mark.parametrize("available", [[CPU], ["TensorrtExecutionProvider", CUDA, CPU]])
def test_cuda_is_chosen_when_both_have_it(monkeypatch, options, built_with_cuda, available):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: available)
    both = built_with_cuda and CUDA in available
    assert default_providers(options) == ([CUDA, CPU] if both else [CPU])


def test_it_runs_on_the_cpu():
    values, indices = Backend().run(onnx_ops.mode, np.int32([4, 9, 9, 1]))
    assert (values, indices) == (9, 2)


def test_it_needs_no_cuda_library_to_load():
    dynamic = subprocess.check_output(["readelf", "-d", onnx_ops.get_library_path()], text=True)
    assert "libc.so" in dynamic
    assert "libcuda" not in dynamic


def test_it_exports_the_entry_point_alone():
    command = ["nm", "-D", "--defined-only", "-j", onnx_ops.get_library_path()]
    assert subprocess.check_output(command, text=True).split() == ["RegisterCustomOps"]


def test_staging_is_for_the_test_libraries():
    with pytest.raises(Exception, match="needs one of the CUDA test libraries"):
        Backend(cuda="staged").run(onnx_ops.mode, np.int32([1]))
