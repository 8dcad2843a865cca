"""Live layers: what they may take and return, and that they and Paddle stay as they were."""

import numpy as np
import paddle
import pytest
from paddle import nn
from paddle.static import InputSpec

import onnx_ops
from onnx_ops.converters import ConversionError, from_paddle
from tests.paddle_converter.compare import assert_same, floats, run_paddle


def run(model, **feeds):
    session = onnx_ops.InferenceSession(model)
    assert [each.name for each in session.get_inputs()] == list(feeds)
    return session.run(None, feeds)


class Network(nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear, self.norm, self.dropout = nn.Linear(4, 3), nn.BatchNorm1D(3), nn.Dropout()
        self.drop = lambda x: self.dropout(x)
        self.register_forward_post_hook(lambda layer, inputs, output: output * 2)

    def forward(self, features):
        return self.drop(self.norm(self.linear(features)))


def test_a_layer_is_saved_in_eval_mode_unchanged_and_in_silence(capfd, recwarn):
    layer, x = Network(), floats(5, 4)
    layer.train()
    before = [dict(vars(each)) for each in layer.sublayers(include_self=True)]
    weights = {
        name: (w.name, w.stop_gradient, w.tolist()) for name, w in layer.state_dict().items()
    }
    methods = dir(paddle.pir.Value)

    model = from_paddle(layer, input_spec=[InputSpec([None, 4])])

    assert (capfd.readouterr(), recwarn.list) == (("", ""), [])
    assert [vars(each) for each in layer.sublayers(include_self=True)] == before
    assert {
        n: (w.name, w.stop_gradient, w.tolist()) for n, w in layer.state_dict().items()
    } == weights
    assert dir(paddle.pir.Value) == methods
    assert paddle.in_dynamic_mode()
    assert paddle.base.framework._dygraph_tracer()._train_mode
    assert_same(run(model, features=x), run_paddle(layer.eval(), [x]))


@pytest.mark.parametrize("full_graph", [True, False])
def test_a_layer_that_is_static_already_brings_its_input_spec(full_graph):
    spec, x = [InputSpec([None, 4], name="rows")], floats(5, 4)
    plain = nn.Sequential(nn.Linear(4, 3), nn.Dropout())
    expected = run_paddle(plain[0], [x])
    layer = paddle.jit.to_static(plain, spec, full_graph=full_graph)
    assert_same(run(from_paddle(layer), rows=x), expected)


def test_a_layer_that_was_saved_before_and_one_that_was_loaded(tmp_path):
    layer, x, spec = nn.Sequential(nn.Linear(4, 3)), floats(5, 4), [InputSpec([None, 4], name="x")]
    paddle.jit.save(layer, str(tmp_path / "model"), spec)
    assert_same(run(from_paddle(layer, input_spec=spec), x=x), run_paddle(layer, [x]))
    with pytest.raises(ConversionError, match="convert its saved file"):
        from_paddle(paddle.jit.load(str(tmp_path / "model")), input_spec=spec)


class Nested(nn.Layer):
    def forward(self, pair, double):
        total = pair["a"] + pair["b"]
        return {"none": None, "total": total * 2 if double else total}


def test_nested_arguments_examples_and_constants():
    a, b = floats(2), floats(2, seed=1)
    model = from_paddle(
        Nested(), input_spec=[{"a": paddle.to_tensor(a), "b": InputSpec([2])}, True]
    )
    assert_same(run(model, pair_0=a, pair_1=b), [(a + b) * 2])


class Shifted(nn.Layer):
    def forward(self, x):
        return x + 1, x


def test_a_number_added_to_an_input_is_kept():
    model = from_paddle(Shifted(), input_spec=[InputSpec([1])])
    assert [y.item() for y in run(model, x=np.float32([3]))] == [4, 3]


class Branch(nn.Layer):
    def forward(self, x):
        if x.sum() > 0:
            return x * 2
        return x - 1


def test_a_branch_on_the_data_is_kept():
    model = from_paddle(Branch(), input_spec=[InputSpec([1])])
    assert [run(model, x=np.float32([x]))[0].item() for x in (3, -3)] == [6, -4]


@pytest.mark.parametrize(
    ("source", "input_spec", "message"),
    [
        (nn.Linear(4, 3), None, "needs input_spec"),
        (nn.Linear(4, 3), InputSpec([1, 4]), "a list"),
        (nn.Linear(4, 3), [InputSpec([1, 5])], "(?s)cannot trace Linear: .*InvalidArgument"),
        (len, [], "pass a paddle.nn.Layer"),
    ],
)
def test_failures_name_their_cause(source, input_spec, message):
    with pytest.raises(ConversionError, match=message):
        from_paddle(source, input_spec=input_spec)
    assert paddle.in_dynamic_mode()
    assert not hasattr(paddle.pir.Value, "to_sparse_coo")
