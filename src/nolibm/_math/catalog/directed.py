"""Correct rounding up, down or toward zero, from the stages of rounding to nearest.

The hard cases are now the true values near a float, and not near a midpoint. A formula declares the two kinds that its
slow path cannot settle: the `flats`, and the results that may be `exact`. float32 and the narrow formats have one
stage of their own, and fall back on the next wider format's result, rounded again.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Graph, OpSet, Value, rare, trace, where
from nolibm._core.ir.accuracy import Direction
from nolibm._math.blocks.directed import Flat, Sided, Toward, inexactly, scaled
from nolibm._math.blocks.directed_casts import is_near_float, narrowed
from nolibm._math.blocks.directed_stages import from_float64, from_two_words
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.formula import Stages, without_noise
from nolibm._math.blocks.multiword import odd_sum
from nolibm._math.blocks.ziv import MARGINS, Fast, Short
from nolibm._math.catalog.narrow_directed import LOOSE_WINDOW, first_stage
from nolibm._math.catalog.selector import choose, first_stages, stages
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import Row, Setting
from nolibm._math.functions.record import REALS

_LEAST_BESIDE_ONE = 2.0**-10
Repair: TypeAlias = Callable[["Directed"], Value]


class Directed(NamedTuple):
    """This rounds one result of a function in a direction."""

    stages: Stages  # of float64
    toward: Toward
    domain: tuple[float, float] = REALS  # of the first argument
    positive: bool = False  # whether no result is negative
    factor: float = 1.0  # by which the proof of float64's margin widens its estimate
    lanes: Value | None = None  # on a rare path, those that took it

    def in_float64(self, *inputs: Value) -> Value:
        return self._from_fast_path(inputs, lambda d: d._unless_flat(inputs, lambda d: d._carefully(inputs)))

    def in_float32(self, own: Stages, *inputs: Value) -> Value:
        """`own` holds the function's float32 stages."""
        f, x = own.formula, inputs[0]
        if f.near_zero == "x" and f.least:  # the formula adds 1 to x, so its margin holds only further from 0
            own = own._replace(formula=f._replace(least=_LEAST_BESIDE_ONE))
        if in_words := f.float32_limit and x.can("fma"):
            usual, unsure = self._tested(own.fast(x))
        else:
            first = f.short(x) if f.short else Short(own.ordinary(*(x.cast(FLOAT64) for x in inputs)), LOOSE_WINDOW)
            usual = first.finish(narrowed(first.value, FLOAT32, self.toward, positive=self.positive))
            unsure = is_near_float(first.value, FLOAT32, first.window)
        if in_words or (f.short and f.float32_limit):
            unsure |= own.beyond_float32(x)
        return self._rare(unsure, usual, lambda d: d._widened([x.cast(FLOAT64) for x in inputs]))

    def in_narrow(self, own: Stages, usual: Value, unsure: Value | None, *inputs: Value) -> Value:
        """`usual` is the result of a first stage."""
        fmt, wide = inputs[0].format, [x.cast(FLOAT32) for x in inputs]
        if unsure is None:
            return usual
        return self._rare(unsure, usual, lambda d: narrowed(d.in_float32(own, *wide), fmt, self.toward))

    def _rare(self, condition: Value, usual: Value, repair: Repair) -> Value:
        """Leaves out the lanes that an earlier stage has settled, lest one zero send its neighbours down every path."""
        lanes = condition if self.lanes is None else condition & self.lanes
        return rare(lanes, usual, lambda: repair(self._replace(lanes=lanes)))

    def _widened(self, inputs: Sequence[Value]) -> Value:
        """Flats come before float64's fast path, since they are most of what float32's test rejects."""
        y = self._unless_flat(inputs, lambda d: d._from_fast_path(inputs, lambda d: d._carefully(inputs)))
        return narrowed(y, FLOAT32, self.toward)

    def _from_fast_path(self, inputs: Sequence[Value], otherwise: Repair) -> Value:
        fast = self.stages.fast(*inputs)
        usual, unsure = self._tested(fast._replace(error=fast.error * self.factor))
        return self._rare(unsure | self.stages.limits(*inputs)[0], usual, otherwise)

    def _tested(self, a: Fast) -> tuple[Value, Value]:
        """Returns the result, and whether the float nearest to the approximation lies within its margin."""
        words = fast_two_sum(a.hi, a.lo)
        error = a.hi.format.round(a.error)
        margin = error if a.scale is None else abs(a.scale) if error == 1 else abs(a.scale) * error
        return inexactly(a.finish(words.hi), words, self.toward, positive=self.positive), ~(abs(words.lo) > margin)

    def _unless_flat(self, inputs: Sequence[Value], otherwise: Repair) -> Value:
        """The first flat that holds gives the result."""
        x, (low, high), declared = inputs[0], self.domain, self.stages.formula.flats
        assert declared is not None
        flats = [*declared(*inputs, self.stages.ordinary(*inputs))]
        if len(inputs) == 1:
            flats.append(Flat(~((x >= low) & (x <= high)), math.nan, 0))
        if not flats:
            return otherwise(self)
        value = side = x.const(0)
        for flat in reversed(flats):
            value, side = where(flat.holds, flat.value, value), where(flat.holds, flat.side, side)
        is_flat = reduce(or_, (flat.holds for flat in flats))
        return self._rare(~is_flat, Sided(value, side).rounded(self.toward), otherwise)

    def _carefully(self, inputs: Sequence[Value]) -> Value:
        """Where the formula does not hold and no flat does, the ordinary kernel is exact."""
        settled = self.stages.limits(*inputs)[1]
        return self._rare(~settled, self.stages.ordinary(*inputs), lambda d: d._slowly(inputs))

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
    return trace(function.name, directed_body(function, s, direction), function.types(s.stored)[0], s.ops)


def directed_body(function: Function, s: Setting, direction: Direction) -> Callable[..., Value | Sequence[Value]]:
    """Returns the portable stages, behind the processor's own if there is one."""
    if own := first_stages(function, s):
        return partial(_before_portable, function, s, direction, own[0])
    return partial(directed_results, function, s.ops, direction)


def _before_portable(function: Function, s: Setting, direction: Direction, stage: Row, x: Value) -> Value:
    (formula,), (output,) = function.formula, function.outputs
    first, doubt = stage.recipe(s)(x)
    positive = output.range[0] >= 0

    def portable() -> Value:
        return directed_graph(function, s._replace(ops=s.ops._on("")), direction).expand(x)[0]

    if isinstance(first, Short):
        return from_float64(first, doubt, direction, portable, positive=positive)
    nearest_only = formula.nearest_only(x) if formula.nearest_only else None
    return from_two_words(first, doubt, nearest_only, direction, portable, positive=positive)


def directed_results(function: Function, ops: OpSet, toward: Toward, *inputs: Value) -> Sequence[Value]:
    """Records a function's results in the trace of its inputs."""
    fmt, own = inputs[0].format, function.table("rounded", "DIRECTED")
    asked, ops = Setting.of(fmt, ops), ops._on("")
    if function.name in own:
        if (body := own[function.name]) is None:
            return choose(function, asked, 0.5).graph().expand(*inputs)
        return [body(toward, *inputs)]
    _require_formula(function, fmt, ops)
    proved = [margin["factor"] for margin in read(MARGINS).values() if margin["function"] == function.name]
    results = []
    for k, (formula, output) in enumerate(zip(function.formula, function.outputs, strict=True)):
        single, wide = (stages(function, formula, Setting.of(each, ops)) for each in (FLOAT32, FLOAT64))
        directed = Directed(wide, toward, function.inputs[0].domain, output.range[0] >= 0, max([1.0, *proved]))
        if fmt is FLOAT64:
            results.append(directed.in_float64(*inputs))
        elif fmt is FLOAT32:
            results.append(directed.in_float32(single, *inputs))
        else:
            results.append(directed.in_narrow(single, *first_stage(function, asked, toward, k, inputs), *inputs))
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
