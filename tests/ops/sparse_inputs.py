"""Inputs for the tests of the sparse operators."""

import numpy as np
from hypothesis import strategies as st

from tests.references.sparse import random_sites
from tests.stress.calls import bits_of

VALUE_TYPES = [np.float16, np.float32, np.float64, np.int8]
HUGE_GRID = (32, 41, 65536, 65536)
ORDERS = ["sorted", "shuffled"]

generators = st.integers(0, 2**32).map(np.random.default_rng)
index_types = st.sampled_from([np.int32, np.int64])
thread_counts = st.integers(1, 3)


def several(low, high, count=3):
    return st.lists(st.integers(low, high), min_size=count, max_size=count)


def cube(kernel, stride=1, pad=0, dilation=1):
    """Return the attributes of a window that is the same along each axis."""
    return {
        "kernel_shape": [kernel] * 3,
        "strides": [stride] * 3,
        "pads": [pad] * 6,
        "dilations": [dilation] * 3,
    }


@st.composite
def windows(draw):
    """Draw a window's attributes, and a shape that it fits."""
    kernel, dilations, pads = draw(several(1, 4)), draw(several(1, 3)), draw(several(0, 4, 6))
    axes = zip(kernel, dilations, pads[:3], pads[3:], draw(several(0, 20)), strict=True)
    sizes = [max(d * (k - 1) + 1 - before - after, 1) + more for k, d, before, after, more in axes]
    window = {"kernel_shape": kernel, "dilations": dilations, "pads": pads}
    return window | {"strides": draw(several(1, 4))}, np.int64([draw(st.integers(1, 3)), *sizes])


def in_order(order, sites):
    return sites[np.lexsort(sites.T[::-1])] if order == "sorted" else sites


def clustered_sites(rng, shape, count, dtype=np.int32):
    """Return distinct sites in clumps, two of which lie in the grid's first and last corner."""
    clump = np.minimum(shape, (2, 6, 12, 24))
    room = np.array(shape) - clump
    origins = [0 * room, room, *rng.integers(0, room + 1, (count // 500, 4))]
    sites = [origin + random_sites(rng, clump, count // len(origins)) for origin in origins]
    sites = np.vstack([*sites, 0 * room, np.array(shape) - 1])
    return rng.permutation(np.unique(sites, axis=0)).astype(dtype)


def random_values(rng, shape, dtype=np.float32):
    """Return values of both signs, with zeros, infinities, subnormals and NaNs among floats."""
    if dtype == np.int8:
        return rng.integers(-128, 128, shape, dtype)
    values = rng.standard_normal(shape).astype(dtype)
    tiny = np.finfo(dtype).smallest_subnormal
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, tiny, -tiny], dtype)
    return np.where(rng.random(shape) < 0.1, rng.choice(special, shape), values)


def assert_same_bits(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    same = bits_of(actual) == bits_of(expected)
    assert same, "the numbers are equal, but the sign of a zero or the bits of a NaN differ"
