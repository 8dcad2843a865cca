"""Geometry of boxes, whose last axis is (x1, y1, x2, y2).

`offset` is 1 where a box includes its far corner's pixel, and 0 where it does not.
"""

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import cast, count, numbered, part


def corners(graph: Graph, boxes: ir.Value) -> tuple[ir.Value, ir.Value]:
    return part(graph, boxes, 0, 2), part(graph, boxes, 2, 4)


def centre_and_size(graph: Graph, boxes: ir.Value, offset: int) -> tuple[ir.Value, ir.Value]:
    near, far = corners(graph, boxes)
    size = graph.op.Add(graph.op.Sub(far, near), offset)
    return graph.op.Add(near, graph.op.Div(size, 2)), size


def around(graph: Graph, centre: ir.Value, size: ir.Value, offset: int = 0) -> ir.Value:
    """Return the boxes with these centres and sizes."""
    o = graph.op
    half = o.Div(size, 2)
    return o.Concat(o.Sub(centre, half), o.Sub(o.Add(centre, half), offset), axis=-1)


def decoded(
    graph: Graph, priors: ir.Value, deltas: ir.Value, offset: int, most_growth: float = np.inf
) -> ir.Value:
    """Move and scale `priors` by `deltas`: shifts in units of their size, and log factors."""
    o = graph.op
    centre, size = centre_and_size(graph, priors, offset)
    shift, growth = corners(graph, deltas)
    growth = growth if most_growth == np.inf else o.Min(growth, most_growth)
    return around(graph, o.Add(o.Mul(shift, size), centre), o.Mul(o.Exp(growth), size), offset)


def _edges(graph: Graph, boxes: ir.Value) -> list[ir.Value]:
    return [graph.op.Gather(boxes, edge, axis=-1) for edge in range(4)]


def area(graph: Graph, boxes: ir.Value, offset: int) -> ir.Value:
    """Return the areas, which are 0 for a box turned inside out."""
    o = graph.op
    x1, y1, x2, y2 = _edges(graph, boxes)
    product = o.Mul(o.Add(o.Sub(x2, x1), offset), o.Add(o.Sub(y2, y1), offset))
    return o.Where(o.Or(o.Less(x2, x1), o.Less(y2, y1)), 0, product)


def intersection(graph: Graph, a: ir.Value, b: ir.Value, offset: int) -> tuple[ir.Value, ...]:
    """Return where boxes are apart, and the areas of intersection and union of the others."""
    o = graph.op
    edges_a, edges_b = _edges(graph, a), _edges(graph, b)
    apart, sides = [], []
    for axis in range(2):
        (near_a, far_a), (near_b, far_b) = edges_a[axis::2], edges_b[axis::2]
        apart.append(o.Or(o.Greater(near_b, far_a), o.Less(far_b, near_a)))
        side = o.Sub(o.Min(far_a, far_b), o.Max(near_a, near_b))
        sides.append(o.Add(side, offset) if offset else side)
    common = o.Mul(*sides)
    union = o.Sub(o.Add(area(graph, a, offset), area(graph, b, offset)), common)
    return o.Or(*apart), common, union


def overlap(graph: Graph, a: ir.Value, b: ir.Value, offset: int) -> ir.Value:
    """Return the intersection over union. It is NaN for two boxes of no area that touch."""
    apart, common, union = intersection(graph, a, b, offset)
    return graph.op.Where(apart, 0, graph.op.Div(common, union))


def image_of_each(graph: Graph, boxes: ir.Value, boxes_per_image: ir.Value) -> ir.Value:
    """Return the image that each row of `boxes` belongs to."""
    ends = graph.op.CumSum(cast(graph, boxes_per_image, ir.DataType.INT64), 0)
    rows = graph.op.Unsqueeze(numbered(graph, boxes, 0), [1])
    return count(graph, graph.op.GreaterOrEqual(rows, ends), [1])
