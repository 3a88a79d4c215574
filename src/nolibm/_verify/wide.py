"""A fast reference: NumPy's functions in a wider type, with MPFR for each value that they leave in doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nolibm._formats import FLOAT64, Array, Format
from nolibm._functions import FUNCTIONS
from nolibm._functions.record import Output
from nolibm._verify.reference import PRECISION, Exact, Truth, exact_truth, round_parts, widen

# The relative errors granted to a wide function: 16 ULP of float64, and 8 to 16 ULP of the x87's 64 bits.
_FLOAT64_ERROR = 2.0**-48
_LONG_DOUBLE_ERROR = 2.0**-60
_HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant >= 63
_AUDITED = 16


@dataclass(frozen=True)
class Reference:
    """What one result of a function should be. Fields with no comment are those of its oracle or record."""

    name: str
    exact: Exact
    wide: Callable[..., Array] | None = None
    """Without it MPFR does all."""
    arity: int = 1
    range: tuple[float, float] = (-math.inf, math.inf)
    long_double: bool = True
    from_angle: Any = None
    mirrors: Any = None
    reduced_by: str | None = None
    precision: int = PRECISION
    """The bits that `exact` computes with. A formula of several steps needs more than one MPFR call does."""
    special_values: bool = True
    """Whether a tolerance also promises signed zeros and exact limits. A user's fit does not."""

    def is_fast(self, fmt: Format) -> bool:
        return self.wide is not None and (fmt is not FLOAT64 or (self.long_double and _HAS_LONG_DOUBLE))

    def settle(self, fmt: Format, arguments: Sequence[Array], index: Any = ...) -> Truth:
        """MPFR's values for some of the arguments."""
        return exact_truth(self.exact, fmt, [argument[index] for argument in arguments], self.precision)

    def approximate(self, *arguments: Array) -> Array:
        """Values good to about the last bit of float64."""
        if self.wide is None:
            flat = [argument.ravel() for argument in arguments]
            return self.settle(FLOAT64, flat).right.reshape(arguments[0].shape)
        with np.errstate(all="ignore"):
            return self.wide(*map(widen, arguments))

    def truth(self, fmt: Format, arguments: Sequence[Array]) -> Truth:
        """True values whose rounding is certain."""
        if self.wide is None or not self.is_fast(fmt) or len(arguments[0]) <= _AUDITED:
            return self.settle(fmt, arguments)
        with np.errstate(all="ignore"):
            if fmt is FLOAT64:
                truth = _round_long_double(self.wide(*(argument.astype(np.longdouble) for argument in arguments)))
            else:
                truth = _round_float64(fmt, self.approximate(*arguments))
            # A value near a tie may round either way. So may one near overflow, whose offset has been lost.
            doubtful = abs(truth.offset) >= 0.5 - truth.doubt
            doubtful[:: len(doubtful) // _AUDITED] = True
            index = np.flatnonzero(doubtful)
            guess, settled = truth[index], self.settle(fmt, arguments, index)
            if _disagree(guess, settled):
                return self.settle(fmt, arguments)
        truth[index] = settled
        return truth


def _disagree(guess: Truth, settled: Truth) -> bool:
    """Whether a wide value is further from MPFR's than it claims. Then none of its batch is believed."""
    gap = ((guess.right - settled.right) + guess.offset * guess.ulp - settled.offset * settled.ulp) / settled.ulp
    # Among float64's subnormals the products above are themselves rounded.
    gap = np.where(
        guess.ulp == settled.ulp, (guess.right - settled.right) / guess.ulp + guess.offset - settled.offset, gap
    )
    misplaced_nan = (np.isnan(guess.right) != np.isnan(settled.right)) & (guess.doubt < 1)
    return bool(np.any((abs(gap) > 2 * guess.doubt) | misplaced_nan))


def _round_float64(fmt: Format, value: Array) -> Truth:
    mantissa, exponent = np.frexp(value)
    truth = round_parts(fmt, mantissa, 0.0, exponent)
    truth.doubt[:] = _FLOAT64_ERROR * 2.0**fmt.precision
    overflow = fmt.largest + 2.0 ** (fmt.emax - fmt.precision)
    truth.doubt[abs(abs(value) - overflow) <= overflow * _FLOAT64_ERROR] = 1
    return truth


def _round_long_double(value: Array) -> Truth:
    right = value.astype(np.float64)
    binade = (right.view(np.uint64) & np.uint64(FLOAT64.overflow_bits)).view(np.float64)
    rest = value - right
    ulp = np.maximum(binade, FLOAT64.smallest_normal) * 2.0**-FLOAT64.mantissa_bits
    offset = (rest / ulp).astype(np.float64)
    # Rounded up to a power of two: the true value lies in the binade below.
    below = np.flatnonzero((abs(right) == binade) & (offset * right < 0) & (binade > FLOAT64.smallest_normal))
    ulp[below] /= 2
    offset[below] *= 2
    doubt = np.full(len(right), _LONG_DOUBLE_ERROR * 2.0**FLOAT64.precision)
    beyond = np.flatnonzero(~np.isfinite(right))
    offset[beyond] = 0
    doubt[beyond[abs(value[beyond]) * 0.5 <= 2.0**FLOAT64.emax]] = 1
    return Truth(right, offset, ulp, doubt)


def _reference(output: Output) -> Reference:
    """Named after the first function that has this result."""
    owner, oracle = next(f for f in FUNCTIONS.values() if output in f.outputs), output.truth()
    return Reference(owner.name, arity=owner.arity, range=output.range, reduced_by=owner.reduced_by, **oracle._asdict())


REFERENCES = {name: tuple(map(_reference, function.outputs)) for name, function in FUNCTIONS.items()}
