"""Saves a live Paddle layer, sparse layers included, for the reader."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from onnx_ops import patches
from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.layers import evaluation_copy
from onnx_ops.extras import import_extra


def save_layer(
    layer: Any, input_spec: Sequence[Any] | None, folder: str | os.PathLike[str]
) -> Path:
    """Save a layer in eval mode as `model.json` in `folder`, and return that file.

    Unlike `paddle.jit.save`, this handles sparse pooling, inputs and outputs, and leaves the layer
    as it was. `input_spec` has an `InputSpec` or an example tensor for each argument of `forward`.
    A sparse tensor, in or out, becomes two dense ones: its indices, then its values.
    """
    paddle = import_extra("paddle", "paddle", "Converting a live Paddle layer")
    if isinstance(layer, paddle.DataParallel):
        layer = layer._layers
    if not isinstance(layer, paddle.nn.Layer):
        raise ConversionError(
            f"cannot convert a {type(layer).__name__}; pass a paddle.nn.Layer or a model's path"
        )
    if isinstance(
        layer, paddle.jit.TranslatedLayer | paddle.jit.pir_translated_layer.PirTranslatedLayer
    ):
        raise ConversionError(
            "this layer came from paddle.jit.load; convert its saved file instead"
        )
    if input_spec is None:
        input_spec = getattr(layer.forward, "_input_spec", None)  # Set by `paddle.jit.to_static`.
    if not isinstance(input_spec, list | tuple):
        raise ConversionError(
            "a layer needs input_spec, a list with an InputSpec or an example tensor for each "
            'argument of forward: [paddle.static.InputSpec([None, 3, 224, 224], "float32")]'
        )
    from onnx_ops.converters.paddle.tracing import DenseInterface

    layers = layer.sublayers(include_self=True)
    # A layer with its own `eval` may write to its weights there.
    writes = type(layer).eval is not paddle.nn.Layer.eval
    weights = [] if writes else [*layer.parameters(), *layer.buffers()]
    try:
        with _prepared(paddle), evaluation_copy(layers, weights) as duplicate:
            traced = DenseInterface(duplicate, input_spec, _argument_names(layer, len(input_spec)))
            paddle.jit.save(traced, str(Path(folder) / "model"), input_spec=[traced.dense_spec])
    except (MemoryError, OSError):
        raise
    except Exception as error:
        cause = str(error).strip()
        raise ConversionError(f"Paddle cannot trace {type(layer).__name__}: {cause}") from error
    return Path(folder) / "model.json"


def _argument_names(layer: Any, count: int) -> list[str]:
    forward = getattr(layer.forward, "dygraph_function", layer.forward)
    parameters = inspect.signature(forward).parameters.values()
    names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name != "self"]
    return [names[i] if i < len(names) else f"input_{i}" for i in range(count)]


def _prepared(paddle: ModuleType) -> patches.Patch:
    """Supply what tracing sparse layers lacks, and undo what tracing changes in Paddle."""

    # Paddle rewrites the source of what it calls, and cannot do so for a lambda here.
    def is_sparse_coo(value: Any) -> bool:
        return value.is_sparse_coo_tensor_type()

    def to_sparse_coo(value: Any, sparse_dim: int) -> Any:
        return paddle._C_ops.sparse_to_sparse_coo(value, sparse_dim)

    def coalesce(value: Any) -> Any:
        return paddle.sparse.coalesce(value)

    # `eval` on any layer switches dropout off for the whole process.
    tracer = paddle.base.framework._dygraph_tracer()
    methods, kernels = (is_sparse_coo, to_sparse_coo, coalesce), paddle._C_ops
    return patches.patched(
        *([patches.attribute(tracer, "_train_mode", False)] if tracer else []),
        *(patches.attribute(paddle.pir.Value, method.__name__, method) for method in methods),
        # The same in eval mode, and a CPU build cannot trace the synchronised one.
        patches.attribute(kernels, "sparse_sync_batch_norm_", kernels.sparse_batch_norm_),
        patches.no_warnings(),
    )
