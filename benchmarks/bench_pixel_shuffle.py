"""Pixel shuffle and unshuffle against torch, Paddle and standard ONNX, beside a plain copy."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import onnx

import onnx_ops
from benchmarks.harness import Case, copy_of
from models.timing import Settings, Work
from onnx_ops.graph.targets import Target

# Layout, type, factor, and the wide tensor's channels with the deep tensor's height and width.
SHUFFLES = [
    ("NCHW", "float32", 3, (3, 360, 640)),
    ("NCHW", "float32", 2, (64, 128, 128)),
    ("NCHW", "uint8", 2, (3, 540, 960)),
    ("NCHW", "float32", 2, (3, 64, 64)),
    ("NCHW", "float32", 4, (3, 270, 481)),
    ("NCHW", "float32", 8, (3, 135, 241)),
    ("NCHW", "float16", 2, (3, 541, 959)),
    ("NCHW", "float16", 4, (3, 270, 480)),
    ("NCHW", "uint8", 3, (3, 360, 641)),
    ("NCHW", "uint8", 8, (3, 135, 240)),
    ("NCHW", "uint8", 5, (3, 216, 384)),
    ("NCHW", "float64", 2, (3, 270, 481)),
    ("NCHW", "float32", 2, (2048, 7, 7)),
    ("NHWC", "float32", 2, (3, 360, 640)),
    ("NHWC", "uint8", 3, (3, 360, 640)),
    ("NHWC", "float32", 2, (64, 128, 128)),
    ("NHWC", "float16", 4, (32, 90, 91)),
]
UNSHUFFLES = [SHUFFLES[i] for i in (0, 2, 3, 5, 7, 13, 14, 15)]


@dataclass
class Problem:
    settings: Settings
    name: str
    layout: str
    dtype: str
    factor: int
    sizes: tuple[int, int, int]

    @property
    def shape(self) -> tuple[int, ...]:
        (c, h, w), r = self.sizes, self.factor
        c, h, w = (c * r * r, h, w) if self.name == "pixel_shuffle" else (c, h * r, w * r)
        return (1, c, h, w) if self.layout == "NCHW" else (1, h, w, c)

    @functools.cached_property
    def x(self) -> np.ndarray:
        return np.random.default_rng(0).integers(0, 200, self.shape, np.uint8).astype(self.dtype)

    def model(self, target: Target) -> onnx.ModelProto:
        graph = onnx_ops.Graph()
        x = graph.input("x", self.dtype, self.shape)
        y = getattr(onnx_ops, self.name)(graph, x, self.factor, self.layout)
        return graph.build({"y": y}, target)

    def ours(self) -> Work:
        return self.settings.session(self.model("cpu"), {"x": self.x})

    def onnxruntime(self) -> Work:
        return self.settings.stock_session(self.model("standard"), {"x": self.x})

    def torch(self) -> Work:
        import torch

        x = torch.from_numpy(self.x)
        x = x if self.layout == "NCHW" else x.permute(0, 3, 1, 2)
        return functools.partial(getattr(torch, self.name), x, self.factor)

    def paddle(self) -> Work:
        import paddle

        function = getattr(paddle.nn.functional, self.name)
        return functools.partial(function, paddle.to_tensor(self.x), self.factor, self.layout)

    def case(self) -> Case:
        peers = {"torch": self.torch, "onnxruntime": self.onnxruntime}
        if self.dtype in ("float32", "float64"):
            peers["Paddle"] = self.paddle
        shape = "x".join(map(str, self.shape))
        name = f"{self.name.removeprefix('pixel_')} {self.layout} {shape} r{self.factor}"
        return Case(f"{name} {self.dtype}", self.ours, peers, lambda: copy_of(self.x)())


def cases(settings: Settings) -> Iterator[Case]:
    for name, problems in ("pixel_shuffle", SHUFFLES), ("pixel_unshuffle", UNSHUFFLES):
        for problem in problems:
            yield Problem(settings, name, *problem).case()
