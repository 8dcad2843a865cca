"""Refusals, users' mappers, and the form of the converted graph."""

import collections
import json

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from paddle import nn

from onnx_ops.converters import UnsupportedOpsError, from_paddle, register_paddle_mapper
from onnx_ops.converters.paddle import registry, run_source
from tests.paddle_converter.compare import assert_same, check, floats, ints, run_onnx, save, seeded

X = floats(2, 4, 6, 6, low=0.5)


@pytest.fixture(autouse=True)
def no_users_mappers(monkeypatch):
    monkeypatch.setattr(registry, "_users", {})


def reasons(path, **options):
    with pytest.raises(UnsupportedOpsError) as caught:
        from_paddle(path, **options)
    return caught.value.reasons


def edited(path, name, change):
    document = json.loads(path.read_bytes())
    for operation in document["program"]["regions"][0]["blocks"][0]["ops"]:
        if operation["#"] == f"1.{name}":
            change(operation)
    path.write_text(json.dumps(document))
    return path


def test_one_error_lists_every_op(tmp_path):
    path = save(lambda x: F.dropout(x.lgamma() + 1, 0.3, training=False).digamma(), [X], tmp_path)
    edited(path, "dropout", lambda op: op["A"][0]["AT"].update(D=False))
    found = reasons(path)
    assert found.keys() == {"lgamma", "dropout", "digamma"}
    assert "eval()" in found["dropout"]


def test_unknown_attribute_is_refused(tmp_path):
    extra = {"N": "max_value", "AT": {"#": "0.a_f32", "D": 6.0}}
    path = edited(save(F.relu, [X], tmp_path), "relu", lambda op: op["A"].append(extra))
    assert "max_value=6.0" in reasons(path)["relu"]


def test_unknown_input_is_refused(tmp_path):
    path = edited(save(F.relu, [X], tmp_path), "relu", lambda op: op["I"].append(op["I"][0]))
    assert "input 1" in reasons(path)["relu"]


def test_unknown_attribute_value_is_refused(tmp_path):
    path = save(nn.Conv2D(4, 4, 1), [X], tmp_path)
    path.write_text(path.read_text().replace("EXPLICIT", "CAUSAL"))
    assert "padding_algorithm='CAUSAL'" in reasons(path)["conv2d"]


@pytest.mark.parametrize(
    ("function", "name", "cause"),
    [
        (lambda x: x.squeeze(), "squeeze", "name the axes"),
        (lambda x: x.sum(x.argmax()), "sum", "must be a constant"),
        (lambda x: F.pad(x, [1, 1, 1, 1], "circular"), "pad3d", "opset 19"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(function, name, cause, tmp_path):
    assert cause in reasons(save(function, [X], tmp_path, dynamic=[0]), opset=18)[name]


def test_reading_an_unsupported_output_is_refused(tmp_path):
    path = save(lambda x: F.layer_norm(x, 6), [X], tmp_path)
    # The normalised tensor is value 2, and its mean is value 3.
    edited(path, "fetch", lambda op: op["I"][0].update({"%": 3}))
    assert "output 1" in reasons(path)["layer_norm"]


def test_overwriting_a_parameter_is_refused(tmp_path):
    path = save(nn.Linear(6, 6), [X], tmp_path)

    def into_the_bias(operation):
        operation["#"] = "1.add_"
        operation["I"].reverse()

    assert "overwrites a parameter" in reasons(edited(path, "add", into_the_bias))["add_"]


def test_in_place_op_changes_what_later_ops_read(tmp_path):
    def function(x):
        y = x * 2
        return y.tanh() + y

    path = edited(save(function, [X], tmp_path), "tanh", lambda op: op.update({"#": "1.tanh_"}))
    assert_same(run_onnx(from_paddle(path), [X]), [2 * np.tanh(2 * X)])


def test_users_mapper_adds_an_op():
    @register_paddle_mapper("squared_l2_norm")
    def squared_norm(graph, op):
        return graph.op.ReduceSumSquare(graph.op.Reshape(op.input(0), [-1]))

    check(paddle._C_ops.squared_l2_norm, X)


def test_users_mapper_replaces_ours_and_must_read_every_attribute(tmp_path):
    register_paddle_mapper("leaky_relu")(lambda graph, op: graph.op.Relu(op.input(0)))
    assert "negative_slope" in reasons(save(F.leaky_relu, [X], tmp_path))["leaky_relu"]


def test_mapper_with_the_wrong_result_type_is_refused(tmp_path):
    register_paddle_mapper("relu")(lambda graph, op: graph.op.IsNaN(op.input(0)))
    assert "Paddle declares FLOAT" in reasons(save(F.relu, [X], tmp_path))["relu"]


def test_decorator_without_names_says_how_to_use_it():
    with pytest.raises(TypeError, match="name the ops"):
        register_paddle_mapper(lambda graph, op: None)


def test_outputs_that_are_inputs_or_repeat(tmp_path):
    path = save(lambda x: (x, F.relu(x), F.relu(x)), [X - 1], tmp_path)
    edited(path, "fetch", lambda op: op["A"][0]["AT"].update(D="x0"))
    assert_same(run_onnx(from_paddle(path), [X - 1]), [X - 1, *[np.maximum(X - 1, 0)] * 2])


@pytest.mark.parametrize("dynamic", [[], [0, 2, 3]])
def test_ordinary_layers_are_one_node_each(dynamic, tmp_path):
    layers = [nn.Conv2D(4, 4, 3), nn.BatchNorm2D(4), nn.Hardswish(), nn.Dropout(), nn.Pad2D(1)]
    layers += [nn.Conv2DTranspose(4, 4, 2), nn.Upsample(scale_factor=2), nn.GELU(), nn.Flatten()]
    model = from_paddle(save(nn.Sequential(*layers), [X], tmp_path, dynamic))
    expected = "Conv BatchNormalization HardSwish Pad ConvTranspose Resize Gelu Flatten"
    assert [node.op_type for node in model.graph.node] == expected.split()


def test_convolution_with_two_readers_runs_once():
    def function(x, weight):
        y = F.conv2d(x, weight)
        return y + paddle.ones([1, 2, 1, 1]), y

    model = check(function, X, floats(2, 4, 1, 1), dynamic=[[0], []])
    assert collections.Counter(node.op_type for node in model.graph.node)["Conv"] == 1


@pytest.mark.parametrize(("target", "custom"), [("cpu", True), ("cuda", True), ("standard", False)])
def test_target_decides_on_custom_operators(target, custom):
    def function(x, labels):
        return F.pixel_shuffle(x, 2), paddle.mode(labels)

    model = check(function, X, ints(3, 9), dynamic=[0], target=target)
    assert any(node.domain == "onnx_ops" for node in model.graph.node) == custom


def test_run_source_gives_the_layers_answer_and_restores_paddles_mode(tmp_path):
    layer = seeded(nn.Linear(6, 2))
    answer = run_source(save(layer, [X], tmp_path), {"x0": X})
    assert_same(answer, [layer(paddle.to_tensor(X)).numpy()])
