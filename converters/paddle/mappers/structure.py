"""The ops with which a program packs and unpacks lists of tensors."""

from typing import Any

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph


@mapper("builtin.combine")
def combine(graph: Graph, op: Op) -> list[Any]:
    return op.inputs()


@mapper("builtin.split")
def unpack(graph: Graph, op: Op) -> tuple[Any, ...]:
    return tuple(op.input(0))


@mapper("builtin.slice")
def pick(graph: Graph, op: Op) -> Any:
    return op.input(0)[op.attr("index")]
