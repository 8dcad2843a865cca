import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import pytest

import onnx_ops
from onnx_ops.converters import onnx as onnx_route
from onnx_ops.converters import saving
from onnx_ops.converters.verification import compare

SAVED = Path(__file__).parents[2] / "models" / "saved"


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def folder_contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def save_with_side_file(path, scale=1):
    graph = onnx_ops.Graph()
    weight = graph.initializer("weight", np.full(4096, scale, np.float32))
    model = graph.build({"y": graph.op.Mul(graph.input("x", "float32", [1]), weight)})
    onnx.save(model, path, save_as_external_data=True, location=f"{path}.data")


def test_convert_verifies_on_made_up_inputs(cli):
    text = cli("convert", "up.onnx", "-o", "résultat 1.onnx", "--verify")
    assert "largest difference 0 " in text
    assert "(made up)" in text
    assert "PixelShuffle" in operators("résultat 1.onnx")


def test_convert_verifies_on_given_inputs(cli):
    text = cli(
        "convert", "up.onnx", "-o", "o.onnx", "--verify", "-i", "images=images.npy", "--json"
    )
    report = json.loads(text)["verification"]
    assert (report["matches"], report["made_up"]) == (True, [])
    assert report["inputs"] == {"images": [1, 3, 5, 7]}


@pytest.mark.parametrize("source", sorted(SAVED.iterdir()), ids=lambda path: path.stem)
def test_saved_paddle_models_verify(cli, source):
    assert "largest difference 0 " in cli("convert", source, "-o", "out.onnx", "--verify")


def test_a_mismatch_exits_1_and_keeps_the_old_output(cli, monkeypatch):
    real = onnx_route.run_source
    monkeypatch.setattr(onnx_route, "run_source", lambda *args: [real(*args)[0] + 0.01])
    Path("out.onnx").write_bytes(b"old")
    before = folder_contents()
    assert "differs from the source" in cli(
        "convert", "up.onnx", "-o", "out.onnx", "--verify", status=1
    )
    assert folder_contents() == before
    cli("convert", "up.onnx", "-o", "out.onnx", "--verify", "--tolerance", "0.1")


def test_verify_does_not_compare_random_numbers(cli):
    graph = onnx_ops.Graph()
    noise = graph.op.RandomNormalLike(graph.input("x", np.float32, [4]))
    onnx.save(graph.build({"y": noise}), "noise.onnx")
    error = cli("convert", "noise.onnx", "-o", "out.onnx", "--verify", status=1)
    assert "cannot verify: the model draws random numbers" in error


def test_verify_says_when_it_cannot(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "paddle", None)
    source = min(SAVED.glob("*/*.json"))
    error = cli("convert", source, "-o", "out.onnx", "--verify", status=1)
    assert "cannot verify" in error
    assert 'pip install ".[paddle]"' in error
    cli("convert", source, "-o", "out.onnx")


def test_outputs_that_are_all_nan_verify_nothing(cli):
    np.save("nan.npy", np.full((1, 3, 2, 2), np.nan, np.float32))
    error = cli("convert", "up.onnx", "-o", "o.onnx", "--verify", "-i", "images=nan.npy", status=1)
    assert "proves nothing" in error


@pytest.mark.parametrize(
    ("ours", "source", "matches"),
    [
        ([1.0, np.nan, np.inf], [1.0, np.nan, np.inf], True),
        ([1.0, np.nan], [1.0, 1.0], False),
        ([1.0, 1.0], [1.0, np.nan], False),
        ([2.0, -sys.float_info.max], [1.0, -sys.float_info.max], False),
        ([1e-9], [2e-9], False),
        ([2**62 + 1], [2**62], False),
        ([-(2**63)], [2**63 - 1], False),
        ([True], [False], False),
        ([[1]], [1], False),
        ([1.0], [1], False),
        (-3, -3, True),
    ],
)
def test_what_counts_as_a_match(ours, source, matches):
    assert compare("y", np.array(ours), np.array(source), None).matches is matches


@pytest.mark.parametrize("name", ["bad.onnx", "bad.json", "bad.pt2", "bad.pdmodel", "bad.pth"])
@pytest.mark.parametrize("contents", ["empty", "truncated", "foreign", "absent"])
def test_a_bad_source_is_named_and_changes_nothing(cli, name, contents):
    whole = (min(SAVED.glob("*/*.json")) if name == "bad.json" else Path("up.onnx")).read_bytes()
    samples = {"empty": b"", "truncated": whole[: len(whole) // 2], "foreign": b"\x89PNG\r\n" * 9}
    if contents in samples:
        Path(name).write_bytes(samples[contents])
    Path("out.onnx").write_bytes(b"old")
    before = folder_contents()
    assert name in cli("convert", name, "-o", "out.onnx", status=1)
    assert name in cli("inspect", name, status=1)
    assert name in cli("run", name, status=1)
    assert folder_contents() == before


def test_weights_in_a_side_file_stay_in_one(cli):
    save_with_side_file("big.onnx", 3)
    cli("convert", "big.onnx", "-o", "out.onnx", "--verify")
    Path("big.onnx.data").unlink()
    cli("convert", "out.onnx", "-o", "out.onnx")
    assert Path("out.onnx.data").stat().st_size == 4 * 4096
    (y,) = onnx_ops.InferenceSession("out.onnx").run(None, {"x": np.ones(1, np.float32)})
    assert y.tolist() == [3] * 4096


def test_weights_too_large_for_one_file_move_to_a_side_file(cli, monkeypatch):
    save_with_side_file("big.onnx")
    onnx.save(onnx.load("big.onnx"), "inline.onnx")
    monkeypatch.setattr(saving, "LARGEST_INLINE_WEIGHTS", 1000)
    assert "out.onnx.data" in cli("convert", "inline.onnx", "-o", "out.onnx", "--verify")


def test_the_sources_side_file_is_never_replaced(cli):
    save_with_side_file("out.onnx")
    Path("out.onnx").rename("renamed.onnx")
    assert "weights that the source needs" in cli(
        "convert", "renamed.onnx", "-o", "out.onnx", status=1
    )


@pytest.fixture
def in_the_foreground():
    """A job that a shell starts in the background inherits an ignored SIGINT."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("in_the_foreground")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_conversion_keeps_the_old_output_and_side_file(cli, monkeypatch, number):
    save_with_side_file("big.onnx", 2)
    cli("convert", "big.onnx", "-o", "out.onnx")
    save_with_side_file("other.onnx", 5)
    before = folder_contents()
    real = ir.save

    def save_then_stop(*args, **kwargs):
        real(*args, **kwargs)
        os.kill(os.getpid(), number)

    monkeypatch.setattr(ir, "save", save_then_stop)
    cli("convert", "other.onnx", "-o", "out.onnx", status=128 + number)
    assert folder_contents() == before


def test_an_output_that_cannot_be_written_is_named(cli):
    assert "absent/out.onnx" in cli("convert", "up.onnx", "-o", "absent/out.onnx", status=1)
    assert "not an ordinary file" in cli("convert", "up.onnx", "-o", ".", status=1)


@pytest.mark.parametrize(
    "arguments",
    [[], ["-o", "o.onnx", "--target", "tpu"], ["-o", "o.onnx", "-i", "images=images.npy"]],
)
def test_a_wrong_call_exits_2(cli, arguments):
    assert "Usage" in cli("convert", "up.onnx", *arguments, status=2)
