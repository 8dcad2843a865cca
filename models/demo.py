"""Converts the example models, runs them, and draws a LiDAR scan from above.

make demo ARGS="--scan my_scan.bin"
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import onnx
import typer
from PIL import Image

import onnx_ops
from models import lidar, sparse_backbone, upscale
from models.timing import Settings, median_milliseconds
from onnx_ops.voxels import Voxels

SAVED = Path(__file__).parent / "saved"
SETTINGS = Settings(threads=2)
Feeds = Mapping[str, np.ndarray]


def convert(source: Path, output: Path) -> onnx.ModelProto:
    arguments = ["convert", os.path.relpath(source), "-o", str(output)]
    print("$ onnx-ops", shlex.join(arguments), flush=True)
    subprocess.run([Path(sys.executable).with_name("onnx-ops"), *arguments], check=True)
    return onnx.load(output)


def one_dilated_pool() -> onnx.ModelProto:
    graph = onnx_ops.Graph()
    x = graph.input("volume", np.float32, [1, 32, 32, 64, 64])
    return graph.build({"y": onnx_ops.max_pool(graph, x, 3, stride=1, dilation=2)}, "standard")


def timing(name: str, model: onnx.ModelProto, feeds: Feeds, stock: onnx.ModelProto | None) -> str:
    ours = median_milliseconds(lambda: SETTINGS.session(model, feeds), SETTINGS.seconds)
    if stock is None:
        return f"{name:<44}{ours:>9.2f}{'no such operator':>20}"
    results = zip(
        SETTINGS.session(model, feeds)(), SETTINGS.stock_session(stock, feeds)(), strict=True
    )
    if not all(np.array_equal(a, b) for a, b in results):
        raise SystemExit(f"{name}: the converted model gives another result")
    theirs = median_milliseconds(lambda: SETTINGS.stock_session(stock, feeds), SETTINGS.seconds)
    return f"{name:<44}{ours:>9.2f}{theirs:>20.2f}{theirs / ours:>8.1f}x"


def birds_eye_picture(voxels: Voxels, features: np.ndarray) -> Image.Image:
    """Return the voxels from above, by height, beside the strength of the network's response."""
    depth, height, width = lidar.GRID
    _, z, y, x = voxels.indices.T
    top = np.zeros((height // 2, width // 2))
    np.maximum.at(top, (y // 2, x // 2), 0.4 + 0.6 * z / depth)
    strength = np.log1p(np.linalg.norm(features[0], axis=0))
    strength = np.kron(strength / (strength.max() or 1), np.ones((4, 4)))
    heat = np.clip(3 * strength[..., None] - (0, 1, 2), 0, 1)
    both = np.hstack([np.stack([top] * 3, axis=-1), heat])
    return Image.fromarray((255 * both[::-1]).astype(np.uint8))


def main(
    scan: Annotated[Path | None, typer.Option(help="A .bin scan; else one is simulated.")] = None,
    features: Annotated[int | None, typer.Option(help="Numbers per point in the scan.")] = None,
    dtype: Annotated[str, typer.Option(help="Their type.")] = "float32",
    folder: Annotated[Path, typer.Option(help="Where to write.")] = Path("build/demo"),
) -> None:
    try:
        points = lidar.read_points(scan, features, dtype) if scan else lidar.simulated_scan()
    except (OSError, TypeError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None
    voxels = onnx_ops.voxelize(points, lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)
    if not len(voxels.indices):
        raise SystemExit(f"error: {scan} has no point within 54 m; check --features and --dtype")

    folder.mkdir(parents=True, exist_ok=True)
    upscaler, pool = upscale.with_depth_to_space(), one_dilated_pool()
    onnx.save(upscaler, folder / "upscale.stock.onnx")
    onnx.save(pool, folder / "pool.stock.onnx")
    backbone = sparse_backbone.build()
    onnx.save(backbone, folder / "backbone.onnx")

    rng = np.random.default_rng(0)
    sites = {"indices": voxels.indices, "values": voxels.values}
    count = f"{len(voxels.indices):,} voxels"
    runs: list[tuple[str, onnx.ModelProto, Feeds, onnx.ModelProto | None]] = [
        (
            "Upscale 3x (Conv, PixelShuffle), 360x640",
            convert(folder / "upscale.stock.onnx", folder / "upscale.onnx"),
            {"images": rng.random((1, 3, 360, 640), np.float32)},
            upscaler,
        ),
        (
            "Dilated 3D max pool, 32x32x64x64",
            convert(folder / "pool.stock.onnx", folder / "pool.onnx"),
            {"volume": rng.random((1, 32, 32, 64, 64), np.float32)},
            pool,
        ),
        (
            "Majority vote (Paddle), 7x512x512",
            convert(SAVED / "majority_vote", folder / "majority_vote.onnx"),
            {"labels": rng.integers(0, 21, (7, 512, 512))},
            None,
        ),
        (
            f"Sparse pooling (Paddle), {count}",
            convert(SAVED / "sparse_pool", folder / "sparse_pool.onnx"),
            sites | {"indices": voxels.indices.T.copy()},
            None,
        ),
        (f"CenterPoint backbone, {count}", backbone, sites, None),
    ]
    print(f"\n{'Median ms, 2 threads':<44}{'onnx-ops':>9}{'stock onnxruntime':>20}")
    for run in runs:
        print(timing(*run), flush=True)

    (birds_eye,) = SETTINGS.session(backbone, sites)()
    birds_eye_picture(voxels, birds_eye).save(folder / "birds_eye.png")
    print(f"\nThe scan from above, and the untrained backbone's map: {folder / 'birds_eye.png'}")


if __name__ == "__main__":
    typer.run(main)
