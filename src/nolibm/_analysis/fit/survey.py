"""What a fit must know first: the function's poles, zeros, symmetry, and the places where it changes suddenly."""

from collections.abc import Iterator
from typing import NamedTuple

import gmpy2
from gmpy2 import mpfr

from nolibm._analysis.check.expression import Expression
from nolibm._core.errors import RequestError
from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Curve, Real

MAX_MINIMA = 512

_EVEN_POINTS = 1024
_GEOMETRIC_POINTS = 128
_GOLDEN_STEPS = 120  # they leave 2**-83 of the bracket
_SAME_POINT = 2.0**-72  # of the bracket
_MAX_MULTIPLICITY = 8


class Zero(NamedTuple):
    """A zero's `multiplicity` is 0 unless it lies at a float and the function is (x - zero)**multiplicity there."""

    x: Real
    multiplicity: int


class Survey(NamedTuple):
    values: list[Real]  # on a grid over the domain
    landmarks: list[Real]
    zeros: list[Zero]
    parity: int | None  # 0 for even, 1 for odd


class _Minimum(NamedTuple):
    """A local minimum of a magnitude, the width of the bracket it was found in, and whether it lies at a float."""

    x: Real
    width: Real
    is_float: bool


def survey(f: Expression, fmt: Format, low: float, high: float, *, relative: bool) -> Survey:
    """Surveys a function, and refuses one that is not finite on the domain.

    Its zeros matter only to a relative tolerance.
    """
    grid = _grid(fmt, low, high)
    values = [require_finite(f, fmt, x) for x in grid]
    critical = f.critical_terms()
    brackets = [(g, *pair) for g in critical for pair in _brackets(grid, [g(x) for x in grid])]
    own = list(_brackets(grid, values)) if relative else []
    if len(brackets) + len(own) > MAX_MINIMA:
        raise RequestError(f"{f.text} turns more than {MAX_MINIMA} times on this domain, which is the limit; narrow it")
    landmarks = []
    for g, left, right in brackets:
        minimum = _descend(g, fmt, left, right)
        if not minimum.is_float and _diverges(f, minimum):
            raise _pole(f, minimum.x)
        values.append(require_finite(f, fmt, minimum.x))
        landmarks.append(minimum.x)
    zeros = {}
    for left, right in own:
        minimum = _descend(f, fmt, left, right)
        landmarks.append(minimum.x)
        if abs(f(minimum.x)) <= max(abs(f(left)), abs(f(right))) * 2.0**-64 and _crosses_or_touches(f, minimum):
            zeros[minimum.x] = Zero(minimum.x, _multiplicity(f, minimum, low, high) if minimum.is_float else 0)
    return Survey(values, sorted(set(landmarks)), list(zeros.values()), _parity(f, grid, values))


def require_finite(f: Expression, fmt: Format, x: Real) -> Real:
    value = f(x)
    if gmpy2.is_nan(value):
        raise RequestError(f"{f.text} is undefined at x = {float(x):.9g}; choose a domain on which it is defined")
    if gmpy2.is_infinite(value):
        raise _pole(f, x)
    if abs(value) > fmt.largest:
        raise RequestError(f"{f.text} overflows {fmt} at x = {float(x):.9g}; narrow the domain or widen the format")
    return value


def _pole(f: Expression, x: Real) -> RequestError:
    return RequestError(f"{f.text} has a pole at x = {float(x):.9g}; choose a domain that leaves it out")


def _grid(fmt: Format, low: float, high: float) -> list[Real]:
    """Returns a grid of even steps, and of steps of one ratio in each direction from 0."""
    points = {low + (mpfr(high) - low) * k / _EVEN_POINTS for k in range(_EVEN_POINTS)} | {mpfr(high)}
    for sign, near, far in ((1, low, high), (-1, -high, -low)):
        if far > 0:
            least = mpfr(near if near > 0 else max(far * 2.0**-64, fmt.smallest))
            ratio = gmpy2.root(far / least, _GEOMETRIC_POINTS)
            points |= {sign * least * ratio**k for k in range(1, _GEOMETRIC_POINTS)}
    return sorted(map(mpfr, {*map(float, points), min(max(0.0, low), high)}))


def _brackets(grid: list[Real], values: list[Real]) -> Iterator[tuple[Real, Real]]:
    """Yields an interval around each point that is nearer to 0 than its neighbours, or after which the sign changes."""
    last = len(grid) - 1
    minima = set()
    for i, value in enumerate(values):
        before, after = abs(values[max(i - 1, 0)]), abs(values[min(i + 1, last)])
        if abs(value) <= min(before, after) and (abs(value) < max(before, after) * (1 - 2.0**-50) or not (i or value)):
            minima.add(i)
            yield grid[max(i - 1, 0)], grid[min(i + 1, last)]
    for i in range(last):
        if values[i] * values[i + 1] < 0 and not minima & {i, i + 1}:
            yield grid[i], grid[i + 1]


def _descend(g: Curve, fmt: Format, left: Real, right: Real) -> _Minimum:
    """Finds the least |g| by golden-section search."""
    share, width = (gmpy2.sqrt(5) - 1) / 2, right - left
    ends = left, right
    inner = right - share * width
    size = abs(g(inner))
    for _ in range(_GOLDEN_STEPS):  # `inner` is the best so far, and lies nearer to `left`, which may be above `right`
        probe = left + share * (right - left)
        if (other := abs(g(probe))) < size:
            left, inner, size = inner, probe, other
        else:
            left, right = probe, left
    for candidate in (*ends, mpfr(0), mpfr(fmt.round(inner))):
        if abs(inner - candidate) <= width * _SAME_POINT and ends[0] <= candidate <= ends[1]:
            return _Minimum(candidate, width, fmt.round(candidate) == candidate)
    return _Minimum(inner, width, False)


def _diverges(f: Expression, minimum: _Minimum) -> bool:
    """Returns whether f has a pole there.

    Towards a finite value its steps shrink. Towards a pole, even a logarithm's, they do not.
    """
    for side in (1, -1):
        far, middle, near = (f(minimum.x + side * minimum.width * 2.0**-k) for k in (20, 40, 60))
        if abs(near - middle) > 0.9 * abs(middle - far) > abs(far) * 2.0**-100 and abs(near) > abs(middle):
            return True
    return False


def _crosses_or_touches(f: Expression, minimum: _Minimum) -> bool:
    """Returns whether a very small value is a zero, and not merely the foot of a steep decay."""
    nearby = max(abs(f(minimum.x + side * minimum.width * 2.0**-40)) for side in (1, -1))
    return not abs(f(minimum.x)) > nearby * 2.0**-8


def _multiplicity(f: Expression, minimum: _Minimum, low: float, high: float) -> int:
    steps = [step for step in (minimum.width * 2.0**-40, -minimum.width * 2.0**-40) if low <= minimum.x + step <= high]
    order = gmpy2.log2(f(minimum.x + steps[0]) / f(minimum.x + steps[0] / 2))
    if not (0.5 < order < _MAX_MULTIPLICITY + 0.5 and abs(order - gmpy2.rint(order)) < 1e-6):
        return 0
    multiplicity = int(gmpy2.rint(order))
    first, last = (f(minimum.x + step) / step**multiplicity for step in (steps[0], steps[-1]))
    return multiplicity if abs(first - last) < abs(first) * 1e-6 else 0


def _parity(f: Expression, grid: list[Real], values: list[Real]) -> int | None:
    for parity, sign in enumerate((1, -1)):
        if all(abs(sign * f(-x) - y) <= abs(y) * 2.0**-100 for x, y in zip(grid, values, strict=False)):
            return parity
    return None
