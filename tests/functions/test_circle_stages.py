"""The first stages of the circular functions, alone, where their rows meet and where their margins are narrowest."""

import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, each_wide_format, uniform

from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.opset import PROCESSORS
from nolibm._math.blocks.ziv import tried_first
from nolibm._math.catalog.selector import first_stages
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting


def seams(function, fmt, c):
    if function == "atan":
        return [*np.outer(2.0 ** np.arange(-9, 9), 1 + np.arange(16) / 16).flat, 2.0**48, 2.0**106]
    if function == "asin":
        steps = (np.arange(-7, 8) + 0.5) / c.density
        steps = steps[(steps > -1) & (steps < c.tilt)]
        return [*np.sin(math.atan2(1, c.tilt) + np.arcsin(steps / math.hypot(1, c.tilt))), *c.columns[1][1:], 1]
    halves = np.arange(1, 65) / (2 * c.inverse)  # the rows' own angles and their ends, with zeros and poles among them
    limit = 2.0**12 if fmt == "float32" else 2.0**20
    return [*halves, *(halves + (limit // math.pi - 16) * math.pi), limit, math.pi / 2, 29 * math.pi / 2]


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("function", ["sin", "cos", "tan", "asin", "atan"])
@each_wide_format
def test_a_stage_answers_most_inputs_and_those_rightly(function, fmt, processor):
    s = Setting.of(FORMATS[fmt], OpSet.STANDARD._on(processor))
    stage = first_stages(FUNCTIONS[function], s)[0].recipe(s)
    graph = trace(function, lambda x: tried_first(*stage(x), lambda: x.const(math.nan)), [s.format], s.ops)
    typical = [uniform(0, 1 if function == "asin" else 8, fmt, 1000), np.exp2(-uniform(1, 120, fmt, 1000))]
    x = np.concatenate([*typical, around(seams(function, fmt, stage.constants), fmt, 3), [0.0]], dtype=fmt)
    x = np.r_[x, -x]
    (y,) = interpret(graph, x)
    answered = ~np.isnan(y)
    assert answered[:1000].mean() > 0.98
    assert answered[1000:2000].mean() > 0.98  # tiny arguments too
    assert_same_bits(y[answered], correctly_rounded(function, s.format, x[answered]))
