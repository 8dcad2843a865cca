"""The layer that is traced in place of the user's. Importing this module imports Paddle."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import paddle
from paddle.static import InputSpec


class _Argument(NamedTuple):
    # Where a tensor is among the dense inputs. A sparse one has its values next, and a shape.
    position: int
    sparse_shape: list[int] | None


class DenseInterface(paddle.nn.Layer):
    """Takes and returns flat lists of dense tensors, since a saved model can hold no others."""

    def __init__(self, layer: paddle.nn.Layer, spec: Sequence[Any], names: Sequence[str]) -> None:
        super().__init__()
        self.layer = layer
        self.training = False
        self.dense_spec: list[InputSpec] = []
        self._structure = list(spec)
        self._leaves = []
        for name, argument in zip(names, spec, strict=True):
            leaves = paddle.utils.flatten(argument)
            for number, leaf in enumerate(leaves):
                self._leaves.append(self._declare(leaf, f"{name}_{number}" if leaves[1:] else name))

    def _declare(self, leaf: Any, name: str) -> Any:
        if not isinstance(leaf, InputSpec | paddle.Tensor):
            return leaf
        position = len(self.dense_spec)
        if isinstance(leaf, paddle.Tensor) and leaf.is_sparse_coo():
            indices, values = leaf.indices(), leaf.values()
            self.dense_spec += [
                InputSpec([indices.shape[0], None], indices.dtype, f"{name}_indices"),
                InputSpec([None, *values.shape[1:]], values.dtype, f"{name}_values"),
            ]
            return _Argument(position, list(leaf.shape))
        own_name = leaf.name if isinstance(leaf, InputSpec) else None
        self.dense_spec.append(InputSpec(list(leaf.shape), leaf.dtype, own_name or name))
        return _Argument(position, None)

    def forward(self, inputs: list[Any]) -> list[Any]:
        arguments = _arguments(self._structure, self._leaves, inputs)
        return _dense_outputs(self.layer(*arguments))


@paddle.jit.not_to_static
def _arguments(structure: list[Any], leaves: list[Any], inputs: list[Any]) -> list[Any]:
    def tensor(argument: _Argument) -> Any:
        if argument.sparse_shape is None:
            return inputs[argument.position]
        indices, values = inputs[argument.position : argument.position + 2]
        return paddle.sparse.sparse_coo_tensor(indices, values, argument.sparse_shape)

    filled = [tensor(leaf) if isinstance(leaf, _Argument) else leaf for leaf in leaves]
    return paddle.utils.pack_sequence_as(structure, filled)


@paddle.jit.not_to_static
def _dense_outputs(results: Any) -> list[Any]:
    outputs = []
    for result in paddle.utils.flatten(results):
        if isinstance(result, paddle.pir.Value):
            sparse = result.is_sparse_coo_tensor_type()
            outputs += [result.indices(), result.values()] if sparse else [result]
    # Saving strips a last `scale` by 1, bias and all, and so would turn `x + 1` into `x`.
    return [paddle.assign(output) for output in outputs]
