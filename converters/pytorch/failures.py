"""Keeps torch quiet, and turns its failures into errors that name the operator or the cause."""

import contextlib
import re
from collections.abc import Iterator

from onnx_ops import patches
from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.pytorch.internals import DispatchError


@contextlib.contextmanager
def reported(failure: str) -> Iterator[None]:
    """Hold back warnings and logs, and raise any error as `failure` followed by its cause."""
    try:
        # torch prints the graph so far when tracing fails.
        with patches.no_logs(), patches.no_warnings(), patches.no_stderr():
            yield
    except (ConversionError, MemoryError):
        raise
    except Exception as error:
        raise _explain(error, failure) from error


def lacks_translation(error: BaseException) -> bool:
    """Whether the exporter stopped at an operator that nothing translates."""
    return any(isinstance(cause, DispatchError) for cause in _causes(error))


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
