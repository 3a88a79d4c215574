"""The ladders' rungs keep the bounds that they state. A tolerance is served on the strength of these alone."""

import random
from functools import cache

import numpy as np
import pytest
from ladders import WITH_LADDERS, rungs_of
from selection import EVERYTHING

from nolibm._analysis.check.samples import Space, landmarks, random_batch
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import FUNCTIONS

SAMPLES, RUNGS = (60_000, 48) if EVERYTHING else (1_500, 12)
OP_SETS = [OpSet.STANDARD, OpSet.MINIMAL, *([OpSet.STANDARD.without("fma")] if EVERYTHING else [])]


@cache
def cases(name, fmt):
    space, rng = Space(fmt, 1), np.random.default_rng(1)
    marks = landmarks(space, REFERENCES[name])
    chosen = marks[0] if EVERYTHING else np.concatenate([marks[0][:8], rng.choice(marks[0], SAMPLES)])
    x = np.concatenate([chosen, *random_batch(space, marks, SAMPLES, rng)])
    return x, REFERENCES[name][0].truth(fmt, [x])


@pytest.mark.parametrize("ops", OP_SETS, ids=str)
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("name", WITH_LADDERS)
def test_rungs_keep_their_bounds(name, fmt, ops):
    x, truth = cases(name, fmt)
    right, finite = truth.right, np.isfinite(truth.right)
    special = ~finite | np.isinf(x) | ((x == 0) & (right == 0))
    low, high = FUNCTIONS[name].outputs[0].range
    rungs = rungs_of(name, fmt, ops)
    for rung in random.Random(0).sample(rungs, min(RUNGS, len(rungs))):
        with np.errstate(all="ignore"):
            graph = trace(name, rung, [fmt], ops)
            y = (graph(x) if EVERYTHING else interpret(graph, x)[0]).astype(np.float64)  # compiling pays only for many
            wrong = special & (y.view(np.int64) != right.view(np.int64)) & ~(np.isnan(y) & np.isnan(right))
            assert not wrong.any(), (rung, x[wrong][:3], y[wrong][:3])
            assert ((low <= y) & (y <= high))[finite].all(), rung
            error = abs((y - right) / truth.ulp - truth.offset) - truth.doubt
            for absolute, relative in rung.bound:
                allowed = (absolute + fmt.smallest) / truth.ulp + relative * abs(right / truth.ulp + truth.offset)
                over = finite & ~(error <= allowed)
                assert not over.any(), (rung, x[over][:3], (error / allowed)[over].max())
