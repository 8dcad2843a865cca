"""Attaching bodies, and lowering to standard ONNX."""

import json

import numpy as np
import onnx
import onnx_ir as ir
import pytest

import onnx_ops
from onnx_ops.passes.pipeline import finalize
from tests.backends import Backend, model_of
from tests.bodies.cases import CASES, FIRST_CASES, awkward
from tests.bodies.runtimes import assert_same, check, run_reference, run_stock
from tests.references import mode, pixel_shuffle

TARGETS = ["cpu", "cuda", "standard"]
ONE_PER_KERNEL = list({(c.operator, *(a.dtype for a in c.arrays)): c for c in CASES}.values())
X = awkward("float32", (2, 4, 3, 5))


def finalized(model, target):
    return ir.to_proto(finalize(ir.from_proto(model), target))


def parsed(graph, functions="", opset=21, version=1):
    imports = f'["": {opset}, "onnx_ops": {version}, "mine": 1]'
    header = f"<ir_version: 10, opset_import: {imports}>"
    local = f'<domain: "mine", opset_import: {imports}>' if functions else ""
    return onnx.parser.parse_model(f"{header} {graph} {local} {functions}")


def assert_runs_everywhere(model, feeds, expected):
    check(model)
    assert_same(run_stock(model, feeds), expected)
    assert_same(run_reference(model, feeds), expected)
    assert_same(onnx_ops.InferenceSession(model).run(None, feeds), expected)


def operators_run(model, feeds, scratch):
    options = Backend().options()
    options.enable_profiling = True
    options.profile_file_prefix = str(scratch / "profile")
    session = onnx_ops.InferenceSession(model, options)
    session.run(None, feeds)
    events = json.loads((scratch / session.end_profiling()).read_text())
    return {event["args"]["op_name"] for event in events if event["cat"] == "Node"}


@pytest.mark.parametrize("case", ONE_PER_KERNEL, ids=str)
def test_the_kernel_runs_when_the_library_is_there(case, tmp_path):
    model = case.model()
    assert [function.name for function in model.functions] == [case.operator]
    assert operators_run(model, case.feeds, tmp_path) == {case.operator}


def test_a_model_without_our_operators_carries_nothing():
    model = model_of(lambda graph, x: graph.op.Relu(x), X)
    assert not model.functions
    assert [opset.domain for opset in model.opset_import] == [""]


@pytest.mark.parametrize("target", ["cpu", "standard"])
@pytest.mark.parametrize("case", FIRST_CASES, ids=str)
def test_a_saved_model_converts_once_and_for_all(case, target):
    once = finalized(case.model(), target)
    assert_same(run_stock(once, case.feeds), case.expected)
    assert bool(once.functions) == (target == "cpu")
    assert finalized(once, target) == once


def test_stale_and_unused_bodies_are_replaced():
    fresh = model_of(onnx_ops.mode, X)
    stale = model_of(onnx_ops.mode, X)
    stale.functions.extend(model_of(lambda g, x: onnx_ops.pixel_shuffle(g, x, 2), X).functions)
    stale.functions[0].node[-1].op_type = "Add"
    assert finalized(stale, "cpu") == fresh


@pytest.mark.parametrize("target", TARGETS)
def test_one_function_serves_other_attributes_and_types(target):
    big = awkward("int64", (6, 2, 3, 9))

    def build(graph, x, y):
        return [
            onnx_ops.mode(graph, x, 1, keepdim=True)[0],
            *onnx_ops.mode(graph, y, 0),
            onnx_ops.pixel_shuffle(graph, x, 2),
            onnx_ops.pixel_shuffle(graph, y, 3, "NHWC"),
        ]

    expected = [
        mode.mode(X, 1, True)[0],
        *mode.mode(big, 0),
        pixel_shuffle.pixel_shuffle(X, 2),
        pixel_shuffle.pixel_shuffle(big, 3, "NHWC"),
    ]
    model = model_of(build, X, big, target=target)
    assert len(model.functions) == (0 if target == "standard" else 2)
    assert_runs_everywhere(model, {"x0": X, "x1": big}, expected)


@pytest.mark.parametrize("target", TARGETS)
def test_unread_indices_are_not_asked_for(target):
    model = model_of(lambda graph, x: onnx_ops.mode(graph, x)[0], X, target=target)
    assert all(len(node.output) == 1 for node in model.graph.node if node.op_type == "Mode")
    assert_runs_everywhere(model, {"x0": X}, [mode.mode(X)[0]])


IN_BRANCHES = """
main (float[2, 4, 3, 5] x, bool first) => (float[?, ?, ?, ?] y) {
    y = If(first) <
        then_branch = a () => (float[2, 1, 6, 10] p) {
            p = onnx_ops.PixelShuffle<upscale_factor = 2>(x)
        },
        else_branch = b () => (float[2, 4, 3, 1] q) { q = onnx_ops.Mode<keepdims = 1>(x) }
    >
}"""


@pytest.mark.parametrize("target", TARGETS)
def test_operators_in_subgraphs(target, tmp_path):
    model = finalized(parsed(IN_BRANCHES), target)
    for first, y in (True, pixel_shuffle.pixel_shuffle(X, 2)), (False, mode.mode(X, -1, True)[0]):
        feeds = {"x": X, "first": np.array(first)}
        assert_runs_everywhere(model, feeds, [y])
    assert ("Mode" in operators_run(model, feeds, tmp_path)) == (target != "standard")


@pytest.mark.parametrize("target", TARGETS)
def test_operators_in_the_models_own_functions(target):
    source = parsed(
        "main (float[2, 4, 3, 5] x) => (float[2, 3, 5] y) { y = mine.Vote<along = 1>(x) }",
        "Vote <along> (a) => (c) { b = Neg(a) c = onnx_ops.Mode<axis: int = @along>(b) }",
    )
    model = finalized(source, target)
    assert bool(model.functions) == (target != "standard")
    assert_runs_everywhere(model, {"x": X}, [mode.mode(-X, 1)[0]])


def test_lowering_a_file_that_states_no_types():
    graph = """main (float[2, 4, 3, 5] x) => (float[2, 1, 6] y) {
        negated = Neg(x)
        large = onnx_ops.PixelShuffle<upscale_factor = 2>(negated)
        y = onnx_ops.Mode(large)
    }"""
    model = finalized(parsed(graph), "standard")
    assert not model.functions
    assert [opset.domain for opset in model.opset_import] == [""]
    assert_runs_everywhere(model, {"x": X}, [mode.mode(pixel_shuffle.pixel_shuffle(-X, 2))[0]])


@pytest.mark.parametrize(
    ("builder", "shape", "layout", "expected"),
    [
        (onnx_ops.pixel_shuffle, (1, 8, 2, 2), "NCHW", ["DepthToSpace"]),
        (onnx_ops.pixel_unshuffle, (3, 1, 2, 2), "NCHW", ["SpaceToDepth"]),
        (onnx_ops.pixel_unshuffle, (1, 3, 2, 2), "NCHW", ["Reshape", "Transpose", "Reshape"]),
        (onnx_ops.pixel_shuffle, (1, 2, 2, 8), "NHWC", ["Reshape", "Transpose", "Reshape"]),
    ],
)
def test_standard_shuffles_are_plain(builder, shape, layout, expected):
    x = np.zeros(shape, np.float32)
    model = model_of(lambda g, x: builder(g, x, 2, layout), x, dynamic=False, target="standard")
    assert [node.op_type for node in model.graph.node] == expected


@pytest.mark.parametrize("case", FIRST_CASES, ids=str)
def test_standard_forms_leave_no_choice_to_run_time(case):
    graph = ir.from_proto(case.model(target="standard")).graph
    assert not {node.op_type for node in graph.all_nodes()} & {"If", "CastLike"}


@pytest.mark.parametrize(
    ("node", "options", "target", "message"),
    [
        ("onnx_ops.Median(x)", {}, "cpu", "no operator Median"),
        ("onnx_ops.Mode<axes = 0>(x)", {}, "cpu", r"unknown attributes \['axes'\]"),
        ("onnx_ops.Mode(x)", {"version": 2}, "cpu", "needs version 2"),
        ("onnx_ops.Mode(x)", {"opset": 13}, "cpu", "Mode needs opset 18"),
        ("onnx_ops.PixelShuffle(x)", {}, "cpu", "upscale_factor is missing"),
        ("onnx_ops.Mode(x, x)", {}, "standard", "Mode: got 2 inputs"),
        ("onnx_ops.Mode<axis = 3>(x)", {}, "standard", "Mode: axis is out of range"),
        ("mine.Magic(x)", {}, "standard", "no standard form is known for mine::Magic"),
    ],
)
def test_models_that_cannot_be_served(node, options, target, message):
    model = parsed(f"main (float[2, 3] x) => (float[2] y) {{ y = {node} }}", **options)
    with pytest.raises(ValueError, match=message):
        finalized(model, target)


def test_a_subgraph_shares_no_name_with_a_later_constant():
    source = parsed("""main (float[2] x, bool c) => (float[2] y) {
        z = If(c) <
            then_branch = a () => (float[2] p) { two = Neg(x) p = Abs(two) },
            else_branch = b () => (float[2] q) { q = Neg(x) }
        >
        two = Constant<value = float {2}>()
        y = Mul(z, two)
    }""")
    feeds = {"x": np.float32([1, -3]), "c": np.array(True)}
    assert_runs_everywhere(finalized(source, "cpu"), feeds, [np.float32([2, 6])])
