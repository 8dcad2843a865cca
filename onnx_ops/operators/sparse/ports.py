"""The ports, types, attributes and limits of which the sparse schemas are made."""

from onnx_ir import AttributeType

from onnx_ops.graph.schema import Attribute, Port, types_named

MAX_WINDOWS_PER_SITE = 2**15
MAX_TAPS = 2**15
MAX_AXIS_SIZE = 2**62
MAX_KEY_BITS = 63

INDICES, VALUES = Port("indices", "I", rows="in", holds="sites"), Port("values", "T", rows="in")
SHAPE = Port("shape", "int64", holds="grid")
TENSOR = INDICES, VALUES, SHAPE
OUT_INDICES, OUT_VALUES = Port("out_indices", "I", rows="out"), Port("out_values", "T", rows="out")
TYPES = {
    "I": types_named("INT32 INT64"),
    "T": types_named("FLOAT16 FLOAT DOUBLE INT8"),
    "float32": types_named("FLOAT"),
    "int32": types_named("INT32"),
    "int64": types_named("INT64"),
}
KERNEL = {
    "kernel_shape": Attribute(AttributeType.INTS),
    "dilations": Attribute(AttributeType.INTS, (1, 1, 1)),
}
WINDOW = KERNEL | {
    "strides": Attribute(AttributeType.INTS, (1, 1, 1)),
    "pads": Attribute(AttributeType.INTS, (0, 0, 0, 0, 0, 0)),
}


def neighbor_map(rows: str, name: str = "neighbors") -> Port:
    """[kD * kH * kW, rows]: the input row under each kernel tap of each output row, or -1."""
    return Port(name, "int32", rows=rows, rows_axis=1)
