"""The input of a pool, checked and brought to one layout."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import onnx_ir as ir

from onnx_ops.graph.description import may_equal
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import RuntimeSize, Size, known, sizes_of, vector
from onnx_ops.graph.tensors import cast, reshape
from onnx_ops.graph.values import dims_of
from onnx_ops.operators.sliding import per_axis

FLOATS = (ir.DataType.FLOAT16, ir.DataType.BFLOAT16, ir.DataType.FLOAT, ir.DataType.DOUBLE)
# By spatial rank: channels first, then channels last.
_FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}

# An entry is a number, an integer tensor of one element, or None for the default.
OutputSize = int | Sequence[int | ir.Value | None]


@dataclass(frozen=True)
class Planes:
    """A tensor as [batch, channels, *spatial], and the layout that it came in."""

    graph: Graph
    operator: str
    x: ir.Value
    dtype: ir.DataType
    sizes: list[Size]
    channels_last: bool

    @classmethod
    def of(
        cls,
        graph: Graph,
        operator: str,
        x: ir.Value,
        data_format: str | None,
        dtypes: Collection[ir.DataType] = FLOATS,
    ) -> "Planes":
        rank = len(dims_of(x, operator)) - 2
        if rank not in _FORMATS:
            raise ValueError(
                f"{operator}: the input has shape {x.shape}; give it batch, channels and "
                "1 to 3 spatial axes"
            )
        if data_format not in (None, *_FORMATS[rank]):
            raise ValueError(
                f"{operator}: data_format is {data_format!r}; for an input of rank {rank + 2} "
                f"use {' or '.join(_FORMATS[rank])}"
            )
        if x.dtype is None or x.dtype not in dtypes:
            names = ", ".join(str(dtype.numpy()) for dtype in dtypes)
            raise ValueError(
                f"{operator}: the input is {x.dtype and x.dtype.numpy()}; cast it to one of {names}"
            )
        sizes = sizes_of(graph, x, operator)
        dtype, channels_last = x.dtype, data_format == _FORMATS[rank][1]
        if channels_last:
            order = [0, rank + 1, *range(1, rank + 1)]
            x, sizes = graph.op.Transpose(x, perm=order), [sizes[i] for i in order]
        if 0 in sizes[2:]:
            raise ValueError(f"{operator}: the input has shape {x.shape}, with nothing to pool")
        return cls(graph, operator, x, dtype, sizes, channels_last)

    @property
    def spatial(self) -> list[Size]:
        return self.sizes[2:]

    @property
    def rank(self) -> int:
        return len(self.sizes) - 2

    @property
    def wide_dtype(self) -> ir.DataType:
        """The type to compute in, so that 16-bit floats are rounded once."""
        return self.dtype if self.dtype == ir.DataType.DOUBLE else ir.DataType.FLOAT

    def companion(
        self, name: str, x: ir.Value, spatial: Sequence[Size], dtypes: Collection[ir.DataType]
    ) -> ir.Value:
        """Bring a second input, which must have these spatial sizes, to the same layout."""
        data_format = _FORMATS[self.rank][self.channels_last]
        other = Planes.of(self.graph, f"{self.operator}, {name}", x, data_format, dtypes)
        expected = [known(size) for size in [*self.sizes[:2], *spatial]]
        actual = [known(size) for size in other.sizes]
        if not may_equal(expected, actual):
            raise ValueError(
                f"{self.operator}: {name} has batch, channels and size {actual}, "
                f"but needs {expected}"
            )
        return other.x

    def output_sizes(self, output_size: OutputSize, defaults: Sequence[Size]) -> list[Size]:
        entries = output_size if isinstance(output_size, Sequence) else [output_size] * self.rank
        if len(entries) != self.rank:
            raise ValueError(
                f"{self.operator}: output_size is {output_size!r}; give one integer or {self.rank}"
            )
        sizes = list(defaults)
        for i, entry in enumerate(entries):
            if isinstance(entry, ir.Value):
                sizes[i] = RuntimeSize(
                    self.graph, reshape(self.graph, vector(self.graph, entry), [1])
                )
            elif entry is not None:
                (sizes[i],) = per_axis(self.operator, "output_size", entry, 1)
        return sizes

    def result(
        self, y: ir.Value, spatial: Sequence[Size], dtype: ir.DataType | None = None
    ) -> ir.Value:
        """Return `y`, of these spatial sizes, in the caller's layout and type."""
        leading = dims_of(self.x, self.operator)[:2]
        y = cast(self.graph, y, dtype or self.dtype)
        if y is not self.x:
            y.shape = ir.Shape([*leading, *map(known, spatial)])
        if self.channels_last:
            return self.graph.op.Transpose(y, perm=[0, *range(2, self.rank + 2), 1])
        return y
