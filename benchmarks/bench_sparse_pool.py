"""SparseMaxPool3D on LiDAR scans, beside spconv. The limit is a copy of the input's values."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import onnx_ops
from benchmarks.bench_sparse_conv import sparse_scans
from benchmarks.harness import Case, copy_of
from models.timing import Settings, Work
from onnx_ops.voxels import Voxels

# Kernel, stride and padding.
Window = tuple[int, int, int]
_WINDOWS: dict[str, Window] = {"k2 s2": (2, 2, 0), "k3 s2 p1": (3, 2, 1), "k3 s3": (3, 3, 0)}


def with_channels(x: Voxels, channels: int) -> Voxels:
    shape = len(x.indices), channels
    return x._replace(values=np.random.default_rng(0).standard_normal(shape, np.float32))


def shuffled(x: Voxels) -> Voxels:
    order = np.random.default_rng(0).permutation(len(x.indices))
    return Voxels(x.indices[order], x.values[order], x.shape)


def spconv_tensor(x: Voxels) -> Any:
    import torch
    from spconv.pytorch import SparseConvTensor

    batch, *grid = x.shape.tolist()
    return SparseConvTensor(torch.from_numpy(x.values), torch.from_numpy(x.indices), grid, batch)


def _ours(settings: Settings, x: Voxels, window: Window) -> Work:
    graph = onnx_ops.Graph()
    tensor = onnx_ops.sparse_input(graph, x.values.shape[1], x.shape.tolist(), x.values.dtype)
    y = onnx_ops.sparse_max_pool3d(graph, tensor, *window)
    model = graph.build({"out_indices": y.indices, "out_values": y.values})
    return settings.session(model, {"indices": x.indices, "values": x.values})


def _spconv(x: Voxels, window: Window) -> Work:
    from spconv.pytorch import SparseMaxPool3d

    return functools.partial(SparseMaxPool3d(*window).eval(), spconv_tensor(x))


def _case(settings: Settings, name: str, x: Voxels, window: Window) -> Case:
    # spconv's CPU kernels take no narrower type.
    peers = {"spconv": functools.partial(_spconv, x, window)} if x.values.itemsize >= 4 else {}
    return Case(name, functools.partial(_ours, settings, x, window), peers, copy_of(x.values))


def cases(settings: Settings) -> Iterator[Case]:
    for scan, voxels in sparse_scans().items():
        for label, window in _WINDOWS.items():
            for channels in 4, 16, 20, 64, 100, 128:
                x = with_channels(voxels, channels)
                name = f"{scan} {label} C{channels}"
                yield _case(settings, name, x, window)
                if channels in (4, 20, 128):
                    yield _case(settings, f"{name} unsorted", shuffled(x), window)
        for dtype in "float16", "float64", "int8":
            x = with_channels(voxels, 32)
            x = x._replace(values=(16 * x.values).astype(np.dtype(dtype)))
            yield _case(settings, f"{scan} k2 s2 C32 {dtype}", x, _WINDOWS["k2 s2"])
        yield _case(settings, f"{scan} k3 s1 p1 C16", with_channels(voxels, 16), (3, 1, 1))
