"""The example networks, against spconv on the real scans."""

import numpy as np
import pytest

from benchmarks.scans import load_scan
from models import centerpoint, lidar, part_a2_head, sparse_backbone, sparse_unet
from models.spconv_example import on_the_cpu
from onnx_ops import voxelize
from tests.backends import Backend
from tests.references.sparse_conv import assert_close
from tests.torch_converter.compare import convert, operators

CENTERPOINT_NODES = {"SparseConv": 21, "SubmanifoldNeighbors": 4, "StridedNeighbors": 4}


def simulated():
    return voxelize(lidar.simulated_scan(1)[::8], lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)


def assert_is_fused_centerpoint(model):
    nodes = operators(model)
    assert {name: nodes.count(name) for name in CENTERPOINT_NODES} == CENTERPOINT_NODES
    assert nodes[sum(CENTERPOINT_NODES.values()) :] == ["SparseToDense", "Reshape"]


@pytest.mark.slow
@pytest.mark.parametrize("script", [centerpoint, sparse_unet, part_a2_head])
@pytest.mark.parametrize("scan", ["simulated", "kitti", "nuscenes"])
def test_matches_spconv_with_the_same_bits_on_any_threads(request, script, scan):
    if scan != "simulated":
        request.getfixturevalue("real_data")
    module, args = script.example(simulated() if scan == "simulated" else load_scan(scan))
    model = convert(module, *(x[:100] for x in args))
    if script is centerpoint:
        assert_is_fused_centerpoint(model)
    feeds = {"features": args[0].numpy(), "indices": args[1].numpy()}
    first, *others = (Backend().session(model, n).run(None, feeds)[0] for n in (1, 2, 3))
    assert all(np.array_equal(first, other) for other in others)
    with on_the_cpu(module):
        assert_close(first, module(*args).numpy(), 1e-4)


def test_the_builders_backbone_lights_up_where_the_voxels_are():
    model, voxels = sparse_backbone.build(), simulated()
    assert_is_fused_centerpoint(model)
    feeds = {"indices": voxels.indices, "values": voxels.values}
    (birds_eye,) = Backend().session(model).run(None, feeds)
    assert birds_eye.shape == (1, 256, 180, 180)
    lit = birds_eye[0].any(axis=0)
    assert lit[tuple((voxels.indices[:, 2:] // 8).T)].all()
    assert lit.mean() < 0.5
