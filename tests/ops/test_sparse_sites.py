"""SparseToDense, DenseToSparse and SparseAdd."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ops import sparse_inputs as inputs
from tests.ops.sparse_inputs import HUGE_GRID, ORDERS, VALUE_TYPES, assert_same_bits
from tests.references import sparse as reference
from tests.stress.calls import Call

FORMATS = ["NDHWC", "NCDHW"]


def to_dense(indices, values, shape, data_format="NDHWC"):
    tensors = {"indices": indices, "values": values, "shape": np.int64(shape)}
    return Call("SparseToDense", tensors, {"data_format": data_format})


def add(a_indices, a_values, b_indices, b_values, shape):
    a = {"a_indices": a_indices, "a_values": a_values}
    b = {"b_indices": b_indices, "b_values": b_values}
    return Call("SparseAdd", a | b | {"shape": np.int64(shape)})


def check_dense_both_ways(backend, indices, values, shape, threads):
    for data_format in FORMATS:
        expected = reference.sparse_to_dense(indices, values, shape, data_format)
        result = to_dense(indices, values, shape, data_format).run(backend, threads)
        assert_same_bits(result, [expected])
    dense = np.ascontiguousarray(np.moveaxis(expected, 1, -1))
    result = Call("DenseToSparse", {"dense": dense}).run(backend, threads)
    assert_same_bits(result, reference.dense_to_sparse(dense))


def check_add(backend, rng, a_indices, b_indices, channels, shape, threads=2):
    a_values, b_values = (
        # Which NaN a sum gives is the processor's choice.
        np.nan_to_num(inputs.random_values(rng, (len(sites), channels)), posinf=1e9, neginf=-1e9)
        for sites in (a_indices, b_indices)
    )
    tensors = a_indices, a_values, b_indices, b_values
    assert_same_bits(add(*tensors, shape).run(backend, threads), reference.sparse_add(*tensors))


@given(
    rng=inputs.generators,
    shape=inputs.several(1, 7, 4),
    count=st.integers(0, 150),
    channels=st.integers(0, 70),
    dtype=st.sampled_from(VALUE_TYPES),
    index_type=inputs.index_types,
    threads=inputs.thread_counts,
)
def test_to_dense_and_back(backend, rng, shape, count, channels, dtype, index_type, threads):
    indices = rng.integers(0, shape, (count, 4)).astype(index_type)
    values = inputs.random_values(rng, (count, channels), dtype)
    check_dense_both_ways(backend, indices, values, shape, threads)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("shape", "channels", "dtype"),
    [
        ((2, 3, 61, 67), 37, np.float32),
        ((1, 9, 200, 301), 1, np.float16),
        ((700, 1, 3, 5), 9, np.float64),
        ((1, 2, 70, 71), 130, np.int8),
    ],
)
def test_dense_tensors_of_many_tiles(backend, order, shape, channels, dtype):
    rng = np.random.default_rng(0)
    indices = inputs.in_order(order, rng.integers(0, shape, (7000, 4), np.int32))
    values = inputs.random_values(rng, (len(indices), channels), dtype)
    check_dense_both_ways(backend, indices, values, shape, threads=3)


@pytest.mark.parametrize("shape", [(0, 2, 3, 4), (2, 3, 0, 4)])
def test_an_empty_grid(backend, shape):
    indices, values = np.zeros((0, 4), np.int32), np.zeros((0, 3), np.float32)
    check_dense_both_ways(backend, indices, values, shape, threads=2)


@pytest.mark.parametrize("dtype", VALUE_TYPES)
def test_any_one_channel_makes_a_site_but_negative_zero_does_not(backend, dtype):
    marks = [-128, 1] if dtype == np.int8 else [np.nan, np.finfo(dtype).smallest_subnormal]
    for channels in 1, 2, 3, 5, 8, 9, 17, 33, 65, 130:
        dense = np.full((2, 1, channels, 67, channels), -0.0).astype(dtype)
        for channel in range(channels):
            dense[:, 0, channel, channel % 67, channel] = marks
        result = Call("DenseToSparse", {"dense": dense}).run(backend)
        assert len(result[0]) == 2 * channels
        assert_same_bits(result, reference.dense_to_sparse(dense))


@pytest.mark.parametrize("distinct", [False, True])
@given(
    rng=inputs.generators,
    shape=inputs.several(1, 7, 4),
    counts=inputs.several(0, 150, 2),
    orders=st.tuples(*[st.sampled_from(ORDERS)] * 2),
    channels=st.integers(0, 70),
    index_type=inputs.index_types,
    threads=inputs.thread_counts,
)
def test_add(backend, distinct, rng, shape, counts, orders, channels, index_type, threads):
    sites = [
        reference.random_sites(rng, shape, count)
        if distinct
        else rng.integers(0, shape, (count, 4))
        for count in counts
    ]
    a, b = (inputs.in_order(o, x.astype(index_type)) for o, x in zip(orders, sites, strict=True))
    check_add(backend, rng, a, b, channels, shape, threads)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("shape", [(2, 20, 100, 100), HUGE_GRID])
@pytest.mark.parametrize("overlap", ["same", "partial", "none", "few", "empty"])
def test_add_of_many_parts(backend, order, shape, overlap):
    rng = np.random.default_rng(0)
    sites = inputs.in_order(order, inputs.clustered_sites(rng, shape, 7000))
    a, b = {
        "same": (sites, sites),
        "partial": (sites[rng.random(len(sites)) < 0.7], sites[rng.random(len(sites)) < 0.7]),
        "none": (sites[:3000], sites[3000:]),
        "empty": (sites, sites[:0]),
        "few": (sites[::1000].copy(), sites),
    }[overlap]
    check_add(backend, rng, a, b, 3, shape, threads=3)


def test_add_keeps_special_values_and_sums_in_row_order(backend):
    site, nan, inf = np.zeros((1, 4), np.int32), np.nan, np.inf
    a = np.float32([[1e8, -0.0, -0.0, inf, 1], [1, -0.0, 0.0, 1, nan]])
    b = np.float32([[-1e8, -0.0, -0.0, 1, 1]])
    result = add(np.vstack([site, site]), a, site, b, (1, 1, 1, 1)).run(backend)
    assert_same_bits(result, [site, np.float32([[0, -0.0, 0.0, inf, nan]])])


SITES, OUTSIDE = np.zeros((2, 4), np.int32), np.int32([[0, 0, 0, 0], [0, 1, 4, 1]])
ROWS, GRID = np.ones((2, 3), np.float32), (1, 4, 4, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (to_dense(OUTSIDE, ROWS, GRID), r"row 1 of indices is \[0, 1, 4, 1\], outside"),
        (to_dense(-OUTSIDE, ROWS, GRID, "NCDHW"), r"row 1 of indices is \[0, -1, -4, -1\]"),
        (to_dense(OUTSIDE, ROWS[:, :0], GRID), "row 1 of indices"),
        (to_dense(SITES, ROWS[:1], GRID), r"values must have shape \[2, C\]"),
        (to_dense(SITES, ROWS, GRID, "NCHW"), "got 'NCHW'"),
        (to_dense(SITES, ROWS, [2**20] * 4), "overflows"),
        (Call("DenseToSparse", {"dense": ROWS}), r"\[N, D, H, W, C\], got \[2, 3\]"),
        (add(OUTSIDE, ROWS, SITES, ROWS, GRID), "row 1 of a_indices"),
        (add(SITES, ROWS, OUTSIDE, ROWS, GRID), "row 1 of b_indices"),
        (add(SITES, ROWS, SITES, ROWS[:1], GRID), r"b_values must have shape \[2, C\]"),
        (
            add(SITES, ROWS, SITES, ROWS[:, :2].copy(), GRID),
            r"same channels.*\[2, 3\] and \[2, 2\]",
        ),
        (add(SITES, ROWS, SITES, ROWS, [2**20] * 4), "the limit is 63"),
    ],
)
def test_bad_arguments_are_refused(backend, call, message):
    with pytest.raises(Exception, match=f"{call.operator}.*{message}"):
        call.run(backend)
