"""Converters from PaddlePaddle, PyTorch and ONNX. Each returns an `onnx.ModelProto`."""

import lazy_loader

# The public names are in `__init__.pyi`. A framework is imported only when its converter is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
