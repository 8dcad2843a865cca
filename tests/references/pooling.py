"""Pooling one window at a time."""

import itertools

import numpy as np


def windows(sizes, kernel, stride, pads, dilation):
    """Return the output's size, and each output position with the positions that it reads."""
    per_axis = [
        [
            [i for i in range(start, start + d * (k - 1) + 1, d) if 0 <= i < size]
            for start in range(-before, size + after - d * (k - 1), s)
        ]
        for size, k, s, (before, after), d in zip(
            sizes, kernel, stride, pads, dilation, strict=True
        )
    ]
    shape = tuple(map(len, per_axis))
    members = (list(itertools.product(*each)) for each in itertools.product(*per_axis))
    return shape, zip(np.ndindex(shape), members, strict=True)


def max_pool(x, *window):
    """Return the values, and Paddle's mask. A window with nothing in it has the lowest value."""
    shape, each_window = windows(x.shape[2:], *window)
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    values = np.full(x.shape[:2] + shape, lowest, x.dtype)
    mask = np.full(values.shape, -1, np.int32)
    for position, members in each_window:
        if members:
            flat = np.ravel_multi_index(np.transpose(members), x.shape[2:])
            elements = x.reshape(*x.shape[:2], -1)[..., flat]
            values[..., *position] = elements.max(-1)
            mask[..., *position] = flat[elements.argmax(-1)]
    return values, mask


def sum_pool(x, *window):
    """Return each window's sum in float64, and the number of elements in it."""
    shape, each_window = windows(x.shape[2:], *window)
    sums, counts = np.zeros(x.shape[:2] + shape), np.zeros(shape)
    for position, members in each_window:
        sums[..., *position] = sum(x[..., *member].astype(float) for member in members)
        counts[position] = len(members)
    return sums, counts
