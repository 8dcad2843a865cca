"""One model, written in ONNX's text form, by every route that takes standard nodes."""

import onnx
import onnx_ir as ir

import onnx_ops
from onnx_ops.converters import from_onnx
from onnx_ops.graph.editing import attributes_of


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {text}')


def converted(source, **options):
    options["opset"] = source.opset_import[0].version
    model = from_onnx(source, **options)
    assert from_onnx(model, **options) == model
    return model


def built(source, **options):
    """Make the same nodes with a `Graph`."""
    graph, given = onnx_ops.Graph(source.opset_import[0].version), ir.from_proto(source).graph
    values = {x: graph.input(x.name, x.dtype, x.shape and list(x.shape)) for x in given.inputs}
    values |= {x: graph.constant(x.const_value.numpy()) for x in given.initializers.values()}
    for node in given:
        inputs = map(values.get, node.inputs)
        graph.standard(node.op_type, *inputs, outputs=len(node.outputs), **attributes_of(node))
        values.update(zip(node.outputs, graph.nodes[-1].outputs, strict=True))
    return graph.build({x.name: values[x] for x in given.outputs}, **options)


def in_a_function(source, **options):
    """Convert a model that calls a function of the same nodes."""
    model, graph = onnx.ModelProto(), source.graph
    model.CopyFrom(source)
    inputs = [x.name for x in (*graph.input, *graph.initializer)]
    outputs = [x.name for x in graph.output]
    model.functions.append(
        onnx.helper.make_function("mine", "F", inputs, outputs, graph.node, source.opset_import)
    )
    model.opset_import.add(domain="mine", version=1)
    del model.graph.node[:]
    model.graph.node.append(onnx.helper.make_node("F", inputs, outputs, domain="mine"))
    return converted(model, **options)
