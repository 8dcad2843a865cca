"""The example models without the library."""

import functools
import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_ops
from benchmarks.scans import load_scan
from models import lidar, sparse_backbone
from onnx_ops.converters import from_onnx, from_paddle, from_torch
from tests.backends import Backend
from tests.bodies.browser import run_on_web
from tests.bodies.runtimes import check, run_reference, run_stock
from tests.references.sparse_conv import assert_close

SAVED = Path(lidar.__file__).with_name("saved")
QUICK = ["majority_vote", "sparse_pool"]
NETWORKS = ["sparse_backbone", "centerpoint", "sparse_unet", "part_a2_head"]
EXAMPLES = [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in NETWORKS)]


def from_spconv(name, voxels):
    pytest.importorskip("spconv")
    module, args = importlib.import_module(f"models.{name}").example(voxels)
    return from_torch(module, args), {"features": args[0].numpy(), "indices": args[1].numpy()}


@functools.cache
def example(name):
    """Return the model, small inputs, and what the kernels give."""
    scan = onnx_ops.voxelize(lidar.simulated_scan(), lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)
    voxels = scan._replace(indices=scan.indices[:300], values=scan.values[:300])
    if name == "majority_vote":
        labels = np.random.default_rng(0).integers(0, 5, (7, 12, 9))
        model, feeds = from_paddle(SAVED / name), {"labels": labels}
    elif name == "sparse_pool":
        model = from_paddle(SAVED / name)
        feeds = {"indices": voxels.indices.T.copy(), "values": voxels.values}
    elif name == "sparse_backbone":
        model, feeds = sparse_backbone.build(), {"indices": voxels.indices, "values": voxels.values}
    else:
        model, feeds = from_spconv(name, voxels)
    return model, feeds, Backend().session(model).run(None, feeds)


def assert_all_close(actual, expected):
    assert not isinstance(actual, str), actual
    for got, wanted in zip(actual, expected, strict=True):
        assert wanted.any()
        assert_close(got, wanted)


@pytest.mark.parametrize("name", EXAMPLES)
def test_on_stock_onnxruntime(name):
    model, feeds, expected = example(name)
    standard = from_onnx(model, target="standard")
    assert not standard.functions
    assert [opset.domain for opset in standard.opset_import] == [""]
    for form, target in (model, "cpu"), (standard, "standard"):
        check(form)
        assert_all_close(run_stock(form, feeds), expected)
        assert from_onnx(form, target=target) == form


@pytest.mark.parametrize("name", [*QUICK, pytest.param("sparse_unet", marks=pytest.mark.slow)])
def test_on_the_reference_evaluator(name):
    model, feeds, expected = example(name)
    assert_all_close(run_reference(model, feeds), expected)


@pytest.mark.parametrize("names", [QUICK, pytest.param(NETWORKS, marks=pytest.mark.slow)])
def test_on_the_web(names, tmp_path):
    examples = [example(name) for name in names]
    results = run_on_web([(model, feeds) for model, feeds, _ in examples], tmp_path)
    for result, (_, _, expected) in zip(results, examples, strict=True):
        assert_all_close(result, expected)


RUN_ALONE = """
import pathlib, re, numpy, onnxruntime
session = onnxruntime.InferenceSession("model.onnx")
numpy.save("result", session.run(None, dict(numpy.load("x.npz")))[0])
print(re.search(r"VmHWM:\\s*(\\d+) kB", pathlib.Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.slow
@pytest.mark.usefixtures("real_data")
def test_centerpoint_fits_in_4_gb_on_a_real_scan(tmp_path):
    model, feeds = from_spconv("centerpoint", load_scan("nuscenes"))
    onnx.save(model, tmp_path / "model.onnx")
    np.savez(tmp_path / "x.npz", **feeds)
    peak_kilobytes = int(subprocess.check_output([sys.executable, "-c", RUN_ALONE], cwd=tmp_path))
    assert peak_kilobytes * 1024 < 4e9
    assert_all_close([np.load(tmp_path / "result.npy")], Backend().session(model).run(None, feeds))
