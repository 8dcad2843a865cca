"""The forms that the passes give a pool. All are standard ONNX."""
