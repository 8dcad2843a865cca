from .errors import ConversionError as ConversionError
from .errors import UnsupportedOpsError as UnsupportedOpsError
from .onnx import from_onnx as from_onnx
from .paddle import from_paddle as from_paddle
from .paddle import register_paddle_mapper as register_paddle_mapper
from .pytorch import from_torch as from_torch
from .pytorch import torch_translation_table as torch_translation_table
