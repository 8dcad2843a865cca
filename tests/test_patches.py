"""Conversions leave the process as they found it, on any number of threads."""

import ast
import gc
import io
import logging
import multiprocessing
import signal
import sys
import threading
import types
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paddle
import pytest
import torch

import onnx_ops
from onnx_ops import patches
from onnx_ops.converters import ConversionError, from_paddle, from_torch


def process_state():
    return (
        sys.stdout,
        sys.stderr,
        logging.root.manager.disable,
        logging.getLogger("onnx_ir.passes").level,
        list(warnings.filters),
        gc.isenabled(),
        gc.get_threshold(),
        signal.getsignal(signal.SIGTERM),
        torch.max_pool1d,
        torch.backends.mkldnn.enabled,
        torch.compiler.is_exporting(),
        paddle.in_dynamic_mode(),
        paddle.base.framework._dygraph_tracer()._train_mode,
        set(vars(paddle.pir.Value)),
    )


def through_torch(depth):
    network = torch.nn.Sequential(*(torch.nn.Linear(3, 3) for _ in range(depth)))
    x = torch.ones(1, 3)
    return from_torch(network, (x,)), network(x).detach().numpy()


def through_paddle(depth):
    with patches.patched():  # Paddle cannot make or run a layer while it traces another.
        network, x = (
            paddle.nn.Sequential(*(paddle.nn.Linear(3, 3) for _ in range(depth))),
            paddle.ones([1, 3]),
        )
        expected = network(x).numpy()
    return from_paddle(network, input_spec=[x]), expected


def test_threads_convert_at_once():
    through_torch(1), through_paddle(1)
    before = process_state()
    with ThreadPoolExecutor(6) as pool:
        jobs = [
            pool.submit(f, depth) for depth in (2, 9, 5) for f in (through_torch, through_paddle)
        ]
    for model, expected in (job.result() for job in jobs):
        feeds = {model.graph.input[0].name: np.ones((1, 3), np.float32)}
        np.testing.assert_allclose(
            onnx_ops.InferenceSession(model).run(None, feeds)[0], expected, atol=1e-5
        )
    assert process_state() == before


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failed_conversion_leaves_no_patch(error):
    def fail(self, x):
        raise error

    through_torch(1), through_paddle(1)
    before = process_state()
    with pytest.raises((ConversionError, KeyboardInterrupt)):
        from_torch(type("Failing", (torch.nn.Module,), {"forward": fail})(), (torch.ones(1),))
    with pytest.raises((ConversionError, KeyboardInterrupt)):
        layer = type("Failing", (paddle.nn.Layer,), {"forward": fail})()
        from_paddle(layer, input_spec=[paddle.ones([1])])
    assert process_state() == before


def test_a_log_handler_made_during_a_conversion_works_afterwards(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    handlers = []

    class Logging(torch.nn.Module):
        def forward(self, x):
            handlers.append(logging.StreamHandler())
            print("noise", file=sys.stderr)
            other = threading.Thread(target=lambda: print("another thread", file=sys.stderr))
            other.start(), other.join()
            return -x

    from_torch(Logging(), (torch.ones(1),))
    handlers[0].handle(logging.makeLogRecord({"msg": "later"}))
    assert set(stderr.getvalue().splitlines()) == {"another thread", "later"}


def test_a_child_that_is_forked_during_a_conversion_can_convert():
    def build():
        graph = onnx_ops.Graph()
        graph.build({"y": graph.op.Neg(graph.input("x", "float32", [1]))})

    child = multiprocessing.get_context("fork").Process(target=build, daemon=True)
    with patches.patched():
        (parent := threading.Thread(target=child.start)).start()
        parent.join(), child.join(30)
    assert child.exitcode == 0


def test_an_attribute_that_was_absent_is_absent_again():
    owner = types.SimpleNamespace(old=1)
    with patches.attribute(owner, "old", 2), patches.attribute(owner, "new", 3):
        assert vars(owner) == {"old": 2, "new": 3}
    assert vars(owner) == {"old": 1}


def test_torchs_private_names_are_in_one_file():
    def dotted_names(file):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.alias | ast.Attribute):
                yield ast.unparse(node)

    users = {
        file.name
        for file in (Path(__file__).parents[1] / "converters").rglob("*.py")
        for name in dotted_names(file)
        if name.startswith(("torch.", "pytree.", "onnxscript.")) and "._" in name
    }
    assert users == {"internals.py"}
