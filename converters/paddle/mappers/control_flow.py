"""Branches and loops."""

import onnx_ir as ir

from onnx_ops.converters.paddle.folding import FoldingGraph
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.converters.paddle.tensors import as_scalar, rank
from onnx_ops.graph import Graph

_BOOL = ir.DataType.BOOL


def _as_tuple(outputs: ir.Value | tuple[ir.Value, ...]) -> tuple[ir.Value, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _check_ranks(op: Op, first: ir.Value, second: ir.Value) -> None:
    # Every later op is converted for one rank.
    if rank(first) != rank(second):
        op.refuse(f"a result has rank {rank(first)} or {rank(second)}, depending on the data")


@mapper("if")
def branch(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    condition = as_scalar(graph, op.input(0), _BOOL)
    branches = {}
    for name, block in zip(("then_branch", "else_branch"), op.blocks, strict=True):
        body = FoldingGraph(graph.opset, name)
        branches[name] = body.to_ir(op.convert_block(block, body, []))
    if not op.output_types:
        return ()
    results = _as_tuple(graph.op.If(condition, outputs=len(op.output_types), **branches))
    for result, first, second in zip(results, *(b.outputs for b in branches.values()), strict=True):
        _check_ranks(op, first, second)
        sizes = zip(first.shape, second.shape, strict=True)
        result.type, result.shape = first.type, ir.Shape([a if a == b else None for a, b in sizes])
    return results


@mapper("while")
def loop(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    condition, *initial = op.inputs()
    body = FoldingGraph(graph.opset, "body")
    body.input("iteration", ir.DataType.INT64, [])
    body.input("condition", _BOOL, [])
    # A size may change from one turn to the next, whatever Paddle declares.
    carried = [body.input(f"carried_{i}", x.dtype, [None] * rank(x)) for i, x in enumerate(initial)]
    for value, x in zip(carried, initial, strict=True):
        value.type = x.type  # It may be a sequence.
    again, *updated = op.convert_block(op.blocks[0], body, carried)
    results = graph.op.Loop(
        None,
        as_scalar(graph, condition, _BOOL),
        *initial,
        body=body.to_ir([as_scalar(body, again, _BOOL), *updated]),
        outputs=len(initial),
    )
    for result, before, after in zip(_as_tuple(results), carried, updated, strict=True):
        _check_ranks(op, before, after)
        result.type, result.shape = before.type, ir.Shape([None] * rank(before))
    return _as_tuple(results)
