"""Keeps torch quiet, and turns its failures into errors that name the operator or the cause."""

import contextlib
import io
import logging
import re
import warnings
from collections.abc import Iterator

import torch
from torch.onnx._internal.exporter import _core, _dispatching, _errors, _registration

from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.pytorch.table import torch_translation_table


@contextlib.contextmanager
def reported(failure: str) -> Iterator[None]:
    """Hold back warnings and logs, and raise any error as `failure` followed by its cause."""
    level = logging.root.manager.disable
    logging.disable()
    try:
        # torch prints the graph so far when tracing fails.
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    except (ConversionError, MemoryError):
        raise
    except Exception as error:
        raise _explain(error, failure) from error
    finally:
        logging.disable(level)


def lacks_translation(error: BaseException) -> bool:
    """Whether the exporter stopped at an operator that nothing translates."""
    return any(isinstance(cause, _errors.DispatchError) for cause in _causes(error))


def untranslated(program: torch.export.ExportedProgram, opset: int) -> dict[str, str]:
    """Return every operator that nothing translates; the exporter names only the first."""
    registry = _registration.ONNXRegistry.from_torchlib(opset)
    for operator, translation in torch_translation_table().items():
        registry.register_op(operator, translation)
    decomposed = _core._prepare_exported_program_for_export(program, registry=registry)
    reasons = {}
    for module in decomposed.graph_module.modules():
        for node in module.graph.nodes:
            if node.op == "call_function" and not _dispatching.dispatch(node, registry)[0]:
                known = registry.is_registered(node.target)
                reasons[str(node.target)] = "no ONNX translation" + known * " for these types"
    return reasons


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *(_causes(error.__cause__) if error.__cause__ else [])]


def _explain(error: BaseException, failure: str) -> ConversionError:
    causes = _causes(error)
    for cause in causes:
        if isinstance(cause, ConversionError):
            return type(cause)(*cause.args)
    # The outer errors are advice for torch's developers, and so is all after the first paragraph.
    reason = str(causes[-1]).strip().split("\n\n")[0] or type(causes[-1]).__name__
    if node := re.search(
        r"Error when translating node .*?target=(?:torch\.ops\.)?([\w.]+)", str(error)
    ):
        return UnsupportedOpsError({node[1]: reason})
    return ConversionError(f"{failure}: {reason}")
