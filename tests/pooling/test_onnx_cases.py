"""The pooling cases of ONNX's own backend tests, through the builders and through the pass."""

import copy
import importlib

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from onnx.backend.test.case import node as node_cases

import onnx_ops
from onnx_ops.passes.pipeline import finalize
from tests.pooling.trials import RUNNABLE_OPSETS, Trial, check, run

# Importing a module makes its cases. `collect_testcases` would make those of every operator.
for module in ("maxpool", "averagepool", "globalaveragepool", "globalmaxpool", "maxunpool"):
    importlib.import_module(f"{node_cases.__name__}.{module}")
CASES = {case.name: case for case in node_cases._NodeTestCases if "pool" in case.name}
# The builders stop at three spatial axes, as the frameworks do.
CASES.pop("test_maxunpool_export_4d", None)
# Unlike the undilated cases, onnxruntime and torch, this counts taps beyond the padding.
COUNTS_EVERY_TAP = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def window(attributes, sizes):
    kernel, rank = attributes["kernel_shape"], len(sizes)
    stride = attributes.get("strides", [1] * rank)
    pads = np.reshape(attributes.get("pads", [0] * 2 * rank), (2, rank)).T.tolist()
    if attributes.get("auto_pad") == b"SAME_LOWER":
        spans = np.subtract(kernel, 1) * attributes.get("dilations", 1) + 1
        total = np.maximum((np.ceil(np.divide(sizes, stride)) - 1) * stride + spans - sizes, 0)
        pads = [[int(each - each // 2), int(each // 2)] for each in total]
    padding = "SAME" if attributes.get("auto_pad") == b"SAME_UPPER" else pads
    return {"kernel_size": kernel, "stride": stride, "padding": padding}


def as_trial(case):
    (node,), ((inputs, expected),) = case.model.graph.node, case.data_sets
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    sizes, expected = inputs[0].shape[2:], list(expected)
    if node.op_type.startswith("Global"):
        is_max = node.op_type == "GlobalMaxPool"
        builder = onnx_ops.adaptive_max_pool if is_max else onnx_ops.adaptive_avg_pool
        return Trial(builder, inputs, {"output_size": 1}, expected)
    arguments = window(attributes, sizes)
    if node.op_type == "MaxUnpool":
        arguments["output_size"] = inputs[2].tolist() if len(inputs) > 2 else None
        return Trial(onnx_ops.max_unpool, inputs[:2], arguments, expected)
    arguments |= {
        "dilation": attributes.get("dilations", 1),
        "ceil_mode": bool(attributes.get("ceil_mode")),
        "convention": "torch",
    }
    if node.op_type == "AveragePool":
        arguments["exclusive"] = not attributes.get("count_include_pad")
        return Trial(onnx_ops.avg_pool, inputs, arguments, expected)
    if attributes.get("storage_order"):
        expected[1] = np.ravel_multi_index(np.unravel_index(expected[1], sizes, order="F"), sizes)
    return Trial(
        onnx_ops.max_pool, inputs, arguments | {"return_mask": len(expected) > 1}, expected
    )


def test_the_cases_are_found():
    assert len(CASES) > 40


@pytest.mark.parametrize("name", CASES)
def test_builders(name, rewrite_small_pools):
    trial = as_trial(CASES[name])
    # Some expected values are written with four digits.
    trial.tolerance = 1e-3 if "average" in name else 0
    if name == COUNTS_EVERY_TAP:
        trial.arguments["divisor_override"] = 5**3
    check([trial])


@pytest.mark.parametrize("name", [name for name in CASES if "unpool" not in name])
def test_pass(name, rewrite_small_pools):
    case = CASES[name]
    if case.model.opset_import[0].version not in RUNNABLE_OPSETS:
        pytest.skip("this onnxruntime is older than the case")
    model = ir.to_proto(finalize(ir.from_proto(copy.deepcopy(case.model)), "cpu"))
    onnx.checker.check_model(model, full_check=True)
    ((inputs, expected),) = case.data_sets
    feeds = {model.graph.input[0].name: inputs[0]}
    if name == COUNTS_EVERY_TAP or "dilations_same" in name:
        # onnxruntime fails these itself, and the pass keeps its results.
        expected = run(case.model, feeds)
    actual = run(model, feeds)
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, case.rtol, 1e-6, strict=True)
