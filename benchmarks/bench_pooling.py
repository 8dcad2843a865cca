"""Dense pooling, against the one-node form and against torch in each of its layouts."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import onnx_ops
from benchmarks.harness import Case, copy_of
from models.timing import Contender, Settings, Work
from onnx_ops.graph.targets import Target

Shape = tuple[int, ...]

# Shape, kernel, stride, padding, dilation.
DILATED = [
    ((8, 128, 4096), 3, 1, 0, 4),
    ((4, 20, 8000), 5, 1, 2, 2),
    ((16, 40, 1001), 3, 2, 1, 3),
    ((1, 2, 480000), 3, 1, 0, 2),
    ((1, 3, 224, 224), 3, 1, 0, 2),
    ((1, 1, 1080, 1920), 5, 1, 2, 3),
    ((2, 8, 200, 300), 2, 1, 0, 2),
    ((1, 20, 128, 128), 3, 1, 1, 2),
    ((4, 24, 112, 112), 3, 2, 1, 2),
    ((1, 100, 57, 57), 3, 2, 0, 3),
    ((1, 64, 128, 128), 3, 1, 1, 2),
    ((1, 32, 32, 64, 64), 3, 1, 0, 2),
    ((1, 3, 30, 112, 112), 3, 1, 1, 2),
    ((2, 10, 25, 50, 50), 3, 2, 1, 2),
    ((1, 8, 48, 48, 48), 2, 1, 0, 3),
]
WITH_INDICES = [
    ((8, 64, 4096), 3, 1, 0, 4),
    ((1, 3, 224, 224), 3, 1, 0, 2),
    ((1, 64, 112, 112), 3, 1, 1, 2),
    ((4, 24, 112, 112), 3, 2, 1, 2),
    ((4, 24, 112, 112), 3, 2, 1, 3),
    ((1, 20, 128, 128), 2, 1, 0, 2),
    ((1, 16, 24, 48, 48), 3, 1, 0, 2),
    ((1, 64, 112, 112), 2, 2, 0, 1),
]
# Shape, kernel, stride, padding.
AVERAGES = [
    ((8, 100, 4000), 4, 2, 1),
    ((1, 64, 112, 112), 3, 1, 1),
    ((1, 3, 512, 512), 2, 2, 0),
    ((1, 24, 128, 128), 2, 2, 0),
    ((1, 40, 100, 100), 3, 1, 1),
    ((2, 3, 256, 256), 11, 1, 5),
    ((1, 24, 32, 56, 56), 3, 2, 1),
]
# Shape, output size.
ADAPTIVE = [
    ((8, 2048, 7, 7), 1),
    ((1, 512, 14, 14), 7),
    ((1, 2048, 33, 33), 6),
    ((8, 512, 10, 10), 7),
    ((1, 3, 500, 375), 224),
    ((8, 128, 1000), 30),
    ((1, 64, 15, 30, 30), 4),
]


def cases(settings: Settings) -> Iterator[Case]:
    case = functools.partial(_case, settings)
    for rows, mask in ((DILATED, False), (WITH_INDICES, True)):
        for shape, k, s, p, d in rows:
            name = f"max{' indices' * mask} k{k} s{s} p{p} d{d}"
            window = {"kernel_size": k, "stride": s, "padding": p, "dilation": d}
            yield case(name, shape, onnx_ops.max_pool, window, mask)
    for shape, k, s, p in AVERAGES:
        window = {"kernel_size": k, "stride": s, "padding": p}
        yield case(f"average k{k} s{s} p{p}", shape, onnx_ops.avg_pool, window)
    for shape, size in ADAPTIVE:
        sizes = {"output_size": size}
        yield case(f"adaptive average to {size}", shape, onnx_ops.adaptive_avg_pool, sizes)
        yield case(f"adaptive max to {size}", shape, onnx_ops.adaptive_max_pool, sizes)


def _case(
    settings: Settings,
    name: str,
    shape: Shape,
    builder: Callable[..., Any],
    arguments: dict[str, int],
    mask: bool = False,
) -> Case:
    x = np.random.default_rng(0).standard_normal(shape, np.float32)

    def model(target: Target) -> Work:
        graph = onnx_ops.Graph()
        options: dict[str, Any] = {"return_mask": True} if mask else {}
        if "kernel_size" in arguments:
            options["convention"] = "torch"
        if builder is onnx_ops.avg_pool:
            options["exclusive"] = False
        results = builder(graph, graph.input("x", x.dtype, shape), **arguments, **options)
        outputs = dict(zip("yi", results if mask else [results], strict=False))
        if mask and target == "standard":
            # The node alone, without the steps that make its indices torch's.
            outputs["i"] = outputs["y"].producer().outputs[1]
        return settings.stock_session(graph.build(outputs, target), {"x": x})

    def in_torch(channels_last: bool) -> Work:
        import torch

        tensor = torch.from_numpy(x)
        if channels_last:
            tensor = tensor.movedim(1, -1).contiguous().movedim(-1, 1)
        function = getattr(torch.nn.functional, f"{builder.__name__}{x.ndim - 2}d")
        return lambda: function(tensor, **arguments, **({"return_indices": True} if mask else {}))

    peers: dict[str, Contender] = {
        "torch": lambda: in_torch(False),
        "torch channels last": lambda: in_torch(True),
    }
    if "kernel_size" in arguments:
        peers = {"one node": lambda: model("standard")} | peers
    return Case(f"{name}, {'x'.join(map(str, shape))}", lambda: model("cpu"), peers, copy_of(x))
