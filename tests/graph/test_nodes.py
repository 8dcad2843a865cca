import numpy as np
import onnx
import pytest

import onnx_ops
from onnx_ops.operators.mode.schema import MODE
from tests.backends import Backend


def test_shapes_are_known_as_soon_as_a_node_is_added():
    graph = onnx_ops.Graph()
    x = graph.input("x", "float32", ["batch", 3, -1])
    assert str(graph.op.Unsqueeze(graph.op.Transpose(x, perm=[1, 0, 2]), [0]).shape) == (
        "[1,3,batch,None]"
    )


def test_constants_take_the_type_of_their_partner_and_keep_their_sign():
    x = np.ones(1, np.float16)
    up, down = Backend().run(lambda g, x: (g.op.Div(x, 0.0), g.op.Div(x, -0.0)), x)
    assert (up.dtype, up[0], down[0]) == (np.float16, np.inf, -np.inf)


def test_an_input_a_constant_or_one_value_twice_can_be_an_output():
    def outputs(graph, x):
        y = graph.op.Neg(x)
        return x, graph.constant([7]), y, y

    results = Backend().run(outputs, np.ones(1, np.float32))
    assert [result.item() for result in results] == [1, 7, -1, -1]


def test_versions_are_those_that_the_oldest_runtime_accepts():
    graph = onnx_ops.Graph()
    model = graph.build({"y": graph.op.Neg(graph.input("x", "float32", [1]))})
    onnx.checker.check_model(model, full_check=True)
    assert model.ir_version == 10
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 21)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda g, x: g.op.Rleu(x), "no operator Rleu"),
        (lambda g, x: g.op.Softmax(x, axes=1), r"Softmax: unknown attributes \['axes'\]"),
        (lambda g, x: g.op.Transpose(x, perm=[0, 5]), "Transpose"),
        (lambda g, x: g.custom(MODE, [x], [None], keepdim=1), "Mode: unknown attributes"),
        (lambda g, x: g.input("x", "int32", []), "already has an input named 'x'"),
        (lambda g, x: g.build({"x": g.op.Neg(x)}), "share a name with an input"),
        (lambda g, x: g.build({"y": x}, target="gpu"), "unknown target 'gpu'"),
        (lambda g, x: onnx_ops.Graph(opset=11), "opset 11 is not supported"),
    ],
)
def test_mistakes_are_named(mistake, message):
    graph = onnx_ops.Graph()
    with pytest.raises(ValueError, match=message):
        mistake(graph, graph.input("x", "float32", [2, 3]))
