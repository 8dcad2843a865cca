"""The forms that `fast_pooling` gives a pool. All are standard ONNX."""
