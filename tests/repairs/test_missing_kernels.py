"""Each test shows a model that onnxruntime does not load, and what becomes of it."""

import numpy as np
import onnx
import pytest

from onnx_ops.converters import UnsupportedOpsError, from_onnx
from onnx_ops.converters.onnx import describe
from onnx_ops.passes.repairs import lost_kernels
from tests.bodies.runtimes import run_stock, stock_session
from tests.repairs.sources import converted, parse

NO_KERNEL = "Could not find an implementation"


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("(int16[3] x) => (int16[3] y) { y = Relu(x) }", np.int16([-2, 0, 3]), [0, 0, 3]),
        ("(int16[3] x) => (int16[?] y) { y = Unique(x) }", np.int16([3, -2, 3]), [-2, 3]),
        ("(double[2] x) => (double[2] y) { y = Tan(x) }", np.float64([1, 2]), np.tan([1, 2])),
        (
            "(float[2] x) => (float[2] y) { a = Cast<to = 16>(x) b = Sqrt(a) y = Cast<to = 1>(b) }",
            np.float32([4, 2]),
            [2, 1.4140625],
        ),
    ],
)
def test_a_type_without_a_kernel_gets_a_wider_one_or_a_formula(route, text, x, expected):
    source = parse(text)
    with pytest.raises(Exception, match=NO_KERNEL):
        stock_session(source)
    (y,) = run_stock(route(source), {"x": x})
    assert y.dtype == x.dtype
    np.testing.assert_allclose(y, expected, 1e-14)


def test_a_type_that_nothing_can_replace_is_refused_for_the_cpu(route):
    source = parse("(double[2] x) => (double[2] y) { y = Atan(x) }")
    with pytest.raises(Exception, match=NO_KERNEL):
        stock_session(source)
    with pytest.raises(ValueError, match="onnxruntime has no Atan for float64"):
        route(source)
    assert [node.op_type for node in route(source, target="standard").graph.node] == ["Atan"]


def test_what_the_runtime_has_a_formula_for_is_not_refused(route):
    source = parse('(double[2] x) => (double[2] y) { y = Gelu<approximate = "tanh">(x) }')
    feeds = {"x": np.float64([-1, 2])}
    np.testing.assert_allclose(run_stock(route(source), feeds), run_stock(source, feeds), 1e-7)


def test_a_node_that_nothing_reads_is_no_reason_to_refuse(route):
    source = parse("(double[2] x) => (double[2] y) { unread = Atan(x) y = Neg(x) }")
    assert run_stock(route(source), {"x": np.ones(2)})[0].tolist() == [-1, -1]


def test_a_repair_reaches_into_a_loop_and_keeps_the_nodes_name():
    source = parse("""(int16[2] x, int64 n) => (int16[2] y) {
        last = Loop<body = step (int64 i, bool go, int16[2] a) => (bool on, int16[2] b) {
            on = Identity(go) r = Relu(a) b = Neg(r) }>(n, , x)
        [mine] y = Relu(last) }""")
    model = converted(source)
    assert run_stock(model, {"x": np.int16([-1, 5]), "n": np.array(0)})[0].tolist() == [0, 5]
    assert "mine" in [node.name for node in model.graph.node]


LOST = {
    "Bernoulli": "Bernoulli(x)",
    "GlobalLpPool": "GlobalLpPool(x)",
    "MaxRoiPool": "MaxRoiPool<pooled_shape = [1, 1]>(x, five)",
    "Multinomial": "Multinomial(four)",
    "RandomNormal": "RandomNormal<shape = [1]>()",
    "RandomNormalLike": "RandomNormalLike(x)",
    "RandomUniform": "RandomUniform<shape = [1]>()",
    "RandomUniformLike": "RandomUniformLike(x)",
    "RoiAlign": "RoiAlign(x, four, image)",
}


@pytest.mark.parametrize("operator", lost_kernels.OPERATORS)
def test_an_operator_that_loses_its_kernel_stays_at_opset_21(route, operator):
    text = f"""(float[1,1,4,4] x, float[1,4] four, float[1,5] five, int64[1] image)
        => (float[] y) {{ a = {LOST[operator]} y = Cast<to = 1>(a) }}"""
    source = parse(text, 22)
    with pytest.raises(Exception, match=NO_KERNEL):
        stock_session(source)
    with pytest.raises(ValueError, match=f"has {operator} only up to opset 21"):
        route(source)
    with pytest.raises(UnsupportedOpsError, match=operator):
        from_onnx(parse(text), opset=23)
    lowered = from_onnx(source)
    assert lowered.opset_import[0].version == 21
    stock_session(lowered)


def test_inspect_lists_what_has_no_kernel(tmp_path):
    onnx.save(parse("(double[2] x) => (double[2] y) { y = Atan(x) }"), tmp_path / "model.onnx")
    assert list(describe(tmp_path / "model.onnx").unsupported) == ["Atan"]


def test_a_function_that_needs_no_repair_is_kept_with_its_own_opset():
    source = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "mine": 1]>
        g (float[2] x) => (float[2] y) { y = mine.F(x) }
        <domain: "mine", opset_import: ["": 18]>
        F (x) => (y) { y = Relu(x) }""")
    assert [node.op_type for node in from_onnx(source).graph.node] == ["F"]


def test_an_operand_of_unknown_type_is_widened_too():
    source = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (int16[2] x) => (int16[1,2] y) <int32 zero = {0}> {
            a = com.microsoft.ExpandDims(x, zero) y = Max(x, a) }""")
    assert run_stock(converted(source), {"x": np.int16([-1, 5])})[0].tolist() == [[-1, 5]]
