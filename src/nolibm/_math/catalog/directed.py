"""Correct rounding up, down or toward zero, from the stages of rounding to nearest.

The hard cases are now the true values near a float, and not near a midpoint. A formula declares the two kinds that its
slow path cannot settle: the `flats`, and the results that may be `exact`. float32 and the narrow formats have one
stage of their own, and fall back on float64's result, rounded again.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, UINT32, Format
from nolibm._core.ir import Graph, OpSet, Value, rare, trace, where
from nolibm._core.ir.accuracy import Direction
from nolibm._math.blocks.directed import Flat, Sided, Toward, inexactly, narrowed, scaled
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.formula import Stages, without_noise
from nolibm._math.blocks.multiword import odd_sum
from nolibm._math.blocks.ziv import MARGINS, Fast, Short
from nolibm._math.catalog.selector import choose, stages
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import LOOSE, Setting
from nolibm._math.functions.record import REALS

_LEAST_BESIDE_ONE = 2.0**-10
_WINDOW = 8  # ulps; it holds the 3.5 of a loose kernel, even where those are of the next binade


class Directed(NamedTuple):
    """This rounds one result of a function in a direction."""

    stages: Stages  # of float64
    toward: Toward
    domain: tuple[float, float] = REALS  # of the first argument
    positive: bool = False  # whether no result is negative
    factor: float = 1.0  # by which the proof of float64's margin widens its estimate

    def in_float64(self, *inputs: Value) -> Value:
        return self._from_fast_path(inputs, lambda: self._unless_flat(inputs, partial(self._carefully, inputs)))

    def in_float32(self, own: Stages, *inputs: Value) -> Value:
        """`own` holds the function's float32 stages."""
        f, x = own.formula, inputs[0]
        if f.float32_limit and x.can("fma"):
            if f.near_zero == "x" and f.least:  # the formula adds 1 to x, so its margin holds only further from 0
                own = own._replace(formula=f._replace(least=_LEAST_BESIDE_ONE))
            usual, unsure = self._tested(own.fast(x))
            return rare(unsure | own.beyond_float32(x), usual, partial(self._widened, inputs))
        if not f.short:
            return self.from_wider(Short(own.ordinary(*(x.cast(FLOAT64) for x in inputs)), _WINDOW), inputs)
        return self.from_wider(f.short(x), inputs, own.beyond_float32(x) if f.float32_limit else None)

    def from_wider(self, first: Short, inputs: Sequence[Value], doubt: Value | None = None) -> Value:
        """Rounds a value of the next wider format, unless the bits that are dropped read 000... or 111...

        The test serves subnormal results too, since they are among the numbers that have those bits clear.
        """
        fmt, (value, window, finish) = inputs[0].format, first
        dropped = 1 << (value.format.precision - fmt.precision)
        unsure = (value.bits.cast(UINT32) + window) & (dropped - 2 * window) == 0
        usual = finish(narrowed(value, fmt, self.toward))
        return rare(unsure if doubt is None else unsure | doubt, usual, partial(self._widened, inputs))

    def _widened(self, inputs: Sequence[Value]) -> Value:
        """Flats come before float64's fast path, since they are most of what a narrower format's test rejects."""
        wide = [x.cast(FLOAT32).cast(FLOAT64) for x in inputs]
        y = self._unless_flat(wide, lambda: self._from_fast_path(wide, partial(self._carefully, wide)))
        return narrowed(y, inputs[0].format, self.toward)

    def _from_fast_path(self, inputs: Sequence[Value], otherwise: Callable[[], Value]) -> Value:
        fast = self.stages.fast(*inputs)
        usual, unsure = self._tested(fast._replace(error=fast.error * self.factor))
        return rare(unsure | self.stages.limits(*inputs)[0], usual, otherwise)

    def _tested(self, a: Fast) -> tuple[Value, Value]:
        """Returns the result, and whether the float nearest to the approximation lies within its margin."""
        nearest, rest = fast_two_sum(a.hi, a.lo)
        error = nearest.format.round(a.error)
        margin = error if a.scale is None else abs(a.scale) if error == 1 else abs(a.scale) * error
        signs = rest.signed_bits if self.positive else rest.signed_bits ^ nearest.signed_bits
        usual = inexactly(a.finish(nearest), signs >> (rest.type.bits - 1), self.toward, positive=self.positive)
        return usual, ~(abs(rest) > margin)

    def _unless_flat(self, inputs: Sequence[Value], otherwise: Callable[[], Value]) -> Value:
        """The first flat that holds gives the result."""
        x, (low, high), declared = inputs[0], self.domain, self.stages.formula.flats
        assert declared is not None
        flats = declared(*inputs, self.stages.ordinary(*inputs))
        if len(inputs) == 1:
            flats = [*flats, Flat(~((x >= low) & (x <= high)), math.nan, 0.0)]
        is_flat, value, side = x.const(0) != 0, x.const(0), x.const(0)
        for flat in reversed(flats):
            is_flat = flat.holds if flat is flats[-1] else flat.holds | is_flat
            value, side = where(flat.holds, flat.value, value), where(flat.holds, flat.side, side)
        return rare(~is_flat, Sided(value, side).rounded(self.toward), otherwise) if flats else otherwise()

    def _carefully(self, inputs: Sequence[Value]) -> Value:
        """Where the formula does not hold and no flat does, the ordinary kernel is exact."""
        return rare(~self.stages.limits(*inputs)[1], self.stages.ordinary(*inputs), partial(self._slowly, inputs))

    def _slowly(self, inputs: Sequence[Value]) -> Value:
        f = self.stages.formula
        y = self.stages._replace(formula=f._replace(midpoints=None, distils=True)).accurate(*inputs)
        words = y.value.words
        if f.exact:
            words = without_noise(words, f.exact(*inputs, words[0]), y.value.depth)
        total = fast_two_sum(*odd_sum(words))
        sided = Sided(*total) if y.field is None else scaled(total, y.field.signed_bits >> FLOAT64.mantissa_bits)
        return Sided(*map(y.signed, sided)).rounded(self.toward)


def directed_graph(function: Function, s: Setting, direction: Direction) -> Graph:
    """Returns the traced graph of a function that is rounded in a direction."""
    body = partial(directed_results, function, s.ops, direction)
    return trace(function.name, body, function.types(s.stored)[0], s.ops)


def directed_results(function: Function, ops: OpSet, toward: Toward, *inputs: Value) -> Sequence[Value]:
    """Records a function's results in the trace of its inputs."""
    fmt, own = inputs[0].format, function.table("rounded", "DIRECTED")
    if function.name in own:
        if (body := own[function.name]) is None:
            return choose(function, Setting.of(fmt, ops), 0.5).graph().expand(*inputs)
        y = body(toward, *(x.cast(FLOAT32) if x.type.is_narrow else x for x in inputs))
        return [narrowed(y, fmt, toward) if fmt.is_narrow else y]
    _require_formula(function, fmt, ops)
    proved = [margin["factor"] for margin in read(MARGINS).values() if margin["function"] == function.name]
    results = []
    for k, (formula, output) in enumerate(zip(function.formula, function.outputs, strict=True)):
        wide = stages(function, formula, Setting.of(FLOAT64, ops))
        directed = Directed(wide, toward, function.inputs[0].domain, output.range[0] >= 0, max([1.0, *proved]))
        if fmt is FLOAT64:
            results.append(directed.in_float64(*inputs))
        elif fmt is FLOAT32:
            results.append(directed.in_float32(stages(function, formula, Setting.of(fmt, ops)), *inputs))
        else:
            loose = choose(function, Setting.of(FLOAT32, ops), LOOSE.ulp).traced
            first = loose.expand(*(x.cast(FLOAT32) for x in inputs))[k]
            results.append(directed.from_wider(Short(first, _WINDOW), inputs))
    return results


def _require_formula(function: Function, fmt: Format, ops: OpSet) -> None:
    formulas = function.formula
    if not formulas or any(formula.flats is None for formula in formulas):
        raise RequestError(
            f"{function.name} cannot be rounded up, down or toward zero, which takes a formula for ulp=0.5 in float64; "
            "leave out rounding"
        )
    if lacking := [feature for feature in ("float64", "int64") if feature not in ops]:
        raise RequestError(
            f"{function.name} in {fmt} needs {' and '.join(lacking)} to round in a direction, which {ops} lacks"
        )
