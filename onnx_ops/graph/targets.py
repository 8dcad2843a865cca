"""The versions and targets that a model can be built for."""

from typing import Literal, get_args

Target = Literal["cpu", "cuda", "standard"]

# onnx's own defaults are newer than the oldest onnxruntime that we support accepts.
DEFAULT_OPSET = 21
IR_VERSION = 10
# Before 18, reductions, Pad and ScatterND have other signatures.
OPSETS = range(18, 24)


def check_opset(opset: int) -> int:
    if opset not in OPSETS:
        raise ValueError(f"opset {opset} is not supported; use {OPSETS[0]} to {OPSETS[-1]}")
    return opset


def check_target(target: Target) -> Target:
    if target not in get_args(Target):
        raise ValueError(f"unknown target {target!r}; use one of {', '.join(get_args(Target))}")
    return target
