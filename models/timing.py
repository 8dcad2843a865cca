"""Runs of a model with the library and without it, and how long they take."""

import copy
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime

import onnx_ops
from onnx_ops.graph.schema import DOMAIN

Work = Callable[[], Any]
# Makes the work to time. Called only if the case is selected, so set-up belongs inside it.
Contender = Callable[[], Work]


def without_bodies(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return a copy on which a missing kernel is an error, and not a slow standard body."""
    bare = copy.deepcopy(model)
    del bare.functions[:]
    bare.functions.extend(function for function in model.functions if function.domain != DOMAIN)
    return bare


@dataclass(frozen=True)
class Settings:
    threads: int = 2
    instruction_set: str | None = None
    seconds: float = 0.15

    def session(self, model: onnx.ModelProto, feeds: Mapping[str, np.ndarray]) -> Work:
        """Return one run of a model with the library."""
        options = self.options()
        if self.instruction_set:
            options.add_session_config_entry("onnx_ops.instruction_set", self.instruction_set)
        session = onnx_ops.InferenceSession(without_bodies(model), options)
        return lambda: session.run(None, feeds)

    def stock_session(self, model: onnx.ModelProto, feeds: Mapping[str, np.ndarray]) -> Work:
        """Return one run of a model on onnxruntime alone."""
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), self.options(), ["CPUExecutionProvider"]
        )
        return lambda: session.run(None, feeds)

    def options(self) -> onnxruntime.SessionOptions:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        return options


def median_milliseconds(contender: Contender, seconds: float) -> float:
    # Lets the last library's threads stop spinning.
    time.sleep(0.05)
    work = contender()
    # A session maps new memory on each of its first two runs.
    work()
    work()
    times: list[float] = []
    spent = 0.0
    while spent < seconds or (len(times) < 5 and spent < 10 * seconds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return 1000 * statistics.median(times)
