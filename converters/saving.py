"""Writing a model of any size."""

import os
from pathlib import Path

import onnx
import onnx_ir as ir

from onnx_ops.converters.loading import load_model, tensors_of
from onnx_ops.converters.staging import staged

_LENGTH_DELIMITED = 2
# Protobuf holds 2 GiB; the rest is room for the graph.
LARGEST_INLINE_WEIGHTS = 2**31 - 2**27


def save_model(model: onnx.ModelProto | ir.Model, path: str | os.PathLike[str]) -> None:
    """Write a model whole or not at all. Near 2 GiB, its weights go to `PATH.data`."""
    with staged(Path(path)) as temporary:
        loaded = model if isinstance(model, ir.Model) else load_model(model)
        write_model(loaded, temporary, Path(path).resolve())


def write_model(model: ir.Model, path: Path, output: Path, source: Path | None = None) -> None:
    """Write to `path`, which will become `output`. Weights that were in a side file stay in one."""
    tensors = tensors_of(model)
    side_files = {Path(t.path).resolve() for t in tensors if isinstance(t, ir.ExternalTensor)}
    side_file = output.with_name(f"{output.name}.data")
    if output in side_files or (side_file in side_files and output != source):
        raise ValueError(f"writing {output} would replace weights that the source needs")
    if side_files or sum(tensor.nbytes for tensor in tensors) > LARGEST_INLINE_WEIGHTS:
        # Shape inference cannot read small constants, such as shapes, from a side file.
        ir.save(model, path, "protobuf", side_file.name, 1024, convert_attributes=True)
    else:
        write_inline(model, path)


def _field_header(number: int, length: int) -> bytes:
    header = bytearray([number << 3 | _LENGTH_DELIMITED])
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length])


def write_inline(model: ir.Model, path: Path) -> None:
    """Write a weight at a time. Serialising it whole would hold two more copies of every weight."""
    proto = ir.serde.serialize_model(model)
    weights = list(proto.graph.initializer)
    del proto.graph.initializer[:]
    graph = proto.graph.SerializeToString()
    proto.ClearField("graph")
    sizes = [weight.ByteSize() for weight in weights]
    headers = [_field_header(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, size) for size in sizes]
    graph_size = len(graph) + sum(sizes) + sum(map(len, headers))
    with path.open("wb") as file:
        file.write(proto.SerializeToString())
        file.write(_field_header(onnx.ModelProto.GRAPH_FIELD_NUMBER, graph_size) + graph)
        for header, weight in zip(headers, weights, strict=True):
            file.write(header)
            file.write(weight.SerializeToString())
