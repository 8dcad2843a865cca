"""PyTorch models, through torch's own exporter with our translations."""

from onnx_ops.extras import import_extra

import_extra("torch", "torch", "Converting from PyTorch")

from .convert import convert_to_ir, describe, from_torch  # noqa: E402
from .program import run_source  # noqa: E402
from .translation_table import torch_translation_table  # noqa: E402

__all__ = ["convert_to_ir", "describe", "from_torch", "run_source", "torch_translation_table"]
