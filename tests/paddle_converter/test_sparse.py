"""Whole `paddle.sparse` networks, and the cases in which Paddle's own result is broken."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from paddle import nn, sparse
from paddle.static import InputSpec

import onnx_ops
from benchmarks.scans import load_scan
from models import mode_paddle, sparse_pool_paddle
from onnx_ops.converters import UnsupportedOpsError, from_paddle
from tests.paddle_converter.cases.sparse import PLANE, SHAPE, parts, sites
from tests.paddle_converter.compare import assert_same, floats, run_paddle
from tests.references import sparse as reference

layers = sparse.nn


def tensor(indices, values, shape=SHAPE):
    return sparse.sparse_coo_tensor(indices, values, shape)


def convert(layer, shape=SHAPE, dtype=np.int64, **options):
    example = tensor(*sites(5, shape, dtype), shape)
    model = from_paddle(layer, input_spec=[example], **options)
    onnx.checker.check_model(model, full_check=True)
    return model


def run(model, *inputs):
    session = onnx_ops.InferenceSession(model)
    return session.run(None, {x.name: y for x, y in zip(session.get_inputs(), inputs, strict=True)})


def eager(layer, indices, values, shape=SHAPE):
    layer.eval()
    return run_paddle(lambda i, v: parts(layer(tensor(i, v, shape))), [indices, values])


def trained(layer):
    for number, weight in enumerate(layer.parameters()):
        low, high = (0.5, 1.5) if weight.ndim == 1 else (-0.2, 0.2)
        weight.set_value(floats(*weight.shape, low=low, high=high, seed=number))
    return layer


class Residual(nn.Layer):
    def __init__(self, channels, key=None):
        super().__init__()
        first, second = (layers.SubmConv3D(channels, channels, 3, key=key) for _ in range(2))
        norms = layers.BatchNorm(channels), layers.BatchNorm(channels)
        self.body = nn.Sequential(first, norms[0], layers.ReLU(), second, norms[1])

    def forward(self, x):
        return layers.functional.relu(sparse.add(self.body(x), x))


def backbone():
    return nn.Sequential(
        layers.SubmConv3D(3, 8, 3, bias_attr=False),
        Residual(8, "fine"),
        layers.Conv3D(8, 16, 3, stride=2, padding=1),
        layers.BatchNorm(16),
        layers.ReLU(),
        Residual(16, "coarse"),
        layers.MaxPool3D(2),
    )


@pytest.mark.parametrize("target", ["cpu", "standard"])
def test_a_backbone_matches_on_unsorted_sites(target):
    layer = trained(backbone())
    model = convert(layer, target=target)
    assert [x.name for x in model.graph.input] == ["input_indices", "input_values"]
    for count in (1, 400):
        assert_same(run(model, *sites(count)), eager(layer, *sites(count)), 1e-4)
    assert [y.shape for y in run(model, *sites(0))] == [(4, 0), (0, 16)]


def test_a_backbone_is_fused_and_shares_its_neighbour_maps():
    found = [node.op_type for node in convert(trained(backbone())).graph.node]
    assert [found.count(name) for name in ("SubmanifoldNeighbors", "SparseAdd")] == [2, 1]
    assert not {"BatchNormalization", "Relu", "Add"} & set(found)


def test_a_planar_network():
    layer = nn.Sequential(
        layers.SubmConv2D(3, 8, 3),
        layers.BatchNorm(8, data_format="NHWC"),
        layers.ReLU(),
        layers.Conv2D(8, 4, [3, 2], stride=2),
    )
    model, inputs = convert(trained(layer), PLANE), sites(60, PLANE)
    assert_same(run(model, *inputs), eager(layer, *inputs, PLANE), 1e-4)
    assert "BatchNormalization" not in [node.op_type for node in model.graph.node]


class DenseInAndOut(nn.Layer):
    def forward(self, x):
        return layers.functional.max_pool3d(x.to_sparse_coo(4), 3, 2, 1).to_dense()


def test_the_grid_follows_a_dense_input():
    model = from_paddle(DenseInAndOut(), input_spec=[InputSpec([None, None, None, None, 2])])
    for shape in [(1, 4, 5, 6), (3, 7, 2, 9)]:
        x = floats(*shape, 2) * (floats(*shape, 1) > 1)
        assert_same(run(model, x), run_paddle(DenseInAndOut(), [x]))


@pytest.mark.parametrize("options", [{"ceil_mode": True}, {"padding": "SAME"}])
def test_pooling_ignores_what_paddle_ignores(options):
    layer = layers.MaxPool3D(2, **options)
    assert_same(run(convert(layer), *sites(200)), eager(layer, *sites(200)))


def test_a_lone_negative_value_survives_pooling():
    model = convert(layers.MaxPool3D(2), [1, 2, 2, 2, 1])
    assert run(model, np.array([[0], [1], [0], [1]]), np.float32([[-3]]))[1].tolist() == [[-3]]


def test_synchronised_batch_norm_is_batch_norm():
    expected = eager(trained(layers.BatchNorm(3)), *sites(9))
    assert_same(
        run(convert(trained(layers.SyncBatchNorm(3, data_format="NDHWC"))), *sites(9)), expected
    )


def keyed(*kernels):
    return [layers.SubmConv3D(3, 3, kernel, key="shared") for kernel in kernels]


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (layers.SubmConv3D(3, 3, 2), "even or dilated"),
        (layers.SubmConv3D(3, 3, 3, dilation=2), "even or dilated"),
        (layers.MaxPool3D(2, padding=[0, 1, 0, 1, 0, 1]), "paddings=.*misreads"),
        (layers.Conv3D(3, 3, 2, padding=[0, 1, 0, 1, 0, 1]), "paddings=.*misreads"),
        (nn.Sequential(*keyed(3, 5)), "key 'shared'"),
        (nn.Sequential(*keyed(3), layers.Conv3D(3, 3, 2), *keyed(3)), "key 'shared'"),
        (layers.BatchNorm(3, use_global_stats=False), "own statistics"),
        (layers.Softmax(axis=1), "axis=1"),
    ],
)
def test_refusals(layer, message):
    with pytest.raises(UnsupportedOpsError, match=message):
        convert(layer)


def test_a_grid_that_overflows_int32_needs_int64_indices():
    layer, shape = layers.MaxPool3D(1), [24, 41, 1600, 1408, 1]
    with pytest.raises(UnsupportedOpsError, match="use int64 indices"):
        convert(layer, shape, np.int32)
    corner = np.array([[23], [40], [1599], [1407]]), np.float32([[1]])
    assert_same(run(convert(layer, shape), *corner), eager(layer, *corner, shape))


@pytest.mark.parametrize(
    ("layer", "message"),
    [(nn.Sequential(*keyed(3, 3, 3)), "keyed submanifold"), (Residual(3), "sparse add")],
)
def test_what_paddle_gets_wrong_on_unsorted_sites_fails_on_those_alone(layer, message):
    model = convert(trained(layer))
    for count in (1, 200):
        inputs = sites(count, ordered=True)
        assert_same(run(model, *inputs), eager(layer, *inputs), 1e-4)
    with pytest.raises(Exception, match=f"{message}.* is wrong on unsorted"):
        run(model, *sites(200))


class Coalesce(nn.Layer):
    def forward(self, x):
        return x.coalesce()


def test_coalescing_first_allows_any_order():
    layer = trained(nn.Sequential(Coalesce(), Residual(3, "shared")))
    assert_same(run(convert(layer), *sites(200)), eager(layer, *sites(200)), 1e-4)


def test_the_saved_examples_are_those_that_their_scripts_write(tmp_path):
    saved = Path(mode_paddle.__file__).with_name("saved")
    fresh = {
        "majority_vote": mode_paddle.save(tmp_path / "vote"),
        "sparse_pool": sparse_pool_paddle.save(sparse_pool_paddle.SparsePool(), tmp_path / "pool"),
    }
    for name, path in fresh.items():
        assert from_paddle(saved / name) == from_paddle(path)


def pooled_through_the_command_line(scan, folder):
    """Return the example layer for a scan, its shuffled inputs, and the outputs in ONNX."""
    layer = sparse_pool_paddle.SparsePool(scan.shape[1:].tolist(), scan.values.shape[1])
    order = np.random.default_rng(0).permutation(len(scan.values))
    inputs = np.ascontiguousarray(scan.indices[order].T), scan.values[order]
    source = sparse_pool_paddle.save(layer, folder)
    np.save(folder / "indices.npy", inputs[0])
    np.save(folder / "values.npy", inputs[1])
    for arguments in (
        ["convert", source, "-o", "pool.onnx"],
        ["run", "pool.onnx", "indices=indices.npy", "values=values.npy", "-o", "out.npz"],
    ):
        command = Path(sys.executable).with_name("onnx-ops")
        subprocess.run([command, *arguments], cwd=folder, check=True)
    found = [node.op_type for node in onnx.load(folder / "pool.onnx").graph.node]
    assert found.count("SparseMaxPool3D") == 2
    return layer, inputs, list(np.load(folder / "out.npz").values())


def test_the_nuscenes_scan_equals_the_reference(real_data, tmp_path):
    scan = load_scan("nuscenes")
    *_, outputs = pooled_through_the_command_line(scan, tmp_path)
    indices, values, shape = scan
    for window in [([2] * 3, [2] * 3, [0] * 6), ([3] * 3, [2] * 3, [1] * 6)]:
        indices, values = reference.sparse_max_pool3d(indices, values, shape, *window)
        shape = reference.output_shape(shape, *window)
    assert_same(outputs, [indices.T, values], tolerance=0)


@pytest.mark.slow
def test_the_kitti_scan_equals_paddle(real_data, tmp_path):
    layer, inputs, outputs = pooled_through_the_command_line(load_scan("kitti"), tmp_path)
    assert_same(outputs, run_paddle(lambda *x: parts(layer(*x)), inputs), tolerance=0)
