"""Real LiDAR scans. Their licences keep them out of the repository: see docs/benchmarks.md."""

import os
from pathlib import Path

import numpy as np

from onnx_ops.voxels import Voxels, voxelize

DATA = Path(os.environ.get("ONNX_OPS_DATA", Path(__file__).parents[2] / "shared" / "data"))

# File, element type, features, voxel size, origin, grid.
_SCANS = {
    "nuscenes": (
        "nuscenes_10_sweeps.f16x5.bin",
        "float16",
        5,
        (0.075, 0.075, 0.2),
        (-54, -54, -5),
        (41, 1440, 1440),
    ),
    "kitti": (
        "kitti_000008.f32x4.bin",
        "float32",
        4,
        (0.05, 0.05, 0.1),
        (0, -40, -3),
        (41, 1600, 1408),
    ),
}


def available_scans() -> list[str]:
    return [name for name, (file, *_) in _SCANS.items() if (DATA / file).is_file()]


def load_scan(name: str) -> Voxels:
    """Return the voxels of "nuscenes" or "kitti", sorted."""
    file, dtype, features, voxel_size, origin, grid = _SCANS[name]
    return voxelize(np.fromfile(DATA / file, dtype).reshape(-1, features), voxel_size, origin, grid)
