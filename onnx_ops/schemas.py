"""The operators of the `onnx_ops` domain, declared once for builders, converters and the CLI."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from onnx_ir import AttributeType, DataType

DOMAIN = "onnx_ops"
VERSION = 1


@dataclass(frozen=True)
class Port:
    name: str
    # A key of `Schema.types`. Ports with the same key have the same type.
    type: str
    optional: bool = False


@dataclass(frozen=True)
class Attribute:
    type: AttributeType
    # None for a required attribute.
    default: int | str | tuple[int, ...] | None = None


@dataclass(frozen=True)
class Schema:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    types: Mapping[str, tuple[DataType, ...]]
    attributes: Mapping[str, Attribute] = field(default_factory=dict)


def _types(names: str) -> tuple[DataType, ...]:
    return tuple(DataType[name] for name in names.split())


MODE = Schema(
    "Mode",
    (Port("x", "T"),),
    (Port("values", "T"), Port("indices", "int64", optional=True)),
    {
        "T": _types("BOOL UINT8 INT8 INT16 INT32 INT64 FLOAT16 FLOAT DOUBLE"),
        "int64": _types("INT64"),
    },
    {"axis": Attribute(AttributeType.INT, -1), "keepdims": Attribute(AttributeType.INT, 0)},
)


def _shuffle(name: str, factor: str) -> Schema:
    types = _types(
        "BOOL UINT8 INT8 UINT16 INT16 UINT32 INT32 UINT64 INT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"
    )
    attributes = {
        factor: Attribute(AttributeType.INT),
        "data_format": Attribute(AttributeType.STRING, "NCHW"),
    }
    return Schema(name, (Port("x", "T"),), (Port("y", "T"),), {"T": types}, attributes)


PIXEL_SHUFFLE = _shuffle("PixelShuffle", "upscale_factor")
PIXEL_UNSHUFFLE = _shuffle("PixelUnshuffle", "downscale_factor")

_INDICES, _VALUES, _SHAPE = Port("indices", "I"), Port("values", "T"), Port("shape", "int64")
_OUT_INDICES, _OUT_VALUES = Port("out_indices", "I"), Port("out_values", "T")
# [kD * kH * kW, output rows]: the input row under each kernel tap of each output row, or -1.
_NEIGHBORS = Port("neighbors", "int32")
_SPARSE_TYPES = {
    "I": _types("INT32 INT64"),
    "T": _types("FLOAT16 FLOAT DOUBLE INT8"),
    "float32": _types("FLOAT"),
    "int32": _types("INT32"),
    "int64": _types("INT64"),
}
_KERNEL = {
    "kernel_shape": Attribute(AttributeType.INTS),
    "dilations": Attribute(AttributeType.INTS, (1, 1, 1)),
}
_WINDOW = _KERNEL | {
    "strides": Attribute(AttributeType.INTS, (1, 1, 1)),
    "pads": Attribute(AttributeType.INTS, (0, 0, 0, 0, 0, 0)),
}

SPARSE_MAX_POOL_3D = Schema(
    "SparseMaxPool3D",
    (_INDICES, _VALUES, _SHAPE),
    (_OUT_INDICES, _OUT_VALUES),
    _SPARSE_TYPES,
    _WINDOW,
)
SUBMANIFOLD_NEIGHBORS = Schema(
    "SubmanifoldNeighbors", (_INDICES, _SHAPE), (_NEIGHBORS,), _SPARSE_TYPES, _KERNEL
)
STRIDED_NEIGHBORS = Schema(
    "StridedNeighbors", (_INDICES, _SHAPE), (_OUT_INDICES, _NEIGHBORS), _SPARSE_TYPES, _WINDOW
)
INVERSE_NEIGHBORS = Schema(
    "InverseNeighbors", (_NEIGHBORS, _INDICES), (Port("out_neighbors", "int32"),), _SPARSE_TYPES
)
SPARSE_CONV = Schema(
    "SparseConv",
    (
        Port("values", "float32"),
        _NEIGHBORS,
        Port("weight", "float32"),
        Port("bias", "float32", optional=True),
        Port("residual", "float32", optional=True),
        # The sites of `values`. A map cannot show that `values` has rows to spare; these do.
        _INDICES,
    ),
    (Port("out_values", "float32"),),
    _SPARSE_TYPES,
    {"activation": Attribute(AttributeType.STRING, "none")},
)
SPARSE_TO_DENSE = Schema(
    "SparseToDense",
    (_INDICES, _VALUES, _SHAPE),
    (Port("dense", "T"),),
    _SPARSE_TYPES,
    {"data_format": Attribute(AttributeType.STRING, "NDHWC")},
)
DENSE_TO_SPARSE = Schema(
    "DenseToSparse", (Port("dense", "T"),), (Port("indices", "int64"), _VALUES), _SPARSE_TYPES
)
SPARSE_ADD = Schema(
    "SparseAdd",
    (
        Port("a_indices", "I"),
        Port("a_values", "float32"),
        Port("b_indices", "I"),
        Port("b_values", "float32"),
        _SHAPE,
    ),
    (_OUT_INDICES, Port("out_values", "float32")),
    _SPARSE_TYPES,
)

SCHEMAS = {schema.name: schema for schema in list(globals().values()) if isinstance(schema, Schema)}
