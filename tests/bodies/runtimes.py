"""Ways to run a model without our library."""

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

from tests.backends import Backend


def stock_session(model, optimise=True):
    options = Backend().options()
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_stock(model, feeds, optimise=True):
    return stock_session(model, optimise).run(None, feeds)


def run_reference(model, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def check(model):
    onnx.checker.check_model(model, full_check=True)
    onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)


def assert_same(actual, expected, label=""):
    """Compare bit for bit, except that all NaNs are alike."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, label, strict=True)
        if wanted.dtype.kind == "f":
            numbers = ~np.isnan(wanted)
            np.testing.assert_array_equal(
                np.signbit(got)[numbers], np.signbit(wanted)[numbers], label
            )
