"""The steps of a slow path's proof hold what the interpreter computes, and a planted fault is refuted."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
import selection
from flint import arb
from prove.planting import altered, bound, point, traced, with_claim, with_node

from nolibm._analysis.prove.blocks import Summary
from nolibm._analysis.prove.expansions import expansions
from nolibm._analysis.prove.gaps import GapGoal
from nolibm._analysis.prove.mantissas import UnpackGoal
from nolibm._analysis.prove.plans import by_results
from nolibm._analysis.prove.slow_paths import SlowGoal, TinyGoal
from nolibm._analysis.prove.statements import OF_BLOCKS, STATEMENTS, of_block
from nolibm._analysis.prove.summaries import BlockGoal
from nolibm._analysis.prove.words import WordsWalk
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Graph
from nolibm._core.ir.claims import Approaches, Brackets, Computes, Divides, Unpacks
from nolibm._core.ir.interpreter import interpret
from nolibm._math.blocks import long_exp
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.forms import Truncation, Unknowns
from nolibm._math.enclosures.layouts import octave_box
from tools.refresh import slow_paths

pytestmark = pytest.mark.usefixtures("wide")
TRUNCATION = Truncation(9, 9, 220, 3)
SIXTH = float(Fraction(1, 6) - Fraction(1 / 6))  # the low word of 1/6


@cache
def slow(name):
    return traced(name, ulp=0.5)


def slow_goal(trace, **changes):
    """Takes each block's claim as proved, with words that do not overlap."""
    (statement,) = STATEMENTS[trace.function.name]
    kind = GapGoal if statement.slow.by_gap else SlowGoal
    goal = kind(trace, statement._replace(slow=statement.slow._replace(**changes)))
    for claim in goal.blocks:
        unit = claim.allowance.absolute if claim.is_long else claim.allowance.relative
        lows = [2.0 ** (-52 * k) / unit for k in range(1, len(claim.words))]
        goal.summaries |= dict.fromkeys((value.id for value in claim.results), Summary(claim, [1.0, *lows]))
    return goal


def slow_claim(trace, function):
    return next(c for c in trace.claims_of(Computes) if c.function == function and (c.is_slow or function == "seed"))


@pytest.mark.parametrize(
    ("name", "x"),
    [("expm1", 0.14), ("tanpi", 0.2), ("tanh", 0.7), ("erfc", 1.3), ("asin", 0.6), ("acos", 0.99), ("asinh", 0.3)],
)
def test_each_operation_encloses_its_words(name, x):
    trace, box = slow(name), Box(Region("", FLOAT64), arb(x), arb(x + 2.0**-24))
    walk, xs = WordsWalk(trace, box, TRUNCATION, set()), np.random.default_rng(4).uniform(x, x + 2.0**-24, 20)
    words = trace.claims_of(Approaches)[0].words
    assert 0 < sum((walk.finite(y.id).form for y in words[1:]), walk.finite(words[0].id).form).spread < 2.0**-140
    taken = {id(found): found.claim.words for found in expansions(trace).values() if id(found) in walk.numbers}
    ids = tuple(word.id for words in taken.values() for word in words)
    values = dict(zip(ids, interpret(Graph("", trace.nodes, ids), xs), strict=True))
    for k, t in enumerate(xs.tolist()):
        s = (2 * t - box.low - box.high) / (box.high - box.low)
        for key, words in taken.items():
            (total, sizes), floats = walk.numbers[key], [arb(float(values[word.id][k])) for word in words]
            assert (total.poly(s) + total.spread * arb(0, 1)).contains(sum(floats))
            assert all(abs(word) <= size for word, size in zip(floats, sizes, strict=True))


@pytest.mark.parametrize(
    ("name", "arguments"), [("tanpi", [0.49]), ("sigmoid", [-3.3]), ("acosh", [1.7]), ("asin", [0.9]), ("hypot", None)]
)
def test_a_wrong_last_word_of_a_quotient_or_root_is_refuted(name, arguments):
    """That word is made from the second word's remainder, or is divided by a number that is not the divisor."""
    trace, region = slow(name), Region("", FLOAT64, "octaves", other=(arb(0.6875), arb(0.6875)))
    box = point(*arguments) if arguments else Box(region, arb(1.25), arb(1.25), 5, 5)
    claim = trace.claims_of(Divides)[-1]
    (source, inverse), last = claim.words[-1].node.args, claim.words[-1].id
    assert bound(slow_goal(trace), box) < 2.0**-6
    for args in [(claim.words[-2].node.args[0], inverse), (source, claim.dividend[0].id)]:
        assert bound(slow_goal(with_node(trace, last, args=args)), box) >= 1


def test_an_altered_slow_path_is_refuted():
    """Beyond its clamp expm1 has levelled off, but a nearer clamp would round wrongly."""
    trace, flat = slow("expm1"), Box(Region("", FLOAT64), arb(-50), arb(-50 + 2.0**-46))
    assert bound(slow_goal(trace), point(0.3)) < 2.0**-10
    assert bound(slow_goal(altered(trace, SIXTH, 1 + 2.0**-52)), point(0.3)) >= 1
    assert bound(slow_goal(trace), flat) == 0
    assert bound(slow_goal(altered(trace, -45, 0.5)), flat) >= 1


@pytest.mark.parametrize(
    ("name", "x", "constant"),
    [("log2p1", 0.3, numbers().inverse_ln2[1]), ("gelu_tanh", -3.3, None), ("tgamma", 40.3, -0.5)],
)
def test_an_altered_formula_around_named_steps_is_refuted(name, x, constant):
    trace = slow(name)
    broken = with_claim(trace, Computes, domain=(-1, 1)) if constant is None else altered(trace, constant, 0.5)
    assert bound(slow_goal(trace), point(x)) < 1 <= bound(slow_goal(broken), point(x))


@pytest.mark.parametrize(
    ("name", "function", "x"), [("erfc", "exp", -300.3), ("asinh", "log", 2.0**101 * 1.3), ("cbrt", "seed", 1.7)]
)
def test_a_false_claim_of_a_slow_block_is_refuted(name, function, x):
    trace = slow(name)
    claim = slow_claim(trace, function)
    false = claim._replace(allowance=claim.allowance._replace(relative=claim.allowance.relative / 2**20, floor=0))
    bounds = [bound(BlockGoal(trace, of_block(trace.function, c), claim=c), point(x)) for c in (claim, false)]
    assert bounds[0] < 1 <= bounds[1]


def test_the_boxes_of_a_slow_block_hold_the_sums_between_floats():
    trace = slow("log1p")
    goal = BlockGoal(trace, OF_BLOCKS["log"], claim=slow_claim(trace, "log"))
    (box,) = goal.laid_out(octave_box("", FLOAT64, 1, 3, 3))
    first, second = box.halves()
    assert first.low < 1 and first.high == second.low and second.high > 2 - arb(2) ** -100


def test_words_on_the_wrong_side_of_what_they_hug_are_refuted():
    trace, box = slow("silu"), point(3 * FLOAT64.smallest)
    hugs = STATEMENTS["silu"][0].slow.hugs
    assert bound(slow_goal(trace), box) == 0
    assert bound(slow_goal(trace, hugs=lambda x: hugs(x)._replace(side=-1)), box) >= 1
    assert bound(slow_goal(altered(trace, 2.0**-60, 2.0**15)), point(2.0**-50)) >= 1


@pytest.mark.parametrize("gap", [-1100, -90, -3, 0, 150])
def test_a_wrong_difference_of_exponents_is_refuted(gap):
    trace = slow("atan2pi")
    (first, second), goal = trace.claims_of(Unpacks), slow_goal(trace)
    (box,) = (part for part in goal.laid_out(point(1, 1)) if part.region.larger == (gap <= 0))
    box = replace(box, low=arb(1.3), high=arb(1.3), known={"gap": (arb(gap), arb(gap))})
    difference = next(i for i in trace.live if trace.nodes[i].args == (first.exponent.id, second.exponent.id))
    assert bound(goal, box) < 2.0**-6
    assert bound(slow_goal(with_node(trace, difference, op="add")), box) >= 1


def test_a_false_claim_of_a_mantissa_is_refuted():
    def error(trace):
        goal = UnpackGoal(trace, OF_BLOCKS["log"], claim=trace.claims_of(Unpacks)[0])
        return bound(goal, octave_box("", FLOAT64, 1, -1060, -1060))

    trace = slow("atan2")
    exponent = trace.claims_of(Unpacks)[0].exponent
    assert error(trace) == 0 and error(with_node(trace, exponent.id, op="sub")) >= 1


def test_logaddexp_is_refuted_where_its_anchor_lets_the_tail_cancel():
    """The box crosses the curve on which the result is 0."""
    trace, box = slow("logaddexp"), Box(Region("", FLOAT64, other=(arb(-0.4), arb(-0.39))), arb(-0.75), arb(-0.7))
    goal = slow_goal(trace)
    cancels = next(claim for claim in goal.blocks if claim.is_long).argument[0].operands[0]
    is_small = cancels.operands[1]
    assert 2.0**-12 < bound(goal, box, 2.0**-6) < 2.0**-6
    assert bound(slow_goal(with_node(trace, is_small.id, args=is_small.node.args[::-1])), box) >= 1
    assert bound(slow_goal(trace, floor=2.0**-70), box) >= 1


def test_a_fault_in_the_long_exponential_is_refuted():
    def error(trace):
        claim = next(claim for claim in trace.claims_of(Computes) if claim.is_long and claim.argument[1:])
        return bound(BlockGoal(trace, OF_BLOCKS["exp"], claim=claim), point(-700.3))

    trace, series = slow("logaddexp"), long_exp.Fits.series(FLOAT64, "4")
    assert error(trace) < 1 <= error(altered(trace, -series.log_two[3], 1 + 2.0**-20))
    assert error(altered(trace, series.terms[2][3], 1 + 2.0**-10)) >= 1


def test_a_tiny_sine_may_not_take_the_slow_path():
    trace, box = slow("sin"), point(1e-300)
    test = trace.claims_of(Brackets)[0]
    assert bound(TinyGoal(trace, STATEMENTS["sin"][0]), box) == 0
    assert bound(TinyGoal(with_node(trace, test.unsure.id, op="cmpeq"), STATEMENTS["sin"][0]), box) >= 1


@selection.slow
@pytest.mark.parametrize("name", ["sigmoid", "hypot"])
def test_a_slow_path_is_proved_afresh(name, monkeypatch, tmp_path):
    shipped = slow_paths.load()
    monkeypatch.setattr(slow_paths, "PATH", tmp_path / "slow_paths.json")
    slow_paths.save({name: shipped[name] | {"digests": ["of an earlier graph"]}})
    assert slow_paths.is_stale(name)
    slow_paths.refresh(name)
    assert slow_paths.load() == {name: shipped[name] | {"error": pytest.approx(shipped[name]["error"], rel=0.5, abs=0)}}


def constant(x):
    return Unknowns(0, 0, TRUNCATION).constant(x)


@pytest.mark.parametrize(
    ("name", "exact", "xs"),
    [
        ("asinh", arb.asinh, [-1e-8, 0.3, 1e20, -1e40, 1e300]),
        ("acosh", arb.acosh, [1 + 2.0**-52, 3.3, 1e31, 1e300]),
        ("atanh", arb.atanh, [1e-8, -0.3, 1 - 2.0**-53]),
        ("erfc", arb.erfc, [-20.0, -1e-9, 0.3, 27.0]),
        ("ndtr", lambda x: (-x / arb(2).sqrt()).erfc() / 2, [-38.0, 0.3]),
        ("gelu", lambda x: x * (-x / arb(2).sqrt()).erfc() / 2, [-38.0, 0.3]),
        ("lgamma", lambda x: abs(x.gamma()).log(), [-0.3, 28.5, 29.0, 1e20]),
        ("tgamma", arb.gamma, [170.5, 1e-100, 29.5]),
    ],
)
def test_a_true_value_in_steps_is_arb_s(name, exact, xs):
    for x in xs:
        low, high = STATEMENTS[name][0].slow.truth(constant(x)).bounds
        assert low - abs(low) * 2.0**-250 <= exact(arb(x)) <= high + abs(high) * 2.0**-250
        assert high - low < abs(high) * 2.0**-140


@pytest.mark.parametrize(("name", "low", "high"), [("erfinv", 1 - 2.0**-50, 1 - 2.0**-53), ("ndtri", 1e-300, 2e-300)])
def test_boxes_of_results_hold_their_arguments(name, low, high):
    (statement,) = STATEMENTS[name]
    boxes = by_results(statement, Box(Region("", FLOAT64), arb(low), arb(high)), Truncation(17, 3, 75, 4))
    boxes.sort(key=lambda box: box.low)
    assert [box.high for box in boxes[:-1]] == [box.low for box in boxes[1:]]
    first, last = (statement.slow.inverse.argument(constant(z)).span for z in (boxes[0].low, boxes[-1].high))
    assert first[0] <= low and high <= last[1] and last[1] - first[0] < (high - low) * 1.001
