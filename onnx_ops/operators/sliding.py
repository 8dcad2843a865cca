"""Sliding windows: their arguments as Paddle spells them, and their arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from onnx_ops.graph.sizes import RuntimeSize, Size, maximum

Ints = int | Sequence[int]
# One number, one per axis, (before, after) per axis either flat or in pairs, "SAME" or "VALID".
Padding = str | int | Sequence[int] | Sequence[Sequence[int]]
# Whose rule to follow where the two frameworks differ.
Convention = Literal["paddle", "torch"]

# onnxruntime keeps window arithmetic in 32 bits in places. Our kernels have the same limit.
LARGEST_ARGUMENT = 2**31 - 1


@dataclass(frozen=True)
class Axis:
    """The windows along one axis. A window exists where it fits inside the padded input."""

    kernel: int
    stride: int = 1
    dilation: int = 1
    before: Size = 0
    after: Size = 0

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    def count(self, size: Size) -> Size:
        """Return the number of windows, which is below 1 if none fits."""
        return (size + (self.before + self.after + self.stride - self.span)) // self.stride

    def padded_same(self, size: Size | None) -> "Axis":
        """Pad for ceil(size / stride) windows, with the odd element at the end.

        With no size, this works only where one padding serves every size: see `same_needs_size`.
        """
        if size is None:
            assert not self.same_needs_size
            return replace(self, before=(self.span - 1) // 2, after=self.span // 2)
        total = maximum(self.span - 1 - (size - 1) % self.stride, 0)
        before = total // 2
        return replace(self, before=before, after=total - before)

    @property
    def same_needs_size(self) -> bool:
        return (self.span - 1) // 2 != max(self.span - self.stride, 0) // 2

    def rounded_up(self, convention: Convention) -> "Axis":
        """Turn ceil mode into a longer end pad, which holds at every size.

        Paddle keeps a last window that starts beyond the input, and torch drops it.
        """
        after = self.after + (self.stride - 1)
        if convention == "paddle":
            return replace(self, after=after)
        if isinstance(after, RuntimeSize):
            return self  # SAME padding: ceil(size / stride) windows already.
        return replace(self, after=maximum(self.after, min(after, self.span - 1)))


def check_convention(operator: str, convention: Convention) -> None:
    if convention not in get_args(Convention):
        raise ValueError(f"{operator}: convention is {convention!r}; use 'paddle' or 'torch'")


def _integers(operator: str, name: str, value: Any, least: int) -> np.ndarray:
    array = np.array(value, dtype=object)
    for item in array.flat:
        whole = isinstance(item, int | np.integer) and not isinstance(item, bool)
        if not whole or not least <= item <= LARGEST_ARGUMENT:
            raise ValueError(
                f"{operator}: {name} is {value!r}; use integers from {least} to {LARGEST_ARGUMENT}"
            )
    return array.astype(np.int64)


def per_axis(operator: str, name: str, value: Ints, rank: int) -> list[int]:
    """Return one positive integer for each of `rank` axes."""
    array = _integers(operator, name, value, least=1)
    if array.shape not in ((), (1,), (rank,)):
        raise ValueError(f"{operator}: {name} is {value!r}; give one integer or {rank}")
    return np.broadcast_to(array, rank).tolist()


def _pad_pairs(operator: str, padding: Padding, rank: int, channels_last: bool) -> list[list[int]]:
    if isinstance(padding, str):
        if padding.upper() not in ("SAME", "VALID"):
            raise ValueError(f"{operator}: padding is {padding!r}; use numbers, 'SAME' or 'VALID'")
        padding = 0
    array = _integers(operator, "padding", padding, least=0)
    if array.shape in ((), (1,), (rank,)):
        return np.broadcast_to(array.reshape(-1, 1), (rank, 2)).tolist()
    if array.shape in ((2 * rank,), (rank, 2)):
        return array.reshape(rank, 2).tolist()
    if array.shape == (rank + 2, 2):
        spatial = array[1:-1] if channels_last else array[2:]
        if spatial.sum() == array.sum():
            return spatial.tolist()
    raise ValueError(
        f"{operator}: padding is {padding!r}; give one integer, {rank}, or a (before, after) pair "
        f"for each of the {rank} spatial axes. Batch and channels cannot be padded"
    )


def is_same(padding: Padding) -> bool:
    return isinstance(padding, str) and padding.upper() == "SAME"


def parse_window(
    operator: str,
    rank: int,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Padding,
    dilation: Ints,
    channels_last: bool = False,
) -> list[Axis]:
    """Check a window's arguments. The stride defaults to the kernel.

    "SAME" gives no pads here, as they depend on the input: see `is_same` and `Axis.padded_same`.
    """
    kernels = per_axis(operator, "kernel_size", kernel_size, rank)
    strides = kernels if stride is None else per_axis(operator, "stride", stride, rank)
    dilations = per_axis(operator, "dilation", dilation, rank)
    pads = _pad_pairs(operator, padding, rank, channels_last)
    return [Axis(k, s, d, *p) for k, s, d, p in zip(kernels, strides, dilations, pads, strict=True)]


def window_attributes(axes: Sequence[Axis]) -> dict[str, Any]:
    """Return the attributes that ONNX `MaxPool` spells these windows with."""
    return {
        "kernel_shape": [axis.kernel for axis in axes],
        "strides": [axis.stride for axis in axes],
        "pads": [axis.before for axis in axes] + [axis.after for axis in axes],
        "dilations": [axis.dilation for axis in axes],
    }
