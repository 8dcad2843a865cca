"""The pass, on models written as another exporter would write them."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from onnx import helper

from onnx_ops.converters import from_onnx
from onnx_ops.passes.pipeline import finalize
from tests.pooling.trials import Draw, run

DILATED = {"kernel_shape": [3, 3], "dilations": [2, 2]}


def model_with(nodes, shape, outputs=("y",), dtype=np.float32):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    declare = helper.make_tensor_value_info
    results = [
        declare(name, onnx.TensorProto.INT64 if name == "i" else element, [None] * len(shape))
        for name in outputs
    ]
    graph = helper.make_graph(nodes, "pool", [declare("x", element, shape)], results)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def one_node(shape, operator="MaxPool", outputs=("y",), dtype=np.float32, **attributes):
    node = helper.make_node(operator, ["x"], outputs, **attributes)
    return model_with([node], shape, outputs, dtype)


def finalized(model, target="cpu"):
    result = ir.to_proto(finalize(ir.from_proto(model), target))
    onnx.checker.check_model(result, full_check=True)
    return result


def operators(model):
    return [node.op_type for node in ir.from_proto(model).graph.all_nodes()]


def assert_same_results(original, rewritten, x, tolerance=0.0):
    expected = run(original, {"x": x}, optimise=False)
    for optimise in (True, False):
        for ours, theirs in zip(run(rewritten, {"x": x}, optimise), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)


def test_sweep_gives_the_results_of_one_node(seed, rewrite_small_pools):
    """Taller inputs and more channel counts than the other sweeps have, to reach every form."""
    draw, rewritten = Draw(seed), 0
    for _ in range(25):
        rank = draw.one_of(1, 2, 2, 3)
        kernel, dilation = (
            draw.ints(rank, 1, 7 - rank),
            draw.one_of([2] * rank, draw.ints(rank, 1, 4)),
        )
        spans = np.multiply(kernel, dilation)
        sizes = spans + draw.ints(rank, 0, {1: [99], 2: [150, 9], 3: [9, 30, 9]}[rank])
        shape = [draw.one_of(1, 2), draw.one_of(1, 3, 8, 12, 20, 30, 32), *sizes.tolist()]
        attributes = {
            "kernel_shape": kernel,
            "dilations": dilation,
            "strides": draw.one_of([1] * rank, [2] * rank, draw.ints(rank, 1, 4)),
            "pads": draw.one_of([0] * 2 * rank, draw.ints(2 * rank, 0, np.subtract(kernel * 2, 1))),
        }
        kind = draw.one_of({}, {}, {"outputs": ("y", "i")}, {"operator": "AveragePool"})
        hidden = draw.one_of((), (), (0,), (0, 2, 3, 4), range(5))
        declared = [None if axis in hidden else size for axis, size in enumerate(shape)]
        original = one_node(declared, **kind, **attributes)
        model = finalized(original)
        rewritten += len(model.graph.node) > 1
        x = draw.rng.integers(-40, 9, shape).astype(np.float32)
        assert_same_results(original, model, x, tolerance=1e-5 * ("operator" in kind))
        assert finalized(model) == model
    assert rewritten > 12


@pytest.mark.parametrize(
    "model",
    [
        one_node([None, 64, None, None], **DILATED),
        one_node([None, 64, None, None], "AveragePool", kernel_shape=[3, 3]),
        one_node([None, 3, None, None], kernel_shape=[3, 3], strides=[2, 2]),
        one_node([None] * 5, kernel_shape=[3, 3, 3]),
        one_node([None] * 3, kernel_shape=[3]),
        one_node([1, 3, 12, 12], **DILATED),
        one_node([None] * 4, **DILATED, strides=[8, 8]),
    ],
)
def test_a_fast_node_stays(model):
    assert len(operators(finalized(model))) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"auto_pad": "SAME_UPPER"},
        {"outputs": ("y", "i"), "storage_order": 1},
        {"dtype": np.uint8},
        # Shape inference and the kernel disagree about this one's size.
        {"ceil_mode": 1, "strides": [4, 4], "pads": [2] * 4},
    ],
)
def test_a_node_that_no_form_reproduces_stays(options):
    assert operators(finalized(one_node([None] * 4, **DILATED, **options))) == ["MaxPool"]


def test_indices_of_windows_that_span_much_of_the_plane_stay():
    model = one_node([64, 128, 20, 20], outputs=("y", "i"), kernel_shape=[5, 5], dilations=[3, 3])
    assert operators(finalized(model)) == ["MaxPool"]


@pytest.mark.parametrize("strides", [[2, 2], [3, 3]])
def test_ceil_mode(strides):
    original = one_node(
        [None, 3, None, None], **DILATED, ceil_mode=1, strides=strides, pads=[1] * 4
    )
    model = finalized(original)
    assert len(operators(model)) > 1
    for size in range(9, 13):
        assert_same_results(original, model, Draw(0).like(np.empty((2, 3, size, 10), np.float32)))


@pytest.mark.parametrize(
    ("kernel", "stride", "pad", "dilation"),
    [(3, 2, 1, 2), (3, 2, 2, 2), (3, 2, 1, 3), (3, 2, 1, 4), (2, 2, 0, 3), (3, 3, 0, 3)],
)
def test_strided_3d_at_every_remainder(kernel, stride, pad, dilation):
    window = {"kernel_shape": [kernel] * 3, "strides": [stride] * 3, "dilations": [dilation] * 3}
    original = one_node([None, 3, None, None, None], pads=[pad] * 6, **window)
    model = finalized(original)
    assert len(operators(model)) > 1
    shortest = max(dilation * (kernel - 1) + 1 - 2 * pad, 1)
    for extra in [(0, 1, 2), (1, 2, 0), (2, 0, 1), (9, 10, 11)]:
        x = Draw(0).like(np.empty((2, 3, *np.add(extra, shortest)), np.float32))
        assert_same_results(original, model, x)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_auto_pad(auto_pad):
    window = {"kernel_shape": [4, 3], "strides": [1, 2], "auto_pad": auto_pad}
    original = one_node([None, 3, 50, 60], "AveragePool", **window)
    model = finalized(original)
    assert len(operators(model)) > 1
    assert_same_results(original, model, Draw(0).like(np.empty((2, 3, 50, 60), np.float32)), 1e-6)


@pytest.mark.parametrize("channels", [3, 30, 32])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("outputs", [("y",), ("y", "i")])
def test_an_empty_batch(outputs, rank, channels):
    window = {"kernel_shape": [3] * rank, "dilations": [2] * rank}
    original = one_node([None, channels, *[None] * rank], outputs=outputs, **window)
    x = np.empty((0, channels, *[8] * rank), np.float32)
    assert_same_results(original, finalized(original), x)


def test_an_old_file_through_from_onnx():
    original = one_node([None, 3, None, None], **DILATED)
    original.opset_import[0].version, original.ir_version = 11, 6
    model = from_onnx(original)
    assert "Gather" in operators(model)
    assert from_onnx(model) == model
    assert_same_results(original, model, Draw(0).like(np.empty((1, 3, 40, 50), np.float32)))


@pytest.mark.parametrize(
    ("source", "asked", "expected"), [(13, None, 18), (18, None, 18), (19, None, 21), (13, 21, 21)]
)
def test_an_old_average_keeps_its_vector_kernel(source, asked, expected):
    original = one_node([None, 3, None, None], "AveragePool", kernel_shape=[3, 3])
    original.opset_import[0].version = source
    model = from_onnx(original, opset=asked)
    assert model.opset_import[0].version == expected
    assert (operators(model) == ["AveragePool"]) == (expected == 18)
    assert from_onnx(model) == model
    assert_same_results(original, model, Draw(0).like(np.empty((1, 3, 40, 50), np.float32)), 1e-6)


def test_a_pool_in_a_branch_with_no_recorded_shape():
    def branch(node):
        output = helper.make_tensor_value_info(node.output[0], onnx.TensorProto.FLOAT, [None] * 4)
        return helper.make_graph([node], node.output[0], [], [output])

    nodes = [
        helper.make_node("Neg", ["x"], ["negated"]),
        helper.make_node(
            "Constant", [], ["yes"], value=onnx.numpy_helper.from_array(np.array(True))
        ),
        helper.make_node(
            "If",
            ["yes"],
            ["y"],
            then_branch=branch(helper.make_node("MaxPool", ["negated"], ["pooled"], **DILATED)),
            else_branch=branch(helper.make_node("Identity", ["x"], ["kept"])),
        ),
    ]
    original = model_with(nodes, [None, 3, None, None])
    model = finalized(original)
    assert "Gather" in operators(model)
    assert_same_results(original, model, Draw(0).like(np.empty((1, 3, 40, 50), np.float32)))


# The peak of a fresh process over three runs, input included, as a multiple of input plus output.
MEASURE_MEMORY = """
import json, re, sys, numpy as np, onnxruntime
def megabytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
x = np.ones(json.loads(sys.argv[2]), np.float32)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
# Otherwise the second run gets a second buffer for the same tensors.
options.enable_mem_pattern = False
session = onnxruntime.InferenceSession(sys.argv[1], options)
before = megabytes("VmRSS")
for _ in range(3):
    results = sum(y.nbytes for y in session.run(None, {"x": x}))
print(((megabytes("VmHWM") - before) * 2**20 + x.nbytes) / (x.nbytes + results))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "outputs"),
    [
        ([1, 2, 2_000_000], 3, 1, ("y",)),
        ([1, 2, 2_000_000], 31, 1, ("y",)),
        ([1, 17, 200_000], 3, 4, ("y",)),
        ([1, 20, 200_000], 3, 4, ("y",)),
        ([1, 3, 1000, 1000], 7, 1, ("y",)),
        ([1, 20, 400, 400], 3, 3, ("y",)),
        ([1, 3, 60, 130, 130], 3, 1, ("y",)),
        ([1, 3, 60, 130, 130], 3, 2, ("y",)),
        ([1, 3, 60, 130, 130], 3, 3, ("y",)),
        ([1, 2, 2_000_000], 15, 1, ("y", "i")),
        ([1, 20, 400, 400], 7, 1, ("y", "i")),
        ([1, 20, 400, 400], 3, 3, ("y", "i")),
        ([1, 1, 150, 150, 150], 3, 1, ("y", "i")),
    ],
)
def test_peak_memory(shape, kernel, stride, outputs, tmp_path):
    rank = len(shape) - 2
    window = {"kernel_shape": [kernel] * rank, "strides": [stride] * rank, "dilations": [2] * rank}
    model = finalized(one_node(shape, outputs=outputs, pads=[1] * 2 * rank, **window))
    assert len(operators(model)) > 1
    onnx.save(model, tmp_path / "pool.onnx")
    command = [sys.executable, "-c", MEASURE_MEMORY, tmp_path / "pool.onnx", json.dumps(shape)]
    assert float(subprocess.run(command, capture_output=True, check=True).stdout) < 4
