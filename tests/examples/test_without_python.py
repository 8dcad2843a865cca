import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import onnx_ops
from models.timing import without_bodies
from tests.backends import model_of

ROOT = Path(__file__).parents[2]


def test_a_cpp_program_loads_the_library_and_runs_a_model(runtime_headers, tmp_path):
    runtime = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*"))
    (tmp_path / "libonnxruntime.so.1").symlink_to(runtime)
    program, source = tmp_path / "program", ROOT / "models" / "run_without_python.cc"
    flags = ["-std=c++17", "-Wall", "-Werror", "-isystem", runtime_headers]
    subprocess.run(
        ["c++", *flags, source, runtime, f"-Wl,-rpath,{tmp_path}", "-o", program], check=True
    )

    x = np.zeros((1, 4, 1, 2), np.float32)
    model = model_of(lambda graph, x: onnx_ops.pixel_shuffle(graph, x, 2), x)
    onnx.save(without_bodies(model), tmp_path / "model.onnx")
    command = [program, onnx_ops.get_library_path(), tmp_path / "model.onnx", *map(str, x.shape)]
    assert list(map(int, subprocess.check_output(command).split())) == [0, 2, 1, 3, 4, 6, 5, 7]
