"""Exact, fast ONNX operators for pooling, pixel shuffle, mode and sparse 3D networks."""

import os
import pkgutil

import lazy_loader

# Recent onnxruntime wheels report on the models they load, unless this is set when they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Python started in a checkout finds this folder first; the library and converters are installed.
__path__ = pkgutil.extend_path(__path__, __name__)

# The public names are in `__init__.pyi`. They load on first use, so that the CLI starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
