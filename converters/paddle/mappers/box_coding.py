"""From a detector's raw outputs and anchors to boxes."""

import math

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.boxes import around, centre_and_size, corners, decoded
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import cast, numbered, part
from onnx_ops.graph.values import INT64_MAX


def _width_and_height(graph: Graph, x: ir.Value, dtype: ir.DataType) -> ir.Value:
    return cast(graph, graph.op.Gather(graph.op.Shape(x), [3, 2]), dtype)


def _cells(graph: Graph, x: ir.Value, dtype: ir.DataType) -> ir.Value:
    """Return (column, row) for each cell of an NCHW map, as [H, W, 2]."""
    o = graph.op
    columns = o.Mul(o.Unsqueeze(numbered(graph, x, 3), [0, 2]), [1, 0])
    rows = o.Mul(o.Unsqueeze(numbered(graph, x, 2), [1, 2]), [0, 1])
    return cast(graph, o.Add(columns, rows), dtype)


@mapper("yolo_box")
def yolo_box(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    o = graph.op
    x, image_sizes = op.inputs()
    anchors, classes = np.reshape(op.attr("anchors"), (-1, 1, 1, 2)), op.attr("class_num")
    iou_aware, iou_share = op.attr("iou_aware"), op.attr("iou_aware_factor")
    fields = part(graph, x, len(anchors), INT64_MAX, 1) if iou_aware else x
    shape = vector(graph, [0, len(anchors), 5 + classes, o.Shape(x, start=2)])
    fields = o.Transpose(o.Reshape(fields, shape), perm=[0, 1, 3, 4, 2])

    confidence = o.Sigmoid(part(graph, fields, 4, 5))
    if iou_aware:
        iou = o.Unsqueeze(o.Sigmoid(part(graph, x, 0, len(anchors), 1)), [4])
        confidence = o.Mul(o.Pow(confidence, 1 - iou_share), o.Pow(iou, iou_share))
    scores = o.Mul(confidence, o.Sigmoid(part(graph, fields, 5, INT64_MAX)))

    grid = _width_and_height(graph, x, x.dtype)
    image = o.Unsqueeze(cast(graph, o.Gather(image_sizes, [1, 0], axis=1), x.dtype), [1, 2, 3])
    shift, growth = corners(graph, fields)
    stretch = op.attr("scale_x_y")
    centre = o.Sub(
        o.Add(_cells(graph, x, x.dtype), o.Mul(o.Sigmoid(shift), stretch)), stretch / 2 - 0.5
    )
    size = o.Div(o.Mul(o.Exp(growth), anchors), op.attr("downsample_ratio"))
    boxes = around(graph, *(o.Div(o.Mul(cells, image), grid) for cells in (centre, size)))
    if op.attr("clip_bbox"):
        near, far = corners(graph, boxes)
        boxes = o.Concat(o.Max(near, 0), o.Min(far, o.Sub(image, 1)), axis=-1)

    doubtful = o.Less(confidence, op.attr("conf_thresh"))
    return tuple(
        o.Reshape(o.Where(doubtful, 0, each), [0, -1, width])
        for each, width in ((boxes, 4), (scores, classes))
    )


def _prior_sizes(op: Op) -> list[tuple[float, float]]:
    ratios, flip = [1.0], op.attr("flip")
    for ratio in op.attr("aspect_ratios"):
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    largest, large_second = op.attr("max_sizes"), op.attr("min_max_aspect_ratios_order")
    sizes = []
    for number, least in enumerate(op.attr("min_sizes")):
        group = [(least * math.sqrt(ratio), least / math.sqrt(ratio)) for ratio in ratios]
        if largest:
            side = math.sqrt(least * largest[number])
            group.insert(1 if large_second else len(group), (side, side))
        sizes += group
    return sizes


@mapper("prior_box")
def prior_box(graph: Graph, op: Op) -> tuple[ir.Value, ...]:
    o, dtype = graph.op, op.dtype()
    features, image = op.inputs()
    extent = _width_and_height(graph, image, dtype)
    steps = [op.attr("step_w"), op.attr("step_h")]
    step = steps if all(steps) else o.Div(extent, _width_and_height(graph, features, dtype))
    centres = o.Mul(o.Add(_cells(graph, features, dtype), op.attr("offset")), step)
    boxes = around(graph, o.Unsqueeze(centres, [2]), graph.constant(_prior_sizes(op), dtype))
    boxes = o.Div(boxes, o.Concat(extent, extent, axis=0))
    variances = o.Expand(graph.constant(op.attr("variances"), dtype), o.Shape(boxes))
    return o.Min(o.Max(boxes, 0), 1) if op.attr("clip") else boxes, variances


@mapper("box_coder")
def box_coder(graph: Graph, op: Op) -> ir.Value:
    o = graph.op
    priors, targets = op.input(0), op.input(2)
    offset, listed = int(not op.attr("box_normalized")), op.attr("variance")
    variances = op.optional(1) or graph.constant([listed or [1] * 4], priors.dtype)
    by_row = op.choice("axis", {0: False, 1: True})
    if op.choice("code_type", {"encode_center_size": False, "decode_center_size": True}):
        if by_row:
            priors, variances = o.Unsqueeze(priors, [1]), o.Unsqueeze(variances, [1])
        return decoded(graph, priors, o.Mul(variances, targets), offset)
    targets = o.Unsqueeze(targets, [1])
    centre, size = centre_and_size(graph, priors, offset)
    # Paddle leaves the offset out of a target's centre.
    shift = o.Div(o.Sub(centre_and_size(graph, targets, 0)[0], centre), size)
    growth = o.Log(o.Abs(o.Div(centre_and_size(graph, targets, offset)[1], size)))
    return o.Div(o.Concat(shift, growth, axis=-1), variances)
