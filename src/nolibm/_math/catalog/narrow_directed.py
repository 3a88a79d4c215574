"""The first stage of rounding a narrow format in a direction, from a float32 value.

That value is on the wrong side of a narrow float for few inputs. With one argument, the generator tries every input
against MPFR, and finds the cheapest test that catches those. Its findings are keyed by the digest of the stage without
a test.
"""

import math
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from nolibm._core.formats import BFLOAT16, FLOAT32, Format
from nolibm._core.ir import Value
from nolibm._core.ir.accuracy import Direction
from nolibm._math.blocks.directed_casts import cut, is_near_float, narrowed, stored
from nolibm._math.catalog.narrow import changed, tuning_file
from nolibm._math.catalog.selector import choose
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import LOOSE, TUNED, Setting


class Tuning(NamedTuple):
    """The defaults change no value and doubt no input."""

    pull: int = 0  # the value is scaled by this many of the last place of 1, which takes it off a float that it hugs
    window: int = 0  # a value within this many ulps of a narrow float is in doubt
    least: float = 0.0  # so is an input whose size is under `least`, over `most`, or `listed`
    most: float = math.inf
    listed: tuple[float, ...] = ()

    @classmethod
    def decoded(cls, fields: dict[str, Any]) -> "Tuning":
        least, most, *listed = map(
            float.fromhex, (fields.get("least", "0"), fields.get("most", "inf"), *fields.get("listed", ()))
        )
        return cls(fields.get("pull", 0), fields.get("window", 0), least, most, tuple(listed))

    def pulled(self, value: Value) -> Value:
        return value * (1 + self.pull * 2.0**-FLOAT32.mantissa_bits) if self.pull else value

    def doubt(self, x: Value, value: Value) -> Value | None:
        size = abs(x.cast(FLOAT32))
        doubts = [size == miss for miss in self.listed]
        if self.least:
            doubts.append(size < self.least)
        if self.most < math.inf:
            doubts.append(size > self.most)
        if self.window:
            doubts.append(is_near_float(self.pulled(value), x.format, self.window))
        return reduce(or_, doubts) if doubts else None

    def rounded(self, value: Value, fmt: Format, direction: Direction) -> Value:
        """The sweep shows that bfloat16 needs no care for NaN."""
        y = self.pulled(value)
        return stored(cut(y, fmt, direction), fmt) if fmt is BFLOAT16 else narrowed(y, fmt, direction)


def unrounded(function: Function, s: Setting, *inputs: Value) -> list[Value]:
    """Returns each result in float32: the one that the processor rounds to nearest, or else one within 3.5 ULP."""
    if s.ops._processor and (own := choose(function, s, 0.5)).recipe.bound == TUNED:
        return [y.operands[0] for y in own.traced.expand(*inputs)]
    loose = choose(function, Setting.of(FLOAT32, s.ops._on("")), LOOSE.ulp).traced
    return [*loose.expand(*(x.cast(FLOAT32) for x in inputs))]


def key_of(value: Value, fmt: Format, direction: Direction) -> str:
    return value.tracer.finish("", [Tuning().rounded(value, fmt, direction)]).digest


def tuned_stage(function: Function, x: Value, value: Value, direction: Direction) -> tuple[Value, Value | None] | None:
    """Returns the result and its doubt. Another op set than `standard` has a tuning only if it has the same graph."""
    if (fields := read(tuning_file(function)).get(key_of(value, x.format, direction))) is None:
        if x.tracer.ops._processor:
            raise changed(function)
        return None
    tuning = Tuning.decoded(fields)
    return tuning.rounded(value, x.format, direction), tuning.doubt(x, value)
