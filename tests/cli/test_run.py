import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_ops


def save_identity(dtype, name="x", output="y"):
    graph = onnx_ops.Graph()
    onnx.save(graph.build({output: graph.input(name, dtype, [None])}), "same.onnx")


@pytest.mark.parametrize(
    "as_saved",
    [np.copy, np.asfortranarray, lambda x: x.astype(np.float64), lambda x: x.astype(">f4")],
)
def test_run_reads_arrays_as_people_save_them(cli, as_saved):
    images = np.load("images.npy")
    np.save("entrée a=1.npy", as_saved(images))
    cli("run", "up.onnx", "images=entrée a=1.npy", "-o", "out.npz")
    (expected,) = onnx_ops.InferenceSession("up.onnx").run(None, {"images": images})
    np.testing.assert_array_equal(np.load("out.npz")["larger"], expected, strict=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no NAME=FILE.npy was given for 'images'"),
        (["image=images.npy"], "no input named 'image'"),
        (["images=flat.npy"], "flat.npy has shape [5, 7]"),
    ],
)
def test_a_wrong_input_shows_what_the_model_expects(cli, arguments, cause):
    np.save("flat.npy", np.zeros((5, 7)))
    error = cli("run", "up.onnx", *arguments, status=1)
    assert cause in error
    assert "images  float32  [batch, 3, height, width]" in error


@pytest.mark.parametrize(
    ("dtype", "values"),
    [("int32", [2**31]), ("int64", [0.5]), ("uint8", [-1]), ("float32", [1e300])],
)
def test_a_cast_that_would_change_values_is_refused(cli, dtype, values):
    save_identity(dtype)
    np.save("x.npy", values)
    assert "x.npy holds" in cli("run", "same.onnx", "x=x.npy", status=1)


@pytest.mark.parametrize("values", [[], [1, 2]])
def test_integers_that_fit_are_cast(cli, values):
    save_identity("int32", output="file")
    np.save("x.npy", np.array(values, np.int64))
    cli("run", "same.onnx", "x=x.npy", "-o", "out.npz")
    assert np.load("out.npz")["file"].tolist() == values


def test_a_byte_input_takes_any_file(cli):
    save_identity("uint8")
    Path("photo.png").write_bytes(b"\x01\x02\xff")
    report = json.loads(cli("run", "same.onnx", "x=photo.png", "--json"))
    assert report["outputs"] == [
        {"name": "y", "dtype": "uint8", "shape": [3], "summary": "1 2 255"}
    ]


def test_damaged_and_pickled_arrays_are_refused(cli):
    Path("short.npy").write_bytes(Path("images.npy").read_bytes()[:-9])
    Path("empty.npy").touch()
    np.save("pickle.npy", np.array([{}], object))
    for name in "short.npy", "empty.npy", "pickle.npy", "absent.npy":
        assert name in cli("run", "up.onnx", f"images={name}", status=1)


def test_names_from_a_model_stay_text(cli):
    save_identity("int32", name="[red]\x1b[2J", output="\x1b]0;title\x07")
    np.save("x.npy", np.ones(1, np.int32))
    for text in (
        cli("inspect", "same.onnx"),
        cli("bench", "same.onnx", "--seconds", 0),
        cli("run", "same.onnx", status=1),
    ):
        assert r"[red]\x1b[2J" in text
        assert "\x1b" not in text
    assert "\x1b" not in cli("run", "same.onnx", "[red]\x1b[2J=x.npy")


def test_an_input_without_a_name_is_a_wrong_call(cli):
    assert "NAME=FILE.npy" in cli("run", "up.onnx", "images.npy", status=2)
