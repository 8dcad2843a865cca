"""The `onnx-ops` command."""

import logging
import os

from onnx_ops.converters.cli.app import app


def main() -> None:
    # Importing Paddle turns on informational logging, its own and everybody else's.
    logging.disable(logging.INFO)
    os.environ.setdefault("GLOG_minloglevel", "2")
    app(prog_name="onnx-ops")
