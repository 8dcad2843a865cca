"""Tensor arrays, which a Python list becomes when a loop appends to it. They map to sequences."""

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import mapper
from onnx_ops.graph.control_flow import branch
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import as_scalar
from onnx_ops.graph.values import rank


def _described(sequence: ir.Value, dtype: ir.DataType, element_rank: int) -> ir.Value:
    """Give a sequence its elements' type and rank. Their sizes may differ."""
    sequence.type = ir.SequenceType(ir.TensorType(dtype))
    sequence.shape = ir.Shape([None] * element_rank)
    return sequence


@mapper("create_array")
def create(graph: Graph, op: Op) -> ir.Value:
    return _described(
        graph.op.SequenceEmpty(dtype=op.dtype()), op.dtype(), len(op.output_types[0].shape)
    )


@mapper("array_length")
def length(graph: Graph, op: Op) -> ir.Value:
    return graph.op.Unsqueeze(graph.op.SequenceLength(op.input(0)), [0])


@mapper("array_read", "slice_array_dense")
def read(graph: Graph, op: Op) -> ir.Value:
    return graph.op.SequenceAt(op.input(0), as_scalar(graph, op.input(1), ir.DataType.INT64))


@mapper("array_write_")
def write(graph: Graph, op: Op) -> ir.Value:
    o, (array, element, index) = graph.op, op.inputs()
    if rank(element) != rank(array):
        op.refuse("the tensors in an array must have one rank")
    index = as_scalar(graph, index, ir.DataType.INT64)

    def insert(into: ir.Value) -> list[ir.Value]:
        return [_described(o.SequenceInsert(into, element, index), element.dtype, rank(element))]

    exists = o.Less(index, o.SequenceLength(array))
    return branch(
        graph, exists, lambda: insert(o.SequenceErase(array, index)), lambda: insert(array)
    )[0]


@mapper("array_pop")
def pop(graph: Graph, op: Op) -> tuple[ir.Value, ir.Value]:
    array, index = op.input(0), op.attr("index")
    return _described(
        graph.op.SequenceErase(array, index), array.dtype, rank(array)
    ), graph.op.SequenceAt(array, index)


@mapper("array_to_tensor")
def join(graph: Graph, op: Op) -> ir.Value:
    stacks = int(op.attr("use_stack"))
    return graph.op.ConcatFromSequence(op.input(0), axis=op.attr("axis"), new_axis=stacks)
