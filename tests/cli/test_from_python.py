"""What the command does, Python can too."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import onnx_ops
from models import upscale
from onnx_ops.converters import from_onnx, sample_inputs, save_model, saving, verify


@pytest.fixture
def source(tmp_path):
    onnx.save(upscale.with_depth_to_space(2), tmp_path / "source.onnx")
    return tmp_path / "source.onnx"


def test_verify_tells_a_right_model_from_a_wrong_one(source):
    model = from_onnx(source)
    result = verify(source, model)
    assert result.matches and result.made_up == ["images"]
    weight = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weight.raw_data = (2 * onnx.numpy_helper.to_array(weight)).tobytes()
    result = verify(str(source), model, {"images": np.ones((1, 3, 4, 4), np.float32)})
    assert not result.matches and not result.made_up


def test_verify_says_what_it_needs(source):
    with pytest.raises(ValueError, match="the source is a dict; save it"):
        verify({}, source)
    with pytest.raises(ValueError, match="no input named 'image'"):
        verify(source, source, {"image": np.ones((1, 3, 4, 4), np.float32)})


def test_a_model_runs_on_its_sample_inputs(source):
    feeds = sample_inputs(source)
    (y,) = onnx_ops.InferenceSession(source).run(None, feeds)
    assert y.shape[2] == 2 * feeds["images"].shape[2]


@pytest.mark.parametrize(
    ("limit", "files"), [(2**30, ["out.onnx"]), (9, ["out.onnx", "out.onnx.data"])]
)
def test_save_model_on_any_thread(source, tmp_path, monkeypatch, limit, files):
    monkeypatch.setattr(saving, "LARGEST_INLINE_WEIGHTS", limit)
    model, untouched = from_onnx(source), from_onnx(source)
    (folder := tmp_path / "saved").mkdir()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(save_model, model, folder / "out.onnx").result()
    assert sorted(file.name for file in folder.iterdir()) == files
    assert model == untouched
    assert verify(source, folder / "out.onnx").matches
