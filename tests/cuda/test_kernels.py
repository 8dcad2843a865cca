"""Each CUDA code path against the CPU kernel's bits, at sizes that compute-sanitizer can take."""

import numpy as np
import pytest

import onnx_ops
from tests.backends import Backend, feeds_of, model_of

pytestmark = pytest.mark.skipif("not config.getoption('--cuda')", reason="needs --cuda")


def random_bits(shape, dtype, seed=0):
    size = np.prod(shape, dtype=int) * np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8).view(dtype).reshape(shape)


def misaligned(array):
    """A copy that starts one element past a vector's boundary."""
    room = np.empty(array.size + 1, array.dtype)
    room[1:] = array.ravel()
    return room[1:].reshape(array.shape)


def assert_same_as_cpu(backend, builder, *cases):
    model = model_of(builder, *cases[0], target="cuda")
    on_cuda, on_cpu = backend.session(model), Backend().session(model)
    for arrays in cases:
        feeds = feeds_of(*arrays)
        for got, wanted in zip(on_cuda.run(None, feeds), on_cpu.run(None, feeds), strict=True):
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
            bits = f"u{got.itemsize}"
            np.testing.assert_array_equal(got.view(bits), wanted.view(bits))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "int64", "float64"])
@pytest.mark.parametrize("distinct", [3, 5000])
def test_mode(backend, dtype, distinct):
    rng = np.random.default_rng(1)
    pool = random_bits([distinct], dtype)
    if pool.dtype.kind == "f":
        pool[:3] = np.nan, 0.0, -0.0
    shapes = [(300, 8, 1), (2, 9, 70), (70, 17, 1), (3, 200, 5), (2, 2048, 1), (1, 2049, 1)]
    cases = [rng.choice(pool, shape) for shape in [*shapes, (2, 3000, 3)]]
    for x in cases[1::2]:
        x[0, :, 0] = pool[0]
    assert_same_as_cpu(backend, lambda g, x: onnx_ops.mode(g, x, 1), *([x] for x in cases))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("factor", [1, 2, 3, 4, 5, 8])
def test_shuffles(backend, dtype, layout, factor):
    def there_and_back(graph, x):
        wide = onnx_ops.pixel_shuffle(graph, x, factor, layout)
        return wide, onnx_ops.pixel_unshuffle(graph, wide, factor, layout)

    def deep(channels, height, width):
        depth = channels * factor**2
        shape = (depth, height, width) if layout == "NCHW" else (height, width, depth)
        return random_bits((2, *shape), dtype)

    whole_packs = deep(8, 3, 8)
    cases = [[whole_packs], [misaligned(whole_packs)], [deep(3, 2, 7)], [deep(1, 1, 1)]]
    assert_same_as_cpu(backend, there_and_back, *cases)


def sparse_cases(dtype, index_dtype, rows=1500, grid=(2, 9, 12, 11)):
    """Unsorted sites with duplicates, at channel counts that do and do not fill vectors."""
    indices = np.random.default_rng(2).integers(0, grid, (rows, 4)).astype(index_dtype)
    wide = random_bits((rows, 16), dtype)
    # Over a long run, NaN would win everywhere and hide the rest.
    wide[1:][wide[1:] != wide[1:]] = 1
    all_values = [wide, misaligned(wide), random_bits((rows, 3), dtype)]
    return [(indices, values, np.int64(grid)) for values in all_values]


def on_sparse(builder, *arguments):
    def build(graph, indices, values, shape):
        result = builder(graph, onnx_ops.SparseTensor(indices, values, shape), *arguments)
        return result[:2] if isinstance(result, tuple) else result

    return build


TYPES = [("int8", "int32"), ("float16", "int64"), ("float32", "int32"), ("float64", "int64")]


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    "window", [(2, 2), (3, 2, 1), (3, 2, 2, False, 2), ((9, 12, 11), 1), (8, 8, 0, True)]
)
def test_sparse_pool(backend, types, window):
    build = on_sparse(onnx_ops.sparse_max_pool3d, *window)
    assert_same_as_cpu(backend, build, *sparse_cases(*types))


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize("layout", ["NDHWC", "NCDHW"])
def test_sparse_to_dense(backend, types, layout):
    assert_same_as_cpu(backend, on_sparse(onnx_ops.sparse_to_dense, layout), *sparse_cases(*types))


@pytest.mark.parametrize(
    "build", [on_sparse(onnx_ops.sparse_max_pool3d, 2), on_sparse(onnx_ops.sparse_to_dense)]
)
def test_the_first_bad_site_is_named(backend, build):
    indices, values, shape = sparse_cases("float32", "int32")[0]
    indices[[700, 701, 1499]] = [0, 9, 0, -1]
    message = r"row 700 of indices is \[0, 9, 0, -1\], outside the shape \[2, 9, 12, 11\]"
    with pytest.raises(Exception, match=message):
        backend.run(build, indices, values, shape)
