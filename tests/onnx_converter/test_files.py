import importlib.util
import os
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from PIL import Image

import onnx_ops
from onnx_ops.converters import ConversionError, from_onnx
from onnx_ops.converters.loading import load_model
from onnx_ops.converters.onnx import convert_to_ir, describe, run_source
from onnx_ops.graph.description import TensorDescription
from tests.onnx_converter.models import (
    assert_same_results,
    operators,
    parse,
    random_feeds,
    run_stock,
)


@pytest.fixture
def model():
    model = parse(
        """upscaler (float[N,400,2,3] x) => (float[N,100,4,6] y) {
            [scale] scaled = Mul(x, w)
            [limit] clipped = Clip<min=-5.0>(scaled)
            [normalise] soft = Softmax<axis=1>(clipped)
            [up] y = DepthToSpace<blocksize=2>(soft)
        }""",
        opset=10,
    )
    weights = np.linspace(0, 1, 400, dtype=np.float32).reshape(400, 1, 1)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    model = onnx.version_converter.convert_version(model, 11)
    model.graph.node[-1].attribute.append(onnx.helper.make_attribute("mode", "CRD"))
    return model


@pytest.fixture
def split_file(model, tmp_path):
    """A model whose weights are in a side file."""
    path = tmp_path / "mes modèles" / "model.onnx"
    path.parent.mkdir()
    ir.save(ir.from_proto(model), path, external_data="weights.bin")
    return path


def test_every_kind_of_source_gives_the_same_and_is_unchanged(model, tmp_path):
    data = model.SerializeToString()
    (tmp_path / "model.json").write_bytes(data)
    converted = from_onnx(model)
    assert model.SerializeToString() == data
    assert converted == from_onnx(data) == from_onnx(str(tmp_path / "model.json"))
    onnx.checker.check_model(converted, full_check=True)


@pytest.mark.parametrize("target", ["cpu", "cuda", "standard"])
def test_converting_again_changes_nothing(model, target):
    converted = from_onnx(model, target=target)
    assert ("PixelShuffle" in operators(converted)) == (target != "standard")
    assert from_onnx(converted, target=target) == converted
    assert_same_results(model, converted, random_feeds(model, N=2))


def test_names_and_metadata_are_kept(model):
    def labelled(model):
        nodes = {node.name: node for node in model.graph.node}
        return [model, model.graph, *model.graph.output, *(nodes[name] for name in names)]

    names = ["scale", "limit", "normalise", "up"]
    model.producer_name, model.model_version, model.domain = "somebody", 7, "org.example"
    for index, part in enumerate(labelled(model)):
        part.doc_string = f"doc {index}"
        part.metadata_props.add(key="index", value=str(index))
    converted = from_onnx(model)
    for before, after in zip(labelled(model), labelled(converted), strict=True):
        assert (after.doc_string, after.metadata_props) == (
            before.doc_string,
            before.metadata_props,
        )
    for field in ("producer_name", "model_version", "domain"):
        assert getattr(converted, field) == getattr(model, field)
    assert converted.graph.name == "upscaler"
    assert (converted.graph.input, converted.graph.output) == (
        model.graph.input,
        model.graph.output,
    )
    assert {"scaled", "clipped", "soft"} <= {
        n for node in converted.graph.node for n in node.output
    }


def test_side_files(model, split_file):
    weights = convert_to_ir(split_file).graph.initializers["w"].const_value
    assert isinstance(weights, ir.ExternalTensor)
    feeds = random_feeds(model, N=1)
    assert_same_results(model, from_onnx(split_file), feeds)
    np.testing.assert_array_equal(run_source(split_file, feeds)[0], run_stock(model, feeds)[0])
    with pytest.raises(ConversionError, match=r"'weights\.bin'; pass the model's path"):
        from_onnx(split_file.read_bytes())


def restate(path, key, value):
    proto = onnx.load(path, load_external_data=False)
    (entry,) = (e for t in proto.graph.initializer for e in t.external_data if e.key == key)
    entry.value = str(value)
    path.write_bytes(proto.SerializeToString())


@pytest.mark.parametrize("read", [load_model, from_onnx, describe, lambda p: run_source(p, {})])
@pytest.mark.parametrize("way", ["parent", "absolute", "file link", "folder link"])
def test_a_side_file_cannot_be_outside_the_folder(split_file, tmp_path, way, read):
    outside = (split_file.parent / "weights.bin").rename(tmp_path / "weights.bin")
    (split_file.parent / "file").symlink_to(outside)
    (split_file.parent / "folder").symlink_to(tmp_path)
    locations = {
        "parent": "../weights.bin",
        "file link": "file",
        "folder link": "folder/weights.bin",
    }
    restate(split_file, "location", locations.get(way, outside))
    with pytest.raises(ConversionError, match=r"model\.onnx: .* stays in the model's folder"):
        read(split_file)


def test_a_function_cannot_reach_outside_either(tmp_path, monkeypatch):
    proto = parse(
        """g () => (float[1] y) { y = mine.F() }
        <domain: "mine", opset_import: ["" : 21]>
        F () => (y) { y = Constant<value=float[1] w = ["location": "../secret"]>() }""",
        imports=', "mine" : 1',
    )
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConversionError, match="stays in the model's folder"):
        load_model("model.onnx")


def test_a_link_within_the_folder_is_followed(split_file):
    expected = from_onnx(split_file)
    (split_file.parent / "link").symlink_to("weights.bin")
    restate(split_file, "location", "link")
    assert from_onnx(split_file) == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.with_name("weights.bin").unlink(), "is missing"),
        (lambda path: os.truncate(path.with_name("weights.bin"), 100), "truncated: 100 bytes"),
        (lambda path: restate(path, "length", 2**40), "length that does not fit"),
        (lambda path: restate(path, "offset", 2**40), "truncated"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(b"PK\x03\x04 a zip file"), "not an ONNX model"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "Git LFS"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_damaged_files(split_file, damage, message):
    damage(split_file)
    with pytest.raises(ConversionError, match=rf"model\.onnx: .*{message}"):
        load_model(split_file)


def test_every_truncation_is_refused(model):
    data = model.SerializeToString()
    for length in range(len(data)):
        with pytest.raises(ConversionError, match=r"empty|truncated"):
            load_model(data[:length])


@pytest.mark.filterwarnings("ignore:Ignoring unknown external data key")
def test_a_changed_byte_converts_or_is_refused(split_file):
    data, rng, refused = split_file.read_bytes(), np.random.default_rng(0), 0
    for _ in range(400):
        changed = bytearray(data)
        changed[rng.integers(len(data))] = rng.integers(256 if rng.random() < 0.3 else 20)
        split_file.write_bytes(changed)
        try:
            from_onnx(split_file)
        except ConversionError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("{ y = Add(x, ghost) }", "'ghost', which nothing defines"),
        ("{ a = Add(x, y) y = Relu(a) }", "cycle"),
        ("<float[1000000000000] w = {1}> { y = Add(x, w) }", "'w' does not fit its shape"),
    ],
)
def test_broken_graphs(graph, message):
    with pytest.raises(ConversionError, match=message):
        from_onnx(parse(f"g (float[1] x) => (float[1] y) {graph}"))


def test_data_of_another_type():
    model = parse("g (int64[1] x) => (int64[1] y) <int64[1] w = {1}> { y = Add(x, w) }")
    model.graph.initializer[0].int32_data.append(1)
    with pytest.raises(ConversionError, match="'w' does not fit its type"):
        from_onnx(model)


def test_describe(model, tmp_path):
    converted = from_onnx(model)
    onnx.save(converted, tmp_path / "model.onnx")
    description = describe(tmp_path / "model.onnx")
    assert description.inputs == [TensorDescription("x", "float32", ["N", 400, 2, 3])]
    assert description.operators["onnx_ops::PixelShuffle"] == 1
    assert (description.faster_with_library, description.need_library) == (["PixelShuffle"], [])
    del converted.functions[:]
    onnx.save(converted, tmp_path / "model.onnx")
    description = describe(tmp_path / "model.onnx")
    assert (description.faster_with_library, description.need_library) == ([], ["PixelShuffle"])


def test_super_resolution_of_a_photograph(real_data):
    matplotlib = Path(importlib.util.find_spec("matplotlib").origin).parent
    photograph = Image.open(matplotlib / "mpl-data/sample_data/grace_hopper.jpg").convert("L")
    small = photograph.resize((224, 224))
    feeds = {"input": np.asarray(small, np.float32)[None, None] / 255}
    path = real_data / "super_resolution.onnx"

    converted = from_onnx(path)
    (upscaled,) = onnx_ops.InferenceSession(converted).run(None, feeds)

    assert operators(converted)[-1] == "PixelShuffle"
    np.testing.assert_array_equal(upscaled, run_source(path, feeds)[0])
    assert np.abs(upscaled[0, 0] * 255 - np.asarray(photograph.resize((672, 672)))).mean() < 6


@pytest.mark.slow
def test_a_model_over_2_gb(tmp_path):
    rows = 2**27 + 2**22
    proto = parse(
        f"""g (int64[1] i) => (float[1,1,2,2] y)
        <float[{rows},4,1,1] table = ["location": "table.bin"]> {{
            row = Gather(table, i) y = DepthToSpace<blocksize=2>(row)
        }}""",
        opset=13,
    )
    (tmp_path / "big.onnx").write_bytes(proto.SerializeToString())
    with (tmp_path / "table.bin").open("wb") as file:
        file.seek((rows - 1) * 16)
        file.write(np.float32([1, 2, 3, 4]).tobytes())

    converted = from_onnx(tmp_path / "big.onnx")
    assert converted.graph.node[-1].op_type == "PixelShuffle"
    onnx.save(converted, tmp_path / "out.onnx", save_as_external_data=True, location="out.data")

    session = onnx_ops.InferenceSession(tmp_path / "out.onnx")
    assert session.run(None, {"i": np.int64([rows - 1])})[0].ravel().tolist() == [1, 2, 3, 4]
    (tmp_path / "out.data").unlink()


def test_a_size_of_minus_one_varies():
    source = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        g (float[-1,3,-1,-1] x) => (float[-1,3,-1,-1] y) {
            y = MaxPool<kernel_shape = [3, 3], dilations = [2, 2], pads = [2, 2, 2, 2]>(x) }""")
    model = from_onnx(source)
    assert model.graph.input == source.graph.input and model.graph.output == source.graph.output
    feeds = {"x": np.random.default_rng(0).random((2, 3, 9, 11), np.float32)}
    np.testing.assert_array_equal(run_stock(model, feeds), run_stock(source, feeds))
