"""The `onnx-ops` command."""

from onnx_ops.converters.cli.app import app


def main() -> None:
    app(prog_name="onnx-ops")
