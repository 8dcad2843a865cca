"""Sampling at the points of a grid."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.values import rank


@mapper("grid_sample")
def grid_sample(graph: Graph, op: Op) -> ir.Value:
    x, grid = op.inputs()
    if rank(x) != 4 and graph.opset < 20:
        op.refuse("sampling a volume needs opset 20 or later")
    if (op.attr("mode"), op.attr("padding_mode")) == ("nearest", "reflection"):
        # Paddle reflects a point and then rounds it. onnxruntime's other order breaks ties apart.
        turns = graph.op.Floor(graph.op.Div(graph.op.Add(grid, 1), 4))
        grid = graph.op.Sub(grid, graph.op.Mul(turns, 4))
        grid = graph.op.Where(graph.op.Greater(grid, 1), graph.op.Sub(2, grid), grid)
    modes = {"bilinear": "linear" if graph.opset >= 20 else "bilinear", "nearest": "nearest"}
    return graph.op.GridSample(
        x,
        grid,
        mode=op.choice("mode", modes),
        align_corners=int(op.attr("align_corners")),
        padding_mode=op.choice("padding_mode", {n: n for n in ("zeros", "border", "reflection")}),
    )


@mapper("affine_grid")
def affine_grid(graph: Graph, op: Op) -> ir.Value:
    if graph.opset < 20:
        op.refuse("it needs opset 20 or later")
    shape = vector(graph, op.input(1))
    return graph.op.AffineGrid(op.input(0), shape, align_corners=int(op.attr("align_corners")))
