"""Rewrites an ONNX model that exists to use our operators."""

from onnx_ops.converters.onnx.convert import convert_to_ir, describe, from_onnx, run_source

__all__ = ["convert_to_ir", "describe", "from_onnx", "run_source"]
