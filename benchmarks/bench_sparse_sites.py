"""Neighbour maps, SparseToDense, DenseToSparse and SparseAdd, beside spconv and torch.

The limit is a copy of the largest tensor that goes in or comes out.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import onnx_ir as ir

import onnx_ops
from benchmarks.bench_sparse_conv import sparse_scans
from benchmarks.bench_sparse_pool import shuffled, spconv_tensor, with_channels
from benchmarks.harness import Case, copy_of
from models.timing import Contender, Settings, Work
from onnx_ops.builders.sparse import inverse_neighbors, strided_neighbors, submanifold_neighbors
from onnx_ops.voxels import Voxels

Builder = Callable[..., Sequence[ir.Value]]


def _strided_and_inverse(graph: onnx_ops.Graph, x: onnx_ops.SparseTensor) -> list[ir.Value]:
    indices, neighbors, _ = strided_neighbors(graph, x, 3, 2, 1)
    return [indices, neighbors, inverse_neighbors(graph, neighbors, x)]


# The builder, then the kernel and stride that give spconv the same work.
_MAPS: dict[str, tuple[Builder, int, int]] = {
    "submanifold k3": (lambda graph, x: [submanifold_neighbors(graph, x, 3)], 3, 1),
    "submanifold k5": (lambda graph, x: [submanifold_neighbors(graph, x, 5)], 5, 1),
    "strided k3 s2": (lambda graph, x: strided_neighbors(graph, x, 3, 2, 1)[:2], 3, 2),
    "strided and inverse k3 s2": (_strided_and_inverse, 3, 2),
}


def _ours(settings: Settings, builder: Builder, *tensors: Voxels) -> Work:
    graph, inputs = onnx_ops.Graph(), []
    feeds: dict[str, np.ndarray] = {}
    for i, x in enumerate(tensors):
        channels, shape = x.values.shape[1], x.shape.tolist()
        inputs.append(onnx_ops.sparse_input(graph, channels, shape, prefix=f"x{i}_"))
        feeds |= {f"x{i}_indices": x.indices, f"x{i}_values": x.values}
    outputs = {f"y{i}": y for i, y in enumerate(builder(graph, *inputs))}
    return settings.session(graph.build(outputs), feeds)


def _case(
    settings: Settings, name: str, builder: Builder, peers: dict[str, Contender], *tensors: Voxels
) -> Case:
    ours = functools.partial(_ours, settings, builder, *tensors)
    return Case(name, ours, peers, lambda: copy_of(max(ours()(), key=lambda y: y.nbytes))())


def _spconv_map(x: Voxels, kernel: int, stride: int) -> Work:
    from spconv.pytorch import ConvAlgo, ops

    tensor = spconv_tensor(x)
    sites = tensor.indices, tensor.batch_size, tensor.spatial_shape
    window = [[size] * 3 for size in (kernel, stride, kernel // 2, 1, 0)]
    return lambda: ops.get_indice_pairs(*sites, ConvAlgo.Native, *window, stride == 1)


def _map_cases(settings: Settings, scan: str, x: Voxels) -> Iterator[Case]:
    batch = Voxels(
        np.vstack([x.indices + np.array([n, 0, 0, 0], np.int32) for n in range(10)]),
        np.tile(x.values, (10, 1)),
        x.shape * [10, 1, 1, 1],
    )
    for label, (builder, kernel, stride) in _MAPS.items():
        for order, arrange in ("", lambda sites: sites), (" unsorted", shuffled):
            sites, name = arrange(x), f"{scan} {label}{order}"
            spconv = functools.partial(_spconv_map, sites, kernel, stride)
            yield _case(settings, name, builder, {"spconv": spconv}, sites)
            if label in ("submanifold k3", "strided k3 s2"):
                yield _case(settings, f"{name}, batch of 10", builder, {}, arrange(batch))


def _coarse(x: Voxels, cell: Sequence[int], channels: int) -> Voxels:
    """Return the sites that a backbone would have left after these strides."""
    strides = np.array([1, *cell], np.int32)
    sites = np.unique(x.indices // strides, axis=0)
    return with_channels(Voxels(sites, x.values, -(-x.shape // strides)), channels)


def _to_dense(graph: onnx_ops.Graph, x: onnx_ops.SparseTensor, layout: str) -> list[ir.Value]:
    return [onnx_ops.sparse_to_dense(graph, x, layout)]


def _spconv_dense(x: Voxels, layout: str) -> Work:
    return functools.partial(spconv_tensor(x).dense, channels_first=layout == "NCDHW")


def _from_dense(settings: Settings, dense: np.ndarray) -> Work:
    graph = onnx_ops.Graph()
    y = onnx_ops.dense_to_sparse(graph, graph.input("x", dense.dtype, dense.shape))
    return settings.session(graph.build({"indices": y.indices, "values": y.values}), {"x": dense})


def _torch_from_dense(dense: np.ndarray) -> Work:
    import torch

    return functools.partial(torch.from_numpy(dense).to_sparse, 4)


def _dense_cases(settings: Settings, scan: str, voxels: Voxels) -> Iterator[Case]:
    for cell, channels in ((21, 8, 8), 128), ((4, 4, 4), 20), ((2, 2, 2), 1):
        x = _coarse(voxels, cell, channels)
        size = "x".join(map(str, [*x.shape[1:], channels]))
        for layout in "NCDHW", "NDHWC":
            builder = functools.partial(_to_dense, layout=layout)
            spconv = functools.partial(_spconv_dense, x, layout)
            yield _case(settings, f"{scan} to {layout} {size}", builder, {"spconv": spconv}, x)
        dense = np.full((*x.shape, channels), 0, np.float32)
        dense[tuple(x.indices.T)] = x.values
        yield Case(
            f"{scan} from dense {size}",
            functools.partial(_from_dense, settings, dense),
            {"torch": functools.partial(_torch_from_dense, dense)},
            copy_of(dense),
        )


def _add(graph: onnx_ops.Graph, *tensors: onnx_ops.SparseTensor) -> Sequence[ir.Value]:
    return onnx_ops.sparse_add(graph, *tensors)[:2]


def _spconv_add(*tensors: Voxels) -> Work:
    from spconv.pytorch.functional import sparse_add

    return functools.partial(sparse_add, *map(spconv_tensor, tensors))


def _add_cases(settings: Settings, scan: str, voxels: Voxels) -> Iterator[Case]:
    for channels in 4, 20, 64:
        a = with_channels(voxels, channels)
        b = a._replace(indices=a.indices + np.array([0, 0, 0, 1], np.int32))
        a, b = (x._replace(shape=x.shape + np.array([0, 0, 0, 1])) for x in (a, b))
        pairs = {"same sites": (a, a), "moved": (a, b), "unsorted": (shuffled(a), shuffled(b))}
        for label, pair in pairs.items():
            spconv = functools.partial(_spconv_add, *pair)
            yield _case(
                settings, f"{scan} add C{channels} {label}", _add, {"spconv": spconv}, *pair
            )


def cases(settings: Settings) -> Iterator[Case]:
    for scan, voxels in sparse_scans().items():
        for family in _map_cases, _dense_cases, _add_cases:
            yield from family(settings, scan, voxels)
