import numpy as np
import onnx
import onnx_ir as ir
import pytest

import onnx_ops
from onnx_ops.converters.saving import write_inline


@pytest.mark.parametrize("sizes", [[], [0], [1, 27, 28, 29, 30, 31, 32], [4090, 600_000]])
def test_file_holds_the_same_model(sizes, tmp_path):
    graph = onnx_ops.Graph()
    weights = [graph.initializer(f"w{n}", np.arange(n, dtype=np.float32)) for n in sizes]
    x = graph.input("x", np.float32, [None])
    model = graph.to_model({"y": graph.op.Concat(x, *weights, axis=0)})
    write_inline(model, tmp_path / "model.onnx")
    assert onnx.load(tmp_path / "model.onnx") == ir.serde.serialize_model(model)
