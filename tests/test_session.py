import os
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

import onnx_ops
from models.timing import without_bodies
from tests.backends import Backend, model_of

X = np.array([[3, 1, 3]], np.int32)


@pytest.fixture
def model():
    return without_bodies(model_of(onnx_ops.mode, X))


def test_a_path_bytes_or_a_model_all_load_on_the_same_options(model, tmp_path):
    path = tmp_path / "modèle 1.onnx"
    onnx.save(model, path)
    options = onnxruntime.SessionOptions()
    for source in path, str(path), model.SerializeToString(), model:
        values, indices = onnx_ops.InferenceSession(source, options).run(None, {"x0": X})
        assert (values.tolist(), indices.tolist()) == ([3], [2])


def test_an_unknown_instruction_set_is_refused(model):
    with pytest.raises(Exception, match="unknown instruction set 'mmx'"):
        Backend("mmx").session(model)


def test_an_attribute_of_the_wrong_type_is_refused_with_the_nodes_name(model):
    (node,) = model.graph.node
    node.name = "vote"
    del node.attribute[:]
    node.attribute.append(onnx.helper.make_attribute("axis", 1.0))
    with pytest.raises(Exception, match="Mode node 'vote': attribute axis must be an integer"):
        Backend().session(model)


def test_telemetry_is_off_unless_asked_for():
    code = "import os, onnx_ops; print(os.environ['ORT_DISABLE_TELEMETRY'], end='')"
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    for environment, expected in (unset, b"1"), (unset | {"ORT_DISABLE_TELEMETRY": "0"}, b"0"):
        assert subprocess.check_output([sys.executable, "-c", code], env=environment) == expected
