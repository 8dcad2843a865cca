"""From a point cloud to the three tensors that the sparse operators take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Voxels(NamedTuple):
    indices: np.ndarray
    values: np.ndarray
    shape: np.ndarray


def voxelize(
    points: np.ndarray, voxel_size: Sequence[float], origin: Sequence[float], grid: Sequence[int]
) -> Voxels:
    """Average the points in each voxel.

    `points` is [count, features], starting with x, y, z; `voxel_size` and `origin` are (x, y, z);
    `grid` is (D, H, W), along z, y and x. Points outside the grid, or with a coordinate that is
    not finite, are dropped. Rows of the result are sorted, in a batch of one.
    """
    points = np.asarray(points, np.float32)
    if points.ndim != 2 or points.shape[1] < 3:
        raise ValueError(f"voxelize: points must be [count, 3 or more], got {list(points.shape)}")
    for name, triple in ("voxel_size", voxel_size), ("grid", grid):
        if len(triple) != 3 or not all(size > 0 for size in triple):
            raise ValueError(f"voxelize: {name} must be three positive numbers, got {triple}")
    offsets = points[:, :3] - np.asarray(origin, np.float32)
    cells = np.floor(offsets / np.asarray(voxel_size, np.float32))[:, ::-1]
    inside = ((cells >= 0) & (cells < grid)).all(axis=1)
    keys = np.ravel_multi_index(tuple(cells[inside].astype(np.int64).T), grid)
    keys, voxel_of_point, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = [np.bincount(voxel_of_point, column, len(keys)) for column in points[inside].T]
    shape = (1, *grid)
    return Voxels(
        np.stack(np.unravel_index(keys, shape), axis=1).astype(np.int32),
        (np.stack(sums, axis=1) / counts[:, None]).astype(np.float32),
        np.array(shape, np.int64),
    )
