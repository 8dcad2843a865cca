"""Files that earlier releases exported still load, and give the same outputs."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from onnx_ops.converters import from_onnx
from onnx_ops.graph.schema import DOMAIN
from onnx_ops.operators.catalog import SCHEMAS
from tests.bodies.runtimes import stock_session
from tests.released.record import assert_matches

FILES = sorted(Path(__file__).parent.glob("*/*/model.onnx"))
each_file = pytest.mark.parametrize("file", FILES, ids=lambda file: "/".join(file.parts[-3:-1]))


def assert_unchanged(session, file):
    feeds, expected = (dict(np.load(file.with_name(f"{x}.npz"))) for x in ("inputs", "outputs"))
    # A convolution's order of summing is not part of the contract.
    exactly = all(node.op_type != "SparseConv" for node in onnx.load(file).graph.node)
    assert_matches(session.run(list(expected), feeds), expected.values(), exactly)


def test_every_operator_is_in_a_released_file():
    nodes = [node for file in FILES for node in onnx.load(file).graph.node]
    assert {node.op_type for node in nodes if node.domain == DOMAIN} == SCHEMAS.keys()


@each_file
def test_with_the_library(file, backend):
    assert_unchanged(backend.session(onnx.load(file)), file)


@each_file
def test_without_the_library(file):
    assert_unchanged(stock_session(onnx.load(file)), file)


@each_file
@pytest.mark.parametrize("target", ["cpu", "standard"])
def test_converted_again(file, target):
    assert_unchanged(stock_session(from_onnx(file, target=target)), file)
