"""ulp=0.5 in the six functions that answer for their own special values: the results, and the two error bounds."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import proved_share, proved_slow_error

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.samples import nearest_multiples
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet, rewrite, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.schedule import usual_nodes
from nolibm._math.catalog.selector import stages
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting

HARD_CASES = Path(__file__).parents[3] / "shared" / "hard-cases"
ROUNDED = ["sin", "cos", "exp", "exp2", "log", "log2"]
pytestmark = pytest.mark.parametrize("ops", [OpSet.STANDARD, OpSet.MINIMAL], ids=str)
every_function = pytest.mark.parametrize("function", ROUNDED)


def inputs(function):
    random = np.random.default_rng(0)
    signs = partial(random.choice, [-1, 1])
    if function in ("sin", "cos"):
        spread = signs(1500) * np.exp2(random.uniform(-60, 1023, 1500))
        cancelling = nearest_multiples(FLOAT64, "pi")
        return np.concatenate([random.uniform(-7, 7, 4000), random.uniform(-0.1, 0.1, 1000), spread, cancelling[::3]])
    small = signs(2000) * np.exp2(random.uniform(-52, -2, 2000))
    if function.startswith("exp"):
        return np.concatenate([random.uniform(-700, 700, 4000), small])
    return np.concatenate([random.uniform(0.4, 2.5, 4000), 1 + small, np.exp2(random.uniform(-1074, 1023, 1000))])


def both_paths(function, ops, x):
    """Gives the fast path's words, margin and finishing factor; then the slow path's words, exponent and sign."""
    record, one = FUNCTIONS[function], x.const(1)
    made = stages(record, record.formula[0], Setting.of(FLOAT64, ops))
    fast, slow = made.fast(x), made.accurate(x)
    margin = abs(one if fast.scale is None else fast.scale) * fast.error
    power = one.const(0, FLOAT64.signed) if slow.field is None else slow.field.signed_bits >> 52
    return fast.hi, fast.lo, margin, fast.finish(one), *slow.value.words, power, slow.signed(one)


@every_function
def test_both_paths_stay_within_their_derived_bounds(function, ops):
    x = inputs(function)
    results = interpret(trace(function, partial(both_paths, function, ops), [FLOAT64], ops), x)
    fast_share, slow_error = 0, 0
    with gmpy2.context(precision=400):
        for argument, hi, lo, margin, factor, *words, power, sign in np.transpose([x, *results]).tolist():
            true = getattr(gmpy2, function)(gmpy2.mpfr(argument))
            fast_share = max(fast_share, abs(gmpy2.fsum([hi, lo]) - true / factor) / margin)
            slow_error = max(slow_error, abs(gmpy2.fsum(words) * gmpy2.exp2(power) * sign / true - 1))
    assert 0.02 < fast_share < 0.8  # the margin also holds the test's own rounding
    assert ops != OpSet.STANDARD or (fast_share < proved_share(function) and slow_error < proved_slow_error(function))
    assert slow_error < 2.0 ** (-135 if function.startswith("log") else -145)


@every_function
@pytest.mark.parametrize("fmt", ["float32", "float64"])
def test_a_sample_with_the_edges_and_worst_reductions(function, fmt, ops):
    report = nolibm.check(function, fmt, ulp=0.5, ops=ops, samples=20_000, threads=1)
    assert report.passed, report


@every_function
def test_near_exact_cases(function, ops):
    """Short multiples of a power of two, beside 0 or 1, bring a Taylor series' first terms onto a midpoint."""
    steps = np.outer(np.arange(-24, 25), np.exp2(np.arange(-60.0, -18))).ravel()
    near = np.concatenate([steps, np.nextafter(steps, 1), np.nextafter(steps, -1)])
    x = 1 + near if function.startswith("log") else near
    assert_same_bits(getattr(nolibm, function)(x, ulp=0.5, ops=ops), correctly_rounded(function, FLOAT64, x))


@pytest.mark.parametrize(("function", "low", "high"), [("exp2", -1076, -1020), ("exp", -746, -707)])
def test_subnormal_results_are_rounded_once(function, low, high, ops):
    x = np.concatenate([np.linspace(low, high, 8001), np.linspace(high - 4, high, 8000), np.arange(low, high)])
    assert_same_bits(getattr(nolibm, function)(x, ulp=0.5, ops=ops), correctly_rounded(function, FLOAT64, x))


@every_function
def test_our_own_hard_cases_take_the_slow_path_and_need_it(function, ops):
    """The inputs and MPFR's results come from find_hard_cases.py."""
    cases = json.loads(Path(__file__).with_name("hard_cases.json").read_text())[function]
    x, right = np.array([[float.fromhex(word) for word in case] for case in cases]).T
    graph = nolibm.graph(function, "float64", ulp=0.5, ops=ops)
    assert_same_bits(graph(x), right)

    def usual_arm(node, args):
        return args[2] if node.rare else None

    (fast,) = interpret(rewrite(graph, usual_arm), x)
    assert (fast != right).sum() >= 4
    conditions = {graph.nodes[i].args[0] for i in usual_nodes(graph, graph.outputs) if graph.nodes[i].rare}
    assert np.any(interpret(replace(graph, outputs=tuple(conditions)), x), axis=0).all()


@pytest.mark.skipif(not HARD_CASES.is_dir(), reason="the hard-to-round cases are not part of the repository")
@every_function
def test_published_hard_cases(function, ops):
    """exp has no list there, so it is tried on the logarithms of log's inputs."""
    lines = (HARD_CASES / f"{'log' if function == 'exp' else function}.txt").read_text().splitlines()
    x = np.array([float.fromhex(word) for line in lines for word in line.partition("#")[0].split()])
    x = correctly_rounded("log", FLOAT64, x) if function == "exp" else np.concatenate([x, -x])
    assert_same_bits(getattr(nolibm, function)(x, ulp=0.5, ops=ops), correctly_rounded(function, FLOAT64, x))
