"""log2 x = k + L, with x = 2**k (1 + f) and L = log2(1 + f). |L| <= 1/2, so it never exceeds the result.

The other bases multiply by a constant at the end.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Value, where
from nolibm._math.blocks.bits import frexp, normalised_bits
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.ladders import Rung, rungs
from nolibm._math.functions.logarithm.kernels import LogName
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance


class LogScale(NamedTuple):
    lowest: float  # of 1 + f
    log_two: float


class TolerantFits:
    scale = Stored(LogScale)  # for each LogName
    relative = Stored(Rungs)
    absolute = Stored(Rungs)
    quotient = Stored(Rungs)
    mantissa = Stored(Rungs)


def _split(x: Value, lowest: float) -> tuple[Value, Value]:
    m, k = frexp(x, lowest)
    return m - 1, k


def _split_one_plus(x: Value, lowest: float) -> tuple[Value, Value]:
    """Where k is 0, x itself is f. Elsewhere the result is at least 1/2, so the rounding of 1 + x counts little."""
    f, k = _split(1 + x, lowest)
    far = k != 0
    return where(far, f, x), where(far, k, -0.0)


def log2_direct(f: Value, k: Value, rung: Rung) -> Value:
    return mul_add(f, horner(f, rung.numerator), k)


def log2_quotient(f: Value, k: Value, rung: Rung) -> Value:
    """L is odd in s = f / (1 + f / 2), so it needs a third of the terms."""
    s = f / mul_add(f, 0.5, 1)
    return mul_add(s, horner(s * s, rung.numerator), k)


def log2_of_pattern(x: Value, rung: Rung) -> Value:
    """Read as a fixed-point number, the bit pattern is log2 x + bias to within 0.09. The mantissa supplies the rest."""
    fmt = x.format
    constant, *terms = rung.numerator
    bits, start = normalised_bits(x, constant)
    m = ((bits & ((1 << fmt.mantissa_bits) - 1)) | fmt.encode(1.0)).bitcast(fmt)
    return mul_add(bits.cast(fmt), 2.0**-fmt.mantissa_bits, horner(m, [start, *terms]))


def ladders(s: Setting, name: LogName) -> Ladders:
    lowest, scale = TolerantFits.scale(s, name)
    split, lost = (_split_one_plus, 1.45 * s.u) if name == "1+" else (_split, 0.0)

    def recipe(
        log2: Callable[[Value, Rung], Value], rung: Rung, absolute: float = 0.0, relative: float = 0.0
    ) -> Recipe:
        """The bound is that of log2 before its last rounding."""
        if name == "2":
            return Recipe((Tolerance(absolute, relative + s.u),), log2, rung)
        return Recipe((Tolerance(absolute * scale, relative + 3 * s.u),), lambda x, c: log2(x, c) * scale, rung)

    def body(form: Callable[[Value, Value, Rung], Value]) -> Callable[[Value, Rung], Value]:
        return lambda x, rung: form(*split(x, lowest), rung)

    extra = lost + s.unfused_u / 2  # in absolute terms; twice this is relative to the result
    yield [recipe(body(log2_direct), r, relative=r.error + 2 * extra) for r in rungs(TolerantFits.relative, s)]
    yield [recipe(body(log2_direct), r, absolute=r.error + extra) for r in rungs(TolerantFits.absolute, s)]
    rest = 2 * extra + 2.1 * s.u  # s has two roundings
    yield [recipe(body(log2_quotient), r, relative=r.error + rest) for r in rungs(TolerantFits.quotient, s)]
    if s.format is FLOAT32 and name != "1+":
        rest = 3 * 128 * s.u  # the pattern's conversion, and two roundings below 256 for a subnormal x
        yield [recipe(log2_of_pattern, r, absolute=r.error + rest) for r in rungs(TolerantFits.mantissa, s)]


_NAMES: dict[str, LogName] = {"log": "e", "log2": "2", "log10": "10", "log1p": "1+"}
LADDERS = {function: partial(ladders, name=name) for function, name in _NAMES.items()}
