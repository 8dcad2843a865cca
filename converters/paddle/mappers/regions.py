"""Sampling a feature map at regions or at learned offsets."""

import math
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.boxes import area, image_of_each
from onnx_ops.graph.sizes import size_of, vector
from onnx_ops.graph.tensors import cast, count, numbered
from onnx_ops.graph.values import static_size


def _boxes_per_image(op: Op, position: int) -> ir.Value:
    return op.optional(position) or op.refuse("it needs the number of boxes in each image")


@mapper("roi_align")
def roi_align(graph: Graph, op: Op) -> ir.Value:
    x, boxes = op.input(0), op.input(1)
    return graph.op.RoiAlign(
        x,
        boxes,
        image_of_each(graph, boxes, _boxes_per_image(op, 2)),
        coordinate_transformation_mode="half_pixel" if op.attr("aligned") else "output_half_pixel",
        output_height=op.attr("pooled_height"),
        output_width=op.attr("pooled_width"),
        sampling_ratio=max(op.attr("sampling_ratio"), 0),
        spatial_scale=op.attr("spatial_scale"),
    )


@mapper("roi_pool")
def roi_pool(graph: Graph, op: Op) -> ir.Value:
    x, boxes = op.input(0), op.input(1)
    images = cast(graph, image_of_each(graph, boxes, _boxes_per_image(op, 2)), boxes.dtype)
    return graph.op.MaxRoiPool(
        x,
        graph.op.Concat(graph.op.Unsqueeze(images, [1]), boxes, axis=1),
        pooled_shape=[op.attr("pooled_height"), op.attr("pooled_width")],
        spatial_scale=op.attr("spatial_scale"),
    )


@mapper("distribute_fpn_proposals")
def distribute_fpn_proposals(graph: Graph, op: Op) -> tuple[Any, ...]:
    o = graph.op
    boxes, boxes_per_image = op.input(0), _boxes_per_image(op, 1)
    lowest, highest = op.attr("min_level"), op.attr("max_level")
    if len(op.output_types[0].items) != highest - lowest + 1:
        op.refuse(f"its outputs do not fit levels {lowest} to {highest}")
    side = o.Sqrt(area(graph, boxes, int(op.attr("pixel_offset"))))
    ratio = o.Add(o.Div(side, op.attr("refer_scale")), 1e-6)
    # Comparing with powers of two is exact, where a logarithm would round at the borders.
    borders = 2.0 ** (np.arange(lowest, highest) + 1 - op.attr("refer_level"))
    levels = count(graph, o.GreaterOrEqual(o.Unsqueeze(ratio, [1]), borders), [1])
    images = o.Unsqueeze(numbered(graph, boxes_per_image, 0), [1])
    in_image = o.Equal(image_of_each(graph, boxes, boxes_per_image), images)
    masks = [o.Equal(levels, level) for level in range(highest - lowest + 1)]
    steps = numbered(graph, boxes, 0)
    rows = [o.Compress(steps, mask, axis=0) for mask in masks]
    restore = o.Unsqueeze(o.ScatterElements(steps, o.Concat(*rows, axis=0), steps), [1])
    counts = [count(graph, o.And(in_image, mask), [1]) for mask in masks]
    return (
        [o.Gather(boxes, each) for each in rows],
        [cast(graph, each, ir.DataType.INT32) for each in counts],
        cast(graph, restore, ir.DataType.INT32),
    )


@mapper("deformable_conv")
def deformable_conv(graph: Graph, op: Op) -> ir.Value:
    """Samples every tap, then mixes them. Older onnxruntimes have no `DeformConv`."""
    o = graph.op
    x, offsets, weight, mask = op.input(0), op.input(1), op.input(2), op.optional(3)
    op.ignore("im2col_step")  # How many images Paddle works on at a time.
    groups, offset_groups = op.attr("groups"), op.attr("deformable_groups")
    filters, group_channels, *kernel = (
        static_size(weight, axis) or op.refuse("its weight needs a fixed shape")
        for axis in range(4)
    )
    taps, channels = math.prod(kernel), groups * group_channels
    height, width = size_of(graph, offsets, 2), size_of(graph, offsets, 3)
    offsets = o.Reshape(offsets, vector(graph, [-1, taps, 2, height, width]))

    # GridSample wants (x, y), scaled so that the map spans -1 to 1.
    coordinates = []
    for axis in (1, 0):
        stride, pad, dilation = (op.attr(n)[axis] for n in ("strides", "paddings", "dilations"))
        under_tap = np.indices(kernel)[axis].reshape(-1, 1, 1) * dilation - pad
        windows = o.Unsqueeze(numbered(graph, offsets, 3 + axis), [1 - axis])
        centres = o.Add(cast(graph, o.Add(o.Mul(windows, stride), under_tap), x.dtype), 0.5)
        moved = o.Add(centres, o.Gather(offsets, axis, axis=2))
        scaled = o.Div(o.Mul(moved, 2), cast(graph, size_of(graph, x, 2 + axis), x.dtype))
        coordinates.append(o.Reshape(o.Sub(scaled, 1), [0, taps, -1, 1]))
    planes = o.Reshape(x, vector(graph, [-1, channels // offset_groups, o.Shape(x, start=2)]))
    samples = o.GridSample(planes, o.Concat(*coordinates, axis=3), align_corners=0)
    if mask is not None:
        samples = o.Mul(
            samples, o.Reshape(mask, vector(graph, [-1, 1, taps, o.Mul(height, width)]))
        )
    samples = o.Reshape(samples, vector(graph, [-1, channels * taps, height, width]))
    return o.Conv(samples, o.Reshape(weight, [filters, -1, 1, 1]), group=groups)
