"""Each goal holds on a few inputs of a kernel, and refutes that kernel once it is broken."""

import math
from dataclasses import replace

import pytest
from flint import arb
from prove.planting import altered, bound, point, traced, with_claim, with_node

from nolibm._analysis.prove.coverage import uncovered
from nolibm._analysis.prove.exponents import ExponentGoal, ExponentialGoal
from nolibm._analysis.prove.statements import OF_BLOCKS, OF_EXPONENTIAL, STATEMENTS
from nolibm._analysis.prove.summaries import BlockGoal
from nolibm._analysis.prove.ulps import UlpGoal
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value
from nolibm._core.ir.claims import Computes, Raises
from nolibm._math.enclosures.boxes import Box, Region

pytestmark = pytest.mark.usefixtures("wide")


def whole_kernel(trace):
    statement = STATEMENTS[trace.function.name][0]
    claims = trace.claims_of(Raises)
    return ExponentGoal(trace, statement, claim=claims[0], ulps=0.9) if claims else UlpGoal(trace, statement)


@pytest.mark.parametrize(
    ("name", "arguments", "constant", "factor"),
    [
        ("erfc", [20.3], None, 0),
        ("erfc", [-3.1], 2.0, 1 + 2.0**-51),
        ("pow", [1.003, 2e5], 1 / 3, 1 + 2.0**-40),
        ("pow", [-1.5, 3.0], 2.0, 1.5),  # 3 would be even
        ("pow", [-0.0, -3.0], 2.0, 1.5),
        ("tgamma", [170.3], 0.5, 1 + 2.0**-52),
        ("tanpi", [2.5], math.inf, -1),
        ("tanpi", [1.1e-308], 1.22e-16, -40),  # the low word of pi, in a product that rounds twice
        ("exp2m1", [1023.9], 0.5, 1 + 2.0**-40),
        ("atan2", [-0.0, -1.0], -2.0, 0.5),
    ],
)
def test_an_altered_kernel_is_refuted(name, arguments, constant, factor):
    trace = traced(name)
    broken = with_claim(trace, Raises, drift=2.0**-60) if constant is None else altered(trace, constant, factor)
    assert bound(whole_kernel(trace), point(*arguments)) < 1
    assert bound(whole_kernel(broken), point(*arguments)) >= 1


@pytest.mark.parametrize("name", ["erfc", "pow", "tgamma"])
@pytest.mark.parametrize("x", [-708.6, -3.3])
def test_the_exponential_pays_for_the_drift(name, x):
    trace = traced(name)
    (claim,) = trace.claims_of(Raises)
    goals = (ExponentialGoal(trace, OF_EXPONENTIAL, claim=claim._replace(drift=d)) for d in (claim.drift, 2.0**-52))
    assert [bound(goal, point(x)) < 1 for goal in goals] == [True, False]


def test_an_exponent_outside_its_domain_is_refuted():
    assert bound(whole_kernel(with_claim(traced("erfc"), Raises, domain=(-100, 1))), point(20.3)) >= 1


def test_a_false_claim_of_the_sine_is_refuted():
    def share(trace, x, **changes):
        claim = next(claim for claim in trace.claims_of(Computes) if claim.function == "log sine")
        return bound(BlockGoal(trace, OF_BLOCKS["log sine"], claim=claim._replace(**changes)), point(x))

    trace = traced("tgamma")
    x = next(claim.argument[0] for claim in trace.claims_of(Computes) if claim.function == "log sine")
    conditions = (Value(x.tracer, i) for i in trace.live if trace.nodes[i].op == "cmplt")
    is_positive = next(test for test in conditions if test.node.args[1] == x.id)
    assert max(share(trace, -2.3), share(trace, -3.3), share(trace, -3.0)) < 1
    assert share(altered(trace, -(math.pi**2) / 6, 1 + 2.0**-52), -2.3) >= 1
    assert share(trace, -2.3, regular=is_positive) >= 1
    assert share(trace, -3.3, sign=x.bits) >= 1


def test_the_sign_of_a_huge_tangent_counts():
    trace = traced("tan")
    goal = UlpGoal(trace, STATEMENTS["tan"][0])
    box = next(box for box in goal.boxes() if box.region.kind == "reduced" and box.region.sizes[1] < 0)
    box = replace(box, low=arb(-0.3), high=arb(-0.3))
    assert bound(goal, box) < 1
    even = with_node(trace, trace.outputs[0], op="abs", args=(trace.sign_changes[trace.outputs[0]][1],))
    assert bound(UlpGoal(even, goal.statement), replace(box, low=arb(0.3), high=arb(0.3))) < 1
    assert bound(UlpGoal(even, goal.statement), box) >= 1


@pytest.mark.parametrize("sizes", [(-1074, -459), (-458, 458), (459, 1024)])
def test_a_rougher_reciprocal_loses_the_bound_of_hypot(sizes):
    trace, box = traced("hypot"), Box(Region("", FLOAT64, "ratios"), arb(1), arb(1), *sizes)
    rough = trace
    for i in {trace.nodes[trace.nodes[k].args[0]].args[0] for k in trace.reciprocal_estimates}:
        rough = with_node(rough, i, bits=trace.nodes[i].bits - (1 << 51))
    assert bound(whole_kernel(trace), box) < 1 <= bound(whole_kernel(rough), box)


@pytest.mark.parametrize("name", ["atan2", "hypot"])
def test_no_box_of_the_whole_range_can_go(name):
    goal = whole_kernel(traced(name))
    boxes = goal.boxes()
    assert uncovered(FLOAT64, boxes, goal.left_out) is None
    for i in (0, len(boxes) // 2, len(boxes) - 1):
        assert uncovered(FLOAT64, boxes[:i] + boxes[i + 1 :], goal.left_out), str(boxes[i])
