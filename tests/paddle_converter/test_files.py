"""Reading saved models: every version, every way to name one, and damaged files."""

import json
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import onnx_ops
from onnx_ops.converters import ConversionError, UnsupportedOpsError, from_paddle
from onnx_ops.converters.paddle import describe
from onnx_ops.converters.paddle.program import MAX_NESTING

SAVED = sorted(Path(__file__).with_name("saved").glob("paddle-*"))


@pytest.fixture
def model(tmp_path):
    """The `.json` file of a model that a test may damage."""
    return Path(shutil.copytree(SAVED[-1], tmp_path / "modèle 1")) / "model.json"


def assert_refused(source, file, cause):
    with pytest.raises(ConversionError, match=cause) as caught:
        from_paddle(source)
    assert str(file) in str(caught.value)


def operations(document):
    return document["program"]["regions"][0]["blocks"][0]["ops"]


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_file_from_each_version_gives_that_versions_answer(folder):
    expected = np.load(folder / "expected.npz")
    (y,) = onnx_ops.InferenceSession(from_paddle(folder)).run(None, {"x0": expected["x"]})
    np.testing.assert_allclose(y, expected["y"], atol=1e-5, strict=True)


def test_only_legacy_files_need_paddle(model):
    model.with_name("old.pdmodel").touch()
    script = """
import sys
sys.modules["paddle"] = sys.modules["torch"] = None
from onnx_ops.converters import from_paddle
print(len(from_paddle(sys.argv[1]).graph.output))
from_paddle(sys.argv[2])
"""
    command = [sys.executable, "-c", script, model, model.with_name("old.pdmodel")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "1\n"
    assert 'pip install ".[paddle]"' in result.stderr


def test_folder_prefix_and_parameter_file_name_the_same_model(model):
    model.with_name("config.json").write_text("{}")
    for source in (
        model.parent,
        model.with_suffix(""),
        model.with_suffix(".pdiparams"),
        str(model),
    ):
        assert from_paddle(source) == from_paddle(model)


def test_missing_and_ambiguous_sources(model, tmp_path):
    assert_refused(tmp_path / "nothing", "nothing", "no such file")
    assert_refused(tmp_path, tmp_path, "holds no")
    for suffix in (".json", ".pdiparams"):
        shutil.copy(model.with_suffix(suffix), model.with_name(f"other{suffix}"))
    assert_refused(model.parent, model.parent, "model.json, other.json")
    model.unlink()
    assert_refused(model.with_suffix(".pdiparams"), "model.pdiparams", "parameters alone")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_resaved_text_converts_the_same(model, encoding):
    expected = from_paddle(model)
    text = json.dumps(json.loads(model.read_bytes()), indent="\t", sort_keys=True) + "\n\n"
    model.write_text(text, encoding, newline="\r\n")
    assert from_paddle(model) == expected


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "not valid JSON"),
        (lambda text: text[:500], "cut short"),
        (lambda text: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not valid JSON"),
        (lambda text: b'{"name": "package"}', "not a model saved by"),
        (lambda text: b"[1]", "not a model saved by"),
        (lambda text: b"[" * 1_000_000, "nested too deeply"),
        (lambda text: text.replace(b'"version":4', b'"version":5'), "version 5 is unknown"),
        (lambda text: text.replace(b'"I":', b'"J":'), "'I' is missing"),
        (lambda text: text.replace(b'{"%":1}', b'{"%":999}'), "reads value 999"),
        (lambda text: text.replace(b'"%":2,', b'"%":1,'), "defined twice"),
        (lambda text: text.replace(b'i32","D":1}', b'i32","D":%d}' % 2**64), "64 bits"),
        (lambda text: text.replace(b'i32","D":1}', b'i32","D":"1"}'), "where int was expected"),
        (lambda text: text.replace(b'"x0"', b'"\\ud800"'), "surrogates"),
    ],
)
def test_damaged_program(model, damage, cause):
    model.write_bytes(damage(model.read_bytes()))
    assert_refused(model, model, cause)


def test_whole_floats_may_be_spelt_as_integers(model):
    expected, text = from_paddle(model), model.read_text()
    assert '"D":2.0}' in text
    model.write_text(text.replace('"D":2.0}', '"D":2}'))
    assert from_paddle(model) == expected


def test_control_flow_nested_too_deeply(model):
    document = json.loads(model.read_bytes())
    inner = []
    for _ in range(MAX_NESTING + 1):
        regions = [{"blocks": [{"args": [], "ops": inner}]}]
        inner = [{"#": "1.if", "A": [], "I": [], "O": [], "regions": regions}]
    operations(document).extend(inner)
    model.write_text(json.dumps(document))
    assert_refused(model, model, f"nested more than {MAX_NESTING} deep")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:10], "cut short"),
        (lambda data: data + data, "follow the model's last parameter"),
        (lambda data: data[40:], "another model's file"),
        (lambda data: b"version https://git-lfs", "not a .pdiparams file"),
        (lambda data: data[:4] + struct.pack("<Q", 2**60) + data[12:], "LoD"),
        (lambda data: data[:16] + struct.pack("<i", -1) + data[20:], "damaged description"),
    ],
)
def test_damaged_parameters(model, damage, cause):
    parameters = model.with_suffix(".pdiparams")
    parameters.write_bytes(damage(parameters.read_bytes()))
    assert_refused(model, parameters, cause)


def test_missing_parameters(model):
    model.with_suffix(".pdiparams").unlink()
    assert_refused(model, "model.pdiparams", "cannot read the parameters")


def test_parameter_that_claims_a_terabyte(model):
    document = json.loads(model.read_bytes())
    first = min((op for op in operations(document) if op["#"] == "p"), key=lambda op: op["A"][3])
    first["O"]["TT"]["D"][1] = [2**42]
    model.write_text(json.dumps(document))
    description = b"\x08\x05\x10" + b"\x80" * 6 + b"\x01"
    header = struct.pack("<IQII", 0, 0, 0, len(description))
    model.with_suffix(".pdiparams").write_bytes(header + description + bytes(64))
    assert_refused(model, "model.pdiparams", f"needs {2**44} more bytes")


@pytest.mark.parametrize("contents", [b"", b"not a model"])
def test_damaged_legacy_file(tmp_path, contents):
    (tmp_path / "old.pdmodel").write_bytes(contents)
    assert_refused(tmp_path, "old.pdmodel", "Paddle cannot read this")


def test_describe(model):
    model.write_text(model.read_text().replace("1.softplus", "1.unheard_of"))
    description = describe(model)
    (x,), (y,) = description.inputs, description.outputs
    assert (x.name, x.dtype, x.shape) == ("x0", "float32", ["x0_dim0", 3, "x0_dim2", "x0_dim3"])
    assert (y.dtype, len(y.shape)) == ("float32", 2)
    assert description.operators["conv2d"] == 1
    assert list(description.unsupported) == ["unheard_of"]


def places(node):
    """Yield every (container, key) in a JSON document, but for those that no reader looks at."""
    for key in node if isinstance(node, dict) else range(len(node)):
        if key != "OA":
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])


def fuzz(model, rounds, seed=0):
    """Change one value at a time. Each result must convert, or be refused with its file's name."""
    rng = random.Random(seed)
    document = json.loads(model.read_bytes())
    everywhere = list(places(document))
    numbers = [(node, key) for node, key in everywhere if type(node[key]) is int]
    odd_numbers = [0, -1, 1, 3, -7, 2**31, 2**62, -(2**63), 10**30]
    odd_values = [None, True, 1.5, 1e308, "", "x", [], [[]], {}, *odd_numbers]
    refused = 0
    for turn in range(rounds):
        node, key = rng.choice(numbers if turn % 2 else everywhere)
        original, node[key] = node[key], rng.choice(odd_numbers if turn % 2 else odd_values)
        model.write_text(json.dumps(document))
        node[key] = original
        try:
            from_paddle(model)
        except ConversionError as error:
            assert isinstance(error, UnsupportedOpsError) or str(model.parent) in str(error)
            refused += 1
    return refused


def test_fuzzed_program(model):
    assert 50 < fuzz(model, 300) < 300


def test_fuzzed_parameters(model):
    rng, parameters = random.Random(0), model.with_suffix(".pdiparams")
    original, causes = parameters.read_bytes(), []
    for position in range(0, 120):
        changed = bytes([rng.randrange(256)])
        parameters.unlink()
        parameters.write_bytes(original[:position] + changed + original[position + 1 :])
        try:
            from_paddle(model)
        except ConversionError as error:
            causes.append(str(error))
    assert len(causes) > 40
    assert all(cause.startswith(str(parameters)) for cause in causes)
