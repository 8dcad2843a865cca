"""Runs many pools in one model, on stock onnxruntime, with graph optimisation on and off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime

import onnx_ops
from onnx_ops.graph.targets import OPSETS

_VERSION = tuple(map(int, onnxruntime.__version__.split(".")[:2]))
RUNNABLE_OPSETS = [opset for opset in OPSETS if opset <= 21 or _VERSION >= (1, 23)]
TOLERANCES = {"float16": 4e-3, "float32": 1e-5, "float64": 1e-12}
_LEVELS = onnxruntime.GraphOptimizationLevel


def run(model, feeds, optimise=True):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = (
        _LEVELS.ORT_ENABLE_ALL if optimise else _LEVELS.ORT_DISABLE_ALL
    )
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


@dataclass
class Trial:
    builder: Callable
    inputs: list
    arguments: dict
    expected: list
    # The axes whose size the model is not told.
    dynamic: tuple = ()
    tolerance: float = 0.0

    def __str__(self):
        x = self.inputs[0]
        return f"{self.builder.__name__} {x.dtype}{x.shape} {self.dynamic=} {self.arguments}"

    def add_to(self, graph, feeds):
        values = []
        for x in self.inputs:
            shape = [None if axis in self.dynamic else size for axis, size in enumerate(x.shape)]
            values.append(graph.input(f"x{len(feeds)}", x.dtype, shape))
            feeds[values[-1].name] = x
        results = self.builder(graph, *values, **self.arguments)
        return results if isinstance(results, tuple) else (results,)

    def compare(self, actual, expected, context):
        if expected.dtype.kind == "f":
            # A window with nothing above -inf gives that or the lowest float32.
            lowest = np.float64(np.finfo(np.float32).min)
            assert actual.dtype == expected.dtype, self
            actual, expected = np.maximum(actual, lowest), np.maximum(expected, lowest)
        np.testing.assert_allclose(
            actual,
            expected,
            self.tolerance,
            self.tolerance,
            err_msg=f"{self} {context}",
            strict=True,
        )


def check(trials, opset=21, target="cpu"):
    graph, feeds = onnx_ops.Graph(opset), {}
    results = [value for trial in trials for value in trial.add_to(graph, feeds)]
    model = graph.build({f"y{i}": value for i, value in enumerate(results)}, target)
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    wanted = [(trial, expected) for trial in trials for expected in trial.expected]
    for optimise in (True, False):
        for actual, (trial, expected) in zip(run(model, feeds, optimise), wanted, strict=True):
            trial.compare(actual, expected, f"{opset=} {target=} {optimise=}")
    return model


class Draw:
    """Seeded choices of shapes, contents and windows."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def flag(self):
        return self.one_of(False, True)

    def ints(self, rank, low, high):
        return self.rng.integers(low, np.add(high, 1), rank).tolist()

    def tensor(self, rank, dtypes=("float32", "float32", "float32", "float64", "float16")):
        """Contents with many ties, channels first."""
        channels = self.one_of(1, 2, 3, 11, 16)
        shape = [self.one_of(1, 2), channels, *self.ints(rank, 1, {1: 40, 2: 20, 3: 9}[rank])]
        numbers, dtype = self.rng.integers(-12, 9, shape), np.dtype(self.one_of(*dtypes))
        return (numbers / 4 if dtype.kind == "f" else numbers).astype(dtype)

    def like(self, y):
        return self.rng.normal(size=y.shape).astype(y.dtype)

    def trial(self, builder, inputs, arguments, expected, exact):
        """Pose a problem, solved channels first, in either layout and with some sizes hidden."""
        rank = inputs[0].ndim - 2
        spatial = tuple(range(2, rank + 2))
        dynamic = self.one_of((), (), (0,), (0, *spatial), (0, 1, *spatial))
        if self.one_of(False, False, True):
            order = [0, *spatial, 1]
            inputs, expected = (
                [np.ascontiguousarray(x.transpose(order)) for x in arrays]
                for arrays in (inputs, expected)
            )
            dynamic = tuple(order.index(axis) for axis in dynamic)
            arguments = arguments | {"data_format": ["NLC", "NHWC", "NDHWC"][rank - 1]}
        tolerance = 0.0 if exact else TOLERANCES[inputs[0].dtype.name]
        return Trial(builder, inputs, arguments, expected, dynamic, tolerance)


def sweep(make_trial, seed, count):
    """Check `count` trials. `make_trial` returns None for arguments that its framework refuses."""
    draw, trials = Draw(seed), []
    for _ in range(20 * count):
        if trial := make_trial(draw):
            trials.append(trial)
        if len(trials) == count:
            break
    assert len(trials) == count
    opset = RUNNABLE_OPSETS[seed % len(RUNNABLE_OPSETS)]
    check(trials, opset, target={4: "standard", 5: "cuda"}.get(seed, "cpu"))
