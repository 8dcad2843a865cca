"""Types and shapes of a node's outputs, by onnx's own inference."""

import onnx
import onnx_ir as ir

from onnx_ops.graph.values import LARGEST_SHAPE_TENSOR


def infer_outputs(node: ir.Node, schema: onnx.defs.OpSchema) -> None:
    """Set the types and shapes of a standard node's outputs, and reject an invalid node."""
    # Values have no names yet, so the node is described by position.
    proto = onnx.NodeProto(op_type=node.op_type)
    types, contents = {}, {}
    for position, value in enumerate(node.inputs):
        name = "" if value is None else f"input_{position}"
        proto.input.append(name)
        if value is None:
            continue
        # Any input type gives these two the same output.
        if value.type is None and node.op_type not in ("Cast", "Shape"):
            return
        types[name] = ir.serde.serialize_type(value.type or ir.TensorType(ir.DataType.FLOAT))
        if value.shape is not None:
            ir.serde.serialize_shape_into(types[name], value.shape)
        tensor = None if value.is_graph_input() else value.const_value
        if tensor is not None and tensor.size <= LARGEST_SHAPE_TENSOR:
            contents[name] = ir.serde.serialize_tensor(tensor)
    proto.output.extend(f"output_{position}" for position in range(len(node.outputs)))
    proto.attribute.extend(map(ir.serde.serialize_attribute, node.attributes.values()))
    try:
        inferred = onnx.shape_inference.infer_node_outputs(schema, proto, types, contents)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ValueError(f"{node.op_type}: {error}") from None
    for name, value in zip(proto.output, node.outputs, strict=True):
        if name in inferred:
            value.type = ir.serde.deserialize_type_proto_for_type(inferred[name])
            value.shape = ir.serde.deserialize_type_proto_for_shape(inferred[name])
