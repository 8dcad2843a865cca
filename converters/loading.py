"""Reads an ONNX model, and refuses one that is damaged or reaches outside its folder."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError

from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.passes.repairs import NoKernelError

Source = str | os.PathLike[str] | bytes | onnx.ModelProto


@contextlib.contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Turn a failure into a `ConversionError` that names the source's file."""
    try:
        yield
    except UnsupportedOpsError:
        raise
    except NoKernelError as error:
        raise UnsupportedOpsError(*error.args) from None
    except (ValueError, TypeError, OSError, ir.serde.SerdeError, ir.passes.PassError) as error:
        cause: BaseException = error
        # onnx-ir wraps the cause once for each level of the model.
        while cause.__cause__ and isinstance(cause, ir.serde.SerdeError | ir.passes.PassError):
            cause = cause.__cause__
        name = "" if isinstance(source, bytes | onnx.ModelProto) else f"{os.fspath(source)}: "
        raise ConversionError(f"{name}{cause}") from error


def load_model(source: Source) -> ir.Model:
    """Return a model of its own for a path, bytes or a ModelProto. Side files stay on disk."""
    with blaming(source):
        folder = None
        if isinstance(source, onnx.ModelProto):
            # The IR writes through to the tensors that it wraps.
            proto = onnx.ModelProto()
            proto.CopyFrom(source)
        elif isinstance(source, bytes):
            proto = _parse(source)
        else:
            proto, folder = _parse(Path(source).read_bytes()), Path(source).parent.resolve()
        _check_parts(proto)
        model = ir.serde.deserialize_model(proto)
        if "ai.onnx" in model.opset_imports:
            model.opset_imports.setdefault("", model.opset_imports.pop("ai.onnx"))
        for scope in _scopes(model):
            _check_graph(scope)
        for tensor in tensors_of(model):
            if isinstance(tensor, ir.ExternalTensor):
                _bind_side_file(tensor, folder)
            elif isinstance(tensor, ir.TensorProtoTensor):
                _check_contents(tensor)
        return model


def read_side_files(model: ir.Model) -> None:
    """Make every tensor serialise with its data, rather than with the place of its data."""

    def inline(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        notes = {name: getattr(tensor, name) for name in ("name", "doc_string", "metadata_props")}
        return ir.Tensor(tensor.numpy(), tensor.dtype, **notes)

    _map_tensors(model, inline)


def tensors_of(model: ir.Model) -> list[ir.TensorProtocol]:
    found: list[ir.TensorProtocol] = []
    _map_tensors(model, lambda tensor: found.append(tensor) or tensor)  # type: ignore[func-returns-value]
    return found


def _map_tensors(model: ir.Model, change: Callable[[ir.TensorProtocol], ir.TensorProtocol]) -> None:
    """Change every initializer and tensor attribute, in subgraphs and functions too."""
    owners: list[ir.Node | ir.Function] = list(model.functions.values())
    for scope in _scopes(model):
        for graph in (scope, *scope.subgraphs()):
            owners += graph
            for value in graph.initializers.values():
                if value.const_value is not None:
                    value.const_value = change(value.const_value)
    for owner in owners:
        for name, old in list(owner.attributes.items()):
            if old.type == ir.AttributeType.TENSOR and old.value is not None:
                owner.attributes[name] = ir.AttrTensor(name, change(old.value), old.doc_string)
            elif old.type == ir.AttributeType.TENSORS and old.value is not None:
                tensors = [change(tensor) for tensor in old.value]
                owner.attributes[name] = ir.AttrTensors(name, tensors, old.doc_string)


def _scopes(model: ir.Model) -> list[ir.Graph]:
    functions = model.functions.values()
    defaults = [a.value for f in functions for a in f.attributes.values()]
    graphs = [value for value in defaults if isinstance(value, ir.Graph)]
    return [model.graph, *(function.graph for function in functions), *graphs]


def _parse(data: bytes) -> onnx.ModelProto:
    if not data:
        raise ValueError("the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("this is a Git LFS pointer; fetch the model with `git lfs pull`")
    try:
        return onnx.load_model_from_string(data)
    except DecodeError:
        raise ValueError("not an ONNX model, or a truncated one: it does not parse") from None


def _check_parts(proto: onnx.ModelProto) -> None:
    parts = {
        "IR version": proto.ir_version,
        "graph outputs": proto.graph.output,
        "opset": proto.opset_import,
    }
    for name, part in parts.items():
        if not part:
            raise ValueError(f"not an ONNX model, or a truncated one: it has no {name}")
    # onnx-ir would drop these.
    if proto.graph.sparse_initializer:
        raise ValueError("sparse initializers are not supported; store the weights densely")
    if proto.training_info:
        raise ValueError("training_info is not supported; export the model for inference")


def _check_graph(scope: ir.Graph) -> None:
    used = [value for node in scope.all_nodes() for value in node.inputs if value is not None]
    used += (value for graph in (scope, *scope.subgraphs()) for value in graph.outputs)
    for value in used:
        if not (value.producer() or value.is_graph_input() or value.is_initializer()):
            raise ValueError(f"the graph uses '{value.name}', which nothing defines")
    # Refuses a cycle, and keeps an order that is already right.
    scope.sort()


def _check_contents(tensor: ir.TensorProtoTensor) -> None:
    proto = tensor.raw
    if min(proto.dims, default=0) < 0:
        raise ValueError(f"tensor '{tensor.name}' has the shape {list(proto.dims)}")
    if proto.data_type not in onnx.helper.get_all_tensor_dtypes():
        raise ValueError(f"tensor '{tensor.name}' has the unknown type {proto.data_type}")
    if proto.HasField("raw_data"):
        whole = len(proto.raw_data) == tensor.nbytes
    else:
        field = onnx.helper.tensor_dtype_to_field(proto.data_type)
        stored = len(getattr(proto, field))
        if any(f.name.endswith("_data") and f.name != field for f, _ in proto.ListFields()):
            raise ValueError(f"the data of tensor '{tensor.name}' does not fit its type")
        # Narrow types share an entry, and complex ones take two.
        whole = tensor.size * min(tensor.dtype.bitwidth, 8) <= stored * 8 <= tensor.size * 16
    if not whole:
        raise ValueError(
            f"the data of tensor '{tensor.name}' does not fit its shape {tensor.shape}"
        )


def _bind_side_file(tensor: ir.ExternalTensor, folder: Path | None) -> None:
    subject = f"tensor '{tensor.name}' is stored in '{tensor.location}'"
    if folder is None:
        raise ValueError(f"{subject}; pass the model's path, so that the file can be found")
    path = Path(os.path.realpath(folder / tensor.location))
    if Path(tensor.location).is_absolute() or not path.is_relative_to(folder):
        raise ValueError(
            f"{subject}, which must be a relative path that stays in the model's folder"
        )
    if not path.is_file():
        raise ValueError(f"{subject}, which is missing")
    offset, size = tensor.offset or 0, path.stat().st_size
    negative = min(offset, *tensor.shape.numpy(), 0) < 0
    if negative or (tensor.length or tensor.nbytes) != tensor.nbytes:
        raise ValueError(f"{subject}, with an offset or length that does not fit {tensor.shape}")
    if offset + tensor.nbytes > size:
        raise ValueError(f"{subject}, which is truncated: {size} bytes of {offset + tensor.nbytes}")
    tensor.base_dir = folder
