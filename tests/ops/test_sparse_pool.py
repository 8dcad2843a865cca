import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ops import sparse_inputs as inputs
from tests.ops.sparse_inputs import HUGE_GRID, ORDERS, VALUE_TYPES, assert_same_bits, cube
from tests.references import sparse as reference
from tests.stress.calls import Call


def pool(backend, indices, values, shape, window, threads=2):
    tensors = {"indices": indices, "values": values, "shape": np.int64(shape)}
    return Call("SparseMaxPool3D", tensors, window).run(backend, threads)


def check(backend, indices, values, shape, window, threads=2):
    expected = reference.sparse_max_pool3d(indices, values, shape, **window)
    assert_same_bits(pool(backend, indices, values, shape, window, threads), expected)


@pytest.mark.parametrize("dtype", VALUE_TYPES)
@given(
    rng=inputs.generators,
    placed=inputs.windows(),
    count=st.integers(0, 200),
    channels=st.integers(0, 40),
    order=st.sampled_from(ORDERS),
    index_type=inputs.index_types,
    threads=inputs.thread_counts,
)
def test_any_window(backend, dtype, rng, placed, count, channels, order, index_type, threads):
    window, shape = placed
    indices = inputs.in_order(order, rng.integers(0, shape, (count, 4)).astype(index_type))
    values = inputs.random_values(rng, (count, channels), dtype)
    check(backend, indices, values, shape, window, threads)


@pytest.mark.parametrize("dtype", VALUE_TYPES)
def test_every_width_of_row(backend, dtype):
    rng, shape = np.random.default_rng(0), (1, 4, 8, 8)
    indices = reference.random_sites(rng, shape, 100)
    for channels in [*range(1, 36), 47, 48, 63, 64, 65, 100, 127, 128, 129, 200, 257, 515]:
        values = inputs.random_values(rng, (len(indices), channels), dtype)
        check(backend, indices, values, shape, cube(2, 2), threads=1)


# Shape, rows and window.
LARGE = {
    "k2 s2": ((2, 41, 400, 400), 30000, cube(2, 2)),
    "k3 s2 p1": ((2, 41, 400, 400), 20000, cube(3, 2, 1)),
    "k3 s3": ((1, 40, 400, 400), 20000, cube(3, 3)),
    "k2 s3, which drops sites": ((1, 40, 400, 400), 20000, cube(2, 3)),
    "k3 s1 p1": ((2, 20, 100, 100), 6000, cube(3, 1, 1)),
    "dilated": ((2, 20, 100, 100), 6000, cube(3, 2, 2, 3)),
    "one plane": ((1, 1, 900, 900), 20000, cube(3, 2, 1)),
    "one line": ((1, 1, 1, 10**6), 20000, cube(3, 2, 1)),
    "many small samples": ((3000, 2, 3, 4), 20000, cube(2, 2, 1)),
    "several rounds": ((1, 12, 30, 40), 1500, cube(7, 1, 3)),
    "huge grid": (HUGE_GRID, 10000, cube(3, 2, 1)),
    "63-bit keys": ((8, 2**21, 2**21, 2**21), 10000, cube(2, 2)),
}


@functools.cache
def large_case(name, order):
    shape, count, window = LARGE[name]
    rng = np.random.default_rng(0)
    indices = inputs.clustered_sites(rng, shape, count)
    indices = inputs.in_order(order, np.vstack([indices, indices[:100]]))
    arguments = indices, inputs.random_values(rng, (len(indices), 3)), shape
    return (*arguments, window), reference.sparse_max_pool3d(*arguments, **window)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", LARGE)
def test_large_inputs_on_any_number_of_threads(backend, name, order):
    arguments, expected = large_case(name, order)
    for threads in 1, 3:
        assert_same_bits(pool(backend, *arguments, threads), expected)


@pytest.mark.parametrize("dtype", VALUE_TYPES)
def test_every_type_in_several_rounds(backend, dtype):
    rng, shape = np.random.default_rng(0), (1, 9, 9, 200)
    indices = reference.random_sites(rng, shape, 700, np.int64)
    values = rng.integers(-128, 0, (len(indices), 2)).astype(dtype)
    check(backend, indices, values, shape, cube(9, 1, 4))


def test_rows_that_are_sorted_but_for_one(backend):
    rng, shape = np.random.default_rng(0), (1, 20, 100, 100)
    indices = inputs.in_order("sorted", reference.random_sites(rng, shape, 9000))
    values = inputs.random_values(rng, (len(indices), 1))
    for first in 1, 2048, 4096, len(indices) - 1:
        check(backend, np.roll(indices, first, axis=0), values, shape, cube(2, 2))


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("shape", [(1, 3, 3, 3), HUGE_GRID])
def test_no_voxels_and_one_voxel(backend, count, shape):
    indices = np.int32([shape])[:count] - 1
    check(backend, indices, np.float32([[-3, 2]])[:count], shape, cube(3, 2, 1))


@pytest.mark.parametrize("dtype", VALUE_TYPES[:3])
def test_special_values_in_either_order(backend, dtype):
    nan, inf = np.nan, np.inf
    values = np.array([[-3, -0.0, -0.0, nan, -nan, -inf], [-4, 0.0, -1, inf, 1, -inf]], dtype)
    expected = np.array([[-3, 0.0, -0.0, nan, nan, -inf]], dtype)
    for sites in [[0, 0, 0, 0], [0, 1, 1, 1]], [[0, 1, 0, 1]] * 2:
        for rows in values, values[::-1].copy():
            result = pool(backend, np.int32(sites), rows, (1, 2, 2, 2), cube(2, 2))
            assert_same_bits(result, [np.zeros((1, 4), np.int32), expected])


@pytest.mark.parametrize("size", [4000, 2**31 - 1])
def test_a_huge_kernel_with_as_huge_a_stride(backend, size):
    rng = np.random.default_rng(0)
    indices = rng.integers(0, (1, size, size, 2 * size), (20000, 4))
    values = rng.standard_normal((len(indices), 5), np.float32)
    second = indices[:, 3] >= size
    expected = [np.int64([[0, 0, 0, 0], [0, 0, 0, 1]])]
    expected.append(np.stack([values[~second].max(axis=0), values[second].max(axis=0)]))
    result = pool(backend, indices, values, (1, size, size, 2 * size), cube(size, size))
    assert_same_bits(result, expected)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("axis", range(4))
def test_the_first_site_out_of_range_is_named(backend, index_type, axis):
    shape, limits = (2, 5, 6, 7), np.iinfo(index_type)
    for coordinate in -1, shape[axis], limits.min, limits.max:
        indices = np.zeros((9000, 4), index_type)
        indices[[4321, 8999], axis] = coordinate
        message = rf"SparseMaxPool3D.*row 4321 of indices is \[.*{coordinate}.*\[2, 5, 6, 7\]"
        with pytest.raises(Exception, match=message):
            pool(backend, indices, np.zeros((9000, 1), np.float32), shape, cube(2, 2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"indices": np.zeros((4, 1), np.int32)}, r"\[nnz, 4\].*got \[4, 1\]"),
        ({"values": np.zeros((2, 3), np.float32)}, r"values must have shape \[1, C\].*\[2, 3\]"),
        ({"values": np.zeros(1, np.float32)}, r"values must have shape \[1, C\]"),
        ({"shape": [8, 8, 8]}, "four sizes"),
        ({"shape": [1, -8, 8, 8]}, r"shape is \[1, -8, 8, 8\]"),
        ({"shape": [0, 8, 8, 8]}, "row 0 of indices"),
        ({"shape": [1, 1, 8, 8]}, r"\[2, 2, 2\] does not fit the shape \[1, 1, 8, 8\]"),
        ({"shape": [2**20] * 4}, "77 bits; the limit is 63"),
        ({"shape": [1, 8, 8, 2**40], "window": cube(1, 1, 1)}, "overflows int32"),
        ({"window": {}}, "kernel_shape is required"),
        ({"window": {"kernel_shape": [2, 2]}}, r"kernel_shape is \[2, 2\]"),
        ({"window": cube(0)}, r"kernel_shape is \[0, 0, 0\]"),
        ({"window": cube(2, 0)}, r"strides is \[0, 0, 0\]"),
        ({"window": cube(2, 2, -1)}, r"pads is \[-1, "),
        ({"window": cube(2, 2, 2**62)}, rf"pads is \[{2**62}, "),
        ({"window": cube(2, 2, 0, 0)}, r"dilations is \[0, 0, 0\]"),
        ({"window": cube(4000)}, "the limit is 32768"),
        (
            {
                "indices": np.zeros((2**16, 4), np.int32),
                "values": np.zeros((2**16, 1), np.float32),
                "shape": [1, 99, 99, 99],
                "window": cube(32),
            },
            "65536 sites.*32768 windows.*the limit is 2147483647",
        ),
    ],
)
def test_bad_arguments_are_refused(backend, changes, message):
    arguments = {
        "indices": np.zeros((1, 4), np.int32),
        "values": np.zeros((1, 3), np.float32),
        "shape": [1, 8, 8, 8],
        "window": cube(2, 2),
    }
    with pytest.raises(Exception, match=f"SparseMaxPool3D.*{message}"):
        pool(backend, **arguments | changes)
