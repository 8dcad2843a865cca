"""Dense pooling. It is standard ONNX, so it has builders alone."""
