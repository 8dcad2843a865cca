"""Calls of one operator as a raw node, which no builder has checked."""

import dataclasses

import numpy as np
import onnx
from onnx import helper

from onnx_ops.graph.schema import DOMAIN, VERSION
from onnx_ops.graph.targets import DEFAULT_OPSET, IR_VERSION
from onnx_ops.operators.catalog import SCHEMAS
from tests.backends import Backend


class Unpooled(Backend):
    """Does without onnxruntime's pool of memory, which hides leaks and grows by doubling."""

    def options(self, threads=2):
        options = super().options(threads)
        options.enable_cpu_mem_arena = False
        return options


@dataclasses.dataclass
class Call:
    operator: str
    # By port name. An optional one may be missing.
    inputs: dict[str, np.ndarray]
    attributes: dict = dataclasses.field(default_factory=dict)
    # The inputs that are initializers, which a kernel may read when it is made.
    constants: tuple[str, ...] = ()

    def __str__(self):
        inputs = {
            name: x.tolist() if 0 < x.size <= 8 else f"{x.dtype}{list(x.shape)}"
            for name, x in self.inputs.items()
        }
        return f"{self.operator} {self.attributes} on {inputs}"

    def feeds(self):
        return {name: x for name, x in self.inputs.items() if name not in self.constants}

    def model(self):
        schema = SCHEMAS[self.operator]
        types = {key: int(allowed[0]) for key, allowed in schema.types.items()}
        given = [port for port in schema.inputs if port.name in self.inputs]
        for port in given:
            types[port.type] = helper.np_dtype_to_tensor_dtype(self.inputs[port.name].dtype)
        node = helper.make_node(
            self.operator,
            [port.name if port in given else "" for port in schema.inputs],
            [f"y{index}" for index in range(len(schema.outputs))],
            domain=DOMAIN,
        )
        for name, value in self.attributes.items():
            kind = onnx.AttributeProto.INTS if value == [] else None
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        graph = helper.make_graph(
            [node],
            "raw",
            [
                helper.make_tensor_value_info(port.name, types[port.type], None)
                for port in given
                if port.name not in self.constants
            ],
            [
                helper.make_tensor_value_info(name, types[port.type], None)
                for name, port in zip(node.output, schema.outputs, strict=True)
            ],
            [onnx.numpy_helper.from_array(self.inputs[name], name) for name in self.constants],
        )
        opsets = [helper.make_opsetid("", DEFAULT_OPSET), helper.make_opsetid(DOMAIN, VERSION)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def run(self, backend, threads=2):
        return backend.session(self.model(), threads).run(None, self.feeds())


def bits_of(arrays):
    return [(array.dtype, array.shape, array.tobytes()) for array in arrays]
