"""Moves a model to another opset, one node at a time.

onnx's version converter does most nodes. Given a whole model, it would drop functions and metadata,
copy the weights, and stop at the first node that it cannot do.
"""

import functools
import re

import onnx
import onnx.version_converter
import onnx_ir as ir

from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.onnx.upgrades import upgrade_for
from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.targets import IR_VERSION

# Later versions of these only allow more types.
_STABLE_SINCE = {"Constant": 1, "If": 1, "Loop": 1, "Scan": 9}
# onnxruntime runs these in the standard domain at any opset, and its optimiser writes them.
_RUNTIME_OPERATORS = {"LayerNormalization", "SimplifiedLayerNormalization"}
# Before this, onnx's converter needs sizes to tell how a node broadcasts.
_NUMPY_BROADCASTING = 8


def change_opset(model: ir.Model, target: int) -> None:
    source = model.opset_imports[""]
    if source == target:
        return
    refusals = {}
    for node in list(model.graph.all_nodes()):
        try:
            if node.domain == "":
                _change_node(node, source, target)
        except ValueError as error:
            refusals[node.op_type] = f"no way from opset {source} to {target}: {error}"
    if refusals:
        raise UnsupportedOpsError(refusals)
    model.opset_imports[""] = target
    model.ir_version = max(model.ir_version, IR_VERSION)


def _change_node(node: ir.Node, source: int, target: int) -> None:
    op_type = node.op_type
    if not onnx.defs.has(op_type, source):
        if op_type not in _RUNTIME_OPERATORS:
            raise ValueError(f"opset {source} has no such operator")
        return
    if not onnx.defs.has(op_type, target):
        raise ValueError(f"opset {target} has no such operator")
    old, new = (onnx.defs.get_schema(op_type, opset).since_version for opset in (source, target))
    if old == new or old >= _STABLE_SINCE.get(op_type, source + 1):
        return
    graph = Graph(target)
    upgrade = upgrade_for(node, old, new)
    outputs = [upgrade(graph, node)] if upgrade else _by_onnx(graph, node, source)
    if outputs:
        replace_node(node, graph, outputs)


def _by_onnx(graph: Graph, node: ir.Node, source: int) -> list[ir.Value]:
    """Build what onnx's converter makes of a node. Build nothing if that is the same node."""
    converted = _convert(_alone(node, source), graph.opset)
    if converted is None:
        return []
    values = {f"input_{index}": value for index, value in enumerate(node.inputs)}
    for tensor in converted.initializer:
        values[tensor.name] = graph.constant(onnx.numpy_helper.to_array(tensor))
    for proto in converted.node:
        inputs = [values.get(name) for name in proto.input]
        attributes = [ir.serde.deserialize_attribute(_copy(a)) for a in proto.attribute]
        new = ir.Node("", proto.op_type, inputs, attributes, num_outputs=len(proto.output))
        graph.nodes.append(new)
        values.update(zip(proto.output, new.outputs, strict=True))
    return [value for output in converted.output if (value := values[output.name])]


def _copy(attribute: onnx.AttributeProto) -> onnx.AttributeProto:
    return onnx.AttributeProto.FromString(attribute.SerializeToString())


def _alone(node: ir.Node, opset: int) -> bytes:
    """Return a model of one node, with nothing in it that tells like nodes apart."""
    model = onnx.ModelProto(ir_version=IR_VERSION)
    model.opset_import.add(version=opset)
    proto = model.graph.node.add(op_type=node.op_type)
    proto.attribute.extend(map(ir.serde.serialize_attribute, node.attributes.values()))
    for index, value in enumerate(node.inputs):
        proto.input.append("" if value is None else f"input_{index}")
        if value is None:
            continue
        described = model.graph.input.add(name=proto.input[-1]).type
        ir.serde.serialize_type_into(described, value.type or ir.TensorType(ir.DataType.UNDEFINED))
        if value.shape is not None:
            sized = opset < _NUMPY_BROADCASTING
            shape = value.shape if sized else ir.Shape([None] * len(value.shape))
            ir.serde.serialize_shape_into(described, shape)
    for index in range(len(node.outputs)):
        proto.output.append(model.graph.output.add(name=f"output_{index}").name)
    return model.SerializeToString()


@functools.lru_cache(maxsize=4096)
def _convert(serialized: bytes, target: int) -> onnx.GraphProto | None:
    model = onnx.ModelProto.FromString(serialized)
    context = onnx.checker.C.CheckerContext()
    context.ir_version = IR_VERSION
    try:
        # The converter trusts its input, so it gets only valid nodes.
        context.opset_imports = {"": model.opset_import[0].version}
        onnx.checker.check_node(model.graph.node[0], context)
        graph = onnx.version_converter.convert_version(model, target).graph
        context.opset_imports = {"": target}
        for node in graph.node:
            onnx.checker.check_node(node, context)
    except (
        RuntimeError,
        onnx.version_converter.ConvertError,
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise ValueError(re.sub(r"^.*` failed: ", "", str(error).splitlines()[0])) from None
    return None if graph.node == model.graph.node else graph
