import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ops import sparse_inputs as inputs
from tests.ops.sparse_inputs import HUGE_GRID, ORDERS, assert_same_bits, cube
from tests.references import sparse as reference
from tests.stress.calls import Call

SEARCHES = ["SubmanifoldNeighbors", "StridedNeighbors"]


def calls_and_answers(indices, shape, window):
    """Return a call of each of the three operators, with the reference's answer."""
    tensors = {"indices": indices, "shape": np.int64(shape)}
    centred = {name: window[name] for name in ("kernel_shape", "dilations")}
    sites, strided = reference.strided_neighbors(indices, shape, **window)
    return [
        (
            Call("SubmanifoldNeighbors", tensors, centred),
            [reference.submanifold_neighbors(indices, **centred)],
        ),
        (Call("StridedNeighbors", tensors, window), [sites, strided]),
        (
            Call("InverseNeighbors", {"neighbors": strided, "indices": indices}),
            [reference.inverse_neighbors(strided, indices)],
        ),
    ]


@pytest.mark.parametrize("order", ORDERS)
@given(
    rng=inputs.generators,
    placed=inputs.windows(),
    count=st.integers(0, 300),
    index_type=inputs.index_types,
    threads=inputs.thread_counts,
)
def test_any_window(backend, order, rng, placed, count, index_type, threads):
    window, shape = placed
    indices = inputs.in_order(order, reference.random_sites(rng, shape, count, index_type))
    for call, expected in calls_and_answers(indices, shape, window):
        assert_same_bits(call.run(backend, threads), expected)


# Shape, rows and window.
LARGE = {
    "k3 s2 p1": ((2, 41, 400, 400), 12000, cube(3, 2, 1)),
    "k2 s2": ((2, 41, 400, 400), 12000, cube(2, 2)),
    "nearly full": ((1, 6, 20, 60), 20000, cube(3, 2, 1)),
    "a stride that skips most sites": ((1, 6, 40, 200), 20000, cube(2, 7)),
    "widely dilated": ((1, 20, 60, 60), 5000, cube(3, 2, 5, 5)),
    "one line": ((1, 1, 1, 10**5), 20000, cube(3, 2, 1)),
    "several rounds": ((1, 8, 16, 30), 1400, cube(7, 1, 3)),
    "huge grid": (HUGE_GRID, 5000, cube(3, 2, 1)),
    "63-bit keys": ((8, 2**20 - 2, 2**20 - 2, 2**20 - 2), 5000, cube(3, 2, 1)),
}


@functools.cache
def large_case(name, order):
    shape, count, window = LARGE[name]
    indices = inputs.clustered_sites(np.random.default_rng(0), shape, count)
    return calls_and_answers(inputs.in_order(order, indices), shape, window)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", LARGE)
def test_large_inputs_on_any_number_of_threads(backend, name, order):
    for call, expected in large_case(name, order):
        for threads in 1, 3:
            assert_same_bits(call.run(backend, threads), expected)


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), HUGE_GRID])
def test_no_voxels_and_one_voxel(backend, count, shape):
    for call, expected in calls_and_answers(np.int32([shape])[:count] - 1, shape, cube(3, 2, 1)):
        assert_same_bits(call.run(backend), expected)


def test_keys_that_share_their_low_half_are_told_apart(backend):
    shape = (1, 40, 2**16 - 2, 2**16 - 2)
    indices = np.int32([[0, d, 5, w] for d in range(0, 40, 2) for w in (7, 8 + d % 3)])
    for call, expected in calls_and_answers(indices, shape, cube(3, 1, 1)):
        assert_same_bits(call.run(backend), expected)


def search(backend, operator, indices, shape=(2, 50, 50, 50), kernel=3):
    tensors = {"indices": indices, "shape": np.int64(shape)}
    return Call(operator, tensors, {"kernel_shape": [kernel] * 3}).run(backend)


@pytest.mark.parametrize("operator", SEARCHES)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("row", [1, 2048, 4096, 6000])
def test_duplicates_are_named(backend, operator, order, row):
    sites = reference.random_sites(np.random.default_rng(0), (2, 50, 50, 50), 7000)
    indices = inputs.in_order(order, sites)
    indices[row] = indices[row - 1]
    site = ", ".join(map(str, indices[row]))
    with pytest.raises(Exception, match=rf"{operator}.*rows {row - 1} and {row} .*\[{site}\]"):
        search(backend, operator, indices)


@pytest.mark.parametrize("operator", SEARCHES)
def test_bad_arguments_are_refused(backend, operator):
    indices = np.int32([[0, 0, 0, 0], [1, 2, 50, 3]])
    for arguments, message in [
        ((indices,), r"row 1 of indices is \[1, 2, 50, 3\], outside"),
        ((-indices,), r"row 1 of indices is \[-1, -2, -50, -3\], outside"),
        ((indices.T.copy(),), r"\[nnz, 4\]"),
        ((indices, [2**20] * 4), "the limit is 63"),
        ((indices, [2, 99, 99, 99], 33), "the limit is 32768"),
    ]:
        with pytest.raises(Exception, match=f"{operator}.*{message}"):
            search(backend, operator, *arguments)


@pytest.mark.parametrize("column", [3, 69])
@pytest.mark.parametrize(
    ("entry", "message"),
    [(5, "is 5, but indices has 5 rows"), (-2, "is -2, but"), (4, "are both 4")],
)
def test_a_map_that_does_not_fit_has_no_inverse(backend, column, entry, message):
    neighbors = np.full((2, 70), -1, np.int32)
    neighbors[1, [0, column]] = 4, entry
    call = Call("InverseNeighbors", {"neighbors": neighbors, "indices": np.zeros((5, 4), np.int32)})
    with pytest.raises(Exception, match=rf"InverseNeighbors.*neighbors\[1, {column}\] {message}"):
        call.run(backend)


def test_a_map_of_the_wrong_rank_has_no_inverse(backend):
    tensors = {"neighbors": np.zeros(3, np.int32), "indices": np.zeros((5, 4), np.int32)}
    with pytest.raises(Exception, match=r"InverseNeighbors.*\[taps, rows\].*got \[3\]"):
        Call("InverseNeighbors", tensors).run(backend)
