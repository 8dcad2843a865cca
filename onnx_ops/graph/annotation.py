"""Works out the types and shapes that a file leaves out, while a rewrite needs them."""

import contextlib
from collections.abc import Iterator

import onnx
import onnx_ir as ir

from onnx_ops.graph.inference import infer_outputs
from onnx_ops.graph.shape_arithmetic import Contents, follow, reshaped
from onnx_ops.graph.symbolic import monomials_of
from onnx_ops.graph.values import common_shape, without_negatives


@contextlib.contextmanager
def annotated(model: ir.Model) -> Iterator[Contents]:
    """Describe every value that can be, and yield the contents of those that hold shapes.

    Afterwards the model's own values are as the file declared them.
    """
    values = [value for graph in model.graphs() for value in graph.inputs]
    values += (value for node in model.graph.all_nodes() for value in node.outputs)
    declared = [(value, value.type, value.shape) for value in values]
    signature = [value.shape for value in model.graph.outputs]
    for value in values:
        value.shape = value.shape and ir.Shape(without_negatives(value.shape))
    contents: Contents = {}
    _annotate(model.graph, model.opset_imports[""], contents)
    yield contents
    for value, value_type, shape in declared:
        value.type, value.shape = value_type, shape
    for value, shape in zip(model.graph.outputs, signature, strict=True):
        value.shape = value.shape if shape is None else shape


def forget_sizes(model: ir.Model) -> None:
    """Drop the inner sizes that a file declares. They go stale when inputs are made dynamic."""
    values = [x for node in model.graph.all_nodes() if not node.domain for x in node.outputs]
    for value in values + [x for graph in model.graph.subgraphs() for x in graph.inputs]:
        if value.shape and value not in model.graph.outputs:
            value.shape = ir.Shape([None] * len(value.shape))


def _annotate(graph: ir.Graph, opset: int, contents: Contents) -> None:
    for node in graph:
        subgraphs = [a.value for a in node.attributes.values() if a.type == ir.AttributeType.GRAPH]
        for subgraph in subgraphs:
            _annotate(subgraph, opset, contents)
        if node.domain or not node.outputs or not onnx.defs.has(node.op_type, opset):
            continue
        declared = [(value.type, value.shape) for value in node.outputs]
        if node.op_type == "Constant" and "sparse_value" not in node.attributes:
            _describe_constant(node.outputs[0])
        elif node.op_type == "If" and subgraphs:
            sides = (branch.outputs for branch in subgraphs)
            for value, *results in zip(node.outputs, *sides, strict=False):
                value.type, value.shape = results[0].type, common_shape(results[0], results[-1])
        elif node.op_type in ("Loop", "Scan") and subgraphs:
            for value, result in zip(node.outputs[::-1], subgraphs[0].outputs[::-1], strict=False):
                value.type = result.type
        elif not subgraphs and not all(t and s and s.is_static() for t, s in declared):
            # A node that onnx rejects stays undescribed: runtimes accept more than it does.
            with contextlib.suppress(ValueError):
                infer_outputs(node, onnx.defs.get_schema(node.op_type, opset))
            if node.op_type == "Reshape":
                _describe_reshape(node, contents)
        for value, (value_type, shape) in zip(node.outputs, declared, strict=True):
            value.type, value.shape = value_type or value.type, _merge(shape, value.shape)
        follow(node, contents)


def _describe_constant(value: ir.Value) -> None:
    tensor = value.const_value = ir.convenience.get_const_tensor(value)
    if tensor is not None:
        value.type, value.shape = ir.TensorType(tensor.dtype), ir.Shape(tensor.shape.numpy())


def _describe_reshape(node: ir.Node, contents: Contents) -> None:
    x, y = node.inputs[0], node.outputs[0]
    sizes = None if x is None else reshaped(node, monomials_of(x), contents)
    if sizes is not None:
        y.shape = _merge(y.shape, ir.Shape([size.number for size in sizes]))


def _merge(first: ir.Shape | None, second: ir.Shape | None) -> ir.Shape | None:
    """Take the better known of each pair of dimensions, and the first's where they disagree."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first

    def knowledge(dim: int | ir.SymbolicDim) -> int:
        return 2 if isinstance(dim, int) else dim.value is not None

    return ir.Shape([max(pair, key=knowledge) for pair in zip(first, second, strict=True)])
