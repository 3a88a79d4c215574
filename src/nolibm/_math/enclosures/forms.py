"""Taylor forms: enclosures that remember how a value depends on the input and on each rounding.

A form is 2**(scale m) (p(s) + the sum of q(s) times a product of symbols + noise). The input runs over its box as s
runs from -1 to 1. A symbol is one unknown number in [-1, 1], the same wherever it appears, so a rounding error that a
kernel later subtracts cancels here too. m is the box's whole number of periods or octaves. Coefficients are Arb's
balls, and whatever is dropped is added to the noise, so every step encloses.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from flint import arb, arb_poly, arb_series

from nolibm._math.enclosures.balls import ONE, UNIT, ZERO, floor, two_to

Span: TypeAlias = tuple[arb, arb]
Terms: TypeAlias = dict[tuple[int, ...], arb_poly]
TINY = -30  # an exponent
M = (0,)  # the symbol of m; those of its powers of two are negative, and those of roundings positive
_PIECES = [arb_poly([(2 * k + 1) / 16 - 1, 1 / 16]) for k in range(16)]


class Truncation(NamedTuple):
    """This says how much a form keeps. Less is quicker, and only widens the enclosures."""

    degree: int
    small_degree: int  # of a term under 2**-40 of its form
    bits: int  # a product's terms are dropped from this far below it
    symbols: int  # in one term


class Application(NamedTuple):
    """This is a true value that a block's claim has brought in. It may be known by name only."""

    function: str
    argument: Form
    value: Form


class Unknowns:
    """This holds the unknowns of one box."""

    def __init__(self, first: int, last: int, truncation: Truncation) -> None:
        self.first, self.last, self.truncation = first, last, truncation  # the range of m
        self.wide: list[int] = []  # the symbols that stand for whole quantities, rather than errors
        self.applied: list[Application] = []
        self.wholes: list[tuple[Form, bool]] = []  # numbers that are known to be whole, or not to be
        self.negative_zeros: list[Form] = []  # the arguments that are -0.0
        self._symbols = 0
        self.is_too_wide = False  # whether a root or quotient has been too wide for a series
        self.has_short_series = False  # whether such a series has lost more than its operand's own errors bring
        self.mixes_scales = False  # whether values of unlike scales have met, both large enough to count

    def symbol(self) -> tuple[int]:
        self._symbols += 1
        return (self._symbols,)

    def constant(self, value: arb | float) -> Form:
        ball = arb(value)
        return Form(self, arb_poly([ball]), {}, span=(ball.lower(), ball.upper()))

    def between(self, low: arb, high: arb, symbol: tuple[int, ...] | None = None) -> Form:
        """Returns some number in that interval. It is the same in each form that names the same symbol."""
        centre, radius = arb_poly([(low + high) / 2]), (high - low) / 2
        if symbol is None:
            return Form(self, centre, {}, radius.upper(), span=(low, high))
        return Form(self, centre, {symbol: arb_poly([radius])}, span=(low, high))

    def quantity(self, low: arb, high: arb) -> Form:
        """Adds a further variable. A ratio of two forms that are linear in it loses nothing by its width."""
        self.wide += (symbol := self.symbol())
        return self.between(low, high, symbol)

    def linear(self, slope: int, start: int) -> Form:
        """Returns slope m + start."""
        if not slope or self.first == self.last:
            return self.constant(slope * self.first + start)
        return self.between(arb(self.first), arb(self.last), M) * slope + start

    def exponents(self, scale: int) -> tuple[int, int]:
        """Returns the least and greatest of scale m."""
        a, b = scale * self.first, scale * self.last
        return (a, b) if a <= b else (b, a)

    def power(self, scale: int) -> Form:
        """Returns 2**(scale m), with a scale of 0."""
        low, high = self.exponents(scale)
        self.mixes_scales |= low < high and high > -self.truncation.bits
        return self.between(two_to(low), two_to(high), (-1000 - scale,))


def _size(p: arb_poly) -> arb:
    return (p[0] if p.length() < 2 else p(UNIT)).abs_upper()


def _span_of(p: arb_poly) -> Span:
    if p.length() < 2:
        return p[0].lower(), p[0].upper()
    if p.length() > 2 and p.derivative()(UNIT).contains(ZERO):
        whole = p(UNIT)
        return whole.lower(), whole.upper()
    a, b = p(-ONE), p(ONE)
    return min(a.lower(), b.lower()), max(a.upper(), b.upper())


class Form:
    __slots__ = ("_sizes", "_span", "hint", "noise", "poly", "scale", "space", "terms")

    def __init__(
        self, space: Unknowns, poly: arb_poly, terms: Terms, noise: arb = ZERO, scale: int = 0, span: Span | None = None
    ) -> None:
        self.space, self.poly, self.terms, self.noise, self.scale = space, poly, terms, noise, scale
        self._span = span
        self.hint: Span | None = None  # bounds that are known from elsewhere
        self._sizes: dict[tuple[int, ...], arb] | None = None

    @property
    def sizes(self) -> dict[tuple[int, ...], arb]:
        if self._sizes is None:
            self._sizes = {key: _size(p) for key, p in self.terms.items()}
        return self._sizes

    @property
    def spread(self) -> arb:
        """Returns how far the value may be from its polynomial."""
        return sum(self.sizes.values(), self.noise).upper()

    @property
    def span(self) -> Span:
        """Returns the value's bounds, before the scale."""
        if self._span is None:
            (low, high), spread = _span_of(self.poly), self.spread
            low, high = (low - spread).lower(), (high + spread).upper()
            self._span = (max(low, self.hint[0]), min(high, self.hint[1])) if self.hint else (low, high)
        return self._span

    @property
    def size(self) -> arb:
        low, high = self.span
        return max(-low, high)

    @property
    def least(self) -> arb:
        """Returns the least magnitude, before the scale."""
        low, high = self.span
        return max(low, -high, ZERO)

    @property
    def bounds(self) -> Span:
        """Returns the value's bounds, with the scale."""
        if not self.scale:
            return self.span
        (low, high), (down, up) = self.span, map(two_to, self.space.exponents(self.scale))
        return low * (down if low > 0 else up), high * (up if high > 0 else down)

    @property
    def is_tiny(self) -> bool:
        """Says whether it keeps its scale through a function's series about 0."""
        return bool(self.scale) and max(map(abs, self.bounds)) <= two_to(TINY)

    @property
    def point(self) -> arb | None:
        """Returns the value, if it is known exactly."""
        low, high = self.span
        return low if low == high and (not self.scale or low.is_zero()) else None

    @property
    def is_wide(self) -> bool:
        return any(symbol in key for symbol in self.space.wide for key in self.terms)

    def equals(self, other: Form) -> bool:
        """Says whether both surely stand for the same number. A ball with a radius does not cancel itself."""
        is_shared = self.poly is other.poly and self.terms is other.terms and self.scale == other.scale
        return (is_shared and (self.noise + other.noise).is_zero()) or bool((self - other).size.is_zero())

    def ratio_bound(self, other: Form) -> arb:
        """Returns a bound on the size of the quotient.

        Between its corners, each form is a mean with the same weights.
        """
        pairs = [(self.at_scale(other.scale), other)]
        for symbol in self.space.wide:
            if any(symbol in key for form in pairs[0] for key in form.terms):
                pairs = [(a._at(symbol, end), b._at(symbol, end)) for a, b in pairs for end in (-1, 1)]
        candidates = [pairs, [(self.at_scale(other.scale), other)]] if len(pairs) > 1 else [pairs]
        kept = (found for found in candidates if all(b.span[0] * found[0][1].span[1] > 0 < b.least for _, b in found))
        return min(
            (max((a.bounded_piecewise().size / b.least).upper() for a, b in found) for found in kept),
            default=arb("inf"),
        )

    def as_interval_if_loose(self) -> Form:
        """Keeps only the bounds, where tests have narrowed a wide value far within the reach of its symbols."""
        low, high = self.span
        is_loose = self.spread > max((high - low) * 0.501, self.size * two_to(-20))
        return self.space.between(low, high).times_power(self.scale) if is_loose else self

    def bounded_at_corners(self) -> Form:
        """Narrows the bounds to the values at the corners of the wide symbols."""
        corners = [self]
        for symbol in self.space.wide:
            corners = [form._at(symbol, end) for form in corners for end in (-1, 1)]
        return self.within(min(form.span[0] for form in corners), max(form.span[1] for form in corners))

    def _at(self, symbol: int, end: int) -> Form:
        """Puts -1 or 1 for the symbol, in the terms that hold it once."""
        terms: Terms = {(): self.poly}
        for key, p in self.terms.items():
            if key.count(symbol) == 1:
                key, p = tuple(other for other in key if other != symbol), p * end
            terms[key] = terms[key] + p if key in terms else p
        return Form(self.space, terms.pop(()), terms, self.noise, self.scale)

    def within(self, low: arb, high: arb) -> Form:
        """Returns the same form, known to lie within these bounds."""
        span = max(low, self.span[0]), min(high, self.span[1])
        if span[0] == span[1]:
            return self.space.constant(span[0]).times_power(self.scale)
        return Form(self.space, self.poly, self.terms, self.noise, self.scale, span)

    def bounded_piecewise(self) -> Form:
        """Narrows the bounds by evaluating the polynomial in pieces.

        A fit's error swings, so its coefficients are far above it.
        """
        if self.poly.length() < 4:
            return self
        size = (max(_size(self.poly(piece)) for piece in _PIECES) + self.spread).upper()
        return self.within(-size, size)

    def widened(self, error: arb, span: Span | None = None) -> Form:
        return Form(self.space, self.poly, self.terms, (self.noise + error).upper(), self.scale, span)

    def with_noise_as_symbol(self) -> Form:
        """Turns the noise into a new symbol, which can cancel."""
        if self.noise.is_zero():
            return self
        terms = self.terms | {self.space.symbol(): arb_poly([self.noise])}
        return Form(self.space, self.poly, terms, ZERO, self.scale, self.span)

    def times_power(self, scale: int) -> Form:
        """Multiplies the form by 2**(scale m)."""
        if not scale:
            return self
        if self.space.first == self.space.last:
            return self._times_ball(two_to(scale * self.space.first))
        return Form(self.space, self.poly, self.terms, self.noise, self.scale + scale, self.span)

    def at_scale(self, scale: int) -> Form:
        if scale == self.scale:
            return self
        return (self.times_power(-self.scale) * self.space.power(self.scale - scale)).times_power(scale)

    def without_periods(self, period: arb) -> tuple[int, Form]:
        """Returns the whole number a that leaves the least of m in the form less a m periods, and that rest."""
        if M not in self.terms:
            return 0, self
        count = floor((self.terms[M][0] * 2 / (self.space.last - self.space.first) / period).mid() + 0.5)
        return count, self - self.space.linear(count, 0) * period

    def __neg__(self) -> Form:
        return self._times_ball(-ONE)

    def __sub__(self, other: Form | arb | float) -> Form:
        return self + -other

    def __rsub__(self, other: arb | float) -> Form:
        return -self + other

    def __add__(self, other: Form | arb | float) -> Form:
        a, b = self, other if isinstance(other, Form) else self.space.constant(other)
        if a.scale != b.scale:
            scale = max(a, b, key=lambda form: max(map(abs, form.bounds))).scale
            a, b = a.at_scale(scale), b.at_scale(scale)
        terms = dict(a.terms)
        for key, p in b.terms.items():
            terms[key] = total = terms[key] + p if key in terms else p
            if not total.length():
                del terms[key]
        result = Form(a.space, a.poly + b.poly, terms, (a.noise + b.noise).upper(), a.scale)
        result.hint = (a.span[0] + b.span[0]).lower(), (a.span[1] + b.span[1]).upper()
        return result

    def __mul__(self, other: Form | arb | float) -> Form:
        if not isinstance(other, Form):
            return self._times_ball(arb(other))
        for a, b in ((self, other), (other, self)):
            if b.poly.length() < 2 and not b.terms and b.noise.is_zero():
                return a._times_ball(b.poly[0]).times_power(b.scale)
        return self._times_form(other)

    def _times_ball(self, c: arb) -> Form:
        a, b = self.span[0] * c, self.span[1] * c
        terms = {} if c.is_zero() else {key: p * c for key, p in self.terms.items()}
        span = min(a.lower(), b.lower()), max(a.upper(), b.upper())
        return Form(self.space, self.poly * c, terms, (self.noise * c).abs_upper(), self.scale, span)

    def _times_form(self, other: Form) -> Form:
        truncation = self.space.truncation
        left, right = (
            [((), f.poly, _size(f.poly)), *((key, p, f.sizes[key]) for key, p in f.terms.items())]
            for f in (self, other)
        )
        whole = self.size * other.size
        dropped, small = (whole * two_to(-truncation.bits)).upper(), (whole * two_to(-40)).upper()
        noise = self.noise * other.size + other.noise * (self.size + self.noise)
        terms: Terms = {}
        for first, p, p_size in left:
            for second, q, q_size in right:
                size = p_size * q_size
                if size <= dropped or len(first) + len(second) > truncation.symbols:
                    noise += size
                    continue
                product, key = p * q, tuple(sorted(first + second)) if first and second else first + second
                kept = 1 + (truncation.small_degree if size < small else truncation.degree)
                if product.length() > kept:
                    noise += _size(product.right_shift(kept))
                    product = product.truncate(kept)
                terms[key] = terms[key] + product if key in terms else product
        result = Form(self.space, terms.pop((), arb_poly()), terms, noise.upper(), self.scale + other.scale)
        corners = [a * b for a in self.span for b in other.span]
        low = (self.least * self.least).lower() if self is other else min(c.lower() for c in corners)
        result.hint = low, max(c.upper() for c in corners)
        return result

    def __truediv__(self, other: Form) -> Form:
        return self * other.inverse_root(1)

    def inverse_root(self, n: int) -> Form:
        """Computes x**(-1/n), of an x that keeps its sign and whose scale is a multiple of n.

        With any y near it, e = 1 - x y**n is small, and the result is y (1 - e)**(-1/n). That series has positive
        coefficients, none above 1.
        """
        if self.span[1] < 0:
            return -(-self).inverse_root(n)
        x, space = self.times_power(-self.scale), self.space
        low, high = (1 / x.span[1].root(n)).lower(), (1 / x.span[0].root(n)).upper()
        result = ends = space.between(low, high)
        if high < 2 * low and x.poly[0] > 0:
            guess = (arb_series(x.poly.coeffs(), prec=space.truncation.degree + 1).log() * (-ONE / n)).exp()
            y = Form(space, arb_poly([c.mid() for c in guess.coeffs()]), {})
            e = 1 - math.prod([y] * n, start=x)
            space.has_short_series |= e.noise > two_to(20 - space.truncation.bits) + 4 * x.spread / x.least
            if e.size < 0.25:
                count = next(k for k in range(1, 7) if k == 6 or e.size**k < two_to(-space.truncation.bits))
                series = [ONE]
                for k in range(1, count):
                    series.append(series[-1] * (k - 1 + ONE / n) / k)
                result = (y * horner(e, series).widened(2 * e.size**count)).within(low, high)
        space.is_too_wide |= result is ends and x.spread < x.size - x.least - x.spread * 3
        return result.times_power(-self.scale // n)

    def sqrt(self) -> Form:
        """Computes the root of a number that is not negative, and whose scale is even."""
        top = self.size.sqrt().upper()
        if self.span[0] <= 0:
            return self.space.between(ZERO, top).times_power(self.scale // 2)
        x = self.with_noise_as_symbol()  # it appears twice, and so half cancels
        return (x * x.inverse_root(2)).within(self.span[0].sqrt().lower(), top)

    def composed(self, value: Callable[[arb], arb], series: Callable[[arb_series], arb_series]) -> Form:
        """Computes an analytic function of it, with Lagrange's remainder. `series` may be off by a constant."""
        if self.is_tiny:
            order = self.space.truncation.bits // -TINY + 2
            near, anywhere = (series(arb_series([at, 1], prec=order + 1)) for at in (ZERO, two_to(TINY) * UNIT))
            return horner(self, [value(ZERO), *(near[k] for k in range(1, order)), anywhere[order]])
        x, order = self.at_scale(0), self.space.truncation.degree + 1
        centre = x.poly[0].mid()
        h, whole = x - centre, x.span[0].union(x.span[1]).union(centre)
        near, anywhere = series(arb_series([centre, 1], prec=order)), series(arb_series([whole, 1], prec=order + 1))
        coefficients = [value(centre), *(near[k] for k in range(1, order))]
        if h.poly.length() > 2 or h.spread > h.size * two_to(-self.space.truncation.bits):
            return horner(h, coefficients).widened(anywhere[order].abs_upper() * h.size**order)
        slope, spread = h.poly[1], h.spread + h.poly[0].abs_upper()
        poly = arb_poly([c * slope**k for k, c in enumerate(coefficients)])
        reach = series(arb_series([centre + (slope.abs_upper() + spread) * UNIT, 1], prec=order + 1))
        return Form(x.space, poly, {}, ((reach[order] * slope**order).abs_upper() + abs(reach[1]) * spread).upper())


def horner(x: Form, coefficients: Sequence[arb]) -> Form:
    total = x.space.constant(coefficients[-1])
    for c in reversed(coefficients[:-1]):
        total = total * x + c
    return total
