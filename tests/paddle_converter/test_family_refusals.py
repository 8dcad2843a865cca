"""What mappers refuse."""

import numpy as np
import paddle
import pytest
from paddle.vision import ops

from onnx_ops.converters import UnsupportedOpsError, from_paddle
from tests.paddle_converter.compare import floats, run_onnx, save


def nms(eta):
    settings = 0.1, 5, 5, 0.7, True, eta, -1
    return lambda boxes, scores: paddle._C_ops.multiclass_nms3(boxes, scores, None, *settings)


@pytest.mark.parametrize(
    ("function", "inputs", "message"),
    [
        (paddle.fft.rfft, [floats(8)], "not a dense tensor of real numbers"),
        (lambda x: paddle.fft.rfft(x).tanh().real(), [floats(8)], "tanh: it cannot take complex"),
        (paddle.real, [np.ones(2, np.complex64)], "data: it cannot take complex"),
        (paddle.atan, [floats(3, dtype=np.float64)], "atan: onnxruntime has no Atan for float64"),
        (lambda x: x + paddle.uniform([3], seed=7), [floats(3)], "uniform: .* fixed seed"),
        (nms(0.9), [floats(1, 6, 4), floats(1, 2, 6)], "nms_eta=0.9"),
        (nms(1.0), [floats(1, 6, 8), floats(1, 2, 6)], "polygons"),
        (
            lambda x, boxes, n: ops.roi_pool(x, boxes, n, 2),
            [floats(1, 2, 4, 4, dtype=np.float64), floats(1, 4, dtype=np.float64), np.int32([1])],
            "only for float32",
        ),
    ],
)
def test_refusals(function, inputs, message, tmp_path):
    with pytest.raises(UnsupportedOpsError, match=message):
        from_paddle(save(function, inputs, tmp_path))


@pytest.mark.parametrize(
    ("function", "x"),
    [(paddle.bincount, np.array([2, -1])), (lambda x: paddle.signal.frame(x, 4, 2), floats(3))],
)
def test_inputs_that_paddle_rejects_fail(function, x, tmp_path):
    model = from_paddle(save(function, [x], tmp_path, dynamic=[0]))
    with pytest.raises(Exception, match="out of data bounds"):
        run_onnx(model, [x])
