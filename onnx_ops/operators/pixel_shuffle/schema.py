"""The declarations of PixelShuffle and PixelUnshuffle."""

from onnx_ir import AttributeType

from onnx_ops.graph.schema import Attribute, Port, Schema, one_of, types_named

MAX_FACTOR = 65536
_TYPES = "BOOL UINT8 INT8 UINT16 INT16 UINT32 INT32 UINT64 INT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"


def _shuffle(name: str, factor: str) -> Schema:
    attributes = {factor: Attribute(AttributeType.INT), "data_format": one_of("NCHW", "NHWC")}
    types = {"T": types_named(_TYPES)}
    return Schema(name, (Port("x", "T"),), (Port("y", "T"),), types, attributes)


PIXEL_SHUFFLE = _shuffle("PixelShuffle", "upscale_factor")
PIXEL_UNSHUFFLE = _shuffle("PixelUnshuffle", "downscale_factor")
