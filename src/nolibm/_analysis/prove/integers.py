"""Integers, and the bit patterns of floats. Each step here rests on one of `lemmas.py`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from flint import arb

from nolibm._analysis.prove.cases import EmptyBoxError
from nolibm._analysis.prove.floats import Finite, Float, Floats
from nolibm._core.formats import Format, Type
from nolibm._math.enclosures.balls import ONE, ZERO, ceil, floor, last_place, to_float, two_to
from nolibm._math.enclosures.boxes import UndecidedError, ValueKey
from nolibm._math.enclosures.forms import Form, M


@dataclass(frozen=True, eq=False)
class Integer:
    """This is slope m + start + the pattern of a float + a form whose value is whole, modulo 2**bits."""

    type: Type
    start: int
    slope: int = 0
    pattern: Finite | None = None
    form: Form | None = None
    grain: int = 0  # the form is a multiple of 2**grain

    @property
    def trailing_zeros(self) -> int:
        return 0 if self.pattern else min(_zeros(self.start), _zeros(self.slope), self.grain if self.form else 64)

    @property
    def value(self) -> int | None:
        """Returns the unsigned value, if the integer is a constant."""
        modulus = 1 << self.type.bits
        return None if self.slope % modulus or self.pattern or self.form else self.start % modulus


def _zeros(n: int) -> int:
    return (n & -n).bit_length() - 1 if n else 64


class Integers(Floats):
    quotients: dict[Hashable, Integer]

    def bits_of(self, x: Float, fmt: Format, type: Type) -> Integer:
        if isinstance(x, float):
            return Integer(type, fmt.encode(x))
        form = self.known(x)
        if (point := form.point) is not None and not point.is_zero():
            return Integer(type, fmt.encode(float(point)))
        if not form.scale:
            counts = form.poly.length() < 2 and form.terms.keys() == {M} and form.noise.is_zero()
            counts = counts and last_place(form.least, fmt) == last_place(form.size, fmt)
            return self.linearised(Integer(type, 0, pattern=x)) if counts else Integer(type, 0, pattern=x)
        up = two_to(self.space.exponents(form.scale)[1])
        is_normal = min(self.least(x), form.least) >= fmt.smallest_normal and form.size * max(up, ONE) <= fmt.largest
        if self.has_real_scale(form) or not is_normal:
            return Integer(type, 0, pattern=x)  # it can be compared, or change its sign
        origin = x.origin and x.origin.moved(ONE, -form.scale)
        bare = Finite(form.times_power(-form.scale), x.quantum, fmt, (x.node, "without", form.scale), origin)
        return replace(self.bits_of(bare, fmt, type), slope=form.scale << fmt.mantissa_bits)

    def plus(self, a: Integer, b: Integer, sign: int = 1) -> Integer:
        if sign < 0 and a.pattern and b.pattern and a.pattern.node == b.pattern.node:
            a, b = replace(a, pattern=None), replace(b, pattern=None)
        if b.pattern and (sign < 0 or a.pattern or a.form):
            b = self.linearised(b)
        if a.pattern and b.form:
            a = self.linearised(a)
        form = a.form if b.form is None else b.form * sign if a.form is None else a.form + b.form * sign
        start, slope = a.start + sign * b.start, a.slope + sign * b.slope
        grain = min((x.grain for x in (a, b) if x.form), default=0)
        return self._tidy(Integer(a.type, start, slope, a.pattern or b.pattern, form, grain))

    def times(self, a: Integer, factor: int) -> Integer:
        a = self.linearised(a)
        grain = a.grain + _zeros(factor)
        form = a.form * factor if a.form and grain < a.type.bits else None
        return Integer(a.type, a.start * factor, a.slope * factor, form=form, grain=grain)

    def linearised(self, a: Integer) -> Integer:
        """Within a binade, a pattern is linear in its float."""
        if not (x := a.pattern):
            return a
        if x.form.scale:
            raise self.undecided("the bits of a number of unknown binade are used")
        fmt, top = x.format, self._pattern_quotient(x, 0, x.format.mantissa_bits)
        negative, field = divmod(top, 1 << (fmt.bits - fmt.precision))
        place = max(field, 1) - fmt.bias - fmt.mantissa_bits
        ulps = self.known(x) * (two_to(-place) * (1 - 2 * negative))
        start = a.start + ((top - (field > 0)) << fmt.mantissa_bits)
        return self._tidy(Integer(a.type, start, a.slope, form=ulps, grain=max(0, x.quantum - place)))

    def true_value(self, a: Integer, *, signed: bool) -> Integer:
        """Returns the same residue, in the type's own range."""
        bits, half = a.type.bits, a.type.sign_bit
        a, shift = replace(a, slope=(a.slope + half) % (1 << bits) - half), half if signed else 0
        if a.pattern and not a.slope:
            turns = self._pattern_quotient(a.pattern, a.start + shift, bits)
        else:
            low, high = self.extent(a)
            if (turns := (low + shift) >> bits) != (high + shift) >> bits:
                raise self.undecided("an integer may wrap around")
        return replace(a, start=a.start - (turns << bits))

    def extent(self, a: Integer) -> tuple[int, int]:
        low, high = (a.start + end for end in self.space.exponents(a.slope))
        first, last = self._patterns(a.pattern) if a.pattern else (0, 0)
        if a.form:
            first, last = ceil(a.form.span[0].lower() - 0.25), floor(a.form.span[1].upper() + 0.25)
        return low + first, high + last

    def as_form(self, a: Integer) -> Form:
        a = self.linearised(a)
        line = self.space.linear(a.slope, a.start)
        return line + a.form if a.form else line

    def quotient(self, node: int, a: Integer, shift: int) -> Integer:
        """Returns the floor of the node's value over 2**shift. `a` is a true value."""
        if (key := (node, a.start, a.slope, shift)) not in self.quotients:
            self.quotients[key] = self._quotient((node, shift, self.extent(a)[0] < 0), a, shift) if shift else a
        return self.quotients[key]

    def _quotient(self, key: Hashable, a: Integer, shift: int) -> Integer:
        low, high = self.extent(a)
        if low >> shift == high >> shift:
            return Integer(a.type, low >> shift)
        slope, rest = divmod(a.slope, 1 << shift)
        bare = replace(a, slope=rest)
        low, high = self.extent(bare)
        if low >> shift == high >> shift:
            return Integer(a.type, low >> shift, slope)
        if a.form and a.grain >= shift and not rest:
            return Integer(a.type, a.start >> shift, slope, form=a.form * two_to(-shift), grain=a.grain - shift)
        if rest and not (a.pattern or a.form):
            raise self.undecided("a quotient of m has several values")
        by_cases = shift > a.type.bits * 0.58 or (high - low) >> shift < 2
        if by_cases and a.pattern and not rest:
            return Integer(a.type, self._pattern_quotient(a.pattern, a.start, shift), slope)
        ratio, spare = self.as_form(bare) * two_to(-shift), 1 - two_to(-shift)
        if by_cases:
            more, start = self.integer_near((key, slope), ratio, ZERO, spare)
            return Integer(a.type, start, slope + more)
        return Integer(a.type, 0, slope, form=(ratio - self.space.between(ZERO, spare)).with_noise_as_symbol())

    def masked(self, node: int, a: Integer, mask: int) -> Integer:
        """A run of ones from bit i up to bit j keeps 2**i floor(a / 2**i) - 2**j floor(a / 2**j)."""
        bits, result = a.type.bits, Integer(a.type, 0)
        a = self.true_value(a, signed=False)
        for place in range(bits):
            if change := (mask >> place & 1) - (mask << 1 >> place & 1):
                part = self.quotient(node, a, place)
                result = self.plus(result, self.times(part, 1 << place) if place else part, change)
        if result.form and not mask & (mask + 1):
            return Integer(a.type, 0, form=self.as_form(result).within(ZERO, arb(mask)))
        return result

    def is_less(self, a: Integer, b: Integer) -> bool:
        a, b = (self.true_value(x, signed=x.type.kind == "int") for x in (a, b))
        for x, y, limit, answer in ((a, b, b.start, True), (b, a, a.start + 1, False)):
            if x.pattern and not x.slope and not (y.pattern or y.form or y.slope):
                return (self._pattern_quotient(x.pattern, x.start - limit, 2 * a.type.bits) < 0) == answer
        are_bare = not (a.start or b.start or a.slope or b.slope)
        if a.pattern and b.pattern and are_bare and not (self.is_negative(a.pattern) or self.is_negative(b.pattern)):
            return self.less(a.pattern, b.pattern)
        (a_low, a_high), (b_low, b_high) = self.extent(a), self.extent(b)
        if a_high < b_low or b_high <= a_low:
            return a_high < b_low
        raise self.undecided("a test of integers goes both ways")

    def exponent(self, field: Integer, fmt: Format, *, is_plain: bool = False) -> tuple[int, int]:
        """Returns a and b, where the field adds a m + b to an exponent. A plain one is that number itself."""
        n, shift = self.true_value(field, signed=True), 0 if is_plain else fmt.mantissa_bits
        if n.form or n.pattern or n.trailing_zeros < shift:
            raise self.undecided("the power of two is not known")
        return n.slope >> shift, n.start >> shift

    def float_of(self, operand: int, a: Integer, fmt: Format, node: int) -> Float:
        unit = 1 << fmt.mantissa_bits
        if a.value is not None:
            return self.constant(fmt.decode(a.value), fmt, node)
        if a.pattern and not a.start % unit and not a.slope % unit and (moved := self._moved(a, a.pattern, node)):
            return moved
        a = self.true_value(a, signed=False)
        top = self.quotient(operand, a, fmt.mantissa_bits)
        if top.form:
            raise UndecidedError("an exponent is not known")
        fields = 1 << (fmt.bits - fmt.precision)
        negative = self.extent(top)[0] >= fields
        field = replace(top, start=top.start - fields * negative)
        low, high = self.extent(field)
        if not (0 < low <= high < fields - 1 or low == high == 0):
            raise self.undecided("a pattern may be of no finite float, or of two kinds")
        fraction = self.as_form(self.plus(a, self.times(top, unit), -1)).within(ZERO, arb(unit - 1))
        place = (field.start if low else 1) - fmt.bias - fmt.mantissa_bits
        form = ((fraction + unit * (low > 0)) * (two_to(place) * (1 - 2 * negative))).times_power(top.slope)
        return self.as_float(form, place + min(a.trailing_zeros, fmt.mantissa_bits), fmt, node)

    def _moved(self, a: Integer, x: Finite, node: int) -> Finite | None:
        """Adding to the top bit changes the sign. Adding to the exponent scales, from a normal number to another."""
        fmt = x.format
        fields = 1 << (fmt.bits - fmt.precision)
        scale = ((a.slope >> fmt.mantissa_bits) + fields) % (2 * fields) - fields
        if not scale and not a.start % fmt.sign_bit:
            return self.scaled(x, -ONE if a.start & fmt.sign_bit else ONE, 0, node)
        form = self.known(x)
        if form.scale or form.least < fmt.smallest_normal:
            return None
        down, up = self.space.exponents(scale)
        for flips in range(4):
            shift = ((a.start >> fmt.mantissa_bits) + down) % (2 * fields) - down - flips * fields
            least, most = form.least * two_to(shift + down), form.size * two_to(shift + up)
            if least >= fmt.smallest_normal and most <= fmt.largest:
                factor = two_to(shift) * (-1) ** flips
                result = self.as_float((form * factor).times_power(scale), x.quantum + shift, fmt, node)
                spare = min(form.least, least) > fmt.smallest_normal
                return replace(result, origin=x.origin.moved(factor, scale) if x.origin and spare else None)
        return None

    def _tidy(self, a: Integer) -> Integer:
        """A form that is linear in m, or constant, joins the exact part."""
        if self.space.first == self.space.last:
            a = replace(a, start=a.start + a.slope * self.space.first, slope=0)
        if not a.form:
            return a
        slope, rest = a.form.at_scale(0).without_periods(ONE)
        if rest.span[1] - rest.span[0] < 0.5:
            if floor(rest.span[1]) < rest.span[0]:
                raise EmptyBoxError
            return Integer(a.type, a.start + floor(rest.span[1]), a.slope + slope)
        return a

    def _patterns(self, x: Finite) -> tuple[int, int]:
        """Returns the least and greatest bit pattern of x. Among floats of one sign, patterns rise with the size."""
        negative, fmt = self.is_negative(x), x.format
        small, large = to_float(self.least(x), fmt, 1), to_float(max(map(abs, self.known(x).bounds)), fmt, -1)
        ends = (min(end, arb(fmt.largest)) for end in (small, max(small, large)))
        first, last = (fmt.encode(float(end)) + fmt.sign_bit * negative for end in ends)
        return first, last

    def _pattern_quotient(self, x: Finite, start: int, shift: int) -> int:
        """Returns (pattern + start) >> shift, decided by comparing the float."""
        fmt, (first, last) = x.format, self._patterns(x)
        low, high = (first + start) >> shift, (last + start) >> shift
        if low == high:
            return low
        if x.form.scale:
            raise self.undecided("a test of a pattern goes both ways")
        edge = (((low + high + 1) >> 1) << shift) - start
        below, above = sorted(arb(fmt.decode(pattern)) for pattern in (edge - 1, edge))
        raise self.split_at(ValueKey(x.node, 0), self.known(x), below, above)
