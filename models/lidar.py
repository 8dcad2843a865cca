"""A simulated LiDAR scan of a street, for examples and benchmarks that have no real one."""

from pathlib import Path

import numpy as np

# The voxel grid that CenterPoint uses on nuScenes: arguments of `onnx_ops.voxelize`.
VOXEL_SIZE = (0.075, 0.075, 0.2)
ORIGIN = (-54.0, -54.0, -5.0)
GRID = (41, 1440, 1440)

_SENSOR_HEIGHT = 1.8
_RANGE = 70.0


def _street(rng: np.random.Generator) -> np.ndarray:
    """Return cars and buildings as [box, lower or upper corner, xyz]."""
    boxes = []
    for side in (-1, 1):
        for x in np.arange(-50, 50, 9.0):
            y = side * rng.choice([3.5, 7.0])
            if rng.random() < 0.6:
                boxes.append([(x, y - 0.9, 0), (x + 4.4, y + 0.9, 1.5)])
        for x in np.arange(-54, 54, 22.0):
            near, far = sorted(side * (rng.uniform(16, 30) + depth) for depth in (0, 12))
            boxes.append([(x, near, 0), (x + rng.uniform(10, 17), far, 9)])
    return np.array(boxes) - (0, 0, _SENSOR_HEIGHT)


def _distances(sensor: np.ndarray, rays: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return how far each ray goes before it meets the ground or a box."""
    nearest = np.where(rays[2] < 0, -_SENSOR_HEIGHT / rays[2], np.inf)
    for lower, upper in (boxes - sensor)[..., None]:
        enter = np.minimum(lower / rays, upper / rays).max(axis=0)
        leave = np.maximum(lower / rays, upper / rays).min(axis=0)
        nearest = np.where((enter > 0) & (enter <= leave), np.minimum(nearest, enter), nearest)
    return nearest


def simulated_scan(sweeps: int = 10, seed: int = 0) -> np.ndarray:
    """Return float32 [points, 5]: x, y, z, intensity and age, from a moving 32-beam sensor."""
    rng = np.random.default_rng(seed)
    boxes = _street(rng)
    clouds = []
    for sweep in range(sweeps):
        turn = np.linspace(0, 2 * np.pi, 900, endpoint=False) + rng.uniform(0.001, 0.006)
        azimuth, pitch = (
            a.ravel() for a in np.meshgrid(turn, np.radians(np.linspace(-30, 10, 32)))
        )
        flat = np.cos(pitch)
        rays = np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(pitch)])
        sensor = np.array([-0.4 * sweep, 0, 0])
        distances = _distances(sensor, rays, boxes) + rng.normal(0, 0.02, len(pitch))
        hit = distances < _RANGE
        intensity = rng.uniform(0, 1, hit.sum())
        positions = sensor + (rays * distances)[:, hit].T
        clouds.append(np.column_stack([positions, intensity, np.full(hit.sum(), 0.05 * sweep)]))
    return np.concatenate(clouds).astype(np.float32)


def read_points(file: Path, features: int | None = None, dtype: str = "float32") -> np.ndarray:
    """Read a `.bin` scan as float32 [points, 5].

    The file does not say how many features a point has: 4 in KITTI, and 5 in nuScenes. Its size
    decides where only one of them fits.
    """
    size, itemsize = file.stat().st_size, np.dtype(dtype).itemsize
    counts = [4, 5] if features is None else [features]
    fitting = [count for count in counts if count >= 3 and size and size % (count * itemsize) == 0]
    if not fitting:
        either = " or ".join(map(str, counts))
        raise ValueError(f"{file}: {size} bytes are not points of {either} {dtype} numbers each")
    if len(fitting) > 1:
        raise ValueError(f"{file}: its points may have 4 or 5 numbers; say which with --features")
    points = np.fromfile(file, dtype).reshape(-1, fitting[0])[:, :5].astype(np.float32)
    return np.pad(points, [(0, 0), (0, 5 - points.shape[1])])
