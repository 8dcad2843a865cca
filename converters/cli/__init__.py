"""The `onnx-ops` command."""

import gc
import logging
import os

from onnx_ops.converters.cli.app import app


def main() -> None:
    # Importing Paddle turns on informational logging, its own and everybody else's.
    logging.disable(logging.INFO)
    os.environ.setdefault("GLOG_minloglevel", "2")
    # Imports and graphs make many objects that live to the end; scanning them finds nothing.
    gc.set_threshold(200_000)
    app(prog_name="onnx-ops")
