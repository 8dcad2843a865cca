"""Whole networks, converted from spconv, beside spconv. Neighbour search is included.

`python -m benchmarks.bench_sparse_networks` prints their peak memory instead (Linux only).
"""

import functools
import importlib
import multiprocessing
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks.bench_sparse_conv import sparse_scans
from benchmarks.harness import Case
from models.timing import Settings, Work
from onnx_ops.voxels import Voxels

NETWORKS = ("centerpoint", "sparse_unet", "part_a2_head")


def _example(network: str, voxels: Voxels) -> Any:
    return importlib.import_module(f"models.{network}").example(voxels)


def _converted(network: str, voxels: Voxels) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
    from onnx_ops.converters import from_torch

    module, args = _example(network, voxels)
    return from_torch(module, args), {"features": args[0].numpy(), "indices": args[1].numpy()}


def _ours(settings: Settings, network: str, voxels: Voxels) -> Work:
    return settings.session(*_converted(network, voxels))


def _spconv(settings: Settings, network: str, voxels: Voxels) -> Work:
    from models.spconv_example import on_the_cpu

    module, args = _example(network, voxels)

    def work() -> None:
        with on_the_cpu(module, settings.threads):
            module(*args)

    return work


def _shuffled(voxels: Voxels) -> Voxels:
    order = np.random.default_rng(0).permutation(len(voxels.indices))
    return Voxels(voxels.indices[order], voxels.values[order], voxels.shape)


def _ten_times(voxels: Voxels) -> Voxels:
    """Lay ten copies side by side."""
    step = np.array([0, 0, voxels.shape[2], 0], np.int32)
    indices = np.concatenate([voxels.indices + copy * step for copy in range(10)])
    order = np.lexsort(indices.T[::-1])
    return Voxels(indices[order], np.tile(voxels.values, (10, 1))[order], voxels.shape + 9 * step)


def cases(settings: Settings) -> Iterator[Case]:
    def case(network: str, label: str, voxels: Voxels, peer: bool = True) -> Case:
        spconv = functools.partial(_spconv, settings, network, voxels)
        ours = functools.partial(_ours, settings, network, voxels)
        return Case(f"{network}, {label}", ours, {"spconv": spconv} if peer else {})

    scans = sparse_scans()
    for name, voxels in scans.items():
        for network in NETWORKS:
            yield case(network, name, voxels)
    name, voxels = next(iter(scans.items()))
    for network in NETWORKS[:2]:
        yield case(network, f"{name} with shuffled rows", _shuffled(voxels))
        yield case(network, f"{name} ten times over", _ten_times(voxels), peer=False)


def _mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _peak_memory(prepare: Any, *arguments: Any) -> tuple[float, float]:
    """Return a new process's peak, and how much of it three runs added."""
    work = prepare(*arguments)
    before = _mebibytes("VmRSS")
    for _ in range(3):
        work()
    return _mebibytes("VmHWM"), _mebibytes("VmHWM") - before


def main() -> None:
    name, voxels = next(iter(sparse_scans().items()))
    print(f"Peak MiB on {name}: the whole process, and what running adds")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for network in NETWORKS:
            ours = pool.apply(_peak_memory, (Settings().session, *_converted(network, voxels)))
            peer = pool.apply(_peak_memory, (_spconv, Settings(), network, voxels))
            print(
                f"{network:<14} ours {ours[0]:4.0f}, {ours[1]:4.0f}   "
                f"spconv {peer[0]:4.0f}, {peer[1]:4.0f}"
            )


if __name__ == "__main__":
    main()
