"""Mode, with its indices, against torch, Paddle and SciPy."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

import onnx_ops
from benchmarks.harness import Case, copy_of
from models.timing import Settings, Work

Shape = tuple[int, ...]
Draw = Callable[[np.random.Generator, Shape], np.ndarray]

DRAWS: dict[str, Draw] = {
    "2 values": lambda rng, shape: rng.integers(0, 2, shape),
    "10 values": lambda rng, shape: rng.integers(0, 10, shape),
    "21 values": lambda rng, shape: rng.integers(0, 21, shape),
    "256 values": lambda rng, shape: rng.integers(0, 256, shape),
    "1000 values": lambda rng, shape: rng.integers(0, 1000, shape),
    "skewed": lambda rng, shape: rng.zipf(1.5, shape) % 2**31,
    "90% zeros": lambda rng, shape: rng.normal(0, 1e4, shape) * (rng.random(shape) < 0.1),
    "distinct": lambda rng, shape: rng.permutation(np.prod(shape)).reshape(shape) * 3,
    "normal": lambda rng, shape: rng.standard_normal(shape),
}

WORKLOADS: list[tuple[Shape, int, str, str]] = [
    ((7, 512, 512), 0, "int64", "21 values"),
    ((5, 1080, 1920), 0, "uint8", "21 values"),
    ((500_000, 2), 1, "float32", "normal"),
    ((400_000, 3), 1, "int32", "10 values"),
    ((100_000, 15), 1, "int64", "10 values"),
    ((50_000, 9, 3), 1, "float32", "10 values"),
    ((20_000, 50), 1, "float64", "normal"),
    ((10_000, 100), 1, "float16", "normal"),
    ((4000, 300), 1, "int64", "skewed"),
    ((256, 4096), 0, "int64", "2 values"),
    ((1024, 1024), 1, "float32", "distinct"),
    ((1024, 1024), 0, "float32", "distinct"),
    ((1024, 1024), 1, "float64", "normal"),
    ((1024, 1024), 0, "uint8", "256 values"),
    ((1024, 1024), 1, "bool", "2 values"),
    ((100, 10_000), 1, "float32", "normal"),
    ((100, 10_000), 1, "float32", "90% zeros"),
    ((10_000, 100), 0, "int16", "1000 values"),
    ((16, 100_000), 1, "int64", "distinct"),
    ((500_000, 3), 0, "uint8", "256 values"),
    ((1, 4_000_000), 1, "int32", "1000 values"),
    ((1, 4_000_000), 1, "int64", "skewed"),
    ((1, 4_000_000), 1, "float32", "1000 values"),
    ((1, 4_000_000), 1, "float32", "90% zeros"),
    ((1, 4_000_000), 1, "float32", "distinct"),
    ((1, 1_000_000), 1, "float64", "normal"),
    # SciPy has a much faster route for a tensor of rank 1.
    ((4_000_000,), 0, "int32", "1000 values"),
    ((1_000_000,), 0, "int16", "1000 values"),
    ((1_000_000,), 0, "float32", "10 values"),
    ((1_000_000,), 0, "float32", "1000 values"),
    ((1_000_000,), 0, "float32", "normal"),
    ((4_000_000,), 0, "float32", "distinct"),
    ((32, 10), 1, "int64", "10 values"),
    ((1000,), 0, "float32", "normal"),
]


def case(settings: Settings, shape: Shape, axis: int, dtype: str, draw: str) -> Case:
    @functools.cache
    def data() -> np.ndarray:
        return DRAWS[draw](np.random.default_rng(0), shape).astype(dtype)

    def ours() -> Work:
        graph = onnx_ops.Graph()
        values, indices = onnx_ops.mode(graph, graph.input("x", dtype, shape), axis)
        return settings.session(graph.build({"values": values, "indices": indices}), {"x": data()})

    def with_torch() -> Work:
        import torch

        return functools.partial(torch.mode, torch.from_numpy(data()), axis)

    def with_paddle() -> Work:
        import paddle

        return functools.partial(paddle.mode, paddle.to_tensor(data()), axis)

    def with_scipy() -> Work:
        import scipy.stats

        return functools.partial(scipy.stats.mode, data(), axis)

    peers = {"torch": with_torch}
    if dtype != "bool":
        peers["SciPy"] = with_scipy
    if dtype in ("int32", "int64", "float32", "float64"):
        peers["Paddle"] = with_paddle
    name = f"{'x'.join(map(str, shape))} {dtype}, axis {axis}, {draw}"
    return Case(name, ours, peers, limit=lambda: copy_of(data())())


def cases(settings: Settings) -> Iterator[Case]:
    for workload in WORKLOADS:
        yield case(settings, *workload)
