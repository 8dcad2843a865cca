"""Gathering and scattering by index or mask."""

import functools

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.scattering import scatter_along, scatter_at, scatter_reduce
from onnx_ops.graph.sizes import vector
from onnx_ops.graph.tensors import arange, cast, fill
from onnx_ops.graph.values import rank, static_size

_INT64 = ir.DataType.INT64


def _without_unit_column(graph: Graph, index: ir.Value) -> ir.Value:
    return graph.op.Squeeze(index, [1]) if rank(index) == 2 else index


@mapper("gather")
def gather(graph: Graph, op: Op) -> ir.Value:
    index = _without_unit_column(graph, op.input(1))
    return graph.op.Gather(op.input(0), index, axis=op.scalar(2))


@mapper("index_select")
def index_select(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Gather(op.input(0), vector(graph, op.input(1)), axis=op.attr("axis"))


@mapper("gather_nd")
def gather_nd(graph: Graph, op: Op) -> ir.Value:
    x, index = op.input(0), cast(graph, op.input(1), _INT64)
    if static_size(index, -1) == 1:
        return graph.op.Gather(x, graph.op.Squeeze(index, [-1]))
    return graph.op.GatherND(x, index)


@mapper("take_along_axis", "index_sample")
def take_along_axis(graph: Graph, op: Op) -> ir.Value:
    axis = 1 if op.name == "index_sample" else op.attr("axis")
    return graph.op.GatherElements(*op.inputs(), axis=axis)


@mapper("embedding")
def embedding(graph: Graph, op: Op) -> ir.Value:
    op.ignore("sparse")  # The kind of gradient.
    index, table, padding = op.input(0), op.input(1), op.attr("padding_idx")
    index = cast(graph, index, _INT64)
    rows = graph.op.Gather(table, index)
    if padding == -1:
        return rows
    return graph.op.Where(graph.op.Unsqueeze(graph.op.Equal(index, padding), [-1]), 0, rows)


@mapper("one_hot")
def one_hot(graph: Graph, op: Op) -> ir.Value:
    index = graph.op.Unsqueeze(cast(graph, op.input(0), _INT64), [-1])
    return cast(graph, graph.op.Equal(index, arange(graph, op.input(1))), op.dtype())


def _true_positions(graph: Graph, x: ir.Value) -> ir.Value:
    found = graph.op.NonZero(cast(graph, x, ir.DataType.BOOL))
    found.shape = ir.Shape([rank(x), None])
    return graph.op.Transpose(found)


@mapper("nonzero")
def nonzero(graph: Graph, op: Op) -> ir.Value:
    if rank(op.input(0)) == 0:
        op.refuse("its input is a scalar")
    return _true_positions(graph, op.input(0))


@mapper("masked_select")
def masked_select(graph: Graph, op: Op) -> ir.Value:
    x, mask = op.inputs()
    x = graph.op.Expand(x, graph.op.Shape(mask))
    mask = graph.op.Expand(mask, graph.op.Shape(x))
    return graph.op.Compress(graph.op.Reshape(x, [-1]), graph.op.Reshape(mask, [-1]))


@mapper("scatter")
def scatter(graph: Graph, op: Op) -> ir.Value:
    x, index, updates = (
        op.input(0),
        vector(graph, _without_unit_column(graph, op.input(1))),
        op.input(2),
    )
    if rank(updates) < rank(x):
        updates = graph.op.Unsqueeze(updates, [0])
    updates = graph.op.Slice(updates, [0], graph.op.Shape(index))
    if op.attr("overwrite"):
        return scatter_along(graph, x, 0, index, updates)
    cleared = scatter_along(graph, x, 0, index, fill(graph, graph.op.Shape(updates), 0, x.dtype))
    return scatter_along(graph, cleared, 0, index, updates, "add")


@mapper("index_add")
def index_add(graph: Graph, op: Op) -> ir.Value:
    x, index, updates = op.inputs()
    return scatter_along(graph, x, op.attr("axis"), index, updates, "add")


@mapper("scatter_nd_add")
def scatter_nd_add(graph: Graph, op: Op) -> ir.Value:
    return scatter_at(graph, op.input(0), op.input(1), op.input(2), "add")


@mapper("index_put")
def index_put(graph: Graph, op: Op) -> ir.Value:
    o, (x, indices, updates) = graph.op, op.inputs()
    coordinates: list[ir.Value] = []
    for index in indices:
        if index.dtype == ir.DataType.BOOL:
            found = _true_positions(graph, index)
            coordinates += (o.Gather(found, axis, axis=1) for axis in range(rank(index)))
        else:
            coordinates.append(cast(graph, index, _INT64))
    sizes = o.Shape(functools.reduce(o.Add, coordinates))
    places = o.Concat(*(o.Unsqueeze(o.Expand(each, sizes), [-1]) for each in coordinates), axis=-1)
    updates = o.Expand(updates, vector(graph, [sizes, o.Shape(x, start=len(coordinates))]))
    return scatter_at(graph, x, places, updates, "add" if op.attr("accumulate") else None)


@mapper("put_along_axis")
def put_along_axis(graph: Graph, op: Op) -> ir.Value:
    x, index, values = op.inputs()
    kinds = {
        "assign": None,
        "add": "add",
        "mul": "mul",
        "multiply": "mul",
        "amin": "min",
        "amax": "max",
        "mean": "mean",
    }
    reduction, axis = op.choice("reduce", kinds), op.attr("axis")
    return scatter_reduce(graph, x, axis, index, values, reduction, op.attr("include_self"))
