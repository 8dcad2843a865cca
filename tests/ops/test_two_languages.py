"""What both Python and C++ state is the same in each."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import onnx_ir as ir
import pytest

from onnx_ops.operators import sliding
from onnx_ops.operators.catalog import SCHEMAS
from onnx_ops.operators.pixel_shuffle.schema import MAX_FACTOR
from onnx_ops.operators.sparse import ports
from tests.backends import Backend
from tests.stress.calls import Call

SOURCES = Path(__file__).parents[2] / "custom_ops_cpp"
TYPES = [dtype for dtype in ir.DataType if 0 < dtype <= ir.DataType.BFLOAT16]


@pytest.mark.parametrize(
    ("header", "name", "limit"),
    [
        ("pixel_shuffle/plan.h", "kMaxFactor", MAX_FACTOR),
        ("sparse/sites.h", "kMaxAxisSize", ports.MAX_AXIS_SIZE),
        ("sparse/sites.h", "kMaxKeyBits", ports.MAX_KEY_BITS),
        ("sparse/window.h", "kMaxTaps", ports.MAX_TAPS),
        ("sparse/window.h", "kMaxWindowArgument", sliding.LARGEST_ARGUMENT),
        ("sparse/window.h", "kMaxWindowsPerSite", ports.MAX_WINDOWS_PER_SITE),
    ],
)
def test_limits(header, name, limit):
    (stated,) = re.findall(rf"constexpr \w+ {name} = (.*);", (SOURCES / header).read_text())
    stated = stated.replace("INT32_MAX", str(2**31 - 1)).replace("int64_t{1}", "1")
    number, _, shift = stated.partition("<<")
    assert int(number) << int(shift or 0) == limit


def simplest_call(schema, **types):
    """Kernels read these inputs only when they run."""
    bound = {key: allowed[0] for key, allowed in schema.types.items()} | types
    inputs = {port.name: np.empty(0, bound[port.type].numpy()) for port in schema.inputs}
    required = {ir.AttributeType.INT: 1, ir.AttributeType.INTS: [1, 1, 1]}
    missing = {n: required[a.type] for n, a in schema.attributes.items() if a.default is None}
    return Call(schema.name, inputs, missing)


def has_kernel(call):
    try:
        Backend().session(call.model())
    except Exception:
        return False
    return True


@pytest.mark.parametrize("schema", SCHEMAS.values(), ids=SCHEMAS)
def test_types(schema):
    for key in {port.type for port in schema.inputs}:
        loading = {dtype for dtype in TYPES if has_kernel(simplest_call(schema, **{key: dtype}))}
        assert loading == set(schema.types[key]), key


@pytest.mark.parametrize("schema", SCHEMAS.values(), ids=SCHEMAS)
def test_required_attributes_and_choices(schema):
    call = simplest_call(schema)
    for name, attribute in schema.attributes.items():
        others = {key: value for key, value in call.attributes.items() if key != name}
        absent = dataclasses.replace(call, attributes=others)
        assert has_kernel(absent) == (attribute.default is not None), name
        for word in (*attribute.choices, "other") if attribute.choices else ():
            chosen = dataclasses.replace(call, attributes=others | {name: word})
            assert has_kernel(chosen) == (word in attribute.choices), word
