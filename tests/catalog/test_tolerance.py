"""atol and rtol: what is served meets them, looser is never dearer, and a refusal names what would work."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
from ladders import WITH_LADDERS

import nolibm
from nolibm._core.errors import RequestError
from nolibm._math.catalog.tolerance import cost

TOLERANCES = [10.0**-k for k in range(2, 9)]


def assert_passes(name, fmt, **request):
    report = nolibm.check(name, fmt, samples=4096, threads=1, **request)
    assert report.passed, report
    assert "out_of_range" not in report.faults, report


@pytest.mark.parametrize("name", WITH_LADDERS)
@pytest.mark.thinned
def test_tolerances_hold_on_the_whole_range(name):
    """Each function takes another turn through the formats, kinds and op sets."""
    turn = WITH_LADDERS.index(name)
    for k, tolerance in enumerate(TOLERANCES[turn % 2 :: 2], turn):
        both = {"atol": tolerance, "rtol": tolerance}
        request = [{"rtol": tolerance}, both, both if name.startswith("exp") else {"atol": tolerance}][k % 3]
        fmt = "float32" if tolerance >= (1e-7 if "rtol" in request else 1e-5) and k % 4 else "float64"
        assert_passes(name, fmt, ops=["standard", "minimal"][k % 2], **request)


@pytest.mark.parametrize("name", WITH_LADDERS)
def test_narrow_formats_meet_a_tolerance_on_every_input(name):
    assert_passes(name, *(["float16"], ["bfloat16"])[len(name) % 2], rtol=1e-2)


@pytest.mark.parametrize(
    ("name", "domain", "bound"),
    [
        ("exp", (-math.inf, 0), {"atol": 1e-4}),
        ("exp", (-87, 88), {"rtol": 1e-3}),
        ("exp2", (-150, 0), {"rtol": 1e-3}),
        ("exp10", (0, 40), {"rtol": 1e-5}),
        ("expm1", (-20, 0), {"atol": 1e-3}),
        ("cos", (-1.5, 1.5), {"rtol": 1e-3}),
        ("sin", (-1e4, 1e4), {"rtol": 1e-3}),
        ("log", (0.5, 2), {"atol": 1e-7}),
        ("sigmoid", (-30, 30), {"rtol": 1e-4}),
        ("tan", (-1, 1), {"rtol": 1e-3}),
        ("sqrt", (0, 4), {"atol": 1e-6}),
    ],
    ids=str,
)
def test_tolerances_hold_on_a_domain(name, domain, bound):
    assert_passes(name, "float32", domain=domain, **bound)


@pytest.mark.parametrize("name", WITH_LADDERS)
def test_looser_is_never_dearer(name):
    costs = [cost(nolibm.graph(name, "float64", rtol=tolerance))[0] for tolerance in TOLERANCES]
    assert costs == sorted(costs)
    default, tight = cost(nolibm.graph(name, "float64"))[0], costs[-1]
    assert costs[0] < tight <= default
    # Three ladders end sooner, and ndtr's default has a long table, which takes fewer operations than its last rung.
    assert tight < default or name in ("softplus", "silu", "gelu_tanh", "ndtr")


def test_the_cubic_exp2_and_the_short_sine():
    exp2 = {"rtol": 1e-4, "domain": (-126, 0)}
    sin = {"atol": 1e-3, "domain": (-100, 100), "ops": "minimal"}
    assert nolibm.graph("exp2", "float32", **exp2).operations <= 10
    assert nolibm.graph("sin", "float32", **sin).operations <= 20
    assert_passes("exp2", "float32", **exp2)
    assert_passes("sin", "float32", **sin)


def test_the_reduction_of_huge_angles_shrinks_too():
    assert nolibm.graph("sin", "f32", atol=1e-3).operations < 0.6 * nolibm.graph("sin", "f32", ulp=3.5).operations


@pytest.mark.parametrize(
    ("name", "fmt", "bound"),
    [
        ("exp2", "float32", {"atol": 1e-8}),
        ("sin", "float32", {"rtol": 1e-8}),
        ("log", "float32", {"atol": 1e-7}),
        ("log", "float64", {"atol": 1e-18, "rtol": 1e-17}),
        ("tanh", "bfloat16", {"atol": 1e-4}),
        ("exp", "float32", {"atol": 1e-8, "domain": (0, 1)}),
    ],
    ids=str,
)
def test_a_refusal_names_the_best_that_can_be_met(name, fmt, bound):
    with pytest.raises(RequestError, match="the best that it can is") as refusal:
        nolibm.graph(name, fmt, **bound)
    kind, best = re.search(r"can is (\w+)=([-+.\de]+)", str(refusal.value)).groups()
    assert_passes(name, fmt, **bound | {kind: float(best)})
    with pytest.raises(RequestError):
        nolibm.graph(name, fmt, **bound | {kind: 0.98 * float(best)})


def test_a_missing_type_is_named():
    with pytest.raises(RequestError, match="needs float64"):
        nolibm.graph("sin", "float64", atol=1e-3, ops=nolibm.OpSet.STANDARD.without("float64"))


def test_spelling_changes_no_bit():
    x = np.geomspace(1e-3, 1e30, 999, dtype=np.float32)
    spelled = nolibm.OpSet.STANDARD.without("lookup", "sub", "shl", "shr", "abs", "min", "max")
    for function in (nolibm.sin, nolibm.log2, nolibm.tanh):
        assert function(x, atol=1e-3, ops=spelled).tobytes() == function(x, atol=1e-3).tobytes()


def test_a_graph_states_what_was_asked():
    graph = nolibm.graph("sin", "float32", atol=1e-3, domain=(-100, 100))
    assert str(graph.accuracy) == "within atol 0.001 for inputs in [-100.0, 100.0]"


def test_a_default_call_loads_none_of_this():
    code = "import nolibm, sys; nolibm.sin(1.0); print([m for m in sys.modules if 'toleran' in m or 'gmpy' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
