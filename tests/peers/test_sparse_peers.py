"""Sparse pooling, neighbour maps and the site operators against spconv and Paddle."""

import numpy as np
import paddle
import pytest
import spconv.pytorch as spconv
import torch

import onnx_ops
from benchmarks.bench_sparse_pool import shuffled, spconv_tensor, with_channels
from benchmarks.scans import load_scan
from onnx_ops.builders import sparse
from onnx_ops.voxels import Voxels
from tests.backends import Backend
from tests.references.sparse import random_sites

# Kernel, stride and padding.
WINDOWS = [(2, 2, 0), (3, 2, 1), (3, 3, 0), ([3, 1, 2], [2, 1, 1], [0, 0, 1])]


def random_voxels(seed=0, shape=(2, 9, 20, 23)):
    rng = np.random.default_rng(seed)
    indices = random_sites(rng, shape, 900)
    return Voxels(indices, rng.standard_normal((len(indices), 5), np.float32), np.int64(shape))


def ours(builder, x, *arguments, **options):
    def build(graph, *parts):
        return builder(graph, onnx_ops.SparseTensor(*parts), *arguments, **options)

    return Backend().run(build, *x, dynamic=False)


def sorting(indices):
    return np.lexsort(np.asarray(indices).T[::-1])


def paddle_tensor(x):
    order, shape = sorting(x.indices), [*x.shape.tolist(), x.values.shape[1]]
    return paddle.sparse.sparse_coo_tensor(x.indices[order].T.copy(), x.values[order], shape)


def assert_equals_paddle(result, expected):
    np.testing.assert_array_equal(result[0], expected.indices().numpy().T)
    np.testing.assert_array_equal(result[1], expected.values().numpy())
    assert result[2].tolist() == expected.shape[:4]


def assert_pools_as_spconv(x, window, dilation=1):
    expected = spconv.SparseMaxPool3d(*window, dilation).eval()(spconv_tensor(x))
    indices, values, shape = ours(onnx_ops.sparse_max_pool3d, x, *window, dilation=dilation)
    order = sorting(expected.indices)
    np.testing.assert_array_equal(indices, expected.indices.numpy()[order])
    # spconv starts each maximum from zero.
    np.testing.assert_array_equal(np.maximum(values, 0), expected.features.numpy()[order])
    assert shape[1:].tolist() == expected.spatial_shape


@pytest.mark.parametrize("dilation", [1, 2])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_pooling_equals_spconv(window, dilation):
    assert_pools_as_spconv(random_voxels(), window, dilation)


@pytest.mark.parametrize("window", WINDOWS[:3], ids=str)
@pytest.mark.parametrize("scan", ["nuscenes", "kitti"])
def test_pooling_equals_spconv_on_real_scans(real_data, scan, window):
    assert_pools_as_spconv(shuffled(with_channels(load_scan(scan), 20)), window)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_pooling_equals_paddle(window):
    x = random_voxels()
    expected = paddle.sparse.nn.functional.max_pool3d(paddle_tensor(x), *window)
    assert_equals_paddle(ours(onnx_ops.sparse_max_pool3d, x, *window), expected)


def spconv_map(x, window, dilation, submanifold):
    """Return spconv's output sites, and its pairs as one of our maps."""
    triples = [np.broadcast_to(part, 3).tolist() for part in (*window, dilation, 0)]
    batch, *grid = x.shape.tolist()
    sites, pairs, counts = spconv.ops.get_indice_pairs(
        torch.from_numpy(x.indices), batch, grid, spconv.ConvAlgo.Native, *triples, submanifold
    )
    neighbors = np.full((len(counts), len(sites)), -1, np.int32)
    for tap, (rows, out_rows) in enumerate(pairs.numpy().transpose(1, 0, 2)):
        neighbors[tap, out_rows[rows >= 0]] = rows[rows >= 0]
    return sites.numpy(), neighbors


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_strided_neighbors_equal_spconv(window):
    x = random_voxels()
    sites, expected = spconv_map(x, window, 1, submanifold=False)
    indices, neighbors, _ = ours(sparse.strided_neighbors, x, *window)
    np.testing.assert_array_equal(indices, sites[sorting(sites)])
    np.testing.assert_array_equal(neighbors, expected[:, sorting(sites)])


@pytest.mark.parametrize(("kernel", "dilation"), [(3, 1), (3, 2), ([1, 5, 3], 1)], ids=str)
def test_submanifold_neighbors_equal_spconv(kernel, dilation):
    x = random_voxels()
    _, expected = spconv_map(x, (kernel, 1, 0), dilation, submanifold=True)
    (neighbors,) = ours(sparse.submanifold_neighbors, x, kernel, dilation)
    np.testing.assert_array_equal(neighbors, expected)


@pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")
def test_dense_tensors_equal_spconv_and_paddle():
    x = random_voxels()
    (channels_first,) = ours(onnx_ops.sparse_to_dense, x, "NCDHW")
    np.testing.assert_array_equal(channels_first, spconv_tensor(x).dense().numpy())
    (dense,) = ours(onnx_ops.sparse_to_dense, x)
    np.testing.assert_array_equal(dense, paddle_tensor(x).to_dense().numpy())
    back = Backend().run(onnx_ops.dense_to_sparse, dense)
    assert_equals_paddle(back, paddle.to_tensor(dense).to_sparse_coo(4))


def test_add_equals_paddle():
    def add(graph, *parts):
        return onnx_ops.sparse_add(graph, *map(onnx_ops.SparseTensor._make, (parts[:3], parts[3:])))

    a, b = random_voxels(0), random_voxels(1)
    expected = paddle.sparse.add(paddle_tensor(a), paddle_tensor(b))
    assert_equals_paddle(Backend().run(add, *a, *b), expected)
