import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from models import lidar

WITHOUT_FRAMEWORKS = (
    "import runpy, sys; sys.modules.update(torch=None, paddle=None); "
    "runpy.run_module('models.demo', run_name='__main__')"
)


def test_the_demo_draws_a_users_scan_without_torch_or_paddle(tmp_path):
    # A patch ahead and to the left, as KITTI stores it.
    points = np.random.default_rng(0).uniform((20, 20, -2, 0), (25, 25, 0, 1), (1001, 4))
    points.astype(np.float32).tofile(tmp_path / "scan.bin")
    arguments = ["--scan", tmp_path / "scan.bin", "--folder", tmp_path]
    command = [sys.executable, "-c", WITHOUT_FRAMEWORKS, *arguments]
    text = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "CenterPoint backbone" in text
    picture = np.asarray(Image.open(tmp_path / "birds_eye.png")).any(axis=-1)
    for half in np.hsplit(picture, 2):
        assert half[:360, 360:].sum() == half.sum() > 0


@pytest.mark.parametrize(
    ("numbers", "message"), [(20, "4 or 5 numbers"), (7, "not points"), (0, "0 bytes")]
)
def test_a_scan_of_unclear_layout_is_refused(tmp_path, numbers, message):
    np.ones(numbers, np.float32).tofile(tmp_path / "scan.bin")
    with pytest.raises(ValueError, match=message):
        lidar.read_points(tmp_path / "scan.bin")
