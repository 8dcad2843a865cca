"""Keeps sizes symbolic where torch's tracing would tie them to the example's.

torch guards what it assumes of a size, but its exporter drops the guards, so the model would
compute with the example's size, or the example's remainder, at every other size.
"""

from collections.abc import Sequence
from typing import Any

import onnx_ir as ir
import torch

from onnx_ops.operators.sliding import Axis


def declare_fixed_sizes(model: ir.Model, program: torch.export.ExportedProgram) -> None:
    """Write into the shapes each size that was free to vary, but that `len` or `int` has fixed."""
    ranges = program.range_constraints.items()
    fixed = {str(size): int(bounds.lower) for size, bounds in ranges if bounds.is_singleton()}
    made = [value for node in model.graph.all_nodes() for value in node.outputs]
    for value in [*model.graph.inputs, *made] if fixed else ():
        if value.shape is not None:
            value.shape = ir.Shape([fixed.get(str(size), size) for size in value.shape])


def pooled_size(
    size: Any, kernel: int, before: int, after: int, stride: int, dilation: int, ceil_mode: bool
) -> Any:
    """torch's own formula branches on whether the last window starts in the padding."""
    axis = Axis(kernel, stride, dilation, before, after)
    return (axis.rounded_up("torch") if ceil_mode else axis).count(size)


def max_pool1d(
    input: torch.Tensor,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] = (),
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    ceil_mode: bool = False,
) -> torch.Tensor:
    """The form without indices fixes the length. Indices that nothing reads are dropped later."""
    window = kernel_size, stride, padding, dilation, ceil_mode
    return torch.max_pool1d_with_indices(input, *window)[0]
