"""Pooling attributes that the installed Paddle cannot save, written into its files."""

import json

import paddle.nn.functional as F
import pytest
import torch

from onnx_ops.converters import UnsupportedOpsError, from_paddle
from tests.paddle_converter.compare import assert_same, floats, run_onnx, save


def convert_with(function, x, folder, **attributes):
    """Save a function, and give its pooling op these integer lists or flags."""
    path = save(function, [x], folder, dynamic=range(x.ndim))
    program = json.loads(path.read_text())
    (op,) = (op for op in program["program"]["regions"][0]["blocks"][0]["ops"] if "pool" in op["#"])
    op["A"] = [each for each in op["A"] if each["N"] not in attributes]
    for name, value in attributes.items():
        if isinstance(value, bool):
            saved = {"#": "0.a_bool", "D": value}
        else:
            saved = {"#": "0.a_array", "D": [{"#": "0.a_i32", "D": each} for each in value]}
        op["A"].append({"N": name, "AT": saved})
    path.write_text(json.dumps(program))
    return from_paddle(path)


@pytest.mark.parametrize("mask", [False, True])
@pytest.mark.parametrize("dilations", [[2, 3], [2, 1, 3]])
def test_dilated_max_pooling_equals_torch(dilations, mask, tmp_path):
    name, x = f"max_pool{len(dilations)}d", floats(2, 3, *[11] * len(dilations))
    model = convert_with(
        lambda x: getattr(F, name)(x, 3, 2, 1, return_mask=mask), x, tmp_path, dilations=dilations
    )
    pool = getattr(torch.nn.functional, name)
    values, indices = pool(torch.tensor(x), 3, 2, 1, dilations, return_indices=True)
    assert_same(run_onnx(model, [x]), [values.numpy(), indices.int().numpy()][: 1 + mask], 0)


@pytest.mark.parametrize(
    ("function", "scale"),
    [(lambda x: F.avg_pool2d(x, 2, 1), 1 / 4), (lambda x: F.lp_pool2d(x, 1, 2, 1), 1)],
)
def test_dilated_sums(function, scale, tmp_path):
    x = floats(1, 2, 7, 8)
    sums = x[..., :-2, :-3] + x[..., 2:, :-3] + x[..., :-2, 3:] + x[..., 2:, 3:]
    assert_same(
        run_onnx(convert_with(function, x, tmp_path, dilations=[2, 3]), [x]), [sums * scale]
    )


@pytest.mark.parametrize(
    ("function", "attributes", "reason"),
    [
        (lambda x: F.adaptive_max_pool2d(x, 2), {"dilations": [2, 2]}, r"dilations=\[2, 2\]"),
        (lambda x: F.max_pool2d(x, 2), {"adaptive": True}, "Paddle's own result is wrong"),
        (lambda x: F.max_pool2d(x, 2, return_mask=True), {"paddings": [0, 1, 0, 1]}, "uneven"),
    ],
)
def test_refusals(function, attributes, reason, tmp_path):
    with pytest.raises(UnsupportedOpsError, match=reason):
        convert_with(function, floats(1, 2, 8, 8), tmp_path, **attributes)
