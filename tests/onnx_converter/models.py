"""Small ONNX models written as text, and ways to run them."""

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime

from tests.backends import Backend


def parse(graph, opset=21, ir_version=8, imports=""):
    header = f'<ir_version: {ir_version}, opset_import: ["" : {opset}{imports}]>'
    return onnx.parser.parse_model(f"{header}\n{graph}")


def operators(model):
    return [node.op_type for node in ir.from_proto(model).graph.all_nodes()]


def random_feeds(model, **sizes):
    """Inputs for a model, given the size of each named dimension."""
    rng = np.random.default_rng(0)
    return {
        value.name: rng.uniform(-9, 9, [sizes.get(str(dim), dim) for dim in value.shape]).astype(
            value.dtype.numpy()
        )
        for value in ir.from_proto(model).graph.inputs
        if not value.is_initializer()
    }


def run_stock(model, feeds):
    session = onnxruntime.InferenceSession(model.SerializeToString(), Backend().options(1))
    return session.run(None, feeds)


def assert_same_results(source, converted, feeds):
    results = Backend().session(converted, 1).run(None, feeds)
    for result, expected in zip(results, run_stock(source, feeds), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)
