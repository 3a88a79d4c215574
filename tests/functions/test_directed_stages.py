"""The first stages and the casts of rounding in a direction. The right values come from MPFR."""

import math
from dataclasses import replace
from functools import cache

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from hypothesis import given
from hypothesis import strategies as st
from selection import slow

import nolibm
from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.bench.rare import rare_share
from nolibm._analysis.check.samples import to_format
from nolibm._analysis.check.wide import REFERENCES
from nolibm._codegen.llvm import loops
from nolibm._codegen.native.processors import choose_machine
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, NARROW_FORMATS
from nolibm._core.ir import Accuracy, OpSet, trace
from nolibm._core.ir.accuracy import DIRECTIONS
from nolibm._core.ir.interpreter import interpret
from nolibm._math import catalog
from nolibm._math.blocks.directed_casts import narrowed
from nolibm._math.blocks.directed_stages import from_two_words
from nolibm._math.blocks.ziv import Fast
from nolibm._math.catalog import narrow_directed
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.kernels import compile_graph

MODES = {"up": gmpy2.RoundUp, "down": gmpy2.RoundDown, "zero": gmpy2.RoundToZero}
TUNED = [name for name, function in FUNCTIONS.items() if function.formula and function.arity == 1]
MARGIN = 2.0**-32  # of the high word


def rounded(value, fmt, direction):
    """Rounds a number with MPFR, which takes every format to have an infinity."""
    limits = {"emin": fmt.emin - fmt.precision + 2, "emax": fmt.emax + 1, "subnormalize": True}
    with gmpy2.context(precision=fmt.precision, round=MODES[direction], **limits):
        return float(gmpy2.mpfr(value))


def every_input(fmt):
    return np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)


def as_called(function, fmt, direction, processor="avx2"):
    ops = catalog.suited(FUNCTIONS[function], fmt, Accuracy(0.5), OpSet.STANDARD, processor)
    return nolibm.graph(function, fmt, rounding=direction, ops=ops)


@cache
def shifted(direction):
    def body(hi, lo):
        stage = Fast(hi, lo, MARGIN, hi)
        return from_two_words(stage, None, None, direction, lambda: hi.const(math.nan), positive=False)

    return trace("shifted", body, [FLOAT32, FLOAT32])


@given(st.integers(-3, 3), st.integers(-24, 24), st.sampled_from([-1, 1]), st.sampled_from(DIRECTIONS))
def test_the_outward_shift_rounds_all_within_the_margin_or_fails(places, eighths, sign, direction):
    """The words lie around a power of two, on floats and midpoints and just beside them."""
    hi = np.float32(sign * FLOAT32.decode(FLOAT32.encode(1.0) + places))
    lo = np.float32(eighths * 2.0**-27 + np.arange(-6, 7) * MARGIN / 2)
    (results,) = interpret(shifted(direction), np.full_like(lo, hi), lo)
    assert not np.isnan(results[0])
    for low_word, result in zip(lo.tolist(), results.tolist(), strict=True):
        centre = gmpy2.mpq(float(hi)) + gmpy2.mpq(low_word)
        truths = [centre + gmpy2.mpq(share * MARGIN) for share in (-0.99, 0, 0.99)]
        assert math.isnan(result) or {rounded(true, FLOAT32, direction) for true in truths} == {result}


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
def test_a_cast_at_and_beside_narrow_floats(fmt, direction):
    """The compiled loop is long enough to use the processor's own conversion, where it has one."""
    size = fmt.sign_bit
    patterns = {*range(0, size, size // 128), *range(4), *range(fmt.overflow_bits - 2, fmt.overflow_bits)}
    floats = np.float32([fmt.decode(bits) for bits in patterns if bits < fmt.overflow_bits])
    ends = np.float32([FLOAT32.largest, min(2 * fmt.largest, FLOAT32.largest), math.inf, math.nan])
    sizes = np.r_[floats, np.nextafter(floats, 0), np.nextafter(floats, math.inf), floats * np.float32(0.9), ends]
    x = np.r_[sizes, -sizes]
    right = np.copysign([rounded(y, fmt, direction) for y in x.tolist()], x)
    if not fmt.has_infinity:
        inward = np.isfinite(x) & {"up": x < 0, "down": x > 0, "zero": True}[direction]
        right = np.where(abs(right) > fmt.largest, np.where(inward, np.copysign(fmt.largest, x), math.nan), right)
    graph = trace("cast", lambda y: narrowed(y, fmt, direction), [FLOAT32])
    assert_same_bits(interpret(graph, x)[0], to_format(fmt, right))
    assert_same_bits(compile_graph(graph)(x), to_format(fmt, right))


@pytest.mark.parametrize(("cpu", "conversion"), [("znver3", "vcvtps2ph.256"), ("znver4", "vcvtps2ph.512")])
def test_x86_converts_to_float16_in_a_direction_itself(cpu, conversion):
    def near_miss(y):
        bits = y.cast(FLOAT16).signed_bits
        return (y > 0).choose(bits + 1, bits).bitcast(FLOAT16)

    machine = choose_machine("x86_64", cpu)
    assert conversion in str(loops.array_module(as_called("sin", FLOAT16, "up", machine.kind), machine, "array"))
    assert conversion not in str(loops.array_module(trace("other", near_miss, [FLOAT32]), machine, "array"))


@slow
@pytest.mark.thinned(each_function=False)
@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
@pytest.mark.parametrize("function", [*TUNED, "sqrt"])
def test_every_input_of_a_narrow_format(function, fmt):
    x, direction = every_input(fmt), DIRECTIONS[(len(function) + fmt.precision) % 3]
    references = [replace(reference, sided=True) for reference in REFERENCES[function]]
    right = [to_format(fmt, y.toward(direction, fmt, [x], y.truth(fmt, [x])).right) for y in references]
    assert_same_bits(tuple(interpret(as_called(function, fmt, direction), x)), tuple(right))


@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
@pytest.mark.parametrize("function", ["exp2", "erf"])
def test_exact_and_level_results_stay_on_the_usual_path(function, fmt):
    """Many narrow numbers are whole, and erf is 1 in float32 for many."""
    assert rare_share(as_called(function, fmt, "down"), draw(function, fmt, "ordinary", 10_000)) < 0.001


def test_a_narrow_stage_is_right_without_its_tuning(monkeypatch):
    monkeypatch.setattr(narrow_directed, "read", lambda path: {})
    untuned = catalog.build.__wrapped__(
        FUNCTIONS["cbrt"], BFLOAT16, Accuracy(0.5, rounding="up"), OpSet.STANDARD._on("avx2")
    )
    monkeypatch.undo()
    tuned = as_called("cbrt", BFLOAT16, "up")
    assert untuned.digest != tuned.digest
    x = every_input(BFLOAT16)
    assert_same_bits(interpret(untuned, x), interpret(tuned, x))


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_fma_tells_exact_sums_from_errors_that_vanish(fmt, direction):
    last, tiny = 2.0**-fmt.mantissa_bits, fmt.smallest_normal
    cases = [(3, 5, 7), (1 + last, 1 - last, last**2), (1 + last, 1 + last, -1), (tiny, 1 + last, 0), (0, 5, 7)]
    cases += [(tiny, tiny, 1), (tiny * (1 + last), 1 + last, tiny), (1, 1, last**3), (1 + last, 1 - last, last**4)]
    right = [rounded(gmpy2.mpq(a) * gmpy2.mpq(b) + gmpy2.mpq(c), fmt, direction) for a, b, c in cases]
    (found,) = interpret(nolibm.graph("fma", fmt, rounding=direction), *np.array(cases, fmt.dtype).T)
    assert_same_bits(found, np.array(right, fmt.dtype))
