"""Walking past a block whose claim has been proved apart, instead of through its tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from flint import arb

from nolibm._analysis.prove.cases import EmptyBoxError
from nolibm._analysis.prove.floats import FINE
from nolibm._analysis.prove.integers import Integer
from nolibm._analysis.prove.statements import of_block
from nolibm._analysis.prove.walk import Known, Walk
from nolibm._core.ir import Node, Value
from nolibm._core.ir.claims import Allowance, Angle, Computes
from nolibm._math.enclosures.balls import ONE, ZERO, ceil, floor, to_float, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.elementary import exp, log_sine, magnitude
from nolibm._math.enclosures.forms import Application, Form, M

FRACTION_RANGE = -0.016, 1 - 2.0**-10  # an exponential's argument over log 2, less the n that it leaves aside
MOST_OCTAVES = 1018  # that a number from 1/2 to 4 can be moved, and stay normal with room to spare
_SLOW_FRACTION_RANGE = -0.501, 0.501
SUM_REACH = two_to(-52)  # by this share, a box that holds sums of words reaches beyond its floats
DOUBLED_FROM, MOST_DOUBLINGS = 2.0**100, 1000
_SLOW_NEAR_ONE, _SHORT_SERIES = 2.0**-40, 2.0**-38
_NEAR_ONE = 2.0**-24  # there the floor of a logarithm's allowance would count, and its table has one cell
_SINE_WIDTH, _SLOW_SINE_WIDTH = 20, 8  # binades of a sine that one case holds


class Summary(NamedTuple):
    """This is a proved claim. In units of its allowance: the error, and the size of each word after the first."""

    claim: Computes
    shares: Sequence[float]


def low_word_limit(claim: Computes) -> tuple[arb, bool]:
    """Returns a bound on the argument's low word, and whether it is relative to the high one."""
    is_relative = claim.function != "exp"
    return two_to(-30 if claim.is_slow else -49 if is_relative else -39), is_relative


def fraction_range(claim: Computes) -> tuple[float, float]:
    return _SLOW_FRACTION_RANGE if claim.is_slow else FRACTION_RANGE


def bound_near_one(high: Form, *, most: bool) -> arb:
    """Under 2, the third word of a logarithm's argument is also bounded by this.

    It is the low word of what was added to 1.
    """
    excess = (high - 1).at_scale(0)
    return (excess.size if most else excess.least) + two_to(-50)


def allowed(allowance: Allowance, y: Form, *, most: bool) -> arb:
    """Returns the most or least that is allowed anywhere in the box, before y's scale."""
    size, unscale = y.size if most else y.least, two_to(y.space.exponents(-y.scale)[most])
    limits = [allowance.relative * size, allowance.absolute * unscale + allowance.growth * size]
    total = min(limit.mid() for limit in limits if limit.is_finite()) + allowance.floor * unscale
    return (total * (1 + two_to(-100))).upper() if most else (total * (1 - two_to(-100))).lower()


def without_power(y: Form, n: tuple[int, int]) -> Form:
    lowered: Form = y * two_to(-n[1])
    return lowered.times_power(-n[0])


class BlockWalk(Walk):
    summaries: Mapping[int, Summary] = {}  # by each node that they speak of
    names: Collection[str] = ()  # the steps of a slow path whose results are unknowns of their own
    given: Collection[int] = ()  # the words that a goal assumes: a reduction's, or the argument of a block

    def named(self, function: Literal["inverse", "root"], x: Form) -> Form:
        """Returns the exact result of that step, for an argument that keeps away from 0."""
        if function not in self.names or x.point is not None:
            return x.sqrt() if function == "root" else x.inverse_root(1)
        ends = [end.sqrt() if function == "root" else 1 / end for end in x.span]
        value = self._unknown(*ends).times_power(x.scale // 2 if function == "root" else -x.scale)
        self.space.applied.append(Application(function, x, value))
        return value

    def _unknown(self, *ends: arb) -> Form:
        low, high = min(end.lower() for end in ends), max(end.upper() for end in ends)
        return self.space.between(low, high, self.space.symbol())

    def assign(self, word: Value, form: Form) -> None:
        """Gives a float its enclosure, so that the walk does not evaluate it."""
        self.values[word.id] = self.as_float(form, FINE, self.trace.format, word.id)
        self.inexact.add(word.id)

    def assume(self, angle: Angle, quarters: int) -> None:
        """Gives the words of a reduction what its claim says of them."""
        space, fmt = self.space, self.trace.format
        rest = self.box.t(space) * (1 / (2 * arb.pi()) if angle.in_turns else ONE)
        sizes = [slack + ratio * rest.size for slack, ratio in angle.lows]
        error = angle.absolute + angle.relative * rest.size
        self._assign_words(rest.widened(error), angle.words, sizes)
        self.given = {word.id for word in angle.words}
        # Only its last two bits are claimed. The rest are a stand-in that no test can decide.
        others = space.between(ZERO, two_to(fmt.bits - 3), space.symbol())
        self.values[angle.counter.id] = Integer(angle.counter.type, quarters + angle.offset, form=others * 4, grain=2)

    def _assign_words(self, total: Form, words: Sequence[Value], sizes: list[arb], unit: Form | None = None) -> None:
        """Gives the words this sum. Each but the first is at most its size, in the unit if there is one."""
        first, space = total.with_noise_as_symbol(), self.space
        for word, size in zip(words[1:], sizes, strict=True):
            later = space.between(-size.upper(), size.upper(), space.symbol())
            later = later * unit if unit else later.times_power(total.scale)
            self.assign(word, later)
            first -= later
        self.assign(words[0], first.bounded_at_corners() if unit else first)

    def _evaluate(self, i: int, node: Node) -> Known:
        if not (summary := self.summaries.get(i)):
            return super()._evaluate(i, node)
        claim = summary.claim
        argument = self._argument(claim)
        if self._is_beside_one(claim, argument):
            self.summaries = {k: other for k, other in self.summaries.items() if other is not summary}
            return self._evaluate(i, node)
        if claim.regular is not None:
            self.values[claim.regular.id] = is_regular = not self._is_whole(
                self.finite(claim.argument[0].id), claim.regular.id
            )
            if i == claim.regular.id:
                return is_regular
            if not is_regular:
                raise UndecidedError("nothing is claimed at a pole")
        if claim.pole is not None:
            self.values[claim.pole.id] = is_pole = bool(self.choose((claim.argument[0].id, "pole")))
            if i == claim.pole.id:
                return is_pole
            if is_pole:
                raise UndecidedError("nothing is claimed at a pole")
        usual = self._slow_value if claim.is_slow else self._true_value
        true_value = {"sinpi": self._sine, "log sine": self._log_sine}.get(claim.function, usual)
        true = true_value(claim, argument)
        (error, *sizes), words, space = map(arb, summary.shares), claim.words, self.space
        if claim.function == "sinpi":  # its allowance is kept in proportion, since a case is so wide
            unit = true * (claim.allowance.relative + claim.allowance.floor / true.least).upper()
            self._assign_words(true + unit * space.between(-error, error, space.symbol()), words, sizes, unit)
        else:
            most = allowed(claim.allowance, true, most=True)
            self._assign_words(true.widened(error * most), words, [size * most for size in sizes])
        return self.values[i]

    def _is_beside_one(self, claim: Computes, argument: Form) -> bool:
        """There the walk goes through a logarithm of several words, since its claim says too little."""
        near = _SLOW_NEAR_ONE if claim.is_slow else _NEAR_ONE
        return claim.function == "log" and len(claim.argument) > 1 and (argument - 1).at_scale(0).size < near

    def _argument(self, claim: Computes) -> Form:
        """A fast block's conditions are on the argument's high word, and a slow one's on its sum."""
        high, *lows = (self.known(self.finite(word.id)) for word in claim.argument)
        total = sum(lows, high)
        if claim.is_slow and lows:
            lead, least, most = total, total.bounds[0], total.bounds[1] / (1 + SUM_REACH / 2)
        else:
            fmt = self.trace.format
            lead, least, most = high, to_float(high.bounds[0], fmt, 1), to_float(high.bounds[1], fmt, -1)
        if not (claim.domain[0] <= least and most <= claim.domain[1]):
            raise self.undecided(f"the argument of {claim.function} may leave the domain of its claim")
        limit, is_relative = low_word_limit(claim)
        has_third = len(lows) > 1 and not claim.is_slow and high.bounds[0] < 2
        if has_third and not lows[1].at_scale(0).size <= limit * bound_near_one(high, most=False):
            raise self.undecided(f"the last word of the argument of {claim.function} may be too large")
        for low in lows:
            ratio = ZERO if low.size.is_zero() else low.ratio_bound(lead)
            sizes = [ratio] if is_relative else [low.at_scale(0).size, ratio * lead.at_scale(0).size]
            if not any(size <= limit for size in sizes):
                reason = f"the low word of the argument of {claim.function} may be too large"
                raise self.undecided(reason) if M in high.terms else UndecidedError(reason)
        return total

    def _slow_value(self, claim: Computes, argument: Form) -> Form:
        """Returns a slow exponential without its power of two, or a slow logarithm, as an unknown of its own."""
        space = self.space
        if claim.field is None:
            value = self._unknown(*(end.log() for end in argument.bounds))
            space.applied.insert(0, Application("log", argument, value))  # before a fast one of the same argument
            return value if claim.doublings is None else value + self._doublings(claim, argument) * arb.const_log2()
        below, above = -arb(_SLOW_FRACTION_RANGE[0]), arb(_SLOW_FRACTION_RANGE[1])
        octaves = argument.at_scale(0) * (1 / arb.const_log2())
        first, last = ceil(octaves.span[0] - above), floor(octaves.span[1] + below)
        if self.box.region.kind == "plain" and space.first == space.last == 0 and last - first > 2:
            (space.first, space.last), n = (first, last), (1, 0)  # m has had no meaning so far
            value = self._unknown(2**-below, 2**above)
        elif max(map(abs, argument.bounds)) < _SHORT_SERIES:  # a formula may take the series in its place
            n, value = (0, 0), exp(argument).at_scale(0).with_noise_as_symbol()
        else:
            n = self.integer_near((claim.field.id, "n"), octaves, below, above)
            low, high = (octaves - space.linear(*n)).span
            value = self._unknown(2 ** max(low, -below), 2 ** min(high, above))
        shift = 0 if claim.is_long else self.trace.format.mantissa_bits
        self.values[claim.field.id] = Integer(claim.field.type, n[1] << shift, n[0] << shift)
        space.applied.append(Application("exp", argument, without_power(value, (-n[0], -n[1]))))
        return value - 1 if claim.is_long else value

    def _doublings(self, claim: Computes, argument: Form) -> Form:
        assert claim.doublings is not None
        count = self.finite(claim.doublings.id)
        low, high = count.form.bounds
        is_allowed = count.quantum >= 0 <= low and high <= MOST_DOUBLINGS and argument.bounds[0] >= DOUBLED_FROM
        if count.form.scale or not (is_allowed or count.form.size.is_zero()):
            raise self.undecided("the doublings of a logarithm's argument may leave the domain of its claim")
        return count.form

    def _true_value(self, claim: Computes, argument: Form) -> Form:
        """Returns the block's true value, without the power of two that its words leave aside."""
        box, space, n = self.box, self.space, (0, 0)
        if claim.function == "exp" and box.region.kind == "plain" and box.first < box.last:
            start, end = (end / arb.const_log2() for end in argument.bounds)
            if not (box.first < start - 1 and end + 1 < box.last):
                raise UndecidedError("the power of two may be out of range")
            n, true = (1, 0), self._any_fraction().times_power(1)
        else:
            if claim.field is not None:
                octaves = argument * (1 / arb.const_log2())
                n = self.integer_near((claim.field.id, "n"), octaves, -arb(FRACTION_RANGE[0]), arb(FRACTION_RANGE[1]))
            if claim.function == "exp" and box.region.other:  # no cut narrows an argument that depends on y
                true = self._any_fraction() * two_to(n[1])
            else:
                true = of_block(self.trace.function, claim).truth(argument).with_noise_as_symbol()
        if claim.field is not None:
            shift = self.trace.format.mantissa_bits
            self.values[claim.field.id] = Integer(claim.field.type, n[1] << shift, n[0] << shift)
        name, at = ("log", magnitude(argument)) if claim.function == "log size" else (claim.function, argument)
        space.applied.append(Application(name, at, true))
        return without_power(true, n)

    def _any_fraction(self) -> Form:
        """Returns an exponential without its power of two, as an unknown of its own."""
        low, high = (2 ** arb(end) for end in FRACTION_RANGE)
        return self.space.quantity(low.lower(), high.upper())

    def _sine(self, claim: Computes, x: Form) -> Form:
        """Returns |sin(pi x)| as an unknown of its own.

        At a distance d from the nearest whole number, it lies between 2 d and pi d.
        """
        assert claim.sign is not None
        if x.size < 0.5:
            low, high = 2 * x.least, (arb.pi() * x.size).upper()
        else:
            lowest = self.finite(claim.argument[0].id).quantum + 1
            width = _SLOW_SINE_WIDTH if claim.is_slow else _SINE_WIDTH
            top = -width * self.choose((claim.sign.id, "size"), max(1, -(lowest // width)))
            low, high = two_to(max(top - width, min(lowest, -1))), two_to(top)
        if low > high:
            raise EmptyBoxError
        size = self.space.quantity(low, high)
        self.space.applied.append(Application("|sinpi|", x, size))
        self._choose_sign(claim, x, size)
        return size

    def _log_sine(self, claim: Computes, x: Form) -> Form:
        """Returns log(|sin(pi x)| / pi). Where the box reaches a whole number, only bounds on it are known."""
        nearest = floor(x.poly[0].mid() + 0.5)
        distance, step = x - nearest, two_to(self.finite(claim.argument[0].id).quantum)
        least = max(step, min(distance.least, (1 - distance.size).lower()))
        value = self.space.between((2 * least / arb.pi()).log().lower(), min(distance.size.log().upper(), -ONE))
        if distance.size <= 2 * least:
            value = log_sine(x)
        self.space.applied.append(Application(claim.function, x, value := value.with_noise_as_symbol()))
        self._choose_sign(claim, x, self.space.between(2 * least, ONE))
        return value

    def _choose_sign(self, claim: Computes, x: Form, size: Form) -> None:
        """Makes a case of each sign of the sine, whose size is given."""
        if claim.sign is not None and self.trace.uses[claim.sign.id]:
            negative = 1 if -1 < x.bounds[0] <= x.bounds[1] < 0 else self.choose((claim.sign.id, "sign"))
            self.values[claim.sign.id] = Integer(claim.sign.type, negative * claim.sign.type.sign_bit)
            self.space.applied.append(Application("sinpi", x, -size if negative else size))
