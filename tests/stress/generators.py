"""Random valid calls of each operator. `size` is roughly the number of rows or pixels."""

import math

import numpy as np

from onnx_ops.operators.catalog import SCHEMAS
from tests.references.sparse import random_sites
from tests.stress.calls import Call


def pick(rng, *options):
    return options[rng.integers(len(options))]


def _dtype(rng, operator, group="T"):
    types = [dtype.numpy() for dtype in SCHEMAS[operator].types[group]]
    return pick(rng, *(dtype for dtype in types if dtype.kind in "biuf"))


def _numbers(rng, shape, dtype):
    """Few or many distinct values, with each type's extremes among them."""
    dtype, spread = np.dtype(dtype), pick(rng, 2, 10, 300, 30000)
    x = np.array(rng.integers(-spread, spread, shape)).astype(dtype)
    if dtype.kind == "f":
        extremes = [np.nan, np.inf, -np.inf, -0.0, np.finfo(dtype).smallest_subnormal]
    else:
        extremes = (
            [False, True] if dtype.kind == "b" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
        )
    special = rng.random(shape) < pick(rng, 0, 0.02, 0.6)
    return np.where(special, rng.choice(np.array(extremes, dtype), shape), x)


def _split(rng, size, parts):
    """Return `parts` sizes whose product is about `size`."""
    return [round(size**share) for share in rng.dirichlet([0.5] * parts)]


def _channels(rng):
    return pick(rng, 1, 3, 4, 16, 17, int(rng.integers(1, 70)))


def _mode(rng, operator, size):
    rank = int(rng.integers(1, 4))
    x = _numbers(rng, _split(rng, 8 * size, rank), _dtype(rng, operator))
    attributes = {"axis": int(rng.integers(-rank, rank)), "keepdims": pick(rng, 0, 1)}
    return Call(operator, {"x": x}, attributes)


def _shuffle(rng, operator, size):
    r, layout = pick(rng, 1, 2, 2, 3, 3, 4, 5, 8, 9), pick(rng, "NCHW", "NHWC")
    n, c, h, w = _split(rng, 64 * size / r**2, 4)
    c, h, w = (c * r * r, h, w) if operator == "PixelShuffle" else (c, h * r, w * r)
    x = _numbers(rng, (n, c, h, w) if layout == "NCHW" else (n, h, w, c), _dtype(rng, operator))
    attributes = dict(zip(SCHEMAS[operator].attributes, (r, layout), strict=True))
    return Call(operator, {"x": x}, attributes)


def _sites(rng, operator, size, repeats=False, vast=True):
    """Return indices and a shape. The sites are a cluster, perhaps in a corner of a vast grid."""
    cluster = np.array([pick(rng, 1, 2), *_split(rng, size * pick(rng, 1, 4, 30), 3)])
    margin = rng.integers(0, [3, 2**8, 2**20, 2**28]) if vast and rng.random() < 0.4 else 0
    indices = random_sites(rng, cluster, size, np.int64) + margin
    if repeats and rng.random() < 0.5:
        indices = indices[rng.integers(len(indices), size=len(indices))]
    if rng.random() < 0.3:
        indices = indices[np.lexsort(indices.T[::-1])]
    return indices.astype(_dtype(rng, operator, "I")), cluster + margin


def _window(rng, shape):
    kernel, dilations = rng.integers(1, 4, 3), pick(rng, np.ones(3, int), rng.integers(1, 4, 3))
    pads = pick(rng, np.zeros(6, int), rng.integers(0, 4, 6))
    pads[3:] = np.maximum(pads[3:], dilations * (kernel - 1) + 1 - shape[1:] - pads[:3])
    strides = pick(rng, kernel, rng.integers(1, 5, 3))
    window = {"kernel_shape": kernel, "strides": strides, "pads": pads, "dilations": dilations}
    return {name: value.tolist() for name, value in window.items()}


def _pool(rng, operator, size):
    indices, shape = _sites(rng, operator, size, repeats=True)
    values = _numbers(rng, (len(indices), _channels(rng)), _dtype(rng, operator))
    inputs = {"indices": indices, "values": values, "shape": shape}
    return Call(operator, inputs, _window(rng, shape))


def _neighbors(rng, operator, size):
    indices, shape = _sites(rng, operator, size)
    window = {k: v for k, v in _window(rng, shape).items() if k in SCHEMAS[operator].attributes}
    return Call(operator, {"indices": indices, "shape": shape}, window)


def _map(rng, taps, rows):
    """A map in which no tap reads a row twice."""
    outputs = int(rng.integers(1, 2 * rows + 1))
    neighbors = np.array([rng.permutation(max(rows, outputs))[:outputs] for _ in range(taps)])
    absent = (neighbors >= rows) | (rng.random(neighbors.shape) < pick(rng, 0, 0.5, 0.95))
    return np.where(absent, -1, neighbors).astype(np.int32)


def _inverse(rng, operator, size):
    indices, _ = _sites(rng, operator, size)
    neighbors = _map(rng, pick(rng, 1, 8, 27), len(indices))
    return Call(operator, {"neighbors": neighbors, "indices": indices})


def _conv(rng, operator, size):
    def reals(*shape):
        return rng.standard_normal(shape, np.float32)

    indices, _ = _sites(rng, operator, size)
    kernel, inputs, outputs = rng.integers(1, 4, 3), _channels(rng), _channels(rng)
    neighbors = _map(rng, math.prod(kernel), len(indices))
    tensors = {
        "values": reals(len(indices), inputs),
        "neighbors": neighbors,
        "weight": reals(*kernel, inputs, outputs),
        "indices": indices,
        **pick(rng, {}, {"bias": reals(outputs)}),
        **pick(rng, {}, {"residual": reals(neighbors.shape[1], outputs)}),
    }
    attributes = {"activation": pick(rng, "none", "relu")}
    return Call(operator, tensors, attributes, pick(rng, (), ("weight",)))


def _to_dense(rng, operator, size):
    indices, shape = _sites(rng, operator, size // 4 + 1, repeats=True, vast=False)
    values = _numbers(rng, (len(indices), _channels(rng)), _dtype(rng, operator))
    inputs = {"indices": indices, "values": values, "shape": shape}
    return Call(operator, inputs, {"data_format": pick(rng, "NDHWC", "NCDHW")})


def _to_sparse(rng, operator, size):
    dense = _numbers(rng, (*_split(rng, 2 * size, 4), _channels(rng)), _dtype(rng, operator))
    dense[rng.random(dense.shape) < pick(rng, 0.5, 0.99)] = 0
    return Call(operator, {"dense": dense})


def _add(rng, operator, size):
    indices, shape = _sites(rng, operator, size, repeats=True)
    channels, inputs = _channels(rng), {"shape": shape}
    for side in "ab":
        kept = inputs[f"{side}_indices"] = indices[rng.random(len(indices)) < pick(rng, 0.3, 1)]
        inputs[f"{side}_values"] = rng.standard_normal((len(kept), channels), np.float32)
    return Call(operator, inputs)


_GENERATORS = {
    "Mode": _mode,
    "PixelShuffle": _shuffle,
    "PixelUnshuffle": _shuffle,
    "SparseMaxPool3D": _pool,
    "SubmanifoldNeighbors": _neighbors,
    "StridedNeighbors": _neighbors,
    "InverseNeighbors": _inverse,
    "SparseConv": _conv,
    "SparseToDense": _to_dense,
    "DenseToSparse": _to_sparse,
    "SparseAdd": _add,
}


def valid_call(rng, operator, size):
    return _GENERATORS[operator](rng, operator, size)
