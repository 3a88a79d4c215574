"""A fast reference: NumPy's functions in a wider type, with MPFR for each value that they leave in doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nolibm._analysis.check.reference import PRECISION, Exact, Truth, exact_truth, round_parts, widen
from nolibm._core.formats import FLOAT64, Array, Format, Type
from nolibm._core.ir.accuracy import Direction
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.record import Output

# The relative errors granted to a wide function: 16 ULP of float64, and 8 to 16 ULP of the x87's 64 bits.
_FLOAT64_ERROR = 2.0**-48
_LONG_DOUBLE_ERROR = 2.0**-60
_HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant >= 63
_AUDITED = 16


@dataclass(frozen=True)
class Reference:
    """A reference says what one result of a function should be.

    Fields with no comment are those of its oracle or record.
    """

    name: str
    exact: Exact
    wide: Callable[..., Array] | None = None
    """This is the fast reference, in a wider type. Without it, MPFR computes every value."""
    arity: int = 1
    range: tuple[float, float] = (-math.inf, math.inf)
    type: Type | None = None
    integers: tuple[int, ...] = ()
    """The positions of the arguments that are int32."""
    from_angle: Any = None
    amplitudes: Any = None
    mirrors: Any = None
    sure: Any = None
    smooth: bool = True
    scale: Any = None
    takes_format: bool = False
    zero_downward: Any = None
    draw: Any = None
    reduced_by: str | None = None
    precision: int = PRECISION
    """`exact` computes with this many bits. A formula of several steps needs more than one MPFR call does."""
    special_values: bool = True
    """If set, a tolerance also promises signed zeros and exact limits. A user's fit does not."""
    sided: bool = False
    """If set, `truth` is also certain on which side of its nearest float each value lies."""

    def in_format(self, fmt: Format) -> "Reference":
        if not self.takes_format:
            return self
        wide = self.wide and partial(self.wide, fmt=fmt)
        return replace(self, exact=partial(self.exact, fmt=fmt), wide=wide, takes_format=False)

    def is_fast(self, fmt: Format) -> bool:
        return self.wide is not None and (_HAS_LONG_DOUBLE or not (fmt is FLOAT64 or self.type))

    def settle(self, fmt: Format, arguments: Sequence[Array], index: Any = ...) -> Truth:
        """Returns MPFR's values for some of the arguments. An integer result is judged as a float64, which holds it."""
        chosen = [argument[index] for argument in arguments]
        return exact_truth(self.in_format(fmt).exact, FLOAT64 if self.type else fmt, chosen, self.precision)

    def approximate(self, *arguments: Array) -> Array:
        """Returns values that are good to about the last bit of float64."""
        if self.wide is None:
            arrays = np.broadcast_arrays(*arguments)
            return self.settle(FLOAT64, [array.ravel() for array in arrays]).right.reshape(arrays[0].shape)
        with np.errstate(all="ignore"):
            return self.wide(*map(widen, arguments))

    def truth(self, fmt: Format, arguments: Sequence[Array]) -> Truth:
        """Returns true values whose rounding is certain."""
        if not self.is_fast(fmt) or len(arguments[0]) <= _AUDITED:
            return self.settle(fmt, arguments)
        with np.errstate(all="ignore"):
            truth, doubtful = self.in_format(fmt)._guess(FLOAT64 if self.type else fmt, arguments)
            doubtful[:: len(doubtful) // _AUDITED] = True
            index = np.flatnonzero(doubtful)
            settled = self.settle(fmt, arguments, index)
            if _disagree(truth[index], settled):
                return self.settle(fmt, arguments)
        truth[index] = settled
        return truth

    def toward(self, direction: Direction, fmt: Format, arguments: Sequence[Array], truth: Truth) -> Truth:
        """Rounds sided true values in a direction."""
        truth = truth.toward(direction, FLOAT64 if self.type else fmt)
        if direction == "down" and self.zero_downward:
            zeros = np.flatnonzero((truth.right == 0) & (truth.offset == 0))
            truth.right[zeros] = self.zero_downward(*(widen(x[zeros]) for x in arguments))
        return truth

    def _guess(self, fmt: Format, arguments: Sequence[Array]) -> tuple[Truth, Array]:
        """Returns the fast reference's values, and a mask of those whose rounding is in doubt."""
        assert self.wide
        wide = [widen(x).astype(np.longdouble if fmt is FLOAT64 else np.float64, copy=False) for x in arguments]
        values = self.wide(*wide)
        truth = _round_long_double(values) if fmt is FLOAT64 else _round_float64(fmt, values)
        if self.scale:
            truth.doubt[:] *= np.fmax(1, np.where(np.isfinite(values), self.scale(*wide) / abs(values), 1))
        # A value near a tie may round either way. So may one near overflow, whose offset has been lost.
        doubtful = abs(truth.offset) >= 0.5 - truth.doubt
        if self.sided:
            doubtful |= ((abs(truth.offset) <= truth.doubt) | ~np.isfinite(truth.right)) & ~np.isnan(values)
        # With one argument, a function that is not smooth is exact.
        trusted = self.sure and fmt is not FLOAT64 and not (self.sided and (self.smooth or self.arity > 1))
        return truth, doubtful & ~np.asarray(self.sure(*wide)) if trusted else doubtful


def _disagree(guess: Truth, settled: Truth) -> bool:
    """Returns whether a wide value is further from MPFR's than it claims. Then none of its batch is believed."""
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
    """Returns a result's reference, which is named after the first function that has this result."""
    owner, oracle = next(f for f in FUNCTIONS.values() if output in f.outputs), output.truth()
    stated: dict[str, Any] = {"range": output.range, "type": output.type, "reduced_by": owner.reduced_by}
    return Reference(owner.name, arity=owner.arity, integers=owner.integers, **stated, **oracle._asdict())


REFERENCES = {name: tuple(map(_reference, function.outputs)) for name, function in FUNCTIONS.items()}
