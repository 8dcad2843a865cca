"""A legacy `.pdmodel`, which Paddle translates so that one reader serves both formats."""

import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.parameters import ELEMENT_TYPES
from onnx_ops.converters.paddle.program import Block, ValueType, read_program
from onnx_ops.extras import import_extra


def read_legacy_program(path: Path) -> tuple[Block, dict[str, ValueType]]:
    """Return the program, and every parameter in its `.pdiparams` file, used or not."""
    if importlib.util.find_spec("paddle") is None:
        import_extra("paddle", "paddle", "Reading a .pdmodel")
    with tempfile.TemporaryDirectory() as folder:
        translated, report = Path(folder, "model.json"), Path(folder, "report.json")
        # In a process of its own, because Paddle crashes on some damaged files. -P keeps the
        # script's folder off the import path.
        script = Path(__file__).with_name("legacy_script.py")
        child = subprocess.run(
            [sys.executable, "-P", script, path, translated, report],
            capture_output=True,
            check=False,
        )
        if child.returncode:
            last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = "it crashed" if child.returncode < 0 else last_words
            raise ConversionError(f"{path}: Paddle cannot read this as a legacy model: {cause}")
        parameters = json.loads(report.read_bytes())
        return read_program(translated), {
            name: ValueType("dense", ELEMENT_TYPES.get(code), tuple(shape))
            for name, (code, shape) in parameters.items()
        }
