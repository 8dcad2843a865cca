"""SparseConv layer by layer, on neighbour maps that are ready, beside spconv on its own maps.

The limit is the same number of useful operations in one large dense `MatMul`.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import onnx_ops
from benchmarks.harness import Case
from benchmarks.scans import available_scans, load_scan
from models import lidar
from models.timing import Settings, Work
from onnx_ops.builders.sparse import inverse_neighbors, strided_neighbors, submanifold_neighbors
from onnx_ops.operators.sparse_conv.schema import SPARSE_CONV
from onnx_ops.voxels import Voxels

# For each of CenterPoint's resolutions: its layers, then others that it does not have.
_LAYERS = [
    "subm 5 16, subm 16 16, down 16 32, subm 32 16, subm 7 13, up 32 16",
    "subm 32 32, down 32 64, subm 48 48",
    "subm 64 64, down 64 128, up 128 64",
    "subm 128 128, subm 100 200",
]
_PADDINGS = [(1, 1, 1), (1, 1, 1), (0, 1, 1), (0, 1, 1)]


@dataclass(frozen=True)
class _Level:
    """The sites at one resolution, and the 3x3x3 maps that start or end on them."""

    indices: np.ndarray
    shape: np.ndarray
    padding: tuple[int, ...]
    coarse_indices: np.ndarray
    coarse_shape: np.ndarray
    maps: dict[str, np.ndarray]


def sparse_scans() -> dict[str, Voxels]:
    """Return the real scans, or a simulated one if there are none."""
    if names := available_scans():
        return {name: load_scan(name) for name in names}
    points = lidar.simulated_scan()
    return {"simulated": onnx_ops.voxelize(points, lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)}


def _level(indices: np.ndarray, shape: np.ndarray, padding: tuple[int, ...]) -> _Level:
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 1, shape.tolist())
    coarse, down, coarse_shape = strided_neighbors(graph, x, 3, 2, padding)
    maps = {
        "subm": submanifold_neighbors(graph, x, 3),
        "down": down,
        "up": inverse_neighbors(graph, down, x),
    }
    model = graph.build({"coarse": coarse, "coarse_shape": coarse_shape, **maps})
    feeds = {"indices": indices, "values": _normal(len(indices), 1)}
    sites, grid, *arrays = Settings().session(model, feeds)()
    return _Level(indices, shape, padding, sites, grid, dict(zip(maps, arrays, strict=True)))


def _normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _ours(settings: Settings, level: _Level, kind: str, channels: tuple[int, int]) -> Work:
    indices = level.coarse_indices if kind == "up" else level.indices
    feeds = {
        "values": _normal(len(indices), channels[0]),
        "neighbors": level.maps[kind],
        "indices": indices,
    }
    graph = onnx_ops.Graph()
    values, neighbors, sites = (graph.input(name, x.dtype, x.shape) for name, x in feeds.items())
    inputs = [values, neighbors, graph.constant(_normal(3, 3, 3, *channels)), None, None, sites]
    (out,) = graph.custom(SPARSE_CONV, inputs, [[None, channels[1]]])
    return settings.session(graph.build({"out": out}), feeds)


def _spconv(level: _Level, kind: str, channels: tuple[int, int]) -> Work:
    import torch
    from spconv.pytorch import ConvAlgo, ops

    subm = kind == "subm"
    window = [3] * 3, [1 if subm else 2] * 3, list(level.padding), [1] * 3, [0] * 3
    coarse, pairs, counts = ops.get_indice_pairs(
        torch.from_numpy(level.indices), 1, level.shape[1:].tolist(), ConvAlgo.Native, *window, subm
    )
    rows, out_rows = [len(level.indices), len(coarse)][:: -1 if kind == "up" else 1]
    values = torch.from_numpy(_normal(rows, channels[0]))
    weight = torch.from_numpy(_normal(channels[1], 3, 3, 3, channels[0]))
    return lambda: ops.indice_conv(values, weight, pairs, counts, out_rows, kind == "up", subm)


def _matmul(settings: Settings, gflop: float) -> Work:
    side = 512
    x = _normal(max(round(gflop * 1e9 / (2 * side * side)), 1), side)
    graph = onnx_ops.Graph()
    product = graph.op.MatMul(graph.input("x", x.dtype, x.shape), _normal(side, side))
    return settings.stock_session(graph.build({"y": product}), {"x": x})


def cases(settings: Settings) -> Iterator[Case]:
    for scan, (indices, _, shape) in sparse_scans().items():
        for layers, padding in zip(_LAYERS, _PADDINGS, strict=True):
            level = _level(indices, shape, padding)
            for kind, first, second in map(str.split, layers.split(",")):
                channels = int(first), int(second)
                gflop = 2e-9 * np.count_nonzero(level.maps[kind] >= 0) * channels[0] * channels[1]
                yield Case(
                    f"{scan} {kind} C{first} to C{second}, {level.maps[kind].shape[1]} rows",
                    functools.partial(_ours, settings, level, kind, channels),
                    {"spconv": functools.partial(_spconv, level, kind, channels)},
                    functools.partial(_matmul, settings, gflop),
                    gflop=gflop,
                )
            indices, shape = level.coarse_indices, level.coarse_shape
