"""Loops and branches inside a mapper."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.tensors import rank
from onnx_ops.graph import Graph

# step(body, iteration, *state) returns the next state, then any values to stack.
Step = Callable[..., Sequence[ir.Value]]


def _unsized(value: ir.Value) -> list[None]:
    return [None] * rank(value)


def repeat(
    graph: Graph,
    count: ir.Value,
    state: Sequence[ir.Value],
    step: Step,
    go_on: Callable[..., ir.Value] | None = None,
) -> list[ir.Value]:
    """Run `step` `count` times, or until `go_on(body, *state)` is false after a step."""
    body = Graph(graph.opset, "body")
    iteration, running = body.input("iteration", np.int64, []), body.input("running", bool, [])
    carried = [ir.Value(type=x.type, shape=ir.Shape(_unsized(x))) for x in state]
    body.inputs += carried
    results = step(body, iteration, *carried)
    running = running if go_on is None else go_on(body, *results[: len(state)])
    attribute = body.to_ir([running, *results])
    outputs = graph.op.Loop(count, True, *state, body=attribute, outputs=len(results))
    outputs = [outputs] if len(results) == 1 else list(outputs)
    for position, (output, result) in enumerate(zip(outputs, results, strict=True)):
        output.type = result.type
        output.shape = ir.Shape([None] * (position >= len(state)) + _unsized(result))
    return outputs


def either(
    graph: Graph,
    condition: ir.Value,
    then: Callable[[Graph], ir.Value],
    otherwise: Callable[[Graph], ir.Value],
) -> ir.Value:
    """Compute only the branch that `condition` picks."""
    branches = {}
    for name, make in (("then_branch", then), ("else_branch", otherwise)):
        branch = Graph(graph.opset, name)
        result = make(branch)
        branches[name] = branch.to_ir([result])
    output = graph.op.If(condition, **branches)
    output.type, output.shape = result.type, ir.Shape(_unsized(result))
    return output


def halvings(graph: Graph, size: ir.Value) -> ir.Value:
    """Return the bit length of a scalar: how many halvings take it to zero."""
    reached = graph.op.GreaterOrEqual(size, [1 << bit for bit in range(63)])
    return graph.op.ReduceSum(graph.op.Cast(reached, to=ir.DataType.INT64), keepdims=0)
