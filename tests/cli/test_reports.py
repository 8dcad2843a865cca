import json
import subprocess
import sys

import onnx
import pytest

import onnx_ops


def test_inspect_says_which_operators_need_the_library(cli):
    cli("convert", "up.onnx", "-o", "out.onnx")
    report = json.loads(cli("inspect", "out.onnx", "--json"))
    shape = ["batch", 3, "height", "width"]
    assert report["inputs"] == [{"name": "images", "dtype": "float32", "shape": shape}]
    assert report["operators"]["Conv"] == 1
    assert ["PixelShuffle" in name for name in report["faster_with_library"]] == [True]
    assert "library for speed" in cli("inspect", "out.onnx")
    assert "library" not in cli("inspect", "up.onnx")


def test_bench_reports_latency_and_time_by_operator(cli):
    cli("convert", "up.onnx", "-o", "out.onnx")
    report = json.loads(cli("bench", "out.onnx", "images=images.npy", "--seconds", 0, "--json"))
    assert (report["runs"], report["made_up"]) == (3, [])
    assert 0 < report["latency_ms"]["min"] <= report["latency_ms"]["median"]
    assert {x["operator"]: x["calls"] for x in report["operators"]}["PixelShuffle"] == 1


@pytest.mark.parametrize("shape", [None, (2, 3, 100, 5)])
def test_bench_makes_up_valid_sites(cli, shape):
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 4, shape)
    weight = graph.constant([[[[[1.0]] * 4]]] * 3)
    onnx.save(graph.build({"y": onnx_ops.subm_conv3d(graph, x, weight).values}), "sparse.onnx")
    assert "SparseConv" in cli("bench", "sparse.onnx", "--seconds", 0)


@pytest.mark.parametrize("command", [[], ["convert"], ["run"], ["inspect"], ["bench"]])
def test_help_shows_examples(cli, command):
    assert "Examples:" in cli(*command, "--help")


def test_help_imports_nothing_heavy():
    code = "import sys, onnx_ops.converters.cli; print({'numpy', 'onnx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
