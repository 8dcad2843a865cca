"""Branches and loops."""

import functools

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.control_flow import branch, loop
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import as_scalar

_BOOL = ir.DataType.BOOL


@mapper("if")
def either(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    sides = (functools.partial(op.convert_block, block) for block in op.blocks)
    return tuple(branch(graph, as_scalar(graph, op.input(0), _BOOL), *sides))


@mapper("while")
def repeat(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    condition, *state = op.inputs()

    def step(_: ir.Value, *carried: ir.Value) -> list[ir.Value]:
        again, *updated = op.convert_block(op.blocks[0], *carried)
        return [as_scalar(graph, again, _BOOL), *updated]

    return tuple(loop(graph, None, state, step, as_scalar(graph, condition, _BOOL)))
