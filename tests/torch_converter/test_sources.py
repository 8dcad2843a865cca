"""What `from_torch` takes, what it leaves alone and how it fails."""

import logging
import threading

import numpy as np
import pytest
import torch
from torch import nn

from onnx_ops.converters import ConversionError, UnsupportedOpsError, from_torch
from onnx_ops.converters.pytorch import describe, run_source
from onnx_ops.graph.description import TensorDescription
from tests.torch_converter.compare import Function, assert_matches, convert, operators, run


class Awkward(nn.Module):
    """Merges weights in `train`, counts its calls, and holds a lock and a closure."""

    def __init__(self):
        super().__init__()
        self.linear, self.norm, self.dropout = nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout()
        self.frozen = nn.BatchNorm1d(4).eval()
        self.drop = lambda x: self.dropout(x)
        self.lock = threading.Lock()
        self.calls = []

    def train(self, mode=True):
        self.linear.weight.data += mode - self.training
        return super().train(mode)

    def forward(self, x):
        self.calls.append(1)
        return self.drop(self.frozen(self.norm(self.linear(x))))


def test_the_module_is_exported_in_eval_mode_unchanged_and_in_silence(capfd, recwarn, caplog):
    module, x = Awkward(), torch.randn(3, 4)
    flags = [each.training for each in module.modules()]
    weights = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    model = convert(module, x)
    assert (capfd.readouterr(), recwarn.list) == (("", ""), [])
    assert [each for each in caplog.records if each.levelno > logging.DEBUG] == []
    assert logging.root.manager.disable == logging.NOTSET
    assert [each.training for each in module.modules()] == flags
    assert module.calls == []
    assert torch.max_pool1d is torch._C._VariableFunctions.max_pool1d
    torch.testing.assert_close(dict(module.state_dict()), weights, rtol=0, atol=0)
    assert_matches(model, module.eval(), x, tolerance=1e-5)
    assert __file__.encode() not in model.SerializeToString()


class Nested(nn.Module):
    def __init__(self):
        super().__init__()
        self.bias = nn.Parameter(torch.ones(2))

    def forward(self, batch, scale=1, *, mask=None):
        x = batch["x"]
        votes = (x * scale if mask is None else x * mask).mode().values
        return {"votes": votes, "again": votes, "none": None, "int": 3, "x": x, "bias": self.bias}


def names(values):
    return [value.name for value in values]


def test_dictionaries_keywords_and_names():
    x, mask = torch.tensor([[1.0, 2, 2]]), torch.tensor([[3.0, 1.5, 0]])
    model = convert(Nested(), {"x": x})
    assert names(model.graph.input) == ["batch_x"]
    assert names(model.graph.output) == ["output_0", "output_1", "output_2", "output_3"]

    outputs = ["a", "mul", "c", "d"]
    options = {"kwargs": {"mask": mask}, "input_names": ["x", "bias"], "output_names": outputs}
    model = convert(Nested(), {"x": x}, **options)
    assert (names(model.graph.input), names(model.graph.output)) == (["x", "bias"], outputs)
    assert [each.tolist() for each in run(model, x, mask)] == [[3], [3], [[1, 2, 2]], [1, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_names": ["a", "b"]}, "give a list of 1"),
        ({"output_names": ["x"]}, "its own name"),
    ],
)
def test_bad_names(options, message):
    with pytest.raises(ConversionError, match=message):
        convert(torch.relu, torch.ones(2), **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    shapes = {"batch": {"x": {0: torch.export.Dim("rows")}}, "scale": None}
    program = torch.export.export(Nested(), ({"x": torch.ones(2, 5)}, 2), dynamic_shapes=shapes)
    path = tmp_path_factory.mktemp("modèles à convertir") / "a model.pt2"
    torch.export.save(program, path)
    return program, path


def test_a_program_and_its_file(saved):
    program, path = saved
    text = str(program)
    x = torch.tensor([[1.0, 2, 2, 0, 5]] * 3)
    expected = [[4, 4, 4], [4, 4, 4], x.tolist(), [1, 1]]
    for source in (program, str(path)):
        model = from_torch(source)
        assert "Mode" in operators(model)
        assert [each.tolist() for each in run(model, x)] == expected
    assert str(program) == text
    assert [each.tolist() for each in run_source(path, {"batch_x": x.numpy()})] == expected
    with pytest.raises(ConversionError, match="torch cannot run it"):
        run_source(path, {"batch_x": np.ones((3, 4), np.float32)})
    with pytest.raises(ConversionError, match="has its inputs"):
        from_torch(program, x)


def test_describe(saved):
    description = describe(saved[1])
    (only,) = description.inputs
    assert (only.name, only.dtype, only.shape[1]) == ("batch_x", "float32", 5)
    assert isinstance(only.shape[0], str)
    assert description.outputs[3] == TensorDescription("output_3", "float32", [2])
    assert description.operators == {"aten.mul.Tensor": 1, "aten.mode.default": 1}
    assert description.unsupported == {}


def test_bad_files(saved, tmp_path):
    whole = saved[1].read_bytes()
    (tmp_path / "empty.pt2").write_bytes(b"")
    (tmp_path / "cut.pt2").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "damaged.pt2").write_bytes(whole.replace(b"graph_module", b"graph module"))
    torch.save(nn.Linear(2, 2).state_dict(), tmp_path / "weights.pt2")
    for name, cause in {
        "missing": "No such file",
        "empty": "cut short",
        "cut": "cut short",
        "damaged": "cannot read it",
        "weights": "torch.save and torch.jit.save write other formats",
    }.items():
        with pytest.raises(ConversionError, match=f"{name}.pt2: .*{cause}"):
            from_torch(tmp_path / f"{name}.pt2")


def test_every_operator_without_a_translation_is_listed(tmp_path):
    module, x = Function(lambda x: torch.linalg.qr(x).Q + x.digamma()), torch.eye(3)
    with pytest.raises(UnsupportedOpsError) as caught:
        from_torch(module, x)
    assert caught.value.reasons.keys() == {"aten.linalg_qr.default", "prims.digamma.default"}
    torch.export.save(torch.export.export(module, (x,)), tmp_path / "model.pt2")
    assert describe(tmp_path / "model.pt2").unsupported == caught.value.reasons


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (Function(lambda x: x if x.sum() > 0 else -x), "data-dependent"),
        (nn.Linear(5, 2), "same reduction dim"),
        (torch.relu, "pass a torch.nn.Module"),
    ],
)
def test_failures_name_their_cause(source, message, capfd):
    with pytest.raises(ConversionError, match=message):
        from_torch(source, torch.ones(2, 3))
    assert capfd.readouterr() == ("", "")


class Accumulator(nn.Module):
    def __init__(self, returns_total):
        super().__init__()
        self.returns_total = returns_total
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        self.total += x
        return self.total * 2 if self.returns_total else x * 2


def test_state_is_refused_where_an_output_depends_on_it():
    x = torch.ones(2)
    with pytest.raises(ConversionError, match="each call updates total"):
        convert(Accumulator(True), x)
    module = Accumulator(False)
    np.testing.assert_array_equal(run(convert(module, x), x)[0], [2, 2])
    assert not module.total.any()
