"""Non-maximum suppression, of boxes as `boxes.py` takes them."""

from typing import Any

import onnx_ir as ir

from onnx_ops.graph.control_flow import branch, loop
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.boxes import corners, intersection, overlap
from onnx_ops.graph.sizes import length, size_of, vector
from onnx_ops.graph.tensors import any_of, cast, count, fill, numbered


def onnx_survivors(
    graph: Graph, boxes: ir.Value, alive: ir.Value, threshold: float, most: Any
) -> ir.Value:
    """Return (list, position) of what `NonMaxSuppression` keeps. Earlier boxes take priority."""
    o = graph.op
    priority = o.Sub(length(graph, alive, 1), numbered(graph, alive, 1))
    scores = o.Unsqueeze(o.Where(alive, cast(graph, priority, ir.DataType.FLOAT), 0), [1])
    chosen = o.NonMaxSuppression(
        cast(graph, boxes, ir.DataType.FLOAT), scores, most, threshold, 0.5
    )
    return o.Gather(chosen, [0, 2], axis=1)


def survivors(
    graph: Graph, boxes: ir.Value, alive: ir.Value, threshold: float, offset: int, most: int
) -> ir.Value:
    """Return which boxes greedy suppression keeps: up to `most` of each list, unless negative.

    `boxes` is [lists, candidates, 4], best first, and `alive` says which of them take part.
    """
    o, limit = graph.op, length(graph, alive, 1) if most < 0 else graph.constant(most)

    def none_kept() -> ir.Value:
        return fill(graph, o.Shape(alive), False, ir.DataType.BOOL)

    def native() -> list[ir.Value]:
        grown = o.Add(boxes, [0, 0, offset, offset])
        kept = onnx_survivors(graph, grown, alive, threshold, vector(graph, limit))
        marks = fill(graph, o.Shape(kept, end=1), True, ir.DataType.BOOL)
        return [o.ScatterND(none_kept(), kept, marks)]

    def keep_the_best(_: ir.Value, left: ir.Value, kept: ir.Value) -> list[ir.Value]:
        best = o.ArgMax(cast(graph, left, ir.DataType.INT32), axis=1)
        is_best = o.Equal(best, numbered(graph, left, 1))
        best_box = o.Unsqueeze(o.GatherND(boxes, best, batch_dims=1), [1])
        spared = o.LessOrEqual(overlap(graph, boxes, best_box, offset), threshold)
        rest = o.And(o.And(left, spared), o.Not(is_best))
        return [any_of(graph, rest), rest, o.Or(kept, o.And(left, is_best))]

    def one_by_one() -> list[ir.Value]:
        return [loop(graph, limit, [alive, none_kept()], keep_the_best, graph.constant(True))[1]]

    if boxes.dtype != ir.DataType.FLOAT or not 0 < threshold <= 1:
        return one_by_one()[0]
    # ONNX's operator is far faster, but differs on boxes that are inside out or have no area, and
    # on those so thin that the offset makes them overlap across a gap.
    near, far = corners(graph, boxes)
    thin = graph.op.LessOrEqual(graph.op.Sub(far, near), offset * (1 / threshold - 1) / 2)
    unusual = any_of(graph, graph.op.And(thin, graph.op.Unsqueeze(alive, [2])))
    return branch(graph, unusual, one_by_one, native)[0]


def _decay(graph: Graph, boxes: ir.Value, offset: int, sigma: float | None) -> ir.Value:
    """Return what each box's score is multiplied by. It avoids `Where`, which is slow."""
    o = graph.op

    def by_better_boxes(pairs: ir.Value) -> ir.Value:
        return o.Trilu(pairs, -1, upper=0)

    # 0 / 0 is passed over, which has the same effect as 0.
    tiny = 1e-30
    apart, common, union = intersection(graph, o.Unsqueeze(boxes, [1]), boxes, offset)
    iou = o.Div(o.Mul(common, cast(graph, o.Not(apart), boxes.dtype)), o.Add(union, tiny))
    worst = o.ReduceMax(by_better_boxes(iou), [1], keepdims=0)
    if sigma is None:
        change = o.Div(o.Sub(worst, iou), o.Add(o.Sub(1, worst), tiny))
    else:
        change = o.Mul(o.Sub(o.Mul(worst, worst), o.Mul(iou, iou)), sigma)
    least = o.ReduceMin(by_better_boxes(change), [1], keepdims=0)
    return o.Add(least, 1) if sigma is None else o.Exp(least)


def matrix_decay(
    graph: Graph, boxes: ir.Value, alive: ir.Value, offset: int, sigma: float | None
) -> ir.Value:
    """Return Matrix NMS's factor for each score: linear, or Gaussian with a `sigma`."""
    o = graph.op

    # One list at a time, since the memory is the square of its length.
    def decay_of(number: ir.Value) -> list[ir.Value]:
        used = o.Max(vector(graph, count(graph, o.Gather(alive, number))), 1)
        decay = _decay(graph, o.Slice(o.Gather(boxes, number), [0], used), offset, sigma)
        return [o.Pad(decay, vector(graph, [0, o.Sub(size_of(graph, alive, 1), used)]), 1)]

    return loop(graph, length(graph, alive, 0), [], decay_of)[0]
