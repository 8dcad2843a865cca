"""Ways to build and run a model in a test."""

from dataclasses import dataclass

import onnxruntime

import onnx_ops
from models.timing import without_bodies
from onnx_ops.library import has_cuda_kernels

INSTRUCTION_SETS = ["baseline", "avx2", "avx512"]


def model_of(builder, *arrays, dynamic=True, target="cpu", opset=21):
    """Build `builder(graph, *inputs)`, with inputs x0, x1, ... shaped like the arrays."""
    graph = onnx_ops.Graph(opset)
    inputs = [
        graph.input(f"x{i}", array.dtype, [None] * array.ndim if dynamic else array.shape)
        for i, array in enumerate(arrays)
    ]
    results = builder(graph, *inputs)
    results = results if isinstance(results, tuple | list) else [results]
    return graph.build({f"y{i}": value for i, value in enumerate(results)}, target)


def feeds_of(*arrays):
    return {f"x{i}": array for i, array in enumerate(arrays)}


@dataclass(frozen=True)
class Backend:
    instruction_set: str | None = None
    # "provider" for onnxruntime's CUDA provider; "staged" for CUDA kernels under its CPU provider.
    cuda: str | None = None

    def options(self, threads=2):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self.instruction_set:
            options.add_session_config_entry("onnx_ops.instruction_set", self.instruction_set)
        if self.cuda == "staged":
            options.add_session_config_entry("onnx_ops.stage_cuda", "1")
        return options

    def available(self):
        try:
            self.options().register_custom_ops_library(onnx_ops.get_library_path())
        except Exception as error:
            if "this processor lacks" not in str(error):
                raise
            return False
        return True

    def session(self, model, threads=2):
        provider = "CUDAExecutionProvider" if self.cuda == "provider" else "CPUExecutionProvider"
        options = self.options(threads)
        session = onnx_ops.InferenceSession(without_bodies(model), options, [provider])
        # onnxruntime would otherwise turn to the CPU, and the test would pass there.
        session.disable_fallback()
        assert session.get_providers()[0] == provider
        assert not self.cuda or has_cuda_kernels(options)
        return session

    def run(self, builder, *arrays, threads=2, **build_options):
        """Build `builder(graph, *inputs)`, run it on the arrays, and return the list of outputs."""
        model = model_of(builder, *arrays, **build_options)
        return self.session(model, threads).run(None, feeds_of(*arrays))
