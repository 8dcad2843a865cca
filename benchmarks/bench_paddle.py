"""The Paddle converter: how long it takes, and how its networks run beside torch's exports.

`python -m benchmarks.bench_paddle` prints the time and peak memory of a whole conversion process.
"""

import functools
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Case
from models.timing import Settings, Work
from onnx_ops.converters import from_paddle

_FOLDER = tempfile.TemporaryDirectory()
_INPUT_SHAPES = {
    "resnet18": (1, 3, 224, 224),
    "separable": (1, 3, 224, 224),
    "encoder": (4, 128, 256),
}


def _network(name: str, nn: Any) -> Any:
    """Build the same network from `paddle.nn` or `torch.nn`."""
    is_paddle = hasattr(nn, "Layer")
    two_d = "2D" if is_paddle else "2d"
    convolution, norm = getattr(nn, f"Conv{two_d}"), getattr(nn, f"BatchNorm{two_d}")

    def unit(wide_in: int, wide_out: int, kernel: int, stride: int, groups: int = 1) -> list[Any]:
        no_bias = {"bias_attr" if is_paddle else "bias": False}
        layer = convolution(
            wide_in, wide_out, kernel, stride, kernel // 2, groups=groups, **no_bias
        )
        return [layer, norm(wide_out)]

    class Residual(nn.Layer if is_paddle else nn.Module):  # type: ignore[misc]
        def __init__(self, wide_in: int, wide_out: int) -> None:
            super().__init__()
            stride = wide_out // wide_in
            self.main = nn.Sequential(
                *unit(wide_in, wide_out, 3, stride), nn.ReLU(), *unit(wide_out, wide_out, 3, 1)
            )
            self.skip = (
                nn.Sequential(*unit(wide_in, wide_out, 1, 2)) if stride > 1 else nn.Identity()
            )

        def forward(self, x: Any) -> Any:
            return nn.functional.relu(self.main(x) + self.skip(x))

    if name == "encoder":
        batch_first = {} if is_paddle else {"batch_first": True}
        return nn.Sequential(
            *(
                nn.TransformerEncoderLayer(256, 8, 1024, activation="gelu", **batch_first)
                for _ in range(4)
            )
        )
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    steps = list(itertools.pairwise(widths))
    layers = [*unit(3, 64, 7, 2), nn.ReLU(), getattr(nn, f"MaxPool{two_d}")(3, 2, 1)]
    for before, after in steps:
        if name == "resnet18":
            layers.append(Residual(before, after))
        else:
            layers += [*unit(before, before, 3, after // before, before), nn.ReLU6()]
            layers += [*unit(before, after, 1, 1), nn.Hardswish()]
    head = [getattr(nn, f"AdaptiveAvgPool{two_d}")(1), nn.Flatten(), nn.Linear(512, 1000)]
    return nn.Sequential(*layers, *head)


@functools.cache
def _saved(name: str, dynamic: bool = False) -> Path:
    import paddle

    network, (batch, *rest) = _network(name, paddle.nn), _INPUT_SHAPES[name]
    network.eval()
    spec = paddle.static.InputSpec([None if dynamic else batch, *rest], name="x")
    prefix = Path(_FOLDER.name, f"{name}_{dynamic}")
    paddle.jit.save(network, str(prefix), input_spec=[spec])
    return prefix.with_suffix(".json")


def _input(name: str) -> np.ndarray:
    return np.random.default_rng(0).random(_INPUT_SHAPES[name], np.float32)


def _run_ours(settings: Settings, name: str, dynamic: bool) -> Work:
    return settings.session(from_paddle(_saved(name, dynamic)), {"x": _input(name)})


def _run_torch_export(settings: Settings, name: str, dynamic: bool) -> Work:
    import torch

    example = torch.zeros(2 if dynamic else _INPUT_SHAPES[name][0], *_INPUT_SHAPES[name][1:])
    shapes = ({0: "batch"},) if dynamic else None
    network = _network(name, torch.nn).eval()
    model = torch.onnx.export(network, (example,), dynamic_shapes=shapes, verbose=False).model_proto
    return settings.stock_session(model, {model.graph.input[0].name: _input(name)})


def _convert_chain(length: int) -> Work:
    import paddle

    prefix = str(Path(_FOLDER.name, f"chain{length}"))
    chain = paddle.nn.Sequential(*(paddle.nn.Linear(2, 2) for _ in range(length // 2)))
    paddle.jit.save(chain, prefix, input_spec=[paddle.static.InputSpec([None, 2])])
    return lambda: from_paddle(prefix)


def _convert_in_a_process(model: Path) -> int:
    """Run `onnx-ops convert`, and return its peak memory in KiB."""
    # The peak is read from inside, because a child's `ru_maxrss` starts at its parent's.
    script = (
        "import atexit, pathlib; from onnx_ops.converters.cli import main;"
        "atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text())); main()"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "convert",
        str(model),
        "-o",
        str(model.with_suffix(".onnx")),
    ]
    status = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return int(status.partition("VmHWM:")[2].split()[0])


def cases(settings: Settings) -> Iterator[Case]:
    yield Case(
        "convert resnet18, whole process",
        lambda: functools.partial(_convert_in_a_process, _saved("resnet18")),
    )
    for length in (200, 2000):
        yield Case(f"convert {length} ops", functools.partial(_convert_chain, length))
    for name, dynamic in (
        ("resnet18", False),
        ("separable", False),
        ("encoder", False),
        ("encoder", True),
    ):
        yield Case(
            f"run {name}, {'dynamic' if dynamic else 'static'} batch",
            functools.partial(_run_ours, settings, name, dynamic),
            {"torch's export": functools.partial(_run_torch_export, settings, name, dynamic)},
        )


if __name__ == "__main__":
    path = _saved("resnet18")
    start = time.perf_counter()
    peak = _convert_in_a_process(path)
    print(f"ResNet-18: {time.perf_counter() - start:.2f} s, {peak / 1024:.0f} MiB")
