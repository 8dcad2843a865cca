"""Memory stays flat, by the C allocator's own count of the bytes in use."""

import contextlib
import ctypes
import gc

import numpy as np
import pytest

from onnx_ops.operators.catalog import SCHEMAS
from tests.stress.calls import Unpooled
from tests.stress.generators import valid_call

_FIELDS = ["arena", "ordblks", "smblks", "hblks", "hblkhd", "usmblks", "fsmblks", "uordblks"]
_LIBC = ctypes.CDLL(None)

pytestmark = pytest.mark.skipif(not hasattr(_LIBC, "mallinfo2"), reason="needs glibc 2.33")


class _Mallinfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in (*_FIELDS, "fordblks", "keepcost")]


def bytes_in_use():
    gc.collect()
    _LIBC.mallinfo2.restype = _Mallinfo
    info = _LIBC.mallinfo2()
    return info.uordblks + info.hblkhd


def growth(work, times):
    """Return the bytes kept for each call of `work`, once caches have filled."""
    for number in range(times // 10):
        work(number)
    before = bytes_in_use()
    for number in range(times):
        work(number)
    return (bytes_in_use() - before) / times


def call_of(operator):
    return valid_call(np.random.default_rng(0), operator, 40)


def test_the_count_sees_a_small_leak():
    kept = []
    assert growth(lambda _: kept.append(bytes(1000)), 500) > 1000


@pytest.mark.parametrize("operator", SCHEMAS)
def test_10000_runs(operator):
    call = call_of(operator)
    session, good = Unpooled().session(call.model()), call.feeds()
    # Where there are sites or a map, this fails midway, with scratch memory in hand.
    bad = {
        name: x - 2 if name.endswith(("indices", "neighbors")) else x for name, x in good.items()
    }

    def run(number):
        with contextlib.suppress(Exception) if number % 20 == 0 else contextlib.nullcontext():
            session.run(None, good if number % 20 else bad)

    # The smallest block that can leak is 32 bytes.
    assert growth(run, 10_000) < 8


def test_500_sessions():
    calls = [call_of(operator) for operator in SCHEMAS]
    models = [call.model() for call in calls]

    def open_and_run(number):
        index = number % len(calls)
        Unpooled().session(models[index]).run(None, calls[index].feeds())

    assert growth(open_and_run, 500) < 200
