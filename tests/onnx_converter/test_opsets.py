import numpy as np
import onnx
import pytest

from onnx_ops.converters import UnsupportedOpsError, from_onnx
from onnx_ops.converters.onnx import describe
from tests.onnx_converter.models import (
    assert_same_results,
    operators,
    parse,
    random_feeds,
    run_stock,
)

X = "float[N,4,5,6] x"
TENSORFLOW = 'Resize<coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor">'
# Opset, inputs, weights and nodes, for each operator whose signature or meaning has changed.
CHANGED = [
    (7, X, "", 'y = Upsample<scales=[1.0,1.0,2.0,1.5], mode="linear">(x)'),
    (7, X, "", "y = Upsample<scales=[1.0,1.0,3.0,1.7]>(x)"),
    (9, X, "float[4] s = {1,1,2,2}", 'y = Upsample<mode="linear">(x, s)'),
    (9, X, "float[4] s = {1,1,2.5,3}", "y = Upsample(x, s)"),
    (10, X, "float[4] s = {1,1,2,0.6}", 'y = Resize<mode="linear">(x, s)'),
    (10, X, "float[4] s = {1,1,2.5,3}", "y = Resize(x, s)"),
    (10, X, "float[4] s = {1,1,0.7,0.6}", "y = Resize(x, s)"),
    (10, X, "float[4] s = {1,1,1.7,0.6}", "y = Resize(x, s)"),
    (11, X, "float[0] e = {}, int64[4] s = {2,4,7,9}", "y = Resize(x, e, e, s)"),
    (11, X, "float[0] e = {}, float[4] s = {1,1,2.5,3}", f"y = {TENSORFLOW}(x, e, s)"),
    (9, X, "", "y = Softmax(x)"),
    (11, X, "", "y = Softmax<axis=3>(x)"),
    (11, X, "", "y = LogSoftmax<axis=2>(x)"),
    (11, X, "", "y = Hardmax<axis=1>(x)"),
    (9, X, "", "y = Clip<min=-1.0, max=2.0>(x)"),
    (9, X, "", "y = Clip<max=2.0>(x)"),
    (9, "float16[N,4] x", "", "y = Clip<min=-1.0, max=2.0>(x)"),
    (9, X, "", "y = Pad<pads=[0,0,1,1,0,0,2,0], value=1.5>(x)"),
    (9, "double[N,4] x", "", "y = Pad<pads=[0,1,2,0], value=1.5>(x)"),
    (9, X, "", 'y = Pad<pads=[0,0,1,1,0,0,2,0], mode="reflect">(x)'),
    (9, X, "", "y = Slice<starts=[1], ends=[3], axes=[2]>(x)"),
    (9, X, "", "y = Slice<starts=[0,1], ends=[1,3]>(x)"),
    (9, X, "", "y, i = TopK<k=2>(x)"),
    (9, X, "", "y, z = Split<axis=1>(x)"),
    (13, X, "", "y, z = Split<axis=1>(x)"),
    (11, X, "", "y, z = Split<axis=1, split=[1,3]>(x)"),
    (11, X, "", "u = Unsqueeze<axes=[0,-1]>(x) y = Squeeze<axes=[0]>(u)"),
    (11, X, "", "y = ReduceSum<axes=[1], keepdims=0>(x)"),
    (11, X, "", "y = ReduceMean(x)"),
    (17, X, "", "y = ReduceL2<axes=[-1]>(x)"),
    (7, X, "", "y = Dropout<ratio=0.3>(x)"),
    (7, X, "", "y, m = Dropout(x)"),
    (9, X, "int64[1,1,1,1] i = {1}, float[1,1,1,1] u = {7}", "y = Scatter<axis=1>(x, i, u)"),
    (7, X, "float[4] s = {1,2,3,4}", "y = BatchNormalization<spatial=1>(x, s, s, s, s)"),
    (
        7,
        "float[N,2,2] x",
        "float[2,2] s = {1,2,3,4}",
        "y = BatchNormalization<spatial=0>(x, s, s, s, s)",
    ),
    (7, X, "", "y = Max(x, x)"),
    (7, X, "", "y = Sum(x, x, x)"),
    (7, X, "", "y = MaxPool<kernel_shape=[2,2]>(x)"),
    (7, X, "", "y = AveragePool<kernel_shape=[2,2], pads=[1,1,1,1]>(x)"),
    (
        11,
        X,
        "",
        "y = AveragePool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1, count_include_pad=1>(x)",
    ),
    (7, "float[N,4] x", "float[1] c = {1}", "y = Gemm<transB=1>(x, x, c)"),
    (
        10,
        X,
        "float[1,4] r = {0.5,1,3,4}, int64[1] b = {0}",
        "y = RoiAlign<output_height=2, output_width=2>(x, r, b)",
    ),
    (
        16,
        "float[N,4,5,6] x, float[N,3,3,2] g",
        "",
        'y = GridSample<mode="bilinear", padding_mode="reflection">(x, g)',
    ),
    (17, "float[N,4,6,1] x", "", "y = DFT(x)"),
    (17, "float[N,4,6,1] x", "", "y = DFT<axis=2>(x)"),
    (18, X, "float[2] s = {1,2}", "y = GroupNormalization<num_groups=2>(x, s, s)"),
    (12, X, "float[6] s = {1,2,3,4,5,6}", "y = LayerNormalization(x, s, s)"),
    (9, X, "", "y = MeanVarianceNormalization(x)"),
    (7, "float[N,2,3] x, float[1,4,3] w, float[1,4,1] r", "", "y = LSTM<hidden_size=1>(x, w, r)"),
    (11, X, "float[0] e = {}, int64[4] s = {2,4,15,4}", f"y = {TENSORFLOW}(x, e, e, s)"),
]


def one_output(opset, inputs, weights, nodes, **options):
    weights = f"<{weights}>" if weights else ""
    return parse(
        f"g ({inputs}) => ({inputs.split('[')[0]}[] y) {weights} {{ {nodes} }}", opset, **options
    )


@pytest.mark.parametrize(("opset", "inputs", "weights", "nodes"), CHANGED)
def test_upgrade_keeps_the_result(opset, inputs, weights, nodes):
    source = one_output(opset, inputs, weights, nodes)
    converted = from_onnx(source, target="cuda")
    assert converted.opset_import[0].version == (18 if "AveragePool" in nodes else 21)
    feeds = random_feeds(source, N=2)
    (result,), (expected,) = run_stock(converted, feeds), run_stock(source, feeds)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5, strict=True)
    assert from_onnx(converted, target="cuda") == converted


S = np.float32([1, 2, 3, 4])[:, None, None]


@pytest.mark.parametrize(
    ("opset", "nodes", "expected"),
    [
        (6, "y = Add(x, x)", lambda x: x + x),
        (6, "y = Mul<broadcast=1, axis=1>(x, s)", lambda x: x * S),
        (6, "y = PRelu(x, s)", lambda x: np.where(x < 0, x * S, x)),
        (
            6,
            "y = BatchNormalization<is_test=1, epsilon=0.0>(x, s, s, s, s)",
            lambda x: (x - S) * np.sqrt(S) + S,
        ),
        (
            6,
            "f = Flatten(x) c = ReduceMax(s) y = Gemm<transB=1, broadcast=1>(f, f, c)",
            lambda x: x.reshape(2, -1) @ x.reshape(2, -1).T + 4,
        ),
        (4, "y = Reshape<shape=[0,-1]>(x)", lambda x: x.reshape(2, -1)),
    ],
)
def test_opsets_too_old_for_onnxruntime(opset, nodes, expected):
    source = one_output(opset, X, "float[4] s = {1,2,3,4}", nodes)
    feeds = random_feeds(source, N=2)
    (result,) = run_stock(from_onnx(source), feeds)
    np.testing.assert_allclose(result, expected(feeds["x"]), rtol=1e-4, atol=1e-4)


def test_weights_listed_as_inputs_stay_constant():
    source = one_output(8, f"{X}, float[1] w", "float[1] w = {2}", "y = Mul(x, w)", ir_version=3)
    assert [value.name for value in from_onnx(source).graph.input] == ["x"]
    source.ir_version = 4
    assert [value.name for value in from_onnx(source).graph.input] == ["x", "w"]


def test_upgrade_reaches_subgraphs_functions_and_past_other_domains():
    source = parse(
        """g (float[N,4,5,6] x, bool c) => (float[] y) {
            a = com.microsoft.Gelu(x)
            b = Softmax<axis=1>(a)
            s = Clip<max=0.01>(b)
            y = If(c) <
                then_branch = t () => (float[] u) { u = mine.Total<axes=[1]>(s) },
                else_branch = e () => (float[] v) { v = Squeeze(s) }
            >
        }
        <domain: "mine", opset_import: ["" : 10]>
        Total <axes> (p) => (q) { q = ReduceSum<axes: ints = @axes>(p) }""",
        opset=10,
        imports=', "com.microsoft" : 1, "mine" : 1',
    )
    converted = from_onnx(source)
    for condition in (True, False):
        feeds = random_feeds(source, N=2) | {"c": np.array(condition)}
        assert_same_results(source, converted, feeds)


@pytest.mark.parametrize(
    ("opset", "asked", "expected"),
    [(13, None, 21), (22, None, 22), (24, None, 24), (13, 18, 18), (22, 19, 19), (21, 23, 23)],
)
def test_choice_of_opset(opset, asked, expected):
    nodes = """p = MaxPool<kernel_shape=[2,2], dilations=[2,2]>(x)
        y = DepthToSpace<blocksize=2, mode="CRD">(p)"""
    source = one_output(opset, X, "", nodes, ir_version=10)
    converted = from_onnx(source, opset=asked)
    assert {entry.domain: entry.version for entry in converted.opset_import}[""] == expected
    assert "PixelShuffle" in operators(converted)
    assert_same_results(source, converted, random_feeds(source, N=2))
    assert from_onnx(converted) == converted


def test_every_refusal_is_listed(tmp_path):
    nodes = """a = Mystery(x)
        b, m, v, sm, sv = BatchNormalization(a, s, s, s, s)
        y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(b, s, s)"""
    onnx.save(one_output(11, X, "float[4] s = {1,1,2,2}", nodes), tmp_path / "old.onnx")
    with pytest.raises(UnsupportedOpsError, match="training mode") as caught:
        from_onnx(tmp_path / "old.onnx")
    assert caught.value.reasons.keys() == {"Mystery", "BatchNormalization", "Resize"}
    assert describe(tmp_path / "old.onnx").unsupported == caught.value.reasons


def test_downgrade_refuses_a_newer_operator():
    with pytest.raises(UnsupportedOpsError, match=r"Gelu: .*opset 18 has no such operator"):
        from_onnx(one_output(20, X, "", "y = Gelu(x)"), opset=18)
