"""Slow, obvious versions of the sparse operators. They take the operators' own attributes."""

import itertools

import numpy as np

ONES, NO_PADS = (1, 1, 1), (0,) * 6


def random_sites(rng, shape, count, dtype=np.int32):
    """Return up to `count` distinct sites, in no order."""
    sites = np.unique(rng.integers(0, shape, (count, 4)), axis=0)
    return rng.permutation(sites).astype(dtype)


def output_shape(shape, kernel_shape, strides=ONES, pads=NO_PADS, dilations=ONES):
    axes = zip(shape[1:], kernel_shape, strides, pads[:3], pads[3:], dilations, strict=True)
    sizes = [(n + before + after - d * (k - 1) - 1) // s + 1 for n, k, s, before, after, d in axes]
    return np.array([shape[0], *sizes], np.int64)


def _taps(kernel_shape):
    return np.array(list(itertools.product(*map(range, kernel_shape))))


def _as_indices(sites, like):
    return np.array(sites, like.dtype).reshape(-1, 4)


def _windows(indices, shape, kernel_shape, strides, pads, dilations):
    """Return the sorted output sites, and for each tap the input rows and their output rows."""
    sizes = output_shape(shape, kernel_shape, strides, pads, dilations)[1:]
    rows, sites = [], []
    for tap in _taps(kernel_shape):
        place, remainder = np.divmod(indices[:, 1:] + (pads[:3] - tap * dilations), strides)
        fed = ((remainder == 0) & (place >= 0) & (place < sizes)).all(axis=1)
        rows.append(np.flatnonzero(fed))
        sites.append(np.column_stack([indices[fed, 0], place[fed]]))
    out_indices, out_rows = np.unique(np.concatenate(sites), axis=0, return_inverse=True)
    out_rows = np.split(out_rows.ravel(), np.cumsum([len(r) for r in rows])[:-1])
    return _as_indices(out_indices, indices), list(zip(rows, out_rows, strict=True))


def sparse_max_pool3d(
    indices, values, shape, kernel_shape, strides=ONES, pads=NO_PADS, dilations=ONES
):
    """Return indices and values. +0 beats -0, and any NaN gives the positive quiet NaN."""
    out_indices, taps = _windows(indices, shape, kernel_shape, strides, pads, dilations)
    rows, out_rows = (np.concatenate(part) for part in zip(*taps, strict=True))
    members = values[rows].astype(np.float64)
    largest = np.full((len(out_indices), values.shape[1]), -np.inf)
    with np.errstate(invalid="ignore"):
        np.maximum.at(largest, out_rows, members)
    positive_zero = np.zeros(largest.shape, bool)
    np.logical_or.at(positive_zero, out_rows, (members == 0) & ~np.signbit(members))
    largest[(largest == 0) & positive_zero] = 0.0
    largest[np.isnan(largest)] = np.nan
    return out_indices, largest.astype(values.dtype)


def submanifold_neighbors(indices, kernel_shape, dilations=ONES):
    row_of = {tuple(site): row for row, site in enumerate(indices.tolist())}
    offsets = (_taps(kernel_shape) - np.array(kernel_shape) // 2) * dilations
    neighbors = [
        [row_of.get((n, d + dd, h + dh, w + dw), -1) for n, d, h, w in indices.tolist()]
        for dd, dh, dw in offsets.tolist()
    ]
    return np.array(neighbors, np.int32)


def strided_neighbors(indices, shape, kernel_shape, strides=ONES, pads=NO_PADS, dilations=ONES):
    """Return the output indices and the map."""
    out_indices, taps = _windows(indices, shape, kernel_shape, strides, pads, dilations)
    neighbors = np.full((len(taps), len(out_indices)), -1, np.int32)
    for tap, (rows, out_rows) in enumerate(taps):
        neighbors[tap, out_rows] = rows
    return out_indices, neighbors


def inverse_neighbors(neighbors, indices):
    inverse = np.full((len(neighbors), len(indices)), -1, np.int32)
    taps, out_rows = np.nonzero(neighbors >= 0)
    inverse[taps, neighbors[taps, out_rows]] = out_rows
    return inverse


def sparse_to_dense(indices, values, shape, data_format="NDHWC"):
    dense = np.zeros((*shape, values.shape[1]), values.dtype)
    for site, row in zip(indices.tolist(), values, strict=True):
        dense[tuple(site)] = row
    return dense if data_format == "NDHWC" else np.moveaxis(dense, -1, 1)


def dense_to_sparse(dense):
    """Return indices and values."""
    active = (dense != 0).any(axis=-1)
    return np.argwhere(active), dense[active]


def sparse_add(a_indices, a_values, b_indices, b_values):
    """Return indices and values. Each sum starts from its first row, so a lone -0 is kept."""
    sums = {}
    sites = map(tuple, a_indices.tolist() + b_indices.tolist())
    for site, row in zip(sites, [*a_values, *b_values], strict=True):
        sums[site] = sums[site] + row if site in sums else row
    order = sorted(sums)
    values = np.array([sums[site] for site in order], a_values.dtype)
    return _as_indices(order, a_indices), values.reshape(len(order), a_values.shape[1])
