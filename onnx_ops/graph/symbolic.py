"""Sizes as products of unknowns, so that two dynamic shapes can be proved equal."""

import ast
import contextlib
import functools
import math
import operator
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import onnx_ir as ir

_FORMULA = re.compile(r"[\w+\-*/(), ]+", re.ASCII)
_LONGEST_FORMULA = 200


@dataclass(frozen=True)
class Monomial:
    """A coefficient times powers of unknown positive integers.

    With `quotients`, that is an upper bound: the size is the result of divisions that round down,
    and reaches the bound exactly when all those quotients are whole numbers.
    """

    coefficient: Fraction
    powers: frozenset[tuple[Hashable, int]] = frozenset()
    quotients: frozenset["Monomial"] = frozenset()

    @staticmethod
    def of(number: int) -> "Monomial":
        return Monomial(Fraction(number))

    @staticmethod
    def unknown(identity: Hashable) -> "Monomial":
        return Monomial(Fraction(1), frozenset({(identity, 1)}))

    @property
    def number(self) -> int | None:
        known = not self.powers and not self.quotients and self.coefficient.denominator == 1
        return self.coefficient.numerator if known else None

    @property
    def bound(self) -> "Monomial":
        return Monomial(self.coefficient, self.powers)

    def __mul__(self, other: "Monomial") -> "Monomial":
        powers = Counter(dict(self.powers))
        powers.update(dict(other.powers))
        return Monomial(
            self.coefficient * other.coefficient,
            frozenset(item for item in powers.items() if item[1]),
            self.quotients | other.quotients,
        )

    def __truediv__(self, other: "Monomial") -> "Monomial":
        inverse = frozenset((identity, -power) for identity, power in other.powers)
        return self * Monomial(1 / other.coefficient, inverse)


ONE = Monomial.of(1)


def monomials_of(value: ir.Value) -> list[Monomial] | None:
    """Return a value's dimensions. Those with one name are equal, here and in other values."""
    if value.shape is None:
        return None
    names = Counter(dim.value for dim in value.shape if not isinstance(dim, int))

    def size(axis: int, dim: int | ir.SymbolicDim) -> Monomial:
        if isinstance(dim, int):
            return Monomial.of(dim)
        # Some exporters give every dynamic dimension the same placeholder.
        named = dim.value not in (None, "", "?", "-1", "None", "unk") and names[dim.value] == 1
        return _named(str(dim.value)) if named else Monomial.unknown((value, axis))

    return [size(axis, dim) for axis, dim in enumerate(value.shape)]


def multiplied(sizes: list[Monomial]) -> Monomial:
    return functools.reduce(operator.mul, sizes, ONE)


@functools.lru_cache(maxsize=4096)
def _named(name: str) -> Monomial:
    """Read a dimension's name, which torch's exporter makes a formula such as `2*(h//3) + 2`."""
    if len(name) <= _LONGEST_FORMULA and _FORMULA.fullmatch(name) and not name.isdigit():
        with contextlib.suppress(SyntaxError):
            terms = list(_terms(ast.parse(name, mode="eval").body, 1))
            if common := math.gcd(*(coefficient for coefficient, _ in terms)):
                reduced = sorted((coefficient // common, text) for coefficient, text in terms)
                plain = len(reduced) == 1 and reduced[0][0] == 1
                return Monomial.of(common) * Monomial.unknown(
                    reduced[0][1] if plain else tuple(reduced)
                )
    return Monomial.unknown(name)


def _terms(formula: ast.expr, scale: int) -> Iterator[tuple[int, str]]:
    """Yield the terms of a sum, each as a coefficient and the text of the rest."""
    match formula:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            yield from _terms(left, scale)
            yield from _terms(right, scale if isinstance(sign, ast.Add) else -scale)
        case ast.BinOp(ast.Constant(int(number)), ast.Mult(), rest):
            yield from _terms(rest, scale * number)
        case ast.Constant(int(number)):
            yield scale * number, "1"
        case _:
            yield scale, ast.unparse(formula)
