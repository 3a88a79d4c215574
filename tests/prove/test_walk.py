"""The prover's enclosures hold what the interpreter computes, at every node."""

import math
from dataclasses import replace

import numpy as np
import pytest
from flint import arb

from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.prove.cases import EmptyBoxError
from nolibm._analysis.prove.floats import Finite
from nolibm._analysis.prove.statements import STATEMENTS
from nolibm._analysis.prove.traces import trace_of
from nolibm._analysis.prove.ulps import UlpWalk
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.claims import Brackets
from nolibm._core.ir.interpreter import interpret
from nolibm._math.enclosures.balls import parts
from nolibm._math.enclosures.boxes import Box, Region, UndecidedError, closest_approach
from nolibm._math.enclosures.forms import Truncation, Unknowns
from nolibm._math.functions import FUNCTIONS

TRUNCATION = Truncation(degree=9, small_degree=3, bits=90, symbols=3)
pytestmark = pytest.mark.usefixtures("wide")


def walks(trace, box, root, budget=60, kind=UlpWalk):
    """The box, cut until each part can be walked."""
    pending = [box]
    while pending and (budget := budget - 1):
        walk = kind(trace, part := pending.pop(), TRUNCATION, set())
        try:
            walk[root]
            yield walk
        except EmptyBoxError:
            pass
        except UndecidedError as problem:
            pending += problem.parts() if problem.parts else part.halves() if part.can_halve else []
    assert not pending


def at(form, t, m, box):
    """The form's enclosure for one input: its polynomial there, and all its symbols' reach."""
    s = (2 * t - box.low - box.high) / (box.high - box.low) if box.low < box.high else arb(0)
    return (form.poly(s) + form.spread * arb(0, 1)) * arb(2) ** (form.scale * m)


def holds(walk, values, t, m):
    def is_right(i, known):
        if not isinstance(known, Finite):
            return not isinstance(known, bool) or known == values[i]
        value, unit = arb(float(values[i])), arb(2) ** (known.form.scale * m)
        is_multiple = value.is_zero() or not arb(2) ** parts(value)[1] < unit * arb(2) ** known.quantum
        span = arb.union(*known.form.span) * unit
        return at(known.form, t, m, walk.box).overlaps(value) and span.overlaps(value) and is_multiple

    return (
        walk.box.low <= t.upper()
        and t.lower() <= walk.box.high
        and all(map(is_right, *zip(*walk.values.items(), strict=True)))
    )


def check(trace, box, arguments, t, m=0):
    root = next((claim.result.id for claim in trace.claims_of(Brackets)), trace.outputs[0])
    everything = Graph("", trace.nodes, tuple(range(len(trace.nodes))))
    values = [y[0] for y in interpret(everything, *([x] for x in arguments))]
    inside = (walk for walk in walks(trace, box, root) if walk.box.first <= m <= walk.box.last)
    assert any(holds(walk, values, t, arb(m)) for walk in inside), (arguments, str(box))


def near(rng, t, fmt):
    """Floats around t, from a few ulps to a thousandth apart."""
    ends = (fmt.round(t * (1 + side * 2.0 ** -rng.integers(11, fmt.precision))) for side in (-1, 1))
    return sorted(map(arb, ends))


ORDINARY = [
    ("exp2", -1080, 1030),
    ("log2", 0.1, 9),
    ("sin", -99, 99),
    ("atan", -4, 4),
    ("tanh", -3, 3),
    ("cbrt", 1, 99),
]
WITH_EXACT_SUMS = [
    ("cosh", 17, 20),
    ("atanh", -0.2, 0.2),
    ("atanpi", 0.25, 1),
    ("sinpi", -99, 99),
    ("lgamma", 1e111, 4e111),
    ("tanpi", 4.4e-308 / math.pi, 4.5e-308 / math.pi),
]


@pytest.mark.parametrize(
    ("name", "low", "high", "fmt", "ulp", "ops"),
    [
        *((*case, FLOAT64, 1, ops) for case in ORDINARY for ops in (OpSet.STANDARD, OpSet.MINIMAL)),
        *((*case, FLOAT64, 1, OpSet.STANDARD) for case in WITH_EXACT_SUMS),
        *((*case, FLOAT32, 1, OpSet.STANDARD) for case in ORDINARY[1:]),
        *((*case, FLOAT64, 0.5, OpSet.STANDARD) for case in [*ORDINARY[1:], ("exp", -9, 9), ("asin", -1, 1)]),
    ],
    ids=str,
)
def test_a_plain_box_holds_each_value(name, low, high, fmt, ulp, ops):
    trace, rng = trace_of(FUNCTIONS[name], fmt, ulp, ops), np.random.default_rng(0)
    for x in rng.uniform(low, high, 6).astype(fmt.dtype).tolist():
        check(trace, Box(Region("", fmt), *near(rng, x, fmt)), [x], arb(x))


@pytest.mark.parametrize(
    ("name", "ulp", "first", "last"), [("log", 1, 2, 900), ("log", 0.5, -1060, -1030), ("sin", 1, -990, -40)]
)
def test_a_box_of_octaves_holds_each_value(name, ulp, first, last):
    trace, rng = trace_of(FUNCTIONS[name], FLOAT64, ulp, OpSet.STANDARD), np.random.default_rng(1)
    for m in rng.integers(first, last, 8).tolist():
        t = math.ldexp(x := math.ldexp(rng.uniform(1.01, 1.99), m), -m)
        check(trace, Box(Region("", FLOAT64, "octaves"), *near(rng, t, FLOAT64), first, last), [x], arb(t), m)


@pytest.mark.parametrize("name", ["exp", "sin"])
def test_a_box_of_periods_holds_each_value(name):
    trace, rng = trace_of(FUNCTIONS[name], FLOAT64, 1, OpSet.STANDARD), np.random.default_rng(2)
    period = arb.const_log2() if name == "exp" else 2 * arb.pi()
    for m in rng.integers(2, 1000, 8).tolist():
        x = float(period * (m + rng.uniform(0.01, 0.99)))
        t = x - m * period
        check(
            trace, Box(Region("", FLOAT64, "periods", period=period), *near(rng, float(t), FLOAT64), 2, 1000), [x], t, m
        )


@pytest.mark.parametrize("origin", [0.5, 1.0, 1.5])
def test_a_tie_in_every_period_goes_to_even(origin):
    trace = trace_of(FUNCTIONS["sinpi"], FLOAT64, 1, OpSet.STANDARD)
    region = Region("", FLOAT64, "periods", period=arb(2), origin=arb(origin), grain=-54)
    check(trace, Box(region, arb(0), arb(0), 33, 60), [2 * 33 + origin], arb(0), 33)
    (walk,) = walks(trace, Box(region, arb(0), arb(0), 33, 60), trace.outputs[0])
    assert walk.finite(trace.outputs[0]).form.point == round(math.sin(math.pi * origin))


def test_a_box_of_huge_half_turns_keeps_its_floats():
    region = Region("", FLOAT64, "periods", period=arb(2), origin=arb(0.5), grain=-54)
    counts = [len(Box(region, arb(-0.25), arb(0.25)).with_m(m, m + 9)) for m in (2**50, 2**51 - 20, 2**51 + 1)]
    assert counts == [1, 1, 0]


@pytest.mark.parametrize("ulp", [0.5, 1])
@pytest.mark.parametrize("name", ["hypot", "atan2"])
def test_a_box_of_ratios_holds_each_value(name, ulp):
    trace, rng = trace_of(FUNCTIONS[name], FLOAT64, ulp, OpSet.STANDARD), np.random.default_rng(3)
    for _ in range(12):
        large = 2.0 ** rng.uniform(-300, 300)
        small = large * rng.uniform(0.002, 0.99)
        t, region = arb(small) / large, Region("", FLOAT64, "ratios", signs=(-1, 1))
        box = Box(region, arb(small / large * 0.9999), arb(small / large * 1.0001), -300, 300)
        mantissa = arb(2 * math.frexp(small)[0])
        box = replace(box, known={"mantissa": (mantissa, mantissa)})
        check(trace, box, [-large, small], t, arb(large).log() / arb.const_log2())


def test_an_ulp_among_ratios_is_bounded_on_both_sides():
    trace, rng = trace_of(FUNCTIONS["hypot"], FLOAT64, 1, OpSet.STANDARD), np.random.default_rng(5)
    for small, ratio in zip(rng.uniform(1, 2, 40).tolist(), rng.uniform(0.5, 1, 40).tolist(), strict=True):
        box = Box(Region("", FLOAT64, "ratios"), arb(ratio), arb(ratio), -9, 9, {"mantissa": (arb(small), arb(small))})
        walk = UlpWalk(trace, box, TRUNCATION, set())
        large = walk.inputs[0]
        assert float(walk.least_ulp(large, FLOAT64)) * small / ratio == pytest.approx(
            math.ulp(small / ratio), rel=1e-9, abs=0
        )
        most = float(walk.half_ulp(large * large, FLOAT64)) * (small / ratio) ** 2
        assert most == pytest.approx(math.ulp((small / ratio) ** 2) / 2, rel=1e-9, abs=0)


def test_a_wrong_enclosure_is_seen():
    trace = trace_of(FUNCTIONS["exp"], FLOAT64, 1, OpSet.STANDARD)
    box = Box(Region("", FLOAT64), arb(0.25), arb(0.2501))
    check(trace, box, [0.25005], arb(0.25005))
    with pytest.raises(AssertionError):
        check(trace, box, [0.25005], arb(0.25005 + 2.0**-48))


POINTS = {
    "acosh": 1.5,
    "logaddexp": (0.3, 1.7),
    "pow": (1.7, 0.3),
    "atan2": (-0.3, -1.7),
    "atan2pi": (1.7, -0.3),
    "hypot": (0.3, 1.7),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_true_values_are_mpfrs(name):
    for scale in (1, 23.7) if name in ("lgamma", "tgamma", "erfc", "sinpi", "cospi", "asinh", "acosh") else (1,):
        arguments = np.atleast_1d(POINTS.get(name, 0.3)) * scale * (5 if "gamma" in name else 1)
        space = Unknowns(0, 0, TRUNCATION)
        rights = np.atleast_1d(correctly_rounded(name, FLOAT64, *arguments)).tolist()
        for (truth, *_), right in zip(STATEMENTS[name], rights, strict=True):
            assert [float(end) for end in truth(*map(space.constant, arguments.tolist())).span] == [right, right]


def test_the_closest_approach_is_the_published_one():
    x = 6381956970095103 * 2.0**797
    right = abs(float(correctly_rounded("cos", FLOAT64, x)))
    assert right * (1 - 1e-15) < float(closest_approach(FLOAT64, 1024)) <= right * (1 + 1e-15)


def test_a_box_is_cut_without_loss():
    box = Box(Region("", FLOAT32), arb(1), arb(1 + 37 * 2.0**-23))
    pending, points = [box], []
    while pending:
        part = pending.pop()
        pending += part.halves() if part.can_halve else []
        points += [] if part.can_halve else [float(part.low)]
    assert sorted(points) == [1 + k * 2.0**-23 for k in range(38)]
    halves = replace(box, first=-900, last=-3).halves_of_m()
    assert [m for half in halves for m in range(half.first, half.last + 1)] == list(range(-900, -2))
