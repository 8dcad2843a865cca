"""`onnx-ops bench`."""

import collections
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from onnx_ops.converters.cli.feeds import feeds_text, load_feeds
from onnx_ops.converters.cli.terminal import Terminal, table
from onnx_ops.converters.loading import load_model
from onnx_ops.converters.samples import Feeds, first_that_works
from onnx_ops.converters.sessions import open_session
from onnx_ops.converters.sources import require_onnx
from onnx_ops.session import InferenceSession

_FEWEST_RUNS = 3
_MOST_PROFILED_RUNS = 20


def _latencies(session: InferenceSession, feeds: Feeds, seconds: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < _FEWEST_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        session.run(None, feeds)
        times.append(1000 * (time.perf_counter() - start))
    return times


def _by_operator(model: Path, feeds: Feeds, threads: int, runs: int) -> list[dict[str, Any]]:
    """Profile in a session of its own, since profiling slows a run."""
    with tempfile.TemporaryDirectory() as folder:
        session = open_session(model, threads, Path(folder, "profile"))
        for _ in range(runs + 1):
            session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    warm_up = next(i for i, event in enumerate(events) if event["name"] == "model_run")
    durations = collections.defaultdict(list)
    for event in events[warm_up:]:
        if event["name"].endswith("_kernel_time"):
            durations[event["args"]["op_name"]].append(event["dur"] / 1000)
    operators: list[dict[str, Any]] = []
    for name, times in durations.items():
        # The median run, like the latency: one stall would otherwise top the table.
        totals = [part.sum() for part in np.array_split(times, runs)]
        operators.append({"operator": name, "calls": len(times) // runs, "ms": np.median(totals)})
    return sorted(operators, key=lambda entry: -entry["ms"])


def bench(terminal: Terminal, model: Path, inputs: list[str], seconds: float, threads: int) -> None:
    with terminal.step(f"Timing {model}"):
        require_onnx(model)
        session = open_session(model, threads)
        given = load_feeds(inputs, session)
        feeds, _ = first_that_works(load_model(model), given, lambda x: session.run(None, x))
        times = _latencies(session, feeds, seconds)
    with terminal.step("Profiling"):
        operators = _by_operator(model, feeds, threads, min(len(times), _MOST_PROFILED_RUNS))
    latency = {"median": statistics.median(times), "min": min(times), "max": max(times)}
    made_up = [name for name in feeds if name not in given]
    total = sum(entry["ms"] for entry in operators) or 1
    rows = [
        (x["operator"], x["calls"], f"{x['ms']:.3f}", f"{x['ms'] / total:.0%}") for x in operators
    ]
    terminal.report(
        {
            "inputs": {name: list(array.shape) for name, array in feeds.items()},
            "made_up": made_up,
            "runs": len(times),
            "latency_ms": latency,
            "operators": operators,
        },
        [
            f"Inputs: {feeds_text(feeds, made_up)}",
            f"Latency over {len(times)} runs: "
            + ", ".join(f"{name} {value:.3f} ms" for name, value in latency.items()),
            *table([("Operator", "Calls", "ms", "Share"), *rows]),
        ],
    )
