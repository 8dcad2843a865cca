"""Lets torch's exporter call our builders.

A translation is a function `f(graph, *arguments)` that returns a value, or a tuple of them. It gets
every argument of the operator's schema by position, defaults filled in. A tensor arrives as an
`ir.Value` with a type and a shape but no contents, and a size that varies as a scalar int64 value.
It refuses by raising `ValueError`.
"""

from collections.abc import Callable
from typing import Any

import onnx_ir as ir
import onnxscript

from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.pytorch.internals import Operator, parameters_of
from onnx_ops.graph.nodes import Graph

Translation = Callable[..., Any]

# The exporter builds every model at this opset, and converts it to the wanted one afterwards.
_EXPORTER_OPSET: Any = onnxscript.opset18


def for_exporter(operator: Operator, translation: Translation) -> Callable[..., Any]:
    """Return a translation in the form that `custom_translation_table` takes."""
    parameters = parameters_of(operator)

    def replay(*args: Any, **kwargs: Any) -> Any:
        rest = [kwargs.get(each.name, each.default_value) for each in parameters[len(args) :]]
        graph = Graph(_EXPORTER_OPSET.version)
        try:
            results = translation(graph, *args, *rest)
        except ValueError as error:
            raise UnsupportedOpsError({str(operator): str(error)}) from error
        recorder = onnxscript.evaluator.default()  # type: ignore[attr-defined]
        recorder.nodes.extend(graph.nodes)
        # The exporter renames what it gets back, and needs its own subclass of value.
        if isinstance(results, ir.Value):
            return _EXPORTER_OPSET.Identity(results)
        return [_EXPORTER_OPSET.Identity(result) for result in results]

    return replay
