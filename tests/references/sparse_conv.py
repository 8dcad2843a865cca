"""Slow, obvious sparse convolutions, in float64. Weights are [kD, kH, kW, Cin, Cout]."""

import numpy as np

from tests.references import sparse
from tests.references.sparse import NO_PADS, ONES


def sparse_conv(values, neighbors, weight, bias=None, residual=None, activation="none"):
    matrices = weight.reshape(-1, *weight.shape[3:]).astype(np.float64)
    out = np.zeros((neighbors.shape[1], weight.shape[4]))
    for rows, matrix in zip(neighbors, matrices, strict=True):
        out[rows >= 0] += values[rows[rows >= 0]] @ matrix
    out += sum(term for term in (bias, residual) if term is not None)
    return np.maximum(out, 0) if activation == "relu" else out


def subm_conv3d(indices, values, weight, bias=None, dilations=ONES):
    """Return the values; the indices stay as they are."""
    neighbors = sparse.submanifold_neighbors(indices, weight.shape[:3], dilations)
    return sparse_conv(values, neighbors, weight, bias)


def sparse_conv3d(
    indices, values, shape, weight, bias=None, strides=ONES, pads=NO_PADS, dilations=ONES
):
    """Return indices and values."""
    window = weight.shape[:3], strides, pads, dilations
    out_indices, neighbors = sparse.strided_neighbors(indices, shape, *window)
    return out_indices, sparse_conv(values, neighbors, weight, bias)


def sparse_inverse_conv3d(
    indices, values, shape, weight, bias=None, strides=ONES, pads=NO_PADS, dilations=ONES
):
    """Return the values at `indices`. `indices` and `shape` are the strided layer's input's."""
    _, forward = sparse.strided_neighbors(
        indices, shape, weight.shape[:3], strides, pads, dilations
    )
    return sparse_conv(values, sparse.inverse_neighbors(forward, indices), weight, bias)


def assert_close(actual, expected, tolerance=1e-5):
    """Compare relative to the largest expected value."""
    assert actual.shape == expected.shape
    largest = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest)
