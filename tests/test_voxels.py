import collections
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onnx_ops


@given(st.integers(0, 300), st.integers(0, 2**32 - 1))
def test_voxels_are_the_means_of_their_points(count, seed):
    points = np.random.default_rng(seed).integers(-8, 24, (count, 4)).astype(np.float32) / 4
    groups = collections.defaultdict(list)
    for point in points:
        x, y, z = math.floor(point[0] + 1), math.floor(point[1] / 2), math.floor(point[2] * 2)
        if 0 <= z < 3 and 0 <= y < 2 and 0 <= x < 5:
            groups[0, z, y, x].append(point)
    indices, values, shape = onnx_ops.voxelize(points, (1, 2, 0.5), (-1, 0, 0), (3, 2, 5))
    assert list(map(tuple, indices)) == sorted(groups)
    means = np.reshape([np.mean(groups[site], axis=0) for site in sorted(groups)], (-1, 4))
    np.testing.assert_allclose(values, means, rtol=1e-6)
    assert shape.tolist() == [1, 3, 2, 5]


def test_points_that_are_not_finite_are_dropped():
    points = [[np.nan, 0, 0], [0, np.inf, 0], [0.5, 0.5, 0.5]]
    assert onnx_ops.voxelize(points, (1, 1, 1), (0, 0, 0), (1, 1, 1)).values.tolist() == [[0.5] * 3]


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"points must be .* got \[8\]"):
        onnx_ops.voxelize(np.zeros(8), (1, 1, 1), (0, 0, 0), (1, 1, 1))
    with pytest.raises(ValueError, match="voxel_size must be three positive"):
        onnx_ops.voxelize(np.zeros((8, 3)), (1, 0, 1), (0, 0, 0), (1, 1, 1))
