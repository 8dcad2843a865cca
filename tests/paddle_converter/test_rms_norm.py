"""Paddle 3.3 has `rms_norm` on GPUs alone, so its file is made from that of a `layer_norm`."""

import json

import numpy as np
import paddle.nn.functional as F

from onnx_ops.converters import from_paddle
from tests.paddle_converter.compare import assert_same, floats, run_onnx, save


def test_rms_norm_follows_its_definition(tmp_path):
    x, weight = floats(2, 3, 4) / 50, floats(12)
    path = save(lambda x, w: F.layer_norm(x, [3, 4], w, epsilon=9e-4), [x, weight], tmp_path)
    document = json.loads(path.read_bytes())
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    (norm,) = [op for op in ops if op["#"] == "1.layer_norm"]
    sizes = {"#": "0.a_array", "D": [{"#": "0.a_i64", "D": size} for size in (3, 4)]}
    norm["A"] = [each for each in norm["A"] if each["N"] != "begin_norm_axis"]
    norm["A"].append({"N": "normalized_shape", "AT": sizes})
    norm.update({"#": "1.rms_norm", "I": norm["I"][:2], "O": norm["O"][:2]})
    path.write_text(json.dumps(document))

    expected = x / np.sqrt((x * x).mean((1, 2), keepdims=True) + 9e-4) * weight.reshape(3, 4)
    assert_same(run_onnx(from_paddle(path), [x, weight]), [expected])
