"""The parts of the adapter and the core that no operator of ours reaches, through `probe.cc`."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import AttributeProto, TensorProto, helper

from tests.backends import Backend

SOURCES = Path(__file__).parents[2] / "custom_ops_cpp"


@pytest.fixture(scope="module")
def probe(runtime_headers, tmp_path_factory):
    library = tmp_path_factory.mktemp("probe") / "probe.so"
    sources = [Path(__file__).with_name("probe.cc"), SOURCES / "adapter/register.cc"]
    flags = ["-std=c++20", "-Wall", "-Werror", "-shared", "-fPIC", "-fvisibility=hidden"]
    includes = ["-I", SOURCES, "-isystem", runtime_headers]
    command = ["c++", *flags, *includes, *sources, SOURCES / "core/isa.cc", "-o", library]
    subprocess.run(command, check=True)

    def run(operator, x=0, **attributes):
        model = onnx.parser.parse_model(
            '<ir_version: 10, opset_import: ["": 21, "onnx_ops": 1]>'
            f"probe (int64 x) => (y) {{ y = onnx_ops.{operator}(x) }}"
        )
        for name, value in attributes.items():
            kind = AttributeProto.FLOATS if value == [] else None
            model.graph.node[0].attribute.append(helper.make_attribute(name, value, attr_type=kind))
        options = Backend().options()
        options.register_custom_ops_library(str(library))
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return session.run(None, {"x": np.array(x)})[0].tolist()

    return run


def test_float_attributes_reach_a_kernel(probe):
    assert probe("EchoFloats", one=0.25, many=[1.5, -np.inf]) == [0.25, 1.5, -np.inf]
    assert probe("EchoFloats") == probe("EchoFloats", many=[]) == [-1]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"one": 1}, "one must be a float, got an integer"),
        ({"one": []}, "one must be a float, got an empty list"),
        ({"many": [1, 2]}, "many must be a list of floats, got a list of integers"),
    ],
)
def test_an_attribute_of_another_type_is_named(probe, attributes, message):
    with pytest.raises(Exception, match=message):
        probe("EchoFloats", **attributes)


@pytest.mark.parametrize(
    ("how", "known", "unknown", "message"),
    [
        ("width", {1: 1, 2: 2, 4: 4, 8: 8}, 16, "no kernel for elements of 16 bytes"),
        ("type", {TensorProto.FLOAT16: 2, TensorProto.INT64: 8}, TensorProto.INT32, "type 6"),
        ("size", {TensorProto.BOOL: 1, TensorProto.COMPLEX64: 8}, TensorProto.STRING, "type 8"),
    ],
)
def test_a_dispatch_fails_on_what_it_does_not_know(probe, how, known, unknown, message):
    assert {x: probe("Dispatch", x, how=how) for x in known} == known
    with pytest.raises(Exception, match=message):
        probe("Dispatch", unknown, how=how)
