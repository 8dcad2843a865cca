"""Ops that only a `.pdmodel` holds, all in one model because translating takes a second."""

import tempfile
from pathlib import Path

import paddle
from paddle.base.layer_helper import LayerHelper

import onnx_ops
from onnx_ops.converters import from_paddle
from onnx_ops.converters.paddle import run_source
from onnx_ops.converters.paddle.source import load
from tests.paddle_converter.compare import assert_same, floats


def old_op(name, inputs, extra_outputs=(), **attributes):
    helper = LayerHelper(name)
    outputs = {
        key: helper.create_variable_for_type_inference("float32") for key in ("Out", *extra_outputs)
    }
    helper.append_op(type=name, inputs=inputs, outputs=outputs, attrs=attributes)
    return outputs["Out"]


def save_legacy_model(prefix):
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        x = paddle.static.data("x", [None, 3, 4, 5])
        weight, bias = (
            paddle.static.create_parameter(shape, "float32") for shape in ([20, 2], [3])
        )
        outputs = [
            old_op("mul", {"X": x, "Y": weight}, x_num_col_dims=2),
            old_op("matmul", {"X": x, "Y": x}, transpose_Y=True, alpha=0.5),
            old_op("elementwise_add", {"X": x, "Y": bias}, axis=1),
            old_op(
                "lrn", {"X": x}, ["MidOut"], n=3, k=2.0, alpha=0.3, beta=0.75, data_format="NCHW"
            ),
            old_op("memcpy", {"X": x}, dst_place_type=0),
            paddle.reshape(x, [paddle.shape(x)[0], -1]),
            *paddle.split(x, [1, 2], 1),
        ]
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(startup)
    paddle.static.save_inference_model(prefix, [x], outputs, executor, program=main)


class LegacyCase:
    ops = ("lrn", "memcpy", "builtin.slice")

    def check(self):
        with tempfile.TemporaryDirectory() as folder:
            paddle.enable_static()
            try:
                with paddle.pir_utils.OldIrGuard():
                    save_legacy_model(str(Path(folder) / "model"))
            finally:
                paddle.disable_static()
            assert {op.name for op in load(folder).block.walk()} >= set(self.ops)
            session = onnx_ops.InferenceSession(from_paddle(folder))
            for batch in (1, 2):
                feeds = {"x": floats(batch, 3, 4, 5)}
                assert_same(session.run(None, feeds), run_source(folder, feeds))


CASES = [LegacyCase()]
