"""One folder for each family: its schemas, its builders and its bodies in standard ONNX."""
