"""What ONNX has no operator for, written for no framework in particular."""
