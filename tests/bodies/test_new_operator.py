"""A schema and a body are all that the passes need of an operator, float attributes included."""

import numpy as np
import pytest
from onnx_ir import AttributeType

from onnx_ops.graph.schema import Attribute, Port, Schema, types_named
from onnx_ops.operators import body, catalog
from tests.backends import feeds_of, model_of
from tests.bodies.runtimes import check, run_reference, run_stock

SCALE = Schema(
    "ScaleAndShift",
    (Port("x", "T", rows="same"),),
    (Port("y", "T", rows="same"),),
    {"T": types_named("FLOAT DOUBLE")},
    {"scale": Attribute(AttributeType.FLOAT, 0.5), "shifts": Attribute(AttributeType.FLOATS)},
    shared=True,
)


@pytest.fixture(autouse=True)
def declared(monkeypatch):
    def write(body, x):
        scale, shifts = (body.cast_like(body.attribute(name), x) for name in ("scale", "shifts"))
        return [body.op.Add(body.op.Mul(x, scale), shifts)]

    monkeypatch.setitem(body.DECLARED, SCALE.name, (SCALE, write))
    monkeypatch.setitem(catalog.SCHEMAS, SCALE.name, SCALE)


def scaled(graph, x, **attributes):
    return graph.custom(SCALE, [x], [[None, 2]], **attributes)[0]


@pytest.mark.parametrize("target", ["cpu", "standard"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_attributes_reach_a_body(target, dtype):
    def network(graph, x):
        return scaled(graph, x, shifts=[1, 0.25]), scaled(graph, x, scale=-3, shifts=[0.0])

    x = np.array([[2, 4]], dtype)
    check(model := model_of(network, x, target=target))
    for run in run_stock, run_reference:
        assert [y.tolist() for y in run(model, feeds_of(x))] == [[[2, 2.25]], [[-6, -12]]]


def test_equal_nodes_of_a_shared_operator_merge():
    def network(graph, x):
        settings = {"shifts": [1.5]}, {"shifts": [1.5], "scale": 0.5}, {"shifts": [2.5]}
        return graph.op.Sum(*(scaled(graph, x, **each) for each in settings))

    model = model_of(network, np.ones((1, 2), np.float32))
    assert [node.op_type for node in model.graph.node] == [SCALE.name, SCALE.name, "Sum"]
