"""What is past a limit is refused quickly, in a process capped at 4 GB."""

import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import onnx_ops
from tests.backends import Backend
from tests.stress.calls import Call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_AS")

CENTRE = np.int64([[0, 5000, 5000, 5000]])
# Far enough apart that no window of 32 holds two.
SCATTERED = np.int64([[0, *site] for site in np.ndindex(50, 50, 50)]) * 40 + CENTRE


def sparse(operator, indices=CENTRE, shape=(1, 10000, 10000, 10000), **attributes):
    inputs = {"indices": indices, "shape": np.int64(shape)}
    if not operator.endswith("Neighbors"):
        inputs["values"] = np.ones((len(indices), 4), np.float32)
    return Call(operator, inputs, attributes)


def shuffle(operator, factor, shape=(0, 0, 0)):
    name = "upscale_factor" if operator == "PixelShuffle" else "downscale_factor"
    return Call(operator, {"x": np.zeros(shape, np.uint8)}, {name: factor})


POOL, STRIDED, SUBMANIFOLD = "SparseMaxPool3D", "StridedNeighbors", "SubmanifoldNeighbors"
ONES, WIDE_KEYS = [1, 1, 1], (2**20, 2**20, 2**20, 2**20)
NO_MEMORY = "memory|[Aa]lloc"
# Each call, and what its error must say.
CASES = {
    "factor of 2^32": (shuffle("PixelShuffle", 2**32), "from 1 to 65536"),
    "unshuffle factor of 2^32": (shuffle("PixelUnshuffle", 2**32), "from 1 to 65536"),
    "channels past 2^63": (shuffle("PixelUnshuffle", 2**16, (2**40, 0, 0)), "overflows"),
    "axis of -2^63": (Call("Mode", {"x": np.zeros(3)}, {"axis": -(2**63)}), "axis"),
    "dense past 2^63": (sparse("SparseToDense", shape=WIDE_KEYS), "overflows"),
    "dense of 16 TB": (sparse("SparseToDense"), NO_MEMORY),
    "add with wide keys": (
        Call(
            "SparseAdd",
            {f"{side}_indices": CENTRE for side in "ab"}
            | {f"{side}_values": np.ones((1, 1), np.float32) for side in "ab"}
            | {"shape": np.int64(WIDE_KEYS)},
        ),
        "limit",
    ),
    "inverse of 2^40 taps": (
        Call("InverseNeighbors", {"neighbors": np.zeros((2**40, 0), np.int32), "indices": CENTRE}),
        "at most|limit",
    ),
    "pads of 2^62": (sparse(POOL, kernel_shape=ONES, pads=[2**62] * 6), "pads"),
    "strided pads of 2^62": (sparse(STRIDED, kernel_shape=ONES, pads=[2**62] * 6), "pads"),
}
for name in (POOL, STRIDED, SUBMANIFOLD):
    CASES |= {
        f"{name} of 4000^3": (sparse(name, kernel_shape=[4000] * 3), "limit"),
        f"{name} dilated 2^62": (sparse(name, kernel_shape=ONES, dilations=[2**62] * 3), "dilat"),
        f"{name} with wide keys": (sparse(name, shape=WIDE_KEYS, kernel_shape=ONES), "limit"),
        f"{name} with a vast output": (
            sparse(name, SCATTERED, kernel_shape=[32] * 3),
            NO_MEMORY if name == SUBMANIFOLD else "limit",
        ),
    }


def refuse_all():
    """Print each case's error, and the processor time that it took."""
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
    for name, (call, _) in CASES.items():
        start, message = time.process_time(), "no error"
        try:
            call.run(Backend())
        except Exception as error:
            message = str(error)
        print(json.dumps([name, message, time.process_time() - start]), flush=True)


@pytest.fixture(scope="module")
def refusals():
    code = f"""if True:
        import onnx_ops
        onnx_ops.__path__ = {list(onnx_ops.__path__)!r}
        from tests.stress.test_limits import refuse_all
        refuse_all()"""
    child = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        timeout=600,
    )
    assert child.returncode == 0, (child.stdout[-500:], child.stderr[-2000:])
    return {name: rest for name, *rest in map(json.loads, child.stdout.splitlines())}


@pytest.mark.parametrize("name", CASES)
def test_refused_within_a_second(refusals, name):
    (call, pattern), (message, seconds) = CASES[name], refusals[name]
    assert call.operator in message and re.search(pattern, message)
    assert seconds < 1
