"""Every repair reaches the models of both frameworks."""

import numpy as np
import paddle
import pytest
import torch

from onnx_ops.converters import (
    UnsupportedOpsError,
    from_onnx,
    from_paddle,
    from_torch,
    torch_translation_table,
)
from tests.paddle_converter.compare import check, floats, run_onnx, save
from tests.torch_converter.compare import Function, assert_matches, convert


def assert_like_torch(function, x, tolerance=0, **options):
    x = torch.as_tensor(x)
    assert_matches(convert(function, x, **options), function, x, tolerance=tolerance)


def test_a_pad_before_a_pool():
    x, F = floats(1, 2, 4, 5, high=-1), paddle.nn.functional
    check(lambda x: F.max_pool2d(F.pad(x, [1, 1, 1, 1]), 3, 1), x, opset=18)
    pad = torch.nn.ZeroPad2d(1)
    assert_like_torch(lambda x: torch.max_pool2d(pad(x), 3, 1), x, opset=18)


def test_unique_with_nan(tmp_path):
    x = np.float32([[np.nan], [2], [1], [2]])
    model = from_paddle(save(lambda x: paddle.unique(x, axis=0), [x], tmp_path))
    np.testing.assert_equal(run_onnx(model, [x])[0].ravel(), [1, 2, np.nan])
    assert_like_torch(torch.unique, x)


def test_a_transform_and_a_group_norm_from_torch():
    assert_like_torch(lambda x: torch.view_as_real(torch.fft.rfft(x)), floats(5000), 1e-4)
    assert_like_torch(lambda x: torch.group_norm(x, 2), floats(2, 4, 5, 5) + 1000, 1e-3)


def test_a_scatter_from_torchs_own_exporter():
    rows = torch.tensor([0, 0, 1])
    module = Function(lambda x: x.new_zeros(2, 4).index_add(0, rows, x)).eval()
    table = torch_translation_table()
    exported = torch.onnx.export(module, (torch.ones(3, 4),), custom_translation_table=table)
    assert "ScatterND" in {node.op_type for node in exported.model.graph}
    assert "ScatterND" not in {node.op_type for node in from_onnx(exported.model_proto).graph.node}


def test_operators_that_lose_their_kernel(tmp_path):
    path = save(lambda x: x + paddle.uniform([3]), [floats(3)], tmp_path)
    with pytest.raises(UnsupportedOpsError, match=r"uniform: .* only up to opset 21"):
        from_paddle(path, opset=22)
    with pytest.raises(UnsupportedOpsError, match="only up to opset 21"):
        from_torch(Function(torch.rand_like), (torch.ones(3),), opset=22)


@pytest.mark.parametrize("column", [3, -4])
def test_a_place_outside_one_axis_is_not_taken_for_the_next_row(column, tmp_path):
    inputs = [floats(3, 3), np.array([[1, column]]), floats(1)]
    model = from_paddle(save(paddle.scatter_nd_add, inputs, tmp_path))
    with pytest.raises(Exception, match="out of data bounds"):
        run_onnx(model, inputs)
