"""One session, shared by the threads of a server."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from onnx_ops.operators.catalog import SCHEMAS
from tests.backends import Backend
from tests.stress.calls import bits_of
from tests.stress.generators import valid_call


def variants_of(call, count):
    """Return feeds that differ in their data, and then one that is refused."""
    feeds = call.feeds()
    rolled = [
        {name: x if name == "shape" else np.roll(x, shift, 0) for name, x in feeds.items()}
        for shift in range(count)
    ]
    # A first dimension of 1 rolls to the same.
    for shift, variant in enumerate(rolled):
        for name in variant.keys() & {"x", "dense", "values", "a_values"}:
            variant[name] = np.roll(variant[name], shift)
    return [*rolled, {name: np.zeros(0, x.dtype) for name, x in feeds.items()}]


@pytest.mark.parametrize("operator", SCHEMAS)
def test_eight_threads_get_the_single_threaded_bits(operator):
    call = valid_call(np.random.default_rng(list(operator.encode())), operator, 20_000)
    variants = variants_of(call, 3)

    def outcome(session, feeds):
        try:
            return bits_of(session.run(None, feeds))
        except Exception as error:
            return str(error)

    alone, shared = (Backend().session(call.model(), threads) for threads in (1, 4))
    expected = [outcome(alone, feeds) for feeds in variants]
    assert [isinstance(result, str) for result in expected] == [False, False, False, True]
    with ThreadPoolExecutor(8) as pool:
        same = pool.map(lambda i: outcome(shared, variants[i % 4]) == expected[i % 4], range(24))
        assert all(list(same))
