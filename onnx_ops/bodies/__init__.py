"""Our operators in standard ONNX: their specification, and what runs without the library.

Each is written once, as `write(body, *inputs) -> outputs`, and gives both the function that a
model carries and the nodes that replace the operator in a standard model.
"""
