"""Mode's declaration."""

from onnx_ir import AttributeType

from onnx_ops.graph.schema import Attribute, Port, Schema, types_named

MODE = Schema(
    "Mode",
    (Port("x", "T"),),
    (Port("values", "T"), Port("indices", "int64", optional=True)),
    {
        "T": types_named("BOOL UINT8 INT8 INT16 INT32 INT64 FLOAT16 FLOAT DOUBLE"),
        "int64": types_named("INT64"),
    },
    {"axis": Attribute(AttributeType.INT, -1), "keepdims": Attribute(AttributeType.INT, 0)},
)
