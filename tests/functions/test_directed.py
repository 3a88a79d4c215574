"""Rounding up, down and toward zero. The right values come from MPFR, rounding in that direction by itself."""

import math
import runpy
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from selection import slow

import nolibm
from nolibm._analysis.check.inputs import read_cases
from nolibm._cli import main
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS, UINT32
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.accuracy import DIRECTIONS
from nolibm._core.ir.interpreter import interpret
from nolibm._math.catalog.directed import directed_results
from nolibm._math.functions import FUNCTIONS

HARD_CASES = Path(__file__).parents[3] / "shared" / "hard-cases"
MODES = {"up": gmpy2.RoundUp, "down": gmpy2.RoundDown, "zero": gmpy2.RoundToZero}
INF, LARGEST, SMALLEST = math.inf, FLOAT64.largest, FLOAT64.smallest
WITH_FORMULAS = [name for name, function in FUNCTIONS.items() if function.formula]


def by_mpfr(function, fmt, direction, *arrays):
    limits = {"emin": fmt.emin - fmt.precision + 2, "emax": fmt.emax + 1, "subnormalize": True}
    cases = [[gmpy2.mpfr(x) for x in case] for case in zip(*(np.float64(x).tolist() for x in arrays), strict=True)]
    context = gmpy2.context(precision=fmt.precision, round=MODES[direction], **limits)
    return np.array([float(getattr(context, function)(*case)) for case in cases]).astype(fmt.dtype)


def near_floats(function):
    """Returns short numbers, at which results are exact, or a series' first terms add up to a float."""
    steps = np.outer([-6, -3, -1, 1, 3, 5], np.exp2(np.arange(-62.0, -20))).ravel()
    small = np.concatenate([steps, np.nextafter(steps, 1), np.nextafter(steps, -1), steps - steps**2 / 2])
    whole, powers = np.arange(-64.0, 65), np.exp2(np.arange(-1074.0, 1024, 37))
    ends = [0, -0.0, INF, -INF, math.nan, LARGEST, -LARGEST, 300, -1074, 1023, 1024, 2.0**-1024, -(2.0**-1024)]
    parts = [small, 1 + small, whole, whole / 4, whole**3, 10.0 ** whole[64:], 10.0 ** whole[64:] - 1, powers, -powers]
    x = np.concatenate([*parts, ends])
    if FUNCTIONS[function].arity == 1:
        return (x,)
    short = np.concatenate([np.arange(-5.0, 14), [0.5, 0.25, 81, 3.0**16, 33, 2.0**-70, 1 + 2.0**-52], ends])
    return tuple(grid.ravel() for grid in np.meshgrid(short, short))


@pytest.mark.parametrize(
    ("function", "arguments", "down", "up"),
    [
        ("exp", (1000.0,), LARGEST, INF),
        ("exp", (-1000.0,), 0.0, SMALLEST),
        ("exp", (-1e-300,), 1 - 2.0**-53, 1.0),
        ("exp", (-0.0,), 1.0, 1.0),
        ("cbrt", (27.0,), 3.0, 3.0),
        ("pow", (9.0, 0.5), 3.0, 3.0),
        ("pow", (-2.0, -1075.0), -SMALLEST, -0.0),
        ("fma", (2.0, 3.0, -6.0), -0.0, 0.0),
        ("floor", (-0.5,), -1.0, -1.0),
        ("angle", (-1.0,), math.pi, math.nextafter(math.pi, 4)),
    ],
)
def test_known_values(function, arguments, down, up):
    found = [getattr(nolibm, function)(*arguments, rounding=direction) for direction in ("down", "up")]
    assert_same_bits(np.array(found), np.array([down, up]))


@slow
@pytest.mark.parametrize("function", WITH_FORMULAS)
def test_exact_results_and_those_that_hug_a_float(function):
    """The directions share all but their last step, so the functions take them in turn."""
    direction = DIRECTIONS[WITH_FORMULAS.index(function) % 3]
    graph = nolibm.graph(function, "float64", rounding=direction)

    def interpreted(*arrays):  # which is quicker than compiling
        results = interpret(graph, *arrays)
        return results if len(results) > 1 else results[0]

    report = nolibm.check(function, "float64", of=interpreted, rounding=direction, inputs=near_floats(function))
    assert report.passed, report


@slow
@pytest.mark.thinned
@pytest.mark.parametrize("fmt", FORMATS.values(), ids=str)
@pytest.mark.parametrize("function", ["exp2", "sqrt", "ldexp", "remainder", "fma"])
def test_every_format(function, fmt):
    direction = DIRECTIONS[(len(function) + fmt.precision) % 3]
    report = nolibm.check(function, fmt, rounding=direction, samples=1024, threads=1)
    assert report.passed, report


@pytest.mark.parametrize("ops", [OpSet.STANDARD, OpSet.MINIMAL], ids=str)
@pytest.mark.parametrize(("function", "own"), [("multiply", "mul"), ("divide", "div"), ("fma", "fma")])
def test_arithmetic(function, own, ops):
    random = np.random.default_rng(0)
    for fmt, direction in zip((FLOAT64, FLOAT32, FORMATS["float16"]), DIRECTIONS, strict=True):
        graph = nolibm.graph(function, fmt, rounding=direction, ops=ops)
        bits = random.integers(0, 1 << fmt.bits, (len(graph.input_types), 3000), fmt.unsigned.dtype)
        bits[:, :1500] &= fmt.unsigned.encode(-1 << fmt.mantissa_bits - 2)  # short numbers give exact results
        x = bits.view(fmt.dtype)
        x[:, :200] = random.choice([0, -0.0, 1, -1, INF, fmt.smallest, -fmt.largest], (len(x), 200))
        with np.errstate(invalid="ignore"):
            assert_same_bits(interpret(graph, *x)[0], by_mpfr(own, fmt, direction, *x))


def test_the_direction_may_be_an_input():
    def body(x, toward):
        return directed_results(FUNCTIONS["expm1"], OpSet.STANDARD, toward, x)

    graph, (x,) = trace("expm1", body, [FLOAT64, UINT32]), near_floats("expm1")
    for k, direction in enumerate(DIRECTIONS):
        (y,) = interpret(graph, x, np.full(len(x), k, np.uint32))
        assert_same_bits(y, by_mpfr("expm1", FLOAT64, direction, x))


def test_asinh_beside_the_last_place_of_one():
    """The float32 stage adds 1 to x, which loses more than its margin allows for."""
    x = np.float32(2.0**-24) + np.float32(2.0**-47) * np.arange(-64, 64, dtype=np.float32)
    assert_same_bits(nolibm.asinh(x, rounding="zero"), by_mpfr("asinh", FLOAT32, "zero", x))


@slow
@pytest.mark.skipif(not HARD_CASES.is_dir(), reason="the hard-to-round cases are not part of the repository")
@pytest.mark.parametrize("function", ["sin", "log"])
def test_published_hard_cases(function):
    x = read_cases(str(HARD_CASES / f"{function}.txt"), 1).rounded(FLOAT64, ())
    assert_same_bits(getattr(nolibm, function)(*x, rounding="up"), by_mpfr(function, FLOAT64, "up", *x))


@pytest.mark.parametrize(
    ("domain", "wrong"), [((2.0**-70, 2.0**-70 * 1.04), 2.0**-70 * 1.02), ((1, 1.04), 1.02), ((100, 103), 101.5)]
)
def test_a_sweep_finds_one_wrong_result(domain, wrong):
    """The true values hug 1, are ordinary, and overflow."""

    def spoiled(x):
        y = nolibm.exp(x, rounding="down")
        return np.where(x == np.float32(wrong), np.nextafter(y, 0), y)

    report = nolibm.check("exp", of=spoiled, rounding="down", domain=domain, exhaustive=True, samples=0, threads=1)
    assert report.exhaustive and {name: fault.count for name, fault in report.failures.items()} == {"over_bound": 1}


def test_a_check_tells_the_directions_apart():
    x = np.float32([1e-30, 1, 200, -200, 0])
    report = nolibm.check("exp", of=lambda x: nolibm.exp(x, rounding="down"), rounding="up", inputs=x)
    assert report.correctly_rounded == pytest.approx(1 / 5) and "correctly rounded up" in str(report)


def test_graphs_and_commands(capsys):
    graph = nolibm.graph("exp", "float32", rounding="down")
    assert nolibm.Graph.from_json(graph.to_json()) == graph
    assert nolibm.emit("exp", "float32", to="json", rounding="down", ops="standard").strip() == graph.to_json().strip()
    assert nolibm.graph("exp", "float32", rounding="nearest") == nolibm.graph("exp", "float32", ulp=0.5)
    with pytest.raises(SystemExit, match="0"):
        main(["eval", "exp", "1", "--rounding", "up"])
    assert float(capsys.readouterr().out) == by_mpfr("exp", FLOAT64, "up", [1.0])[0]


def test_a_fused_function_keeps_the_direction():
    def product(x):
        return nolibm.multiply(nolibm.exp(x, rounding="up"), x, rounding="up")

    x = np.linspace(0.1, 3, 50)
    right = by_mpfr("mul", FLOAT64, "up", by_mpfr("exp", FLOAT64, "up", x), x)
    assert_same_bits(nolibm.fuse(product)(x), right)


def test_tensors_have_the_direction_and_no_gradient():
    torch = pytest.importorskip("torch")
    x = torch.linspace(0.1, 3, 50, dtype=torch.float64, requires_grad=True)
    y = nolibm.exp(x, rounding="up")
    assert_same_bits(y.detach().numpy(), by_mpfr("exp", FLOAT64, "up", x.detach().numpy()))
    with pytest.raises(ValueError, match="exp, correctly rounded up, has no derivative"):
        y.sum().backward()


def test_integers_that_float64_holds():
    n = np.array([1, 2, 2**53, 2**62])
    assert_same_bits(nolibm.sqrt(n, rounding="up"), by_mpfr("sqrt", FLOAT64, "up", n))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nolibm.exp(1.0, rounding="upward"), "rounding must be"),
        (lambda: nolibm.exp(1.0, rounding="up", ulp=1), "implies correct rounding"),
        (lambda: nolibm.exp(1.0, rounding="nearest", rtol=1e-3), "implies correct rounding"),
        (lambda: nolibm.exp(1j, rounding="up"), "complex128 cannot be rounded"),
        (lambda: nolibm.graph("multiply", "complex64", rounding="up"), "complex64 cannot be rounded"),
        (lambda: nolibm.check("exp", "complex64", of=np.exp, rounding="up"), "complex result"),
        (lambda: nolibm.digamma(np.float16(1), rounding="up"), "digamma cannot be rounded"),
        (lambda: nolibm.graph("exp", "float16", rounding="up", ops="standard without float64"), "needs float64"),
        (lambda: nolibm.emit("exp", to="libm", rounding="up"), "fesetround"),
        (lambda: nolibm.sqrt(np.array([2**53 + 1]), rounding="up"), "float64 does not hold"),
        (lambda: nolibm.sqrt(np.array([2**63 - 1]), rounding="up"), "float64 does not hold"),
        (lambda: nolibm.sqrt(10**40, rounding="up"), "float64 does not hold"),
        (lambda: nolibm.multiply(2**53 + 1, 1.0, rounding="up"), "float64 does not hold"),
        (lambda: nolibm.fuse(lambda n: nolibm.sqrt(n, rounding="up"))(np.arange(3)), "int64 operand"),
        (lambda: nolibm.check("hypot", "float16", rounding="up", exhaustive=True), "take samples"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@slow
def test_the_example_encloses_what_arb_computes():
    flint = pytest.importorskip("flint")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/intervals.py"))
    with flint.ctx.workprec(200):
        assert example["check"](500) == (0, 1500)
        value, place = example["minimum"](0.0, 6.0, 20)
        assert value.high - value.low < 1e-5 and value.low < example["by_arb"](place.low) < value.high + 1e-4
