"""Seeded fuzzing of every kernel: a call gets the right answer, or an error naming the operator.

Set ONNX_OPS_FUZZ_SEED to explore other calls.
"""

import math
import os

import numpy as np
import pytest

from onnx_ops.operators.catalog import SCHEMAS
from tests.stress.calls import bits_of
from tests.stress.generators import pick, valid_call
from tests.stress.mutations import mutate
from tests.stress.oracle import assert_right

SEED = int(os.environ.get("ONNX_OPS_FUZZ_SEED", "0"))


def run_into_exact_buffers(session, call, like):
    """onnxruntime pads what it allocates, which hides a small overrun from AddressSanitizer."""
    binding = session.io_binding()
    for name, x in call.feeds().items():
        binding.bind_cpu_input(name, x)
    buffers = [np.full(y.nbytes, 0xA5, np.uint8).view(y.dtype).reshape(y.shape) for y in like]
    for output, y in zip(session.get_outputs(), buffers, strict=True):
        binding.bind_output(output.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    return buffers


def is_affordable(call):
    """A mutated size can ask for a vast but valid output, on which AddressSanitizer aborts."""
    if call.operator == "SparseToDense":
        sizes = [*call.inputs["shape"].ravel().tolist(), *call.inputs["values"].shape[1:]]
    elif call.operator == "InverseNeighbors":
        sizes = [*call.inputs["neighbors"].shape[:1], *call.inputs["indices"].shape[:1]]
    else:
        kernel = call.attributes.get("kernel_shape")
        taps = math.prod(kernel) if isinstance(kernel, list) else 1
        return not 1000 < taps <= 2**15 or call.inputs["indices"].size <= 8
    return not 2**23 < math.prod(sizes) < 2**63


def fuzz(backend, operator, rounds, sizes):
    refused = 0
    for number in range(rounds):
        # Each instruction set gets calls of its own.
        rng = np.random.default_rng([SEED, number, *f"{operator} {backend}".encode()])
        call, damaged = valid_call(rng, operator, pick(rng, *sizes)), number % 3 > 0
        if damaged:
            mutate(rng, call)
            if not is_affordable(call):
                continue
        # Shown if the test fails, and by `pytest -s` if the process dies.
        print(f"round {number}: {call}")
        model = call.model()
        try:
            session = backend.session(model, pick(rng, 1, 3))
            outputs = session.run(None, call.feeds())
        except Exception as error:
            assert damaged and operator in str(error)
            refused += 1
            continue
        assert_right(call, outputs)
        if all(y.size and y.ndim for y in outputs):
            same = bits_of(run_into_exact_buffers(session, call, outputs)) == bits_of(outputs)
            assert same, "the result depends on what the output's memory held"
    assert refused > 0


@pytest.mark.parametrize("operator", SCHEMAS)
def test_quick(backend, operator):
    fuzz(backend, operator, 60, sizes=(1, 3, 20, 20, 150, 600))


@pytest.mark.slow
@pytest.mark.parametrize("operator", SCHEMAS)
def test_long(backend, operator):
    fuzz(backend, operator, 200, sizes=(1, 2, 5, 9, 33, 70, 150, 300, 1000, 2000) * 3 + (20000,))
