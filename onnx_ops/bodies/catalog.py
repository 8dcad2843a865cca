"""The body of each operator, as a function or as the nodes for one use."""

import functools
from collections.abc import Callable, Sequence

import onnx
import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops import schemas
from onnx_ops.bodies import (
    mode,
    neighbors,
    pixel_shuffle,
    sparse_conv,
    sparse_layout,
    sparse_pooling,
)
from onnx_ops.bodies.body import Body
from onnx_ops.passes.name_values import name_values
from onnx_ops.targets import IR_VERSION, OPSETS

Writer = Callable[..., Sequence[ir.Value]]

WRITERS: dict[str, Writer] = {
    schemas.MODE.name: mode.mode,
    schemas.PIXEL_SHUFFLE.name: pixel_shuffle.pixel_shuffle,
    schemas.PIXEL_UNSHUFFLE.name: pixel_shuffle.pixel_unshuffle,
    schemas.SPARSE_MAX_POOL_3D.name: sparse_pooling.sparse_max_pool3d,
    schemas.SUBMANIFOLD_NEIGHBORS.name: neighbors.submanifold_neighbors,
    schemas.STRIDED_NEIGHBORS.name: neighbors.strided_neighbors,
    schemas.INVERSE_NEIGHBORS.name: neighbors.inverse_neighbors,
    schemas.SPARSE_CONV.name: sparse_conv.sparse_conv,
    schemas.SPARSE_TO_DENSE.name: sparse_layout.sparse_to_dense,
    schemas.DENSE_TO_SPARSE.name: sparse_layout.dense_to_sparse,
    schemas.SPARSE_ADD.name: sparse_layout.sparse_add,
}
# These use one of ONNX's own operators for the nodes that it fits.
NATIVE_WRITERS: dict[str, Writer] = {
    schemas.PIXEL_SHUFFLE.name: pixel_shuffle.depth_to_space,
    schemas.PIXEL_UNSHUFFLE.name: pixel_shuffle.space_to_depth,
}


def function_of(operator: str, outputs: int, opset: int) -> ir.Function:
    """Return a new copy of the function that serves every node of an operator."""
    return ir.serde.deserialize_function(_function_proto(operator, outputs, opset))


@functools.cache
def _function_proto(operator: str, outputs: int, opset: int) -> onnx.FunctionProto:
    schema = schemas.SCHEMAS[operator]
    body = Body(schema, min(opset, OPSETS[-1]))
    # Any one of the allowed types will do to build with; the function keeps none.
    inputs = [body.input(port.name, schema.types[port.type][-1], None) for port in schema.inputs]
    graph = body.to_ir(WRITERS[operator](body, *inputs)[:outputs])
    graph.opset_imports[""] = opset
    for port, value in zip(schema.outputs, graph.outputs, strict=False):
        value.name = port.name
    model = ir.Model(graph, ir_version=IR_VERSION)
    common.RemoveUnusedNodesPass()(model)
    name_values(model)
    for node in graph.all_nodes():
        for value in node.outputs:
            value.type = value.shape = None
    attributes = [ir.Attr(name, a.type, a.default) for name, a in schema.attributes.items()]
    function = ir.Function(schemas.DOMAIN, operator, graph=graph, attributes=attributes)
    return ir.serde.serialize_function(function, create_value_info=False)
