"""The pooling translations. tests/pooling sweeps the builders behind them."""

import pytest
import torch
import torch.nn.functional as F

from tests.torch_converter.compare import assert_matches, convert, operators


def every_pool(x):
    line, volume = x[:, :, 0], x[:, None]
    values, indices = F.max_pool2d(x, 2, return_indices=True)
    return [
        F.max_pool1d(line, 2, 2, 1, ceil_mode=True),
        F.max_pool1d(line[0], 3, 1, 1, 2, return_indices=True),
        F.max_pool2d(x, 3, 2, 1, 2, ceil_mode=True),
        F.max_pool2d(x[0], (2, 3), return_indices=True),
        F.max_pool3d(volume, 2, 1, 1, (1, 2, 3), return_indices=True),
        F.max_pool3d(x, 2),
        F.avg_pool1d(line, 3, 2, 1, ceil_mode=True),
        F.avg_pool2d(x, 2, 2, ceil_mode=True, divisor_override=1),
        F.avg_pool2d(x, (3, 1), 1, (1, 0)),
        F.avg_pool3d(volume, 2, 2, 1, True, False),
        F.lp_pool2d(x, 2, 2),
        F.adaptive_avg_pool1d(line, 5),
        F.adaptive_avg_pool2d(x, 1),
        F.adaptive_avg_pool2d(x[0], (None, 17)),
        F.adaptive_avg_pool3d(volume, (2, 4, 5)),
        F.adaptive_max_pool1d(line, 4, return_indices=True),
        F.adaptive_max_pool2d(x, (4, 5)),
        F.adaptive_max_pool3d(volume, (2, 3, 20), return_indices=True),
        F.max_unpool2d(*F.max_pool2d(x, 3, 1, return_indices=True), 3, 1),
        F.max_unpool2d(values, indices, 2, output_size=x.shape),
        F.max_unpool1d(*F.max_pool1d(line[0], 2, return_indices=True), 2),
        F.max_unpool3d(*F.max_pool3d(volume, 2, 1, return_indices=True), 2, 1),
    ]


def sample(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def test_every_pool_at_a_fixed_size():
    x = sample(2, 3, 11, 13)
    assert_matches(convert(every_pool, x), every_pool, x, tolerance=1e-5)


@pytest.mark.slow
def test_every_pool_at_other_sizes():
    sizes = dict.fromkeys([0, 2, 3], torch.export.Dim.DYNAMIC)
    model = convert(every_pool, sample(2, 3, 11, 13), dynamic_shapes=[sizes])
    for shape in [(2, 3, 11, 13), (3, 3, 16, 10), (2, 3, 9, 24)]:
        assert_matches(model, every_pool, sample(*shape), tolerance=1e-5)


def test_ordinary_pools_stay_one_node_each():
    pools = torch.nn.Sequential(
        torch.nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        torch.nn.AvgPool2d(3, 1, 1),
        torch.nn.AdaptiveMaxPool2d(3),
        torch.nn.AdaptiveAvgPool2d(1),
    )
    model = convert(pools, sample(1, 16, 16, 16))
    assert operators(model) == ["MaxPool", "AveragePool", "MaxPool", "GlobalAveragePool"]
