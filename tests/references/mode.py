"""Mode, one row at a time."""

import numpy as np


def _index_of_mode(row):
    numbers = row[row == row]
    if numbers.size == 0:
        return row.size - 1
    distinct, counts = np.unique(numbers, return_counts=True)
    return np.flatnonzero(row == distinct[np.argmax(counts)])[-1]


def mode(x, axis=-1, keepdim=False):
    """Return the values and the indices."""
    if x.ndim == 0:
        return x.copy(), np.zeros((), np.int64)
    rows = np.moveaxis(x, axis, -1)
    flat = [_index_of_mode(row) for row in rows.reshape(-1, x.shape[axis])]
    indices = np.expand_dims(np.array(flat, np.int64).reshape(rows.shape[:-1]), axis)
    values = np.take_along_axis(x, indices, axis)
    return (values, indices) if keepdim else (values.squeeze(axis), indices.squeeze(axis))
