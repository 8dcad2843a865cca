"""Adds this release's models to the ones that must always load: `python -m tests.released.record`.

A recorded folder is never changed.
"""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx

import onnx_ops
from tests.backends import Backend
from tests.bodies.cases import GRID, awkward, sites
from tests.bodies.runtimes import run_stock
from tests.references.sparse_conv import assert_close


def dense(graph):
    image = graph.input("image", np.float32, ["n", 8, "h", "w"])
    labels = graph.input("labels", np.int64, ["voters", "rows", "columns", 1])
    values, indices = onnx_ops.mode(graph, labels, axis=0)
    outputs = {
        "shuffled": onnx_ops.pixel_shuffle(graph, image, 2),
        "unshuffled": onnx_ops.pixel_unshuffle(graph, labels, 3, "NHWC"),
        "mode": values,
        "mode_indices": indices,
        "float_mode": onnx_ops.mode(graph, image, axis=1, keepdim=True)[0],
    }
    feeds = {"image": awkward("float32", (2, 8, 3, 5)), "labels": awkward("int64", (5, 3, 6, 1))}
    return outputs, feeds


def _voxels(channels):
    indices = sites(60)
    values = np.random.default_rng(0).standard_normal((len(indices), channels), np.float32)
    return {"indices": indices, "values": values, "shape": GRID}


def sparse_pooling(graph):
    x = onnx_ops.sparse_input(graph, 3)
    small = onnx_ops.sparse_max_pool3d(graph, x, 3, stride=2, padding=1)
    dilated = onnx_ops.sparse_max_pool3d(graph, x, 3, stride=2, padding=2, dilation=2)
    total = onnx_ops.sparse_add(graph, small, dilated)
    again = onnx_ops.dense_to_sparse(graph, onnx_ops.sparse_to_dense(graph, total))
    outputs = {
        "dense": onnx_ops.sparse_to_dense(graph, small, "NCDHW"),
        "out_indices": again.indices,
        "out_values": again.values,
    }
    return outputs, _voxels(3)


def sparse_convolution(graph):
    rng = np.random.default_rng(1)

    def numbers(*shape):
        return rng.standard_normal(shape, np.float32)

    x = onnx_ops.sparse_input(graph, 3)
    same = onnx_ops.subm_conv3d(graph, x, numbers(3, 3, 3, 3, 3), numbers(3))
    same = same._replace(values=graph.op.Relu(graph.op.Add(same.values, x.values)))
    down = onnx_ops.sparse_conv3d(graph, same, numbers(2, 3, 3, 3, 5), stride=2, padding=1)
    up = onnx_ops.sparse_inverse_conv3d(
        graph, down, numbers(2, 3, 3, 5, 2), numbers(2), like=same, stride=2, padding=1
    )
    return {"down_indices": down.indices, "down": down.values, "up": up.values}, _voxels(3)


def assert_matches(actual, expected, exactly):
    for got, wanted in zip(actual, expected, strict=True):
        if exactly or wanted.dtype.kind != "f":
            np.testing.assert_array_equal(got, wanted, strict=True)
        else:
            assert_close(got, wanted)


def record(release):
    release.mkdir()
    for build in dense, sparse_pooling, sparse_convolution:
        graph = onnx_ops.Graph()
        outputs, feeds = build(graph)
        model = graph.build(outputs)
        results = Backend().session(model).run(None, feeds)
        assert_matches(run_stock(model, feeds), results, exactly=build is not sparse_convolution)
        folder = release / build.__name__
        folder.mkdir()
        onnx.save(model, folder / "model.onnx")
        np.savez_compressed(folder / "inputs.npz", **feeds)
        np.savez_compressed(folder / "outputs.npz", **dict(zip(outputs, results, strict=True)))


if __name__ == "__main__":
    record(Path(__file__).with_name(version("onnx-ops")))
