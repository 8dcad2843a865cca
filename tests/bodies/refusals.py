"""Uses that the kernels refuse, each with a part of the body's message."""

import numpy as np

from tests.bodies.cases import GRID, Case, sites

_SITES = sites(6)
_KERNEL = {"kernel_shape": (2, 2, 2)}


def _ones(*shape):
    return np.ones(shape, np.float32)


def _with_site(*site):
    return np.concatenate([_SITES[1:], np.array([site])])


def _readers(label, indices, grid=GRID):
    """Return a use of each operator that reads sites."""
    values = _ones(len(indices), 2)
    return [
        Case("SubmanifoldNeighbors", label, (indices, grid), _KERNEL),
        Case("StridedNeighbors", label, (indices, grid), _KERNEL),
        Case("SparseMaxPool3D", label, (indices, values, grid), _KERNEL),
        Case("SparseToDense", label, (indices, values, grid)),
        Case("SparseAdd", label, (indices[:0], values[:0], indices, values, grid)),
    ]


def _pool(label, indices=_SITES, rows=None, grid=GRID, **attributes):
    inputs = indices, _ones(rows or len(indices), 2), grid
    return Case("SparseMaxPool3D", label, inputs, _KERNEL | attributes)


def _conv(label, entry=0, taps=2, channels=3, rows=4, **attributes):
    neighbors = np.full((taps, 5), entry, np.int32)
    inputs = _ones(rows, channels), neighbors, _ones(1, 1, 2, 3, 2), None, None, _SITES[:4]
    return Case("SparseConv", label, inputs, attributes)


def _shuffle(label, *shape, **attributes):
    return Case("PixelShuffle", label, (_ones(*shape),), {"upscale_factor": 2} | attributes)


_BY_MESSAGE = {
    "a site is outside shape": [
        # The key of each is that of a site inside the grid.
        *_readers("past the edge", _with_site(0, 0, 0, 7)),
        *_readers("negative", _with_site(1, 1, 1, -1)),
        _pool("beyond int32", _with_site(0, 0, 0, 2**32)),
        _pool("batch", _with_site(2, 0, 0, 0)),
        _pool("in no window", _with_site(0, 0, 0, 7), strides=(5, 5, 5)),
    ],
    "a site appears twice": _readers("twice", _with_site(*_SITES[2]))[:2],
    "sizes in shape": [_pool("negative grid", _SITES[:0], grid=GRID * [-1, 1, 1, 1])],
    "over 63 bits": [_pool("wide grid", grid=np.array([2, 2**21, 2**21, 2**21]))],
    "does not fit the padded grid": [_pool("wide window", kernel_shape=(6, 1, 1))],
    "strides must be": [_pool("stride 0", strides=(1, 0, 1))],
    "pads must be": [_pool("negative pad", pads=(0, 0, -1, 0, 0, 0))],
    "windows hold one site": [_pool("4000 cubed", grid=GRID * 1000, kernel_shape=(4000,) * 3)],
    "overflows int32": [
        _pool(
            "padded",
            np.int32([[0, 0, 0, 2**31 - 1]]),
            grid=np.array([1, 2, 2, 2**31]),
            pads=(0, 0, 1, 0, 0, 1),
        )
    ],
    "neither a row nor -1": [
        _conv("past the rows", entry=4),
        _conv("below -1", entry=-2),
        Case("InverseNeighbors", "past the rows", (np.int32([[0, len(_SITES)]]), _SITES)),
        Case("InverseNeighbors", "below -1", (np.int32([[0, -2]]), _SITES)),
    ],
    "twice under one tap": [Case("InverseNeighbors", "twice", (np.int32([[1, -1, 1]]), _SITES))],
    "(?i)reshape": [
        _pool("spare values", rows=9),
        _pool("three columns", _SITES[:, :3]),
        _conv("other taps", taps=3),
        _conv("other channels", channels=4),
        _conv("spare values", rows=5),
    ],
    "activation must be": [_conv("tanh", activation="tanh")],
    "the axis is empty": [Case("Mode", "empty axis", (_ones(3, 0),))],
    "axis is out of range": [
        Case("Mode", f"axis {a}", (_ones(3, 2),), {"axis": a}) for a in (2, -3)
    ],
    "keepdims": [Case("Mode", "keepdims 2", (_ones(3, 2),), {"keepdims": 2})],
    "data_format must be": [_shuffle("layout", 1, 4, 2, 2, data_format="CHWN")],
    "upscale_factor must be": [_shuffle(f"by {r}", 4, 2, 2, upscale_factor=r) for r in (0, -2)],
    "does not fit .*scale_factor": [
        _shuffle("uneven and empty", 6, 0, 2),
        Case("PixelUnshuffle", "uneven", (_ones(2, 4, 3),), {"downscale_factor": 2}),
    ],
}
REFUSALS = [(case, message) for message, cases in _BY_MESSAGE.items() for case in cases]
