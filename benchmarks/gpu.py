"""Times the CUDA kernels with CUDA events, beside torch's CUDA operators and a device copy.

`make gpu-check` runs it: `python -m benchmarks.gpu FOLDER`, for the staged library in FOLDER/lib.
"""

import ctypes
import functools
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

import onnx_ops
from benchmarks.bench_mode import DRAWS
from models.timing import without_bodies

REPEATS = 9


@dataclass(frozen=True)
class GpuCase:
    name: str
    inputs: list[np.ndarray]
    # build(graph, *inputs) and peer(*tensors). The last input is the one that is copied.
    build: Callable[..., Any]
    peer: Callable[..., Any] | None
    goal: str = ""
    # meets(ours, peer, copy), all in milliseconds.
    meets: Callable[[float, float, float], bool] | None = None


def shuffles() -> Iterator[GpuCase]:
    # Larger than the second-level cache, so that the copy measures memory.
    workloads = [(2, "float32", 960), (3, "float32", 640), (4, "float16", 480), (2, "uint8", 960)]
    for factor, dtype, width in [*workloads, (8, "float32", 240), (2, "float32", 959)]:
        batch = 2**28 // (16 * factor**2 * 135 * width * np.dtype(dtype).itemsize)
        deep = np.ones((batch, 16 * factor**2, 135, width), dtype)
        wide = deep.reshape(batch, 16, 135 * factor, width * factor)
        for operator, x in (("pixel_shuffle", deep), ("pixel_unshuffle", wide)):
            for layout in ("NCHW", "NHWC"):
                yield shuffle(operator, x, factor, layout)


def shuffle(operator: str, x: np.ndarray, factor: int, layout: str) -> GpuCase:
    if layout == "NHWC":
        x = x.reshape(x.shape[0], *x.shape[2:], x.shape[1])

    def peer(tensor: Any) -> Any:
        planes = tensor.permute(0, 3, 1, 2) if layout == "NHWC" else tensor
        return getattr(torch, operator)(planes, factor)

    return GpuCase(
        f"{operator} r{factor} {layout} {x.dtype} {x.shape}",
        [x],
        lambda graph, value: getattr(onnx_ops, operator)(graph, value, factor, layout),
        peer,
        "80% of a copy",
        lambda ours, _, copy: copy / ours >= 0.8,
    )


def modes() -> Iterator[GpuCase]:
    for shape, axis, dtype, draw in [
        ((7, 512, 512), 0, "int64", "21 values"),
        ((100_000, 15), 1, "int64", "10 values"),
        ((40_000, 100), 1, "float16", "normal"),
        ((1024, 1024), 1, "float32", "distinct"),
        ((100, 10_000), 1, "int64", "skewed"),
        ((1, 4_000_000), 1, "int32", "1000 values"),
        ((1, 4_000_000), 1, "float32", "distinct"),
    ]:
        yield GpuCase(
            f"mode axis {axis} {dtype} {shape}, {draw}",
            [DRAWS[draw](np.random.default_rng(0), shape).astype(dtype)],
            functools.partial(onnx_ops.mode, axis=axis),
            functools.partial(torch.mode, dim=axis),
            "3x torch",
            lambda ours, peer, _: peer / ours >= 3,
        )


def sparse(name: str, grid: tuple[int, ...], count: int, builder: Any, **details: Any) -> GpuCase:
    # Voxels on a thin slab, as on the ground in a scan.
    rng = np.random.default_rng(0)
    slab = (1, 2, *(min(size, 600) for size in grid[2:]))
    cells = rng.choice(np.prod(slab), count, replace=False)
    indices = np.stack(np.unravel_index(cells, slab), axis=1).astype(np.int32)

    def build(graph: onnx_ops.Graph, sites: Any, values: Any) -> Any:
        result = builder(graph, onnx_ops.SparseTensor(sites, values, graph.constant(grid)))
        return result[:2] if isinstance(result, tuple) else result

    values = rng.standard_normal((count, 64), np.float32)
    return GpuCase(f"{name}, {count} voxels, C64", [indices, values], build, **details)


def sparse_operators() -> Iterator[GpuCase]:
    for kernel, padding in ((2, 0), (3, 1)):
        yield sparse(
            f"sparse_max_pool3d k{kernel} s2 p{padding}",
            (1, 41, 1440, 1440),
            100_000,
            functools.partial(
                onnx_ops.sparse_max_pool3d, kernel_size=kernel, stride=2, padding=padding
            ),
            peer=None,
            goal="0.2 ms on an H100",
            meets=lambda ours, *_: ours < 0.2,
        )
    grid = (1, 5, 360, 360)
    yield sparse(
        "sparse_to_dense",
        grid,
        100_000,
        onnx_ops.sparse_to_dense,
        peer=lambda sites, values: values.new_zeros(*grid, 64).index_put_(tuple(sites.T), values),
    )


def median_of(measure: Callable[[], float]) -> float:
    measure()
    return statistics.median(measure() for _ in range(REPEATS))


def time_ours(case: GpuCase, library: Path) -> float:
    graph = onnx_ops.Graph()
    feeds = {f"x{i}": array for i, array in enumerate(case.inputs)}
    results = case.build(graph, *(graph.input(k, x.dtype, x.shape) for k, x in feeds.items()))
    results = results if isinstance(results, tuple) else (results,)
    model = graph.build({f"y{i}": value for i, value in enumerate(results)}, "cuda")
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("onnx_ops.stage_cuda", "1")
    options.register_custom_ops_library(str(library))
    session = onnxruntime.InferenceSession(
        without_bodies(model).SerializeToString(), options, ["CPUExecutionProvider"]
    )
    last_milliseconds = ctypes.CDLL(str(library)).onnx_ops_staged_milliseconds
    last_milliseconds.restype = ctypes.c_float

    def measure() -> float:
        session.run(None, feeds)
        return last_milliseconds()

    return median_of(measure)


def time_torch(work: Callable[..., Any], *tensors: Any) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def measure() -> float:
        start.record()
        work(*tensors)
        stop.record()
        stop.synchronize()
        return start.elapsed_time(stop)

    return median_of(measure)


def main(folder: Path) -> None:
    print(f"{torch.cuda.get_device_name():<64}{'ours, ms':>10}{'torch':>9}{'copy':>9}  goal")
    for family in (shuffles, modes, sparse_operators):
        for case in family():
            ours = time_ours(case, folder.resolve() / "lib" / "libonnx_ops.so")
            tensors = [torch.from_numpy(array).cuda() for array in case.inputs]
            peer = time_torch(case.peer, *tensors) if case.peer else float("nan")
            copy = time_torch(torch.empty_like(tensors[-1]).copy_, tensors[-1])
            verdict = case.meets and ("met" if case.meets(ours, peer, copy) else "MISSED")
            goal = f"{case.goal}: {verdict}" if verdict else ""
            print(f"{case.name:<64}{ours:>10.3f}{peer:>9.3f}{copy:>9.3f}  {goal}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
