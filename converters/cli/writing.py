"""Write a model as one file, a weight at a time.

Serialising it whole would hold two more copies of every weight.
"""

from pathlib import Path

import onnx
import onnx_ir as ir

_LENGTH_DELIMITED = 2


def _field_header(number: int, length: int) -> bytes:
    header = bytearray([number << 3 | _LENGTH_DELIMITED])
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length])


def write_inline(model: ir.Model, path: Path) -> None:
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
