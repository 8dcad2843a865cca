"""The `onnx-ops` command."""

import logging
import os

from onnx_ops import patches
from onnx_ops.converters.cli.app import app


def main() -> None:
    # Importing Paddle turns on informational logging, its own and everybody else's.
    os.environ.setdefault("GLOG_minloglevel", "2")
    with patches.no_logs(logging.INFO), patches.working_on_graphs():
        app(prog_name="onnx-ops")
