"""Translations of dense pooling."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import onnx_ir as ir
import torch

import onnx_ops
from onnx_ops.converters.pytorch.internals import Operator
from onnx_ops.converters.pytorch.translation import Translation
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import dims_of

aten = torch.ops.aten


def _max_pool(
    graph: Graph,
    x: ir.Value,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    ceil_mode: bool,
    return_mask: bool = False,
) -> Any:
    window = (kernel_size, stride or None, padding)
    return onnx_ops.max_pool(
        graph, x, *window, return_mask, ceil_mode, dilation, convention="torch"
    )


def _avg_pool(
    graph: Graph,
    x: ir.Value,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None = None,
) -> ir.Value:
    window = (kernel_size, stride or None, padding)
    return onnx_ops.avg_pool(
        graph, x, *window, ceil_mode, not count_include_pad, divisor_override, convention="torch"
    )


def _adaptive_max_pool(graph: Graph, x: ir.Value, output_size: Sequence[Any]) -> Any:
    return onnx_ops.adaptive_max_pool(graph, x, output_size, True, convention="torch")


def _max_unpool(
    graph: Graph, x: ir.Value, indices: ir.Value, output_size: Sequence[Any], *_window: Any
) -> ir.Value:
    # The output's size is always given, so the window changes nothing.
    return onnx_ops.max_unpool(graph, x, indices, 1, output_size=output_size)


def _with_optional_batch(rank: int, translation: Callable[..., Any]) -> Translation:
    """Let a translation take tensors that have no batch axis, as torch does."""

    def translate(graph: Graph, x: ir.Value, *arguments: Any) -> Any:
        if len(dims_of(x, "pooling")) != rank + 1:
            return translation(graph, x, *arguments)
        batched = [
            graph.op.Unsqueeze(each, [0]) if isinstance(each, ir.Value) else each
            for each in (x, *arguments)
        ]
        results = translation(graph, *batched)
        if isinstance(results, ir.Value):
            return graph.op.Squeeze(results, [0])
        return tuple(graph.op.Squeeze(each, [0]) for each in results)

    return translate


# The name of each operator, its translation, and the spatial ranks that it exists in.
_FAMILIES: list[tuple[str, Callable[..., Any], tuple[int, ...]]] = [
    ("max_pool{}d", _max_pool, (1, 2, 3)),
    ("max_pool{}d_with_indices", functools.partial(_max_pool, return_mask=True), (1, 2, 3)),
    ("avg_pool{}d", _avg_pool, (1, 2, 3)),
    ("adaptive_max_pool{}d", _adaptive_max_pool, (1, 2, 3)),
    ("adaptive_avg_pool{}d", onnx_ops.adaptive_avg_pool, (1, 2, 3)),
    ("_adaptive_avg_pool{}d", onnx_ops.adaptive_avg_pool, (2, 3)),
    ("max_unpool{}d", _max_unpool, (2, 3)),
]

TRANSLATIONS: dict[Operator, Translation] = {
    getattr(aten, name.format(rank)).default: _with_optional_batch(rank, translation)
    for name, translation, ranks in _FAMILIES
    for rank in ranks
}
