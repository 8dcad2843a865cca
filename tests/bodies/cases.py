"""Uses of every operator, with what the slow references give for them."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from onnx_ops.operators.catalog import SCHEMAS
from tests.backends import feeds_of, model_of
from tests.references import mode, pixel_shuffle, sparse, sparse_conv

SPECIAL_FLOATS = [np.nan, -np.inf, np.inf, -0.0, 0.0, -1.5, 2.0]
GRID = np.array([2, 5, 6, 7])
# Its keys pass 2^53, where a detour through float64 would merge sites.
HUGE_GRID = np.array([2, 2**19, 2**19, 2**20])


@dataclass(frozen=True)
class Case:
    operator: str
    label: str
    inputs: tuple
    attributes: dict = field(default_factory=dict)
    reference: Callable | None = None

    def __str__(self):
        return f"{self.operator}-{self.label}".replace(" ", "_")

    @property
    def arrays(self):
        return [array for array in self.inputs if array is not None]

    @property
    def feeds(self):
        return feeds_of(*self.arrays)

    @functools.cached_property
    def expected(self):
        with np.errstate(all="ignore"):
            results = self.reference()
        return list(results) if isinstance(results, tuple) else [results]

    def add_to(self, graph, *values):
        """Add the bare node, so that no builder's checks stand before the body's."""
        schema, given = SCHEMAS[self.operator], iter(values)
        inputs = [None if array is None else next(given) for array in self.inputs]
        shapes = [None] * len(schema.outputs)
        if self.reference:
            shapes = [[None] * array.ndim for array in self.expected]
        return list(graph.custom(schema, inputs, shapes, **self.attributes))

    def model(self, **options):
        return model_of(self.add_to, *self.arrays, **options)


def _rng(*seed):
    return np.random.default_rng(zlib.crc32(repr(seed).encode()))


def awkward(dtype, shape):
    """Return few distinct values, and those the hardest of their type."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        pool = [*SPECIAL_FLOATS, 2 + 2 * np.finfo(dtype).eps, np.finfo(dtype).smallest_subnormal]
    elif dtype.kind == "b":
        pool = [False, True]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        pool = [low, low + 1, 0, 1, high // 2, high - 1, high]
    return _rng(dtype.name, shape).choice(np.array(pool, dtype), shape)


def sites(count, grid=GRID, dtype=np.int32):
    """Return distinct sites near the grid's far corner, in no order."""
    corner = np.minimum(grid, GRID)
    return (sparse.random_sites(_rng(count), corner, count) + grid - corner).astype(dtype)


def _types(operator):
    # NumPy lacks bfloat16, and onnxruntime lacks complex numbers.
    types = [dtype.numpy() for dtype in SCHEMAS[operator].types["T"]]
    return [dtype for dtype in types if dtype.kind in "biuf"]


def _modes():
    def case(label, x, **attributes):
        axis, keepdims = attributes.get("axis", -1), attributes.get("keepdims", 0)
        return Case("Mode", label, (x,), attributes, lambda: mode.mode(x, axis, keepdims))

    for dtype in _types("Mode"):
        yield case(dtype.name, awkward(dtype, (30, 6)))
    yield case("long rows", awkward("float32", (2, 700)))
    yield case("first axis", awkward("int32", (5, 3, 4)), axis=0)
    yield case("kept axis", awkward("float64", (3, 5, 4)), axis=-2, keepdims=1)
    nan, inf = np.nan, np.inf
    rows = [[nan, nan, nan], [nan, nan, 1], [inf, nan, nan], [0.0, -1, -0.0], [nan, inf, 3]]
    yield case("NaN", np.float32(rows))
    yield case("one column", awkward("float32", (9, 1)))
    yield case("scalar", np.array(-0.0, np.float32), axis=0, keepdims=1)
    yield case("no rows", awkward("float32", (0, 3)))
    yield case("no columns", awkward("int64", (2, 3, 0)), axis=1)


def _shuffles():
    for operator, attribute, reference, channels, side in [
        ("PixelShuffle", "upscale_factor", pixel_shuffle.pixel_shuffle, 36, 1),
        ("PixelUnshuffle", "downscale_factor", pixel_shuffle.pixel_unshuffle, 2, 6),
    ]:
        image, last = (channels, 2 * side, 3 * side), (2 * side, 3 * side, channels)
        uses = [(dtype.name, dtype, (2, *image), 2, "NCHW") for dtype in _types(operator)]
        uses += [
            ("NHWC", "float32", (2, *last), 3, "NHWC"),
            ("rank 3", "float32", image, 3, "NCHW"),
            ("rank 5", "int16", (2, 3, *last), 2, "NHWC"),
            ("factor 1", "float32", (1, *image), 1, "NCHW"),
            ("no batch", "float32", (0, *image), 2, "NCHW"),
            ("no height", "float32", (1, channels, 0, side), 2, "NCHW"),
            ("one channel", "float32", (2, 4 if side == 1 else 1, 4, 6), 2, "NCHW"),
        ]
        for label, dtype, shape, factor, layout in uses:
            x = awkward(dtype, shape)
            attributes = {attribute: factor} | ({"data_format": layout} if layout == "NHWC" else {})
            expect = functools.partial(reference, x, factor, layout)
            yield Case(operator, label, (x,), attributes, expect)


WINDOWS = {
    "defaults": {"kernel_shape": (2, 1, 3)},
    "overlapping": {"kernel_shape": (3, 3, 3), "strides": (2, 2, 2), "pads": (1,) * 6},
    "uneven": {
        "kernel_shape": (2, 3, 2),
        "strides": (3, 2, 4),
        "pads": (4, 0, 1, 0, 5, 2),
        "dilations": (2, 3, 2),
    },
}


def _bound(operator, label, reference, *inputs, **attributes):
    return Case(operator, label, inputs, attributes, lambda: reference(*inputs, **attributes))


def _site_sets():
    yield "int64", sites(40, dtype=np.int64), GRID
    yield "huge grid", sites(40, HUGE_GRID), HUGE_GRID
    yield "one site", sites(1), GRID
    yield "no sites", sites(0), GRID
    yield "no batch", sites(0), GRID * [0, 1, 1, 1]


def _pools():
    def case(label, indices, grid, dtype="float32", channels=3, window="overlapping"):
        values = awkward(dtype, (len(indices), channels))
        inputs = indices, values, grid
        return _bound(
            "SparseMaxPool3D", label, sparse.sparse_max_pool3d, *inputs, **WINDOWS[window]
        )

    yield from (case(dtype.name, sites(50), GRID, dtype) for dtype in _types("SparseMaxPool3D"))
    yield from (case(window, sites(60), GRID, window=window) for window in WINDOWS)
    yield from (case(*site_set) for site_set in _site_sets())
    yield case("duplicates", np.tile(sites(5), (3, 1)), GRID)
    yield case("no channels", sites(9), GRID, channels=0)
    yield case("no window", np.int32([[0, 0, 0, 0]]), GRID, window="uneven")


def _neighbor_maps():
    def submanifold(indices, _, **attributes):
        return sparse.submanifold_neighbors(indices, **attributes)

    uses = [(window, sites(150), GRID, WINDOWS[window]) for window in WINDOWS]
    uses += [(*site_set, WINDOWS["overlapping"]) for site_set in _site_sets()]
    for label, indices, grid, window in uses:
        kernel = {key: window[key] for key in window.keys() & {"kernel_shape", "dilations"}}
        yield _bound("SubmanifoldNeighbors", label, submanifold, indices, grid, **kernel)
        strided = _bound(
            "StridedNeighbors", label, sparse.strided_neighbors, indices, grid, **window
        )
        yield strided
        forward = strided.expected[1]
        yield _bound("InverseNeighbors", label, sparse.inverse_neighbors, forward, indices)


def _convolutions():
    def case(label, rows=20, out_rows=15, bias=True, residual=True, **attributes):
        # Small integers, so that every order of summing gives the same bits.
        def numbers(*shape):
            return _rng(shape).integers(-9, 9, shape).astype(np.float32) + 0.5

        inputs = (
            numbers(rows, 3),
            _rng(label).integers(-rows or -1, rows, (6, out_rows), np.int32).clip(-1),
            numbers(1, 2, 3, 3, 5),
            numbers(5) if bias else None,
            numbers(out_rows, 5) if residual else None,
        )
        inputs[0][:1, 0] = np.nan

        def expect():
            return sparse_conv.sparse_conv(*inputs, **attributes).astype(np.float32)

        return Case(
            "SparseConv", label, (*inputs, np.zeros((rows, 4), np.int32)), attributes, expect
        )

    yield case("plain", bias=False, residual=False)
    yield case("bias", residual=False)
    yield case("residual", bias=False)
    yield case("fused", activation="relu")
    yield case("no inputs", rows=0)
    yield case("no outputs", out_rows=0)


def _layouts():
    def to_dense(label, indices, grid=GRID, dtype="float32", **attributes):
        inputs = indices, awkward(dtype, (len(indices), 3)), grid
        return _bound("SparseToDense", label, sparse.sparse_to_dense, *inputs, **attributes)

    def add(label, a, b, grid=GRID):
        # Sums of these depend on their order.
        pool = np.float32([1e8, -1e8, 1, 0.1, -0.0, -0.0, np.inf])
        a_values, b_values = (_rng(n).choice(pool, (len(x), 5)) for n, x in enumerate([a, b]))
        inputs = a, a_values, b, b_values
        return Case("SparseAdd", label, (*inputs, grid), {}, lambda: sparse.sparse_add(*inputs))

    for dtype in _types("SparseToDense"):
        dense = to_dense(dtype.name, sites(40), dtype=dtype)
        yield dense
        yield _bound("DenseToSparse", dtype.name, sparse.dense_to_sparse, *dense.expected)
    yield to_dense("NCDHW", sites(40, dtype=np.int64), data_format="NCDHW")
    yield to_dense("duplicates", np.tile(sites(5), (3, 1)))
    yield to_dense("no sites", sites(0))
    yield to_dense("no batch", sites(0), GRID * [0, 1, 1, 1])
    for label, dense in [
        ("one channel", awkward("float32", (2, 2, 3, 4, 1))),
        ("zeros", np.zeros((1, 2, 3, 4, 2), np.float32)),
        ("no height", np.zeros((1, 2, 0, 4, 2), np.float32)),
        ("no channels", np.zeros((1, 2, 3, 4, 0), np.float32)),
    ]:
        yield _bound("DenseToSparse", label, sparse.dense_to_sparse, dense)
    yield from (add(label, x, x[::-2], grid) for label, x, grid in _site_sets())
    yield add("duplicates", np.tile(sites(5), (3, 1)), np.tile(sites(5), (2, 1)))
    yield add("one empty", sites(0), sites(9))


CASES = [*_modes(), *_shuffles(), *_pools(), *_neighbor_maps(), *_convolutions(), *_layouts()]
FIRST_CASES = list({case.operator: case for case in reversed(CASES)}.values())
