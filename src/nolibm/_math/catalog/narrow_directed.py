"""The first stage of rounding a narrow format in a direction, from a float32 value.

That value is on the wrong side of a narrow float for few inputs. With one argument, the generator tries every input
against MPFR, and finds the cheapest test that catches those. Its findings are keyed by the digest of the stage without
a test.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from nolibm._core.formats import BFLOAT16, FLOAT32, Format
from nolibm._core.ir import Graph, Value, trace
from nolibm._core.ir.accuracy import Direction
from nolibm._math.blocks.directed import Toward
from nolibm._math.blocks.directed_casts import cut, is_near_float, narrowed, stored
from nolibm._math.catalog.narrow import tuning_file
from nolibm._math.catalog.selector import choose
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import LOOSE, TUNED, Setting

LOOSE_WINDOW = 8  # ulps; it holds the 3.5 of a loose kernel, even where those are of the next binade


class Tuning(NamedTuple):
    """The defaults change no value and doubt no input."""

    pull: int = 0  # the value is scaled by this many of the last place of 1, which takes it off a float that it hugs
    window: int = 0  # a value within this many ulps of a narrow float is in doubt
    least: float = 0.0  # so is an input whose size is under `least`, over `most`, or `listed`
    most: float = math.inf
    listed: tuple[float, ...] = ()
    dearer: int = 0  # 1 if the function's other value makes a cheaper stage, so that this one has no test

    @classmethod
    def decoded(cls, fields: dict[str, Any]) -> "Tuning":
        least, most, *listed = map(
            float.fromhex, (fields.get("least", "0"), fields.get("most", "inf"), *fields.get("listed", ()))
        )
        return cls(fields.get("pull", 0), fields.get("window", 0), least, most, tuple(listed), fields.get("dearer", 0))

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


def approximations(function: Function, s: Setting, output: int) -> tuple[Graph, Graph]:
    """Returns two graphs of a result in float32: the one that rounding to nearest tunes, and one within 3.5 ULP.

    If nearest tunes none, the second stands for both.
    """
    types, nearest = function.types(s.stored)[0], choose(function, s, 0.5)
    wide = choose(function, Setting.of(FLOAT32, s.ops._on("")), LOOSE.ulp).traced
    loose = trace("", lambda *inputs: wide.expand(*(x.cast(FLOAT32) for x in inputs))[output], types)
    if nearest.recipe.bound != TUNED:
        return loose, loose
    return trace("", lambda x: nearest.traced.expand(x)[output].operands[0], types), loose


def key_of(approximation: Graph, fmt: Format, direction: Direction) -> str:
    return trace("", lambda x: Tuning().rounded(approximation.expand(x)[0], fmt, direction), [fmt]).digest


def first_stage(
    function: Function, s: Setting, toward: Toward, output: int, inputs: Sequence[Value]
) -> tuple[Value, Value | None]:
    """Returns a result and its doubt. Another op set has a tuning only if it has the same graph as `standard`."""
    fmt, graphs = s.stored, approximations(function, s, output)
    if isinstance(toward, str) and function.arity == 1:
        for graph in graphs:
            fields = read(tuning_file(function)).get(key_of(graph, fmt, toward))
            if fields is not None and not (tuning := Tuning.decoded(fields)).dearer:
                (value,) = graph.expand(*inputs)
                return tuning.rounded(value, fmt, toward), tuning.doubt(inputs[0], value)
    (loose,) = graphs[1].expand(*inputs)
    return narrowed(loose, fmt, toward), is_near_float(loose, fmt, LOOSE_WINDOW)
