"""Numbers as users write them: decimal or hexadecimal floats, inf and nan."""

import re
from typing import Any

import gmpy2

MAX_LENGTH = 2048  # characters; the longest float64 has 1,077 in decimal

_NUMERAL = re.compile(
    r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d+)?|inf|infinity|nan)", re.ASCII
)


def is_numeral(text: str) -> bool:
    """Returns whether the text, which must be in lower case, is a number."""
    return bool(_NUMERAL.fullmatch(text))


def value_of(numeral: str) -> Any:
    """Returns an `mpfr` that rounds to every format as the numeral itself does.

    Four bits for each digit keep it on its own side of any tie. Exponents far beyond float64's give infinity or zero.
    """
    with gmpy2.context(precision=4 * MAX_LENGTH, emin=-2000, emax=2000):
        return gmpy2.mpfr(numeral, 0, 0)
