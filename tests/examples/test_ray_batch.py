import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_ops
from models import lidar

# Ray listens on every interface, and asks cloud metadata services where it runs even with usage
# reports off. A network namespace that has only loopback keeps all of that inside the test.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]


@pytest.mark.slow
def test_every_scan_gets_the_result_of_a_plain_session(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("cannot make a network namespace")
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 5, (1, *lidar.GRID))
    onnx.save(
        graph.build({"y": onnx_ops.sparse_max_pool3d(graph, x, 2).values}), tmp_path / "m.onnx"
    )
    scans = [lidar.simulated_scan(sweeps=1, seed=seed) for seed in range(6)]
    for number, points in enumerate(scans):
        points.tofile(tmp_path / f"{number}.bin")

    script = [
        sys.executable,
        "-m",
        "models.ray_batch",
        tmp_path / "m.onnx",
        tmp_path,
        tmp_path / "out",
        "--features=5",
    ]
    local = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    root = Path(__file__).parents[2]
    subprocess.run(ISOLATED + script, cwd=root, env=os.environ | local, check=True, timeout=300)

    session = onnx_ops.InferenceSession(tmp_path / "m.onnx")
    for number, points in enumerate(scans):
        indices, values, _ = onnx_ops.voxelize(points, lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID)
        (expected,) = session.run(None, {"indices": indices, "values": values})
        np.testing.assert_array_equal(np.load(tmp_path / "out" / f"{number}.npy"), expected)
