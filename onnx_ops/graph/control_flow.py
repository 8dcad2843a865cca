"""`If`, `Loop` and `Scan`. The functions that they take write to the same `Graph`."""

from collections.abc import Callable, Sequence

import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import as_scalar, fill
from onnx_ops.graph.values import axis_of, common_shape, constant_of, rank

Write = Callable[..., Sequence[ir.Value]]


def _unsized(like: ir.Value, more_axes: int = 0) -> ir.Value:
    """A size may change from one step to the next, but a type or a rank may not."""
    shape = None if like.shape is None else ir.Shape([None] * (len(like.shape) + more_axes))
    return ir.Value(type=like.type, shape=shape)


def _check_ranks(a: ir.Value, b: ir.Value) -> None:
    # Every later node is built for one rank.
    if a.shape is not None and b.shape is not None and rank(a) != rank(b):
        raise ValueError(f"a result has rank {rank(a)} or {rank(b)}, depending on the data")


def _described(graph: Graph, like: Sequence[ir.Value]) -> Sequence[ir.Value]:
    for output, model in zip(graph.nodes[-1].outputs, like, strict=True):
        output.type, output.shape = model.type, model.shape
    return graph.nodes[-1].outputs


def branch(graph: Graph, condition: ir.Value, then: Write, otherwise: Write) -> Sequence[ir.Value]:
    """Return the results of `then()` or of `otherwise()`, and compute only that one."""
    if (known := constant_of(condition)) is not None:
        return then() if known else otherwise()
    first, second = graph.subgraph("then", [], then), graph.subgraph("otherwise", [], otherwise)
    results = []
    for a, b in zip(first.outputs, second.outputs, strict=True):
        _check_ranks(a, b)
        results.append(ir.Value(type=a.type, shape=common_shape(a, b)))
    if not results:
        return []
    graph.op.If(condition, then_branch=first, else_branch=second, outputs=len(results))
    return _described(graph, results)


def loop(
    graph: Graph,
    count: ir.Value | None,
    state: Sequence[ir.Value],
    step: Write,
    condition: ir.Value | None = None,
) -> Sequence[ir.Value]:
    """Repeat `state = step(i, *state)` up to `count` times. Its further results are stacked.

    With a `condition` for the first step, `step` returns that for the next, before the state.
    """

    def write(index: ir.Value, running: ir.Value, *carried: ir.Value) -> Sequence[ir.Value]:
        return [running, *step(index, *carried)] if condition is None else step(index, *carried)

    counters = [ir.val(None, dtype, []) for dtype in (ir.DataType.INT64, ir.DataType.BOOL)]
    body = graph.subgraph("step", [*counters, *map(_unsized, state)], write)
    for before, after in zip(state, body.outputs[1:], strict=False):
        _check_ranks(before, after)
    results = [*map(_unsized, state), *(_unsized(x, 1) for x in body.outputs[1 + len(state) :])]
    count = count and as_scalar(graph, count, ir.DataType.INT64)
    graph.op.Loop(count, condition or True, *state, body=body, outputs=len(results))
    return _described(graph, results)


def scan(
    graph: Graph, x: ir.Value, axis: int, start: float, combine: Callable[..., ir.Value]
) -> ir.Value:
    """Return `so_far = combine(so_far, element)` after each element along an axis."""
    if rank(x) == 0:
        return x
    op, axis = graph.op, axis_of(x, axis)
    # onnxruntime's Scan crashes on an empty tensor, so an empty axis gets one element meanwhile.
    sizes, origin = op.Shape(x), [0] * rank(x)
    x = op.Pad(x, vector(graph, [*origin, op.Equal(sizes, 0)]))
    first = fill(graph, [op.Shape(x, end=axis), op.Shape(x, start=axis + 1)], start, x.dtype)
    body = graph.subgraph("step", [_unsized(x, -1), _unsized(x, -1)], lambda *s: [combine(*s)] * 2)
    axes = {"scan_input_axes": [axis], "scan_output_axes": [axis]}
    op.Scan(first, x, body=body, num_scan_inputs=1, outputs=2, **axes)
    return op.Slice(_described(graph, [_unsized(x, -1), _unsized(x)])[1], origin, sizes)
