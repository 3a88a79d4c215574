"""Faults are planted in a function that is otherwise right, and each must be reported as what it is."""

import math
from dataclasses import replace

import gmpy2
import numpy as np
import pytest

import nolibm
from nolibm._analysis.check import measure, sweep
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.samples import Space
from nolibm._analysis.check.subjects import foreign
from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, FORMATS
from nolibm._core.ir import Accuracy

inf, nan = math.inf, math.nan
QUICK = {"samples": 2000}


def planted(function, at=None, result=None):
    """Returns an implementation that is wrong at one input. It rounds from float64, which is right on the others."""

    def implementation(*arguments):
        y = REFERENCES[function][0].approximate(*arguments).astype(arguments[0].dtype)
        if at is not None:
            hits = [(x == a) & (np.signbit(x) == np.signbit(a)) for x, a in zip(arguments, at, strict=True)]
            y[np.all(hits, axis=0)] = result
        return y

    return implementation


def counts(report):
    return {name: fault.count for name, fault in report.failures.items()}


def test_a_right_function_passes_as_correctly_rounded():
    report = nolibm.check("sin", "float16", of=planted("sin"), ulp=0.5)
    assert (report.passed, report.exhaustive, report.inputs, report.correctly_rounded) == (True, True, 65536, 1)
    assert report.faults == {}
    assert 0.499 < report.max_ulp <= 0.5


@pytest.mark.parametrize(
    ("function", "at", "result", "faults"),
    [
        ("sin", 1.0, 0.8428, {"over_bound"}),
        ("sin", -0.0, 0.0, {"wrong_zero_sign"}),
        (
            "sin",
            2.0**-20,
            0.0,
            {
                "flushed_subnormals",
                "over_bound",
            },
        ),
        ("sin", inf, 0.0, {"wrong_nan"}),
        ("sin", 2.0, nan, {"wrong_nan"}),
        ("log2", 0.0, inf, {"wrong_infinity"}),
        ("exp2", 16.0, 65504.0, {"wrong_infinity"}),
        ("exp2", 15.9921875, inf, {"wrong_infinity"}),
        ("log2", 8.0, 3.002, {"inexact", "over_bound"}),
        ("tanh", 20.0, 1.001, {"out_of_range", "over_bound"}),
    ],
)
def test_one_planted_fault_among_all_float16(function, at, result, faults):
    report = nolibm.check(function, "float16", of=planted(function, [at], result))
    assert counts(report) == dict.fromkeys(faults, 1)
    for fault in report.failures.values():
        assert repr(fault.example.input) == repr((at,))


@pytest.mark.parametrize("fmt", ["float32", "float64"])
@pytest.mark.parametrize(
    ("at", "result", "fault"), [(-0.0, 0.0, "wrong_zero_sign"), ("smallest", 0.0, "flushed_subnormals")]
)
def test_a_sample_always_holds_the_special_inputs(fmt, at, result, fault):
    at = getattr(FORMATS[fmt], at) * 2 if isinstance(at, str) else at
    report = nolibm.check("sin", fmt, of=planted("sin", [at], result), domain=(-1, 1), samples=0)
    assert report.faults[fault].example.input == (at,)
    assert not report.passed


def test_the_figures_of_one_known_error():
    report = nolibm.check("sqrt", of=planted("sqrt", [4.0], 2 + 3 * 2.0**-22), inputs=[1.0, 4.0, 9.0, -1.0])
    assert (report.max_ulp, report.mean_ulp, report.max_abs, report.max_rel) == (3, 1, 3 * 2.0**-22, 3 * 2.0**-23)
    assert (report.worst.input, report.worst.right, report.correctly_rounded) == ((4.0,), 2.0, 0.75)


@pytest.mark.parametrize(("result", "passes"), [(1 - 2.0**-24, True), (1 - 2.0**-23, False), (1 + 2.0**-23, False)])
def test_an_error_a_hair_from_the_bound_is_settled_by_mpfr(result, passes):
    """cos(1e-30) is 1 to any hardware float, but lies in the binade below."""
    x = np.full(100, 1e-30, np.float32)
    assert nolibm.check("cos", of=planted("cos", x[:1], result), inputs=x).passed == passes


def test_doubts_too_many_for_mpfr_are_counted_unless_the_plan_is_patient():
    subject = foreign(lambda x: np.full_like(x, 1 - 2.0**-24), "cos", FLOAT32, Accuracy(3.5), REFERENCES["cos"])
    plan = measure.Coverage(inputs=(np.full(3000, 1e-30, np.float32),))
    hasty, thorough = (
        measure.measure("cos", Space(FLOAT32, 1), REFERENCES["cos"], [subject], replace(plan, settle_all=settle_all))[0]
        for settle_all in (False, True)
    )
    assert 900 < hasty.unsettled <= 3000 - 2048  # the audit settles a few more
    assert thorough.unsettled == 0
    assert thorough.mean_ulp == pytest.approx(1)


def test_an_exact_case_must_be_exact_in_the_loose_tier_but_not_under_a_tolerance():
    sloppy = planted("exp2", [3.0], 8.008)
    assert counts(nolibm.check("exp2", "float16", of=sloppy, ulp=3.5)) == {"inexact": 1}
    assert nolibm.check("exp2", "float16", of=sloppy, rtol=1e-3).passed
    assert counts(nolibm.check("exp2", "float16", of=sloppy, rtol=9e-4)) == {"over_bound": 1}


def test_special_values_stay_right_under_a_tolerance():
    assert counts(nolibm.check("sin", "float16", of=planted("sin", [-0.0], 0.0), atol=1e-3)) == {"wrong_zero_sign": 1}
    assert counts(nolibm.check("exp", "float16", of=planted("exp", [-inf], 1e-4), atol=1e-3, rtol=1e-3)) == {
        "inexact": 1
    }


def test_a_break_of_monotonicity_is_counted_but_is_no_failure():
    report = nolibm.check("exp", "float16", of=planted("exp", [2.0**-14], 1 + 2.0**-10))
    assert report.passed
    assert report.faults["monotonicity_breaks"].count == 1


def test_a_fault_outside_the_domain_is_not_seen():
    faulty = planted("sin", [2.0], 0.0)
    inside = nolibm.check("sin", "float16", of=faulty, domain=(1, 2))
    assert (inside.inputs, inside.passed) == (1025, False)
    assert nolibm.check("sin", "float16", of=faulty, domain=(1, 1.9999)).passed


def test_two_arguments():
    report = nolibm.check("power", "float32", of=planted("pow", [-0.0, 3.0], 0.0), **QUICK)
    assert repr(report.faults["wrong_zero_sign"].example.input) == "(-0.0, 3.0)"
    report = nolibm.check(
        "atan2", "float8_e5m2", of=lambda y, x: correctly_rounded("atan2", y.dtype, x, y), domain=(1, 2)
    )
    assert (report.inputs, report.exhaustive, report.correctly_rounded) == (25, True, pytest.approx(5 / 25))


@pytest.mark.parametrize("sign", [1, -1])
def test_an_overflow_must_be_exactly_where_the_true_value_has_one(sign):
    def check(x, y, result, fmt="float16"):
        return nolibm.check("pow", fmt, of=lambda x, y: np.full_like(x, result), inputs=([x], [y]))

    report = check(sign * 40.3125, 3.0, sign * 65504)  # 65511.8 rounds down
    assert (report.passed, report.correctly_rounded) == (True, 1)
    assert counts(check(sign * 40.3125, 3.0, sign * inf)) == {"wrong_infinity": 1}
    assert counts(check(sign * 40.34375, 3.0, sign * 65504)) == {"wrong_infinity": 1}  # 65664.2
    just_beyond = check(1.0712471008300781, 1289.1361083984375, FLOAT32.largest, "float32")  # by under 1 ULP
    assert counts(just_beyond) == {"wrong_infinity": 1}


def test_both_results_of_sincos_are_checked():
    report = nolibm.check("sincos", "float16", of=lambda x: (planted("sin")(x), planted("cos", [1.0], 0.5)(x)))
    assert (report.inputs, counts(report)) == (65536, {"over_bound": 1})


def test_a_result_that_depends_on_its_neighbours_is_caught():
    def spoiled_by_a_huge_neighbour(x):
        return np.where((abs(x) < 1e-30) & (abs(np.roll(x, 1)) > 1e8) & (x != 0), 0, planted("sin")(x))

    assert not nolibm.check("sin", of=spoiled_by_a_huge_neighbour, samples=0).passed


def test_the_local_search_climbs_to_a_narrow_peak():
    def peaked(x):
        return (np.sqrt(x.astype(float)) * (1 + 1e-4 / (1 + 1e4 * abs(x - 1.2345)))).astype(x.dtype)

    report = nolibm.check("sqrt", of=peaked, domain=(1, 2), samples=4000)
    assert abs(report.worst_input[0] - 1.2345) < 1e-6


def test_a_report_depends_on_the_seed_and_not_on_the_threads():
    one, three, other = (
        nolibm.check("exp2", samples=100_000, threads=threads, seed=seed) for threads, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert one == three
    assert one.mean_ulp != other.mean_ulp


def test_a_graph_brings_its_format_and_bound_and_a_caller_may_bring_the_reference():
    graph = nolibm.graph("exp2", "float64")
    assert nolibm.check(graph, **QUICK).format == "float64"
    assert nolibm.check(graph, reference=lambda x: gmpy2.exp(x * gmpy2.log(2)), inputs=[0.3, 7.1]).passed
    assert not nolibm.check(graph, reference=gmpy2.exp, inputs=[0.3, 7.1]).passed


def test_a_fit_is_checked_against_its_expression():
    fitted = nolibm.fit("log1p(exp(x))", "float32", domain=(0, 1), rtol=1e-3)
    report = nolibm.check(fitted, samples=500)
    assert report.passed
    assert 1e-6 < report.max_rel <= 1e-3
    with pytest.raises(RequestError, match="no reference for the graph 'mystery'"):
        nolibm.check(replace(fitted, function="mystery"))


def test_a_thinned_profile_keeps_the_peak(monkeypatch):
    monkeypatch.setattr("nolibm._analysis.check.tally._PROFILE_POINTS", 10_000)
    subject = foreign(planted("sin", [1.0], 0.85), "sin", FORMATS["float16"], Accuracy(1.0), REFERENCES["sin"])
    (report,) = measure.measure(
        "sin", Space(subject.fmt, 1), REFERENCES["sin"], [subject], measure.Coverage(profile=True)
    )
    x, share = report.profile
    assert (len(x), x[np.nanargmax(share)], np.nanmax(share)) == (4096, 1, report.max_ulp)


def noisy(function):
    """Returns an implementation that is off by up to 2 ULP on a scattered eighth of the inputs."""

    def implementation(*arguments):
        y = planted(function)(*arguments)
        bits = y.view(f"i{y.itemsize}")
        hashed = (sum(x.view(bits.dtype).astype(np.int64) for x in arguments) * 2654435761 >> 9) % 32
        bits += np.where((hashed < 5) & np.isfinite(y) & (y != 0), hashed - 2, 0).astype(bits.dtype)
        return y

    return implementation


def assert_same_findings(swept, plain):
    for name in ("inputs", "correctly_rounded", "worst_input"):
        assert getattr(swept, name) == getattr(plain, name)
    for name in ("max_ulp", "mean_ulp", "max_abs", "max_rel"):
        assert getattr(swept, name) == pytest.approx(getattr(plain, name), rel=1e-6, abs=0)
    assert counts(swept) == counts(plain)


@pytest.mark.parametrize(
    ("function", "domain", "bound"),
    [
        ("log", (0.99, 1.03), {}),
        ("exp", (86.0, 89.0), {"ulp": 3.5}),
        ("exp2", (-128.0, -125.0), {"ulp": 0.5}),
        ("tan", (1e9, 1.03e9), {}),
        ("sin", (-1.59, -1.54), {"atol": 1e-7}),
        ("asin", (-1.02, -0.985), {"rtol": 1e-7}),
    ],
)
def test_the_compiled_sweep_finds_what_the_plain_tally_does(function, domain, bound, monkeypatch):
    request = {"of": noisy(function), "domain": domain, "exhaustive": True, "samples": 1000, **bound}
    assert sweep.can_sweep(Space(FLOAT32, 1, domain))
    swept = nolibm.check(function, **request)
    monkeypatch.setattr(measure, "can_sweep", lambda space: False)
    plain = nolibm.check(function, **request)
    assert_same_findings(swept, plain)
    breaks = [report.to_dict()["monotonicity_breaks"] for report in (swept, plain)]
    assert breaks[0] == pytest.approx(breaks[1], abs=8)  # the plain tally does not look from one batch to the next


@pytest.mark.parametrize(("function", "fmt"), [("pow", "float16"), ("atan2", "bfloat16")])
def test_the_sweep_of_pairs_finds_what_the_plain_tally_does(function, fmt, monkeypatch):
    monkeypatch.setattr(sweep, "PIECE", 2 * sweep.CHUNK)
    fmt, references = FORMATS[fmt], REFERENCES[function]
    subject = foreign(noisy(function), function, fmt, Accuracy(3.5), REFERENCES[function])
    tasks = list(sweep.sweep_tasks(Space(fmt, 2), references, [subject], None))
    assert len(tasks) * sweep.PIECE == 2**32
    seconds = np.tile(np.arange(65536, dtype=np.uint16).view(fmt.dtype), 2)
    batch = np.repeat([1.5, -1.5], 65536).astype(fmt.dtype), seconds
    plain = Tally(fmt, subject.bound)
    plain.add(references[0], batch, subject(batch)[0], references[0].truth(fmt, batch))
    swept = plain.empty_copy()
    tasks[fmt.encode(1.5)]([swept])
    assert (swept.results, swept.finite, swept.misrounded) == (plain.results, plain.finite, plain.misrounded)
    assert swept.sum_ulp == pytest.approx(plain.sum_ulp, rel=1e-3)


@pytest.mark.parametrize(
    ("function", "domain", "at", "result", "fault"),
    [
        ("sin", (1, 1.1), 1.0512345, 0.868, "over_bound"),
        ("sin", (-1e-39, 1e-39), -1.2345e-40, 0.0, "flushed_subnormals"),
        ("exp", (-4.4e9, -4e9), -4.1234e9, -0.0, "wrong_zero_sign"),
        ("exp", (4e9, 4.4e9), 4.1234e9, -inf, "wrong_infinity"),
        ("log", (-1.1, -1), -1.0512345, 0.0, "wrong_nan"),
        ("sqrt", (1.6e7, 1.67e7), 4050.0**2, 4050.0002, "inexact"),
    ],
)
def test_a_sweep_finds_one_wrong_value(function, domain, at, result, fault):
    at = float(np.float32(at))
    faulty = planted(function, [at], result)
    assert nolibm.check(function, of=faulty, domain=domain, ulp=3.5, samples=0).passed
    report = nolibm.check(function, of=faulty, domain=domain, ulp=3.5, samples=0, exhaustive=True)
    assert (report.faults[fault].count, report.faults[fault].example.input) == (1, (at,))
    assert (report.exhaustive, report.inputs) == (True, Space(FLOAT32, 1, domain).size)


def test_a_sweep_sees_one_misrounding_just_below_a_power_of_two():
    at = float(np.float32(1.0512345e-20))
    report = nolibm.check(
        "cos", of=planted("cos", [at], 1 - 2.0**-24), domain=(1e-20, 1.1e-20), ulp=0.5, exhaustive=True, samples=0
    )
    assert counts(report) == {"over_bound": 1}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"function": "gamma"}, RequestError, "unknown function 'gamma'; the functions are sin"),
        ({"format": "float64", "exhaustive": True}, RequestError, "at most 2\\*\\*32"),
        ({"of": "scipy"}, RequestError, "MODULE:NAME"),
        ({"of": "no_such_module:f"}, RequestError, "cannot import 'no_such_module'"),
        ({"of": "math:sine"}, RequestError, "has no 'sine'"),
        ({"of": "math:pi"}, RequestError, "not a function"),
        ({"of": "math:sin"}, RequestError, "math:sin failed on a float32 array: TypeError"),
        ({"function": "erf", "of": "numpy"}, RequestError, "numpy has no erf"),
        ({"of": lambda x: x[1:]}, OperandError, "returned shape"),
        ({"of": lambda x: np.sin(x, dtype=float)}, OperandError, "returned float64 for float32"),
        ({"function": "sincos", "of": np.sin}, OperandError, "tuple of 2"),
        ({"of": np.sin, "domain": (1.00000001, 1.00000002)}, RequestError, "no float32 value"),
        ({"of": np.sin, "domain": (0, 1), "inputs": [2.0]}, RequestError, "none of the inputs"),
        ({"samples": -1}, RequestError, "samples must be"),
        ({"samples": 10**12}, RequestError, "samples must be"),
        ({"inputs": [1.0], "exhaustive": True}, RequestError, "not both"),
    ],
)
def test_wrong_calls(arguments, error, message):
    with pytest.raises(error, match=message):
        nolibm.check(**{"function": "sin", **arguments})


def test_a_graph_of_another_shape_is_refused():
    with pytest.raises(RequestError, match="arguments and results of pow"):
        nolibm.check(replace(nolibm.graph("sin", "float32"), function="pow"))
