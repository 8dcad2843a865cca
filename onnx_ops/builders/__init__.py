"""What users build models with, beside the builders that `onnx_ops` itself names."""

from onnx_ops.builders import sparse as sparse
