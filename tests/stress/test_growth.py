"""No input makes a kernel quadratic.

These compare processor times on one thread. Their margins are wide: at these sizes, quadratic work
is thousands of times slower.
"""

import time

import numpy as np
import pytest

from tests.stress.calls import Call

# Mode's multiply-shift hash, and the factor between the multipliers of its rounds.
MULTIPLIER, NEXT_ROUND = 0x9E3779B97F4A7C15, 0xD1342543DE82EF95
SITES = 100_000


def timed(backend, call):
    """Return the least processor time of three runs, and the outputs."""
    session, times = backend.session(call.model(), threads=1), []
    for _ in range(3):
        start = time.process_time()
        outputs = session.run(None, call.feeds())
        times.append(time.process_time() - start)
    return min(times), outputs


def colliding(count, rounds):
    """Return distinct keys. Each share of them lands in a single slot, in one of these rounds."""
    inverses = [pow(MULTIPLIER * NEXT_ROUND**n, -1, 2**64) for n in rounds]
    steps = np.arange(1, count + 1, dtype=np.uint64)
    return (steps * np.resize(np.array(inverses, np.uint64), count)).view(np.int64)


HOSTILE_KEYS = {
    "one slot": lambda n: colliding(n, [0]),
    "one slot in the second round": lambda n: colliding(n, [1]),
    "one slot in every round": lambda n: colliding(n, range(8)),
    "equal low bits": lambda n: np.arange(n) << 40,
    "organ pipe": lambda n: np.r_[0:n:2, n - 1 : 0 : -2] * 1_000_003,
}


@pytest.mark.parametrize("length", [2**16, 2**19])
@pytest.mark.parametrize("pattern", HOSTILE_KEYS)
def test_mode_of_hostile_keys(backend, pattern, length):
    random = np.random.default_rng(0).integers(-(2**63), 2**63, length)
    keys = HOSTILE_KEYS[pattern](length)
    keys[-1] = keys[length // 3]
    usual, _ = timed(backend, Call("Mode", {"x": random}))
    hostile, (value, index) = timed(backend, Call("Mode", {"x": keys}))
    assert (value, index) == (keys[-1], length - 1)
    assert hostile < 100 * usual


def _along(**axes):
    sites = np.zeros((SITES, 4), np.int64)
    for name, coordinates in axes.items():
        sites[:, "ndhw".index(name)] = coordinates
    return sites


STEPS = np.arange(SITES)
HOSTILE_SITES = {
    "a line along W": lambda: _along(w=STEPS),
    "a line along D, backwards": lambda: _along(d=STEPS[::-1]),
    "one site in each image": lambda: _along(n=STEPS),
    "equal low bits": lambda: _along(h=(STEPS % 256) << 16, w=(STEPS // 256) << 16),
    "a cluster and one far site": lambda: _along(h=(STEPS == 0) << 28, w=STEPS * 7919 % SITES),
    # Each search from the thin row spans a long stretch of the full one.
    "a thin row beside a full one": lambda: _along(h=STEPS % 997 == 0, w=STEPS),
}


def sparse_calls(sites):
    shape, values = sites.max(axis=0) + 3, np.ones((len(sites), 2), np.float32)
    inputs, kernel = {"indices": sites, "shape": shape}, {"kernel_shape": [3, 3, 3]}
    window = kernel | {"strides": [2, 2, 2], "pads": [1] * 6}
    pair = {"a_indices": sites, "a_values": values, "b_indices": sites, "b_values": values}
    return [
        Call("SubmanifoldNeighbors", inputs, kernel),
        Call("SubmanifoldNeighbors", inputs, kernel | {"dilations": [1, 1, SITES // 2]}),
        Call("StridedNeighbors", inputs, window),
        Call("SparseMaxPool3D", inputs | {"values": values}, window),
        Call("SparseAdd", pair | {"shape": shape}),
    ]


def scattered(count):
    side = round((8 * count) ** (1 / 3))
    cells = np.random.default_rng(0).choice(side**3, count, replace=False)
    return np.column_stack(np.unravel_index(cells, (1, side, side, side)))


@pytest.fixture(scope="module")
def usual_times(backend):
    return [timed(backend, call)[0] for call in sparse_calls(scattered(SITES))]


@pytest.mark.parametrize("pattern", HOSTILE_SITES)
def test_hostile_sites(backend, usual_times, pattern):
    for call, usual in zip(sparse_calls(HOSTILE_SITES[pattern]()), usual_times, strict=True):
        assert timed(backend, call)[0] < 30 * usual, str(call)


@pytest.mark.slow
def test_ten_times_the_sites(backend, usual_times):
    for call, usual in zip(sparse_calls(scattered(10 * SITES)), usual_times, strict=True):
        assert timed(backend, call)[0] < 40 * usual, str(call)
