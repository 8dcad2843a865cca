"""Make a program's in-place writes explicit, since ONNX has none.

Afterwards an in-place op's output has the id of the value that it overwrote, and a branch or loop
that writes to a value from outside has that value among its outputs.
"""

from dataclasses import replace

from onnx_ops.converters.paddle.program import Block, Operation, ValueType

# A trailing underscore means that an op overwrites its first input. These overwrite another
# input, or only state that inference leaves as it is.
_OVERWRITTEN_INPUT = {
    "assign_out_": 1,
    "array_pop": 0,
    "batch_norm_": None,
    "batch_norm_sp_": None,
    "sync_batch_norm_": None,
    "sync_batch_norm_sp_": None,
    "rnn_": None,
}

Writes = dict[int, ValueType]


def with_explicit_writes(block: Block) -> Block:
    return _rewrite(block, {})[0]


def _rewrite(block: Block, aliases: dict[int, int]) -> tuple[Block, Writes]:
    """Return the new block, and the values from outside that it overwrites."""
    own = {number for number, _ in block.arguments}
    operations, escaping = [], {}
    for operation in block.operations:
        operation = replace(operation, inputs=[aliases.get(n, n) for n in operation.inputs])
        own.update(number for number, _ in operation.outputs)
        operation, writes = (_nested if operation.blocks else _in_place)(operation, aliases)
        escaping.update({n: declared for n, declared in writes.items() if n not in own})
        operations.append(operation)
    return Block(block.arguments, operations), escaping


def _in_place(operation: Operation, aliases: dict[int, int]) -> tuple[Operation, Writes]:
    position = _OVERWRITTEN_INPUT.get(operation.name, 0 if operation.name.endswith("_") else None)
    if position is None or not any(operation.inputs[position:][:1]) or not operation.outputs:
        return operation, {}
    (result, declared), *others = operation.outputs
    target = aliases[result] = operation.inputs[position]
    return replace(operation, outputs=[(target, declared), *others]), {target: declared}


def _nested(operation: Operation, aliases: dict[int, int]) -> tuple[Operation, Writes]:
    rewritten = [_rewrite(block, aliases) for block in operation.blocks]
    writes = {number: declared for _, found in rewritten for number, declared in found.items()}
    carried = writes if operation.name == "while" else {}
    blocks = []
    for block, _ in rewritten:
        body = [op for op in block.operations if op.name != "cf.yield"]
        yielded = [n for op in block.operations if op.name == "cf.yield" for n in op.inputs]
        ending = Operation("cf.yield", {}, [*yielded, *writes], [])
        blocks.append(Block([*block.arguments, *carried.items()], [*body, ending]))
    inputs, outputs = [*operation.inputs, *carried], [*operation.outputs, *writes.items()]
    return replace(operation, inputs=inputs, outputs=outputs, blocks=blocks), writes
