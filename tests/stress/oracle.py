"""Judges the outputs of a call that a kernel accepted."""

import math

import numpy as np

from onnx_ops.operators.catalog import SCHEMAS
from tests.references import mode, pixel_shuffle, sparse, sparse_conv
from tests.stress.calls import bits_of

_LEAST = {"kernel_shape": 1, "strides": 1, "dilations": 1, "pads": 0}


def assert_valid(call):
    """Fail if the call should have been refused, for a reason that the references do not see."""
    inputs, schema = call.inputs, SCHEMAS[call.operator]
    for name, least in _LEAST.items():
        if name in call.attributes:
            assert len(call.attributes[name]) == (6 if name == "pads" else 3)
            assert min(call.attributes[name]) >= least
    assert call.attributes.get("keepdims", 0) in (0, 1)
    assert call.attributes.get("activation", "none") in ("none", "relu")
    assert call.attributes.get("data_format", "NCHW") in ("NCHW", "NHWC", "NDHWC", "NCDHW")
    for name in (port.name for port in schema.inputs if port.name.endswith("indices")):
        indices, values = inputs[name], inputs.get(name.replace("indices", "values"))
        assert indices.shape[1:] == (4,)
        assert values is None or (values.ndim, len(values)) == (2, len(indices))
        if "shape" in inputs:
            assert inputs["shape"].shape == (4,) and inputs["shape"].min() >= 0
            assert ((indices >= 0) & (indices < inputs["shape"])).all()
        if call.operator in ("SubmanifoldNeighbors", "StridedNeighbors"):
            assert len(np.unique(indices, axis=0)) == len(indices)
    if "neighbors" in inputs:
        neighbors = inputs["neighbors"]
        assert neighbors.ndim == 2
        assert ((neighbors >= -1) & (neighbors < len(inputs["indices"]))).all()


def _expected(call):
    x, attributes = call.inputs, call.attributes
    match call.operator:
        case "Mode":
            return mode.mode(x["x"], attributes.get("axis", -1), attributes.get("keepdims"))
        case "PixelShuffle" | "PixelUnshuffle":
            shuffle = call.operator == "PixelShuffle"
            reference = pixel_shuffle.pixel_shuffle if shuffle else pixel_shuffle.pixel_unshuffle
            factor = attributes["upscale_factor" if shuffle else "downscale_factor"]
            return [reference(x["x"], factor, attributes.get("data_format", "NCHW"))]
        case "SparseMaxPool3D":
            return sparse.sparse_max_pool3d(**x, **attributes)
        case "SubmanifoldNeighbors":
            return [sparse.submanifold_neighbors(x["indices"], **attributes)]
        case "StridedNeighbors":
            return sparse.strided_neighbors(**x, **attributes)
        case "InverseNeighbors":
            return [sparse.inverse_neighbors(**x)]
        case "SparseConv":
            tensors = {name: tensor for name, tensor in x.items() if name != "indices"}
            return [sparse_conv.sparse_conv(**tensors, **attributes)]
        case "SparseToDense":
            return [sparse.sparse_to_dense(**x, **attributes)]
        case "DenseToSparse":
            return sparse.dense_to_sparse(**x)
        case "SparseAdd":
            return sparse.sparse_add(x["a_indices"], x["a_values"], x["b_indices"], x["b_values"])


def _is_quick(call):
    """Whether the references, which loop over taps and over empty tensors, will finish soon."""
    factor = max(call.attributes.get(name, 1) for name in ("upscale_factor", "downscale_factor"))
    taps = math.prod(call.attributes.get("kernel_shape", [factor, factor]))
    return taps <= 200 and all(max(x.shape, default=0) < 2**31 for x in call.inputs.values())


def assert_right(call, outputs):
    assert_valid(call)
    if not _is_quick(call):
        return
    expected = _expected(call)
    if call.operator == "SparseConv":
        sparse_conv.assert_close(outputs[0], expected[0], 1e-4)
    else:
        same = bits_of(outputs) == bits_of(expected)
        assert same, f"got {outputs}, expected {expected}"
