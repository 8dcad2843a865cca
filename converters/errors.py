"""What the converters raise."""

from collections.abc import Mapping


class ConversionError(ValueError):
    """The source cannot be read, or holds something that cannot be reproduced."""


class UnsupportedOpsError(ConversionError):
    """Every operator that will not convert, with the reason for each."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        super().__init__(dict(reasons))
        self.reasons = dict(reasons)

    def __str__(self) -> str:
        lines = (f"\n  {name}: {reason}" for name, reason in sorted(self.reasons.items()))
        return "these operators cannot be converted:" + "".join(lines)
