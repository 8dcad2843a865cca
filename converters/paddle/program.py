"""A saved Paddle program (PIR in JSON), read without Paddle."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import onnx_ir as ir

from onnx_ops.converters.errors import ConversionError

# `base_code.version`: 1 in Paddle 3.0, 4 in Paddle 3.3.
VERSIONS = range(1, 5)
# Protobuf, and so onnxruntime, cannot load graphs that are nested much deeper.
MAX_NESTING = 24
# Paddle's own limit.
MAX_RANK = 9

_ELEMENT_TYPES = {
    "t_bool": ir.DataType.BOOL,
    "t_ui8": ir.DataType.UINT8,
    "t_i8": ir.DataType.INT8,
    "t_i16": ir.DataType.INT16,
    "t_i32": ir.DataType.INT32,
    "t_i64": ir.DataType.INT64,
    "t_bf16": ir.DataType.BFLOAT16,
    "t_f16": ir.DataType.FLOAT16,
    "t_f32": ir.DataType.FLOAT,
    "t_f64": ir.DataType.DOUBLE,
    "t_c64": ir.DataType.COMPLEX64,
    "t_c128": ir.DataType.COMPLEX128,
}
_NON_FINITE = {"NaN": float("nan"), "INF": float("inf"), "-INF": float("-inf")}
# Paddle numbers its dialects; its operators proper (1) go by their bare names.
_DIALECTS = {"0": "builtin.", "1": "", "2": "cf.", "3": "custom_op.", "4": "dist."}


@dataclass(frozen=True)
class ValueType:
    """What Paddle declares for a value. A "list" has `items`; an "array" may grow at run time."""

    kind: Literal["dense", "sparse", "list", "array", "other"]
    dtype: ir.DataType | None = None
    # None is a size that may vary. A sparse tensor has its dense shape here.
    shape: tuple[int | None, ...] = ()
    items: tuple["ValueType", ...] = ()


@dataclass(frozen=True)
class Operation:
    name: str
    attributes: dict[str, Any]
    # Value ids. 0 is an absent input.
    inputs: list[int]
    outputs: list[tuple[int, ValueType]]
    blocks: list["Block"] = field(default_factory=list)


@dataclass(frozen=True)
class Block:
    arguments: list[tuple[int, ValueType]]
    operations: list[Operation]

    def walk(self) -> Iterator[Operation]:
        """Yield every operation, those of nested blocks included."""
        for operation in self.operations:
            yield operation
            for block in operation.blocks:
                yield from block.walk()


def read_program(path: Path) -> Block:
    """Read a `.json` model, and return its main block."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise ConversionError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise ConversionError(f"{path}: the JSON is nested too deeply to be a model") from None
    except ValueError as error:
        raise ConversionError(f"{path}: not valid JSON, or cut short ({error})") from None
    header = document.get("base_code") if isinstance(document, dict) else None
    if not isinstance(header, dict) or header.get("magic") != "pir":
        raise ConversionError(f"{path}: this JSON is not a model saved by paddle.jit.save")
    if header.get("version") not in VERSIONS:
        raise ConversionError(
            f"{path}: format version {header.get('version')!r} is unknown; "
            f"versions {VERSIONS[0]} to {VERSIONS[-1]} (Paddle 3.0 to 3.3) can be read"
        )
    try:
        (block,) = _blocks(document["program"], set(), 0)
    except KeyError as error:
        raise ConversionError(f"{path}: damaged model: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise ConversionError(f"{path}: damaged model: {error}") from None
    return block


def _blocks(owner: Any, defined: set[int], depth: int) -> list[Block]:
    regions = owner.get("regions", [])
    if regions and depth > MAX_NESTING:
        raise ValueError(f"control flow is nested more than {MAX_NESTING} deep")
    return [_block(block, defined, depth) for region in regions for block in region["blocks"]]


def _block(entry: Any, defined: set[int], depth: int) -> Block:
    arguments = [_define(item["#"], item["TT"], defined) for item in entry["args"]]
    block = Block(arguments, [_operation(item, defined, depth) for item in entry["ops"]])
    # A block's values are out of scope after it.
    defined.difference_update(number for number, _ in arguments)
    defined.difference_update(number for op in block.operations for number, _ in op.outputs)
    return block


def _operation(entry: Any, defined: set[int], depth: int) -> Operation:
    if entry["#"] == "p":
        output = _define(entry["O"]["%"], entry["O"]["TT"], defined)
        return Operation("builtin.parameter", {"name": _expect(entry["A"][3], str)}, [], [output])
    dialect, _, name = entry["#"].partition(".")
    name = _DIALECTS.get(dialect, f"{dialect}.") + name
    if name == "builtin.parameter":
        raise ValueError("a parameter is not in the form that Paddle saves")
    attributes = {_expect(item["N"], str): _attribute(item["AT"]) for item in entry["A"]}
    inputs = [_expect(item["%"], int) for item in entry["I"]]
    if unknown := [number for number in inputs if number and number not in defined]:
        raise ValueError(f"{name} reads value {unknown[0]}, which nothing before it defines")
    blocks = _blocks(entry, defined, depth + 1)
    outputs = [_define(item["%"], item["TT"], defined) for item in entry["O"]]
    return Operation(name, attributes, inputs, outputs, blocks)


def _define(number: Any, declared: Any, defined: set[int]) -> tuple[int, ValueType]:
    if _expect(number, int) and number in defined:
        raise ValueError(f"value {number} is defined twice")
    defined.add(number)
    return number, _value_type(declared)


def _value_type(entry: Any) -> ValueType:
    match _tag(entry):
        case "t_vec":
            return ValueType("list", items=tuple(map(_value_type, entry["D"])))
        case "t_dtensor":
            return ValueType("dense", *_element_type_and_shape(entry["D"]))
        case "t_sparse_coo_tensor":
            return ValueType("sparse", *_element_type_and_shape(entry["D"]))
        case "t_dense_tensor_array":
            return ValueType("array", *_element_type_and_shape(entry["D"]))
    return ValueType("other")


def _element_type_and_shape(fields: Any) -> tuple[ir.DataType | None, tuple[int | None, ...]]:
    sizes = [_expect(size, int) for size in fields[1]]
    if len(sizes) > MAX_RANK:
        raise ValueError(f"no tensor can have the shape {sizes[: MAX_RANK + 1]}")
    return _ELEMENT_TYPES.get(_tag(fields[0])), tuple(None if n < 0 else n for n in sizes)


def _attribute(entry: Any) -> Any:
    if "VD" in entry:
        return _NON_FINITE[entry["VD"]]
    match _tag(entry):
        case "a_array":
            return [_attribute(item) for item in entry["D"]]
        case "a_scalar":
            _, *parts = entry["D"]
            return parts[0] if len(parts) == 1 else complex(*parts)
        case "a_c64" | "a_c128":
            return complex(*entry["D"])
        case "a_pointer":
            return None
        case "a_str" | "a_dtype":
            return _expect(entry["D"], str)
        case "a_bool":
            return _expect(entry["D"], bool)
        case "a_i32" | "a_i64":
            return _expect(entry["D"], int)
        case "a_intarray":
            return [_expect(number, int) for number in entry["D"]]
        case "a_f32" | "a_f64":
            # Other JSON writers spell 1.0 as 1.
            return float(entry["D"]) if type(entry["D"]) is int else _expect(entry["D"], float)
    return entry["D"]


def _tag(entry: Any) -> str:
    return entry["#"].rpartition(".")[2]


def _expect(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise ValueError(f"found {value!r:.40} where {kind.__name__} was expected")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise ValueError(f"{value!r:.40} does not fit in 64 bits")
    if isinstance(value, str):
        value.encode()  # JSON can spell half a surrogate pair, which no ONNX name can hold.
    return value
