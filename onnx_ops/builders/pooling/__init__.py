"""Dense pooling, as standard ONNX."""

from onnx_ops.builders.pooling.adaptive import adaptive_avg_pool, adaptive_max_pool
from onnx_ops.builders.pooling.average import avg_pool, avg_pool_backward
from onnx_ops.builders.pooling.maximum import max_pool
from onnx_ops.builders.pooling.unpool import max_pool_backward, max_unpool

__all__ = [
    "adaptive_avg_pool",
    "adaptive_max_pool",
    "avg_pool",
    "avg_pool_backward",
    "max_pool",
    "max_pool_backward",
    "max_unpool",
]
