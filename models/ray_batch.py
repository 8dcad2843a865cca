"""Batch inference over a folder of LiDAR scans, on one machine or a Ray cluster.

    python -m models.ray_batch backbone.onnx scans/ results/

The model takes `indices` and `values` on the grid of `models.lidar`. Each `NAME.bin` becomes
`NAME.npy`, the model's first output. On a cluster, both folders are on a shared file system.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import ray
import typer

import onnx_ops
from models import lidar


class Predictor:
    """One per worker, so that the session and its packed weights serve many scans."""

    def __init__(self, model: bytes, results: Path, features: int | None) -> None:
        options = onnxruntime.SessionOptions()
        # Ray gives each worker one core.
        options.intra_op_num_threads = 1
        self.session = onnx_ops.InferenceSession(model, options)
        self.results = results
        self.features = features

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        scan = Path(row["item"])
        points = lidar.read_points(scan, self.features)
        indices, values, _ = onnx_ops.voxelize(points, lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)
        output, *_ = self.session.run(None, {"indices": indices, "values": values})
        partial = self.results / f"{scan.stem}.partial"
        with partial.open("wb") as stream:
            np.save(stream, output)
        partial.replace(partial.with_suffix(".npy"))
        return {"voxels": len(indices)}


def main(
    model: Path, scans: Path, results: Path, features: int | None = None, workers: int = 2
) -> None:
    files = sorted(str(file.resolve()) for file in scans.glob("*.bin"))
    if not files:
        raise typer.BadParameter(f"{scans} holds no .bin files")
    results.mkdir(parents=True, exist_ok=True)
    rows = ray.data.from_items(files).map(
        Predictor,
        fn_constructor_args=(model.read_bytes(), results.resolve(), features),
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        num_cpus=1,
    )
    voxels = [row["voxels"] for row in rows.iter_rows()]
    print(f"{len(voxels)} scans, {sum(voxels)} voxels")


if __name__ == "__main__":
    typer.run(main)
