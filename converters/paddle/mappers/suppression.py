"""Non-maximum suppression. Each class of each image is one list of candidates, best first."""

from typing import Any, NamedTuple

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.boxes import centre_and_size, corners, decoded, image_of_each
from onnx_ops.graph.recipes.suppression import matrix_decay, onnx_survivors, survivors
from onnx_ops.graph.sizes import size_of
from onnx_ops.graph.tensors import any_of, cast, count, fill, numbered
from onnx_ops.graph.values import INT64_MAX, rank, static_size

_INT32 = ir.DataType.INT32


def _threshold(op: Op, name: str, eta: str) -> float:
    if op.attr(eta) < 1 and op.attr(name) > 0.5:
        op.refuse(f"{eta}={op.attr(eta):g} (a threshold that adapts) is not supported")
    return op.attr(name)


def _best(graph: Graph, scores: ir.Value, most: int) -> tuple[ir.Value, ir.Value]:
    """Sort the last axis, as far as `most` (unless negative) and the longest list of scores.

    -inf stands for no candidate. One is added at the end, so that the result is never empty.
    """
    o = graph.op
    longest = o.ReduceMax(o.Reshape(count(graph, o.Greater(scores, -np.inf), [-1]), [-1]))
    padded = o.Pad(scores, [0, 1], -np.inf, [-1])
    k = o.Max(longest if most < 0 else o.Min(longest, most), 1)
    best, order = o.TopK(padded, k, outputs=2)
    return best if most else fill(graph, o.Shape(best), -np.inf, best.dtype), order


def _rows(graph: Graph, x: ir.Value, keep: ir.Value, width: int) -> ir.Value:
    flat = graph.op.Reshape(x, [-1, width])
    return graph.op.Compress(flat, graph.op.Reshape(keep, [-1]), axis=0)


@mapper("nms")
def nms(graph: Graph, op: Op) -> ir.Value:
    o, boxes = graph.op, op.input(0)
    near, far = corners(graph, boxes)
    # A box that is inside out overlaps nothing, where ONNX would turn it round.
    upright = o.Unsqueeze(o.Concat(near, o.Max(near, far), axis=1), [0])
    alive = fill(graph, o.Shape(upright, end=2), True, ir.DataType.BOOL)
    most = size_of(graph, boxes, 0)
    kept = onnx_survivors(graph, upright, alive, op.attr("threshold"), most)
    return o.Gather(kept, 1, axis=1)


class _Candidates(NamedTuple):
    # [images, classes, K]. A score of -inf is no candidate.
    scores: ir.Value
    # [images, classes, K]: rows of `table`, which is [boxes, 4].
    rows: ir.Value
    table: ir.Value

    def lists(self, graph: Graph) -> tuple[ir.Value, ir.Value]:
        """Return the boxes as [lists, K, 4], and which are candidates as [lists, K]."""
        rows, scores = (graph.op.Flatten(x, axis=2) for x in (self.rows, self.scores))
        return graph.op.Gather(self.table, rows), graph.op.Greater(scores, -np.inf)

    def rescored(self, graph: Graph, keep: ir.Value, scores: ir.Value) -> "_Candidates":
        keep = graph.op.Reshape(keep, graph.op.Shape(self.scores))
        return self._replace(scores=graph.op.Where(keep, scores, -np.inf))


def _candidates(graph: Graph, op: Op, boxes_per_image: ir.Value | None) -> _Candidates:
    o = graph.op
    boxes, scores = op.input(0), op.input(1)
    if static_size(boxes, 2) not in (4, None):
        op.refuse("polygons are not supported, only boxes of four numbers")
    classes = o.Unsqueeze(numbered(graph, scores, 1), [1])
    eligible = o.Not(o.Equal(classes, op.attr("background_label")))
    if rank(scores) == 3:
        # All classes of an image share its boxes.
        step = graph.constant(1)
        first = o.Mul(o.Unsqueeze(numbered(graph, scores, 0), [1, 2]), size_of(graph, scores, 2))
    elif boxes_per_image is None:
        op.refuse("scores of rank 2 need rois_num")
    else:
        # Each class has its own box for each region, and the images' regions follow each other.
        step, first = size_of(graph, scores, 1), classes
        images = o.Unsqueeze(numbered(graph, boxes_per_image, 0), [1, 2])
        owners = image_of_each(graph, boxes, boxes_per_image)
        eligible, scores = o.And(eligible, o.Equal(owners, images)), o.Transpose(scores)
    eligible = o.And(eligible, o.Greater(scores, op.attr("score_threshold")))
    scores, order = _best(graph, o.Where(eligible, scores, -np.inf), op.attr("nms_top_k"))
    rows = o.Where(o.Greater(scores, -np.inf), o.Add(o.Mul(order, step), first), -1)
    return _Candidates(scores, rows, o.Pad(o.Reshape(boxes, [-1, 4]), [0, 0, 1, 0]))


def _detections(
    graph: Graph, op: Op, found: _Candidates, order_by: ir.Value | None
) -> tuple[ir.Value, ...]:
    """Return each image's best rows of (class, score, box), by score or by `order_by`."""
    o = graph.op
    scores, places = _best(graph, o.Flatten(found.scores), op.attr("keep_top_k"))
    places = o.Where(o.Greater(scores, -np.inf), places, 0)
    if order_by is not None:
        keys = o.GatherElements(o.Flatten(order_by), places, axis=1)
        _, order = o.TopK(keys, size_of(graph, keys, 1), largest=0, outputs=2)
        scores, places = (o.GatherElements(x, order, axis=1) for x in (scores, places))
    keep = o.Greater(scores, -np.inf)
    labels = cast(graph, o.Div(places, size_of(graph, found.scores, 2)), scores.dtype)
    rows = _rows(graph, o.GatherElements(o.Flatten(found.rows), places, axis=1), keep, 1)
    columns = (
        _rows(graph, labels, keep, 1),
        _rows(graph, scores, keep, 1),
        o.GatherND(found.table, rows),
    )
    counts = count(graph, keep, [1])
    return o.Concat(*columns, axis=1), cast(graph, rows, _INT32), cast(graph, counts, _INT32)


@mapper("multiclass_nms3")
def multiclass_nms(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    o = graph.op
    found = _candidates(graph, op, op.optional(2))
    threshold, offset = _threshold(op, "nms_threshold", "nms_eta"), int(not op.attr("normalized"))
    keep = survivors(graph, *found.lists(graph), threshold, offset, op.attr("keep_top_k"))
    # Paddle lists the classes in turn: shared boxes by score, and those of regions by position.
    within = found.rows if rank(op.input(1)) == 2 else numbered(graph, found.rows, 2)
    classes = o.Unsqueeze(numbered(graph, found.rows, 1), [1])
    order = o.Add(o.Mul(classes, size_of(graph, found.table, 0)), within)
    order = o.Expand(order, o.Shape(found.rows))
    return _detections(graph, op, found.rescored(graph, keep, found.scores), order)


@mapper("matrix_nms")
def matrix_nms(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    found = _candidates(graph, op, None)
    boxes, alive = found.lists(graph)
    offset, sigma = int(not op.attr("normalized")), op.attr("gaussian_sigma")
    sigma = sigma if op.attr("use_gaussian") else None

    decay = matrix_decay(graph, boxes, alive, offset, sigma)
    scores = graph.op.Mul(found.scores, graph.op.Reshape(decay, graph.op.Shape(found.scores)))
    keep = graph.op.Greater(scores, op.attr("post_threshold"))
    return _detections(graph, op, found.rescored(graph, keep, scores), None)


@mapper("generate_proposals")
def generate_proposals(graph: Graph, op: Op) -> tuple[Any, ...]:
    o = graph.op
    scores, deltas, image_shapes, anchors, variances = op.inputs()
    offset, threshold = int(op.attr("pixel_offset")), _threshold(op, "nms_thresh", "eta")
    if threshold <= 0:
        op.refuse("without suppression, Paddle leaves the proposals in no defined order")
    scores, deltas = (o.Transpose(x, perm=[0, 2, 3, 1]) for x in (scores, deltas))
    scores = o.Flatten(scores)
    k = o.Min(size_of(graph, scores, 1), _or_all(op.attr("pre_nms_top_n"), INT64_MAX))
    scores, order = o.TopK(scores, k, outputs=2)
    anchors, variances = (o.Gather(o.Reshape(x, [-1, 4]), order) for x in (anchors, variances))
    deltas = o.GatherND(o.Reshape(deltas, [0, -1, 4]), o.Unsqueeze(order, [2]), batch_dims=1)
    boxes = decoded(graph, anchors, o.Mul(variances, deltas), offset, np.log(1000 / 16))
    extent = o.Unsqueeze(o.Gather(image_shapes, [1, 0, 1, 0], axis=1), [1])
    boxes = o.Max(o.Min(boxes, o.Sub(extent, offset)), 0)

    _, sizes = centre_and_size(graph, boxes, offset)
    alive = o.Equal(count(graph, o.GreaterOrEqual(sizes, max(op.attr("min_size"), 1)), [2]), 2)
    most = _or_all(op.attr("post_nms_top_n"), -1)
    keep = survivors(graph, boxes, alive, threshold, offset, most)
    # An image without proposals gets one of zeros.
    keep = o.Concat(keep, o.Unsqueeze(o.Not(any_of(graph, keep, [1])), [1]), axis=1)
    boxes, scores = (o.Pad(x, [0, 1], None, [1]) for x in (boxes, scores))
    counts = cast(graph, count(graph, keep, [1]), _INT32)
    return _rows(graph, boxes, keep, 4), _rows(graph, scores, keep, 1), counts


def _or_all(limit: int, everything: int) -> int:
    return limit if limit > 0 else everything
