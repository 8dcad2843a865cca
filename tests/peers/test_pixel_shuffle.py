import numpy as np
import paddle
import pytest
import torch

import onnx_ops
from tests.backends import Backend


@pytest.mark.parametrize("factor", [2, 3, 4, 8])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", ["pixel_shuffle", "pixel_unshuffle"])
def test_equals_paddle_and_torch(name, layout, factor):
    shape = (2, 3 * factor**2, 5 * factor, 7 * factor)
    planes = np.random.default_rng(0).standard_normal(shape, np.float32)
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    x = np.ascontiguousarray(planes.transpose(order))

    (y,) = Backend().run(lambda graph, x: getattr(onnx_ops, name)(graph, x, factor, layout), x)

    by_paddle = getattr(paddle.nn.functional, name)(paddle.to_tensor(x), factor, layout)
    by_torch = getattr(torch, name)(torch.from_numpy(planes), factor).permute(order)
    np.testing.assert_array_equal(y, by_paddle.numpy())
    np.testing.assert_array_equal(y, by_torch.numpy())
