"""The PaddlePaddle converter."""

from onnx_ops.converters.paddle.convert import convert_to_ir, describe, from_paddle
from onnx_ops.converters.paddle.execute import run_source
from onnx_ops.converters.paddle.live import save_layer
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import register_paddle_mapper

__all__ = [
    "Op",
    "convert_to_ir",
    "describe",
    "from_paddle",
    "register_paddle_mapper",
    "run_source",
    "save_layer",
]
