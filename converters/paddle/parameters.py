"""A `.pdiparams` file: tensors without names, in the sorted order of the model's names for them."""

import io
import math
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.paddle.program import MAX_RANK, ValueType

# `VarType.Type` of Paddle's framework.proto.
ELEMENT_TYPES = {
    0: ir.DataType.BOOL,
    1: ir.DataType.INT16,
    2: ir.DataType.INT32,
    3: ir.DataType.INT64,
    4: ir.DataType.FLOAT16,
    5: ir.DataType.FLOAT,
    6: ir.DataType.DOUBLE,
    20: ir.DataType.UINT8,
    21: ir.DataType.INT8,
    22: ir.DataType.BFLOAT16,
    23: ir.DataType.COMPLEX64,
    24: ir.DataType.COMPLEX128,
}
# The description is a protobuf message of two varint fields; each number takes 10 bytes at most.
_TYPE_FIELD, _SIZE_FIELD = 0x08, 0x10
_LONGEST_DESCRIPTION = 11 * (1 + MAX_RANK)


def read_parameters(path: Path, declared: Mapping[str, ValueType]) -> dict[str, np.ndarray]:
    """Map the file into memory, and return a read-only view of each declared parameter."""
    if not declared:
        return {}
    try:
        with path.open("rb") as file:
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise ConversionError(f"{path}: cannot read the parameters: {error.strerror}") from None
    except ValueError:
        raise ConversionError(f"{path}: the parameter file is empty") from None
    parameters = {}
    for name in sorted(declared):
        # A recurrent layer declares its dropout state, and saves none.
        if name.endswith("__non_persistable"):
            parameters[name] = np.empty(0, np.uint8)
            continue
        try:
            parameters[name] = _tensor(contents, declared[name])
        except ValueError as error:
            raise ConversionError(f"{path}: parameter {name!r} {error}") from None
    if spare := len(contents) - contents.tell():
        raise ConversionError(
            f"{path}: {spare} bytes follow the model's last parameter; is it another model's file?"
        )
    return parameters


def _tensor(contents: mmap.mmap, declared: ValueType) -> np.ndarray:
    version, levels = _unpack(contents, "<IQ")
    if version != 0:
        raise ValueError("has no tensor header; this is not a .pdiparams file")
    if levels:
        raise ValueError("has sequence offsets (LoD), which ONNX cannot express")
    _, length = _unpack(contents, "<II")
    if length > _LONGEST_DESCRIPTION:
        raise ValueError("has a damaged description")
    dtype, shape = _description(*_unpack(contents, f"{length}s"))
    if (dtype, shape) != (declared.dtype, declared.shape):
        raise ValueError(
            f"is {dtype} {list(shape)} here, but {declared.dtype} {list(declared.shape)} in the "
            "model; is it another model's file?"
        )
    count = math.prod(shape)
    start = _advance(contents, count * dtype.numpy().itemsize)
    return np.frombuffer(contents, dtype.numpy(), count, start).reshape(shape)


def _description(message: bytes) -> tuple[ir.DataType, tuple[int, ...]]:
    stream = io.BytesIO(message)
    fields: dict[int, list[int]] = {_TYPE_FIELD: [], _SIZE_FIELD: []}
    while key := stream.read(1):
        fields.setdefault(key[0], []).append(_varint(stream))
    types = fields[_TYPE_FIELD]
    if len(fields) > 2 or len(types) != 1 or types[0] not in ELEMENT_TYPES:
        raise ValueError("has a damaged description, or an unknown type")
    return ELEMENT_TYPES[types[0]], tuple(fields[_SIZE_FIELD])


def _varint(stream: io.BytesIO) -> int:
    number = shift = 0
    while byte := stream.read(1):
        number |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            return number
    raise ValueError("has a damaged description")


def _unpack(contents: mmap.mmap, layout: str) -> tuple:
    return struct.unpack_from(layout, contents, _advance(contents, struct.calcsize(layout)))


def _advance(contents: mmap.mmap, size: int) -> int:
    """Step over `size` bytes, and return where they start."""
    start = contents.tell()
    if size > len(contents) - start:
        raise ValueError(
            f"needs {size} more bytes, but {len(contents) - start} are left; the file is cut "
            "short, or is another model's"
        )
    contents.seek(start + size)
    return start
