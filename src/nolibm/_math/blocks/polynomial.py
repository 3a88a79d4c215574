"""Multiply-adds and polynomials."""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.ir import Operand, Value, fma


class Polynomial(NamedTuple):
    """This holds the constants of a recipe that needs nothing else."""

    polynomial: tuple[float, ...]


def mul_add(a: Value, b: Operand, c: Operand) -> Value:
    """Computes a * b + c, rounded once where the op set has FMA and twice where not.

    Use `fma` where only once will do.
    """
    return fma(a, b, c) if a.can("fma") else a * b + c


def horner(x: Value, coefficients: Sequence[Operand]) -> Value:
    """Computes the polynomial with these coefficients, from the constant term up."""
    *lower, top = coefficients
    total = top if isinstance(top, Value) else x.const(top)
    for coefficient in reversed(lower):
        total = mul_add(x, total, coefficient)
    return total


def split_horner(x: Value, coefficients: Sequence[Operand], plain: int = 2) -> Value:
    """Evaluates a polynomial with half the latency of Horner's rule: even and odd terms run side by side.

    The `plain` lowest terms, whose roundings count most, keep Horner's order.
    """
    square, upper = x * x, coefficients[plain:]
    return horner(x, [*coefficients[:plain], mul_add(x, horner(square, upper[1::2]), horner(square, upper[::2]))])


def by_scheme(x: Value, coefficients: Sequence[Operand], split_from: int) -> Value:
    """Evaluates a polynomial by the scheme that a search chose: split from that term up, or by Horner's rule for 0."""
    is_split = 0 < split_from < len(coefficients) - 2
    return split_horner(x, coefficients, split_from) if is_split else horner(x, coefficients)


def horner_by_length(x: Value, coefficients: Sequence[Operand], plain: int = 2, *, longest: int = 8) -> Value:
    """Evaluates a polynomial. Beyond `longest` terms it is split, since Horner's latency then costs more than a second
    chain does.
    """
    return split_horner(x, coefficients, plain) if len(coefficients) > longest else horner(x, coefficients)
