"""The builders, the ONNX converter and each command, on a small model and a large one.

Commands are timed as whole processes. Their limit is a Python that only imports the dependencies.
"""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

import onnx_ops
from benchmarks.harness import Case
from models.timing import Contender, Settings, Work
from onnx_ops.converters import from_onnx
from onnx_ops.graph.targets import Target

COMMAND = Path(sys.executable).with_name("onnx-ops")


def _process(*arguments: str | Path) -> Contender:
    return lambda: lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def _network(blocks: int, target: Target) -> onnx.ModelProto:
    graph = onnx_ops.Graph()
    x = graph.input("x", np.float32, [1, 4, "height", "width"])
    for block in range(blocks):
        weight = graph.initializer(f"weight{block}", np.full((16, 4, 3, 3), 1 / 36, np.float32))
        x = onnx_ops.pixel_shuffle(graph, graph.op.Conv(x, weight, pads=[1] * 4), 2)
        x = onnx_ops.max_pool(graph, graph.op.Relu(x), 2)
    return graph.build({"y": x}, target)


def cases(settings: Settings) -> Iterator[Case]:
    python = functools.partial(_process, sys.executable, "-c")
    yield Case("onnx-ops --help", _process(COMMAND, "--help"), limit=python("import typer"))
    for blocks in 2, 1000:
        size = f"{4 * blocks} nodes"
        model = _network(blocks, "standard")
        build = functools.partial(_network, blocks, "cpu")
        yield Case(f"builders, {size}", functools.partial(_itself, build))
        yield Case(
            f"from_onnx, {size}", functools.partial(_itself, functools.partial(from_onnx, model))
        )
        with tempfile.TemporaryDirectory() as name:
            source, output, x = (Path(name, file) for file in ("in.onnx", "out.onnx", "x.npy"))
            onnx.save(model, source)
            onnx.save(build(), output)
            np.save(x, np.ones((1, 4, 32, 32), np.float32))
            commands: dict[str, tuple[list[str | Path], str]] = {
                "convert": ([source, "-o", output], "onnx_ir"),
                "inspect": ([output], "onnx_ir"),
                "run": ([output, f"x={x}"], "onnxruntime"),
                "bench": ([output, f"x={x}", "--seconds=0"], "onnxruntime"),
            }
            for command, (arguments, imports) in commands.items():
                ours = _process(COMMAND, command, *arguments)
                yield Case(f"onnx-ops {command}, {size}", ours, limit=python(f"import {imports}"))


def _itself(work: Work) -> Work:
    return work
