"""The functions that come from graphs: values, errno and flags, in every mode and at every width."""

from functools import cache
from types import SimpleNamespace

import gmpy2
import numpy as np
import pytest
from emit.cases import differences
from libm.builds import (
    DIVIDE,
    EDOM,
    ERANGE,
    HERE,
    INEXACT,
    INVALID,
    MODES,
    OVERFLOW,
    UNDERFLOW,
    WARNINGS,
    assert_alike,
    compiled,
    cross_compiler,
    driver,
    emitted,
    needs_x86_linux,
    vector_name,
)
from libm.samples import COUNT, arguments, bits, signals, within_reach
from selection import EVERYTHING, SLOW, slow

from nolibm._analysis.check.reference import exact_truth
from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._codegen.libm import variants
from nolibm._codegen.libm.kernels import STANDARDS
from nolibm._codegen.libm.names import choose_names, exports
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import call, fma, loop, rare, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS

import nolibm  # isort: skip

pytestmark = needs_x86_linux
# The short lists hold each trait, each kind of table, and float64 inside float32.
ROUNDED = tuple(STANDARDS) if EVERYTHING else ("exp", "logf", "sinf", "asinf", "erff", "asinhf", "powf")
QUICK = tuple(STANDARDS) if EVERYTHING else ("sincos", "tanpif", "atan2", "log1p", "pow", "lgamma", "tanhf", "exp2")
BUILDS = [(ROUNDED, 0.5, "gcc", "-O2"), (QUICK, 1, "clang", "-O1")]
if EVERYTHING:
    BUILDS += [
        (ROUNDED, 0.5, "clang", "-O3"),
        (QUICK, 1, "gcc", "-O2"),
        (QUICK, 1, "gcc", "-O0"),
        (QUICK, 1, "clang-19", "-O2"),
        (QUICK, 3.5, "gcc", "-O2"),
    ]
ISAS = "bcde" if "avx512f" in host().features else "bcd"
each_build = pytest.mark.parametrize("build", BUILDS, ids=lambda build: " ".join(map(str, build[1:])))


def native(build):
    functions, ulp, *compiler = build
    return driver(functions, compiled(emitted(functions, ulp), *compiler, *WARNINGS), ISAS)


def cases(functions):
    for name in choose_names(list(functions), None):
        yield name, *exports()[name], arguments(*exports()[name])


@cache
def truth(function, fmt):
    """From MPFR: the rounded values, and the flags that C asks for, apart from underflow and inexact."""
    columns, exact = arguments(function, fmt), FUNCTIONS[function].outputs[0].truth().exact
    values, flags = [], []
    for row in zip(*(x.tolist() for x in columns), strict=True):
        with gmpy2.context(precision=200, round=gmpy2.RoundToZero) as context:
            y = exact(*map(gmpy2.mpfr, row))
            is_pole = gmpy2.is_infinite(y)
            if context.inexact and gmpy2.is_regular(y):  # so that it lies on the true side of every midpoint
                y = gmpy2.next_toward(y, y * 2)
        far = gmpy2.is_regular(y) and abs(gmpy2.get_exp(y)) > 2000
        values.append(fmt.round(y) if gmpy2.is_regular(y) and not far else float(gmpy2.mpfr(y, 53)))
        is_finite = np.isfinite(row).all() and np.isinf(values[-1])
        flags.append(
            INVALID * (np.isnan(values[-1]) and not np.isnan(row).any()) + is_finite * (DIVIDE if is_pole else OVERFLOW)
        )
    signalling = np.any([signals(x) for x in columns], axis=0)
    errors = np.select([signalling, np.equal(flags, INVALID), np.greater(flags, 0)], [0, EDOM, ERANGE])
    return np.where(signalling, np.nan, np.array(values, fmt.dtype)), np.where(signalling, INVALID, flags), errors


def assert_values(name, columns, words, wanted):
    got = words.astype(f"u{wanted.itemsize}").view(wanted.dtype)
    wanted = np.where(np.any([signals(x) for x in columns], axis=0), np.nan, wanted)
    assert_alike(name, columns, words, np.where(differences(got, wanted), bits(wanted), words))


def assert_as_c_requires(caller, functions, ulp, ops="standard"):
    for name, function, fmt, columns in cases(functions):
        (got,) = caller.call(name, *columns)
        values, flags, errors = truth(function, fmt)
        results = (
            [values]
            if ulp == 0.5 and function != "sincos"
            else interpret(nolibm.graph(function, fmt, ulp=ulp, ops=ops), *columns)
        )
        for field, wanted in zip("yz", results, strict=False):
            assert_values(name, columns, got[field], wanted)
        assert_alike(f"flags of {name}", columns, got["flags"] & ~(UNDERFLOW | INEXACT), flags)
        size = np.abs(results[0])
        is_tiny, underflows = size < fmt.smallest_normal, got["flags"] & UNDERFLOW != 0
        assert_alike(
            f"underflow of {name}",
            columns,
            underflows,
            is_tiny & (underflows | (size > 0) & np.all(np.array(columns) != 0, 0)),
        )
        assert_alike(f"errno of {name}", columns, got["error"], np.where(underflows & (size == 0), ERANGE, errors))


@cache
def directed_truth(function, fmt):
    """From MPFR, for each result."""
    return [exact_truth(y.truth().exact, fmt, arguments(function, fmt)) for y in FUNCTIONS[function].outputs]


def assert_modes_are_followed(caller, functions):
    """At any bound, a direction gives the correctly rounded result. Flush-to-zero changes nothing."""
    for name, function, fmt, columns in cases(functions):
        outcomes = caller.call(name, *columns, modes=[(0, False), *MODES]).copy()
        outcomes["flags"] &= ~INEXACT
        usual, *directed, flushed, flushed_upward = outcomes
        assert_alike(f"{name} with flush-to-zero", columns, flushed, usual)
        assert_alike(f"{name} upward with flush-to-zero", columns, flushed_upward, directed[0])
        flags = truth(function, fmt)[1]
        for direction, got in zip(("up", "down", "zero"), directed, strict=True):
            results = [each.toward(direction, fmt).right.astype(fmt.dtype) for each in directed_truth(function, fmt)]
            for field, wanted in zip("yz", results, strict=False):
                assert_values(f"{name} {direction}", columns, got[field], wanted)
            overflows = np.isinf(results[0]) & np.isfinite(columns).all(0) & (flags == 0)
            assert_alike(
                f"flags of {name} {direction}", columns, got["flags"] & ~UNDERFLOW, flags + overflows * OVERFLOW
            )
            assert (got["error"][got["flags"] & OVERFLOW != 0] == ERANGE).all()


def assert_vectors_match_scalars(caller, functions, isas):
    for name, _, _, columns in cases(functions):
        assert_vector_matches_scalar(caller, name, columns, isas)


def assert_vector_matches_scalar(caller, name, columns, isas):
    if exports()[name].function in ("lgamma", "sincos"):
        return
    modes = [(0, False), (0, True), (2, True)]
    scalars = caller.call(name, *columns, modes=modes)
    for isa in isas:
        symbol = vector_name(name, isa)
        lanes = int(symbol[6:].partition("v")[0])
        firsts = [x[::lanes] for x in columns]
        for scalar, vector in zip(scalars, caller.call(symbol, *columns, modes=modes), strict=True):
            flags = np.bitwise_or.reduce(scalar["flags"].reshape(-1, lanes), 1) & ~INEXACT
            assert_alike(symbol, columns, vector["y"], scalar["y"])
            assert_alike(f"flags of {symbol}", firsts, vector["flags"][::lanes] & ~INEXACT, flags)


@each_build
def test_values_flags_and_errno(build):
    assert_as_c_requires(native(build), *build[:2])


@each_build
def test_other_modes_are_followed_and_kept(build):
    assert_modes_are_followed(native(build), build[0])


@each_build
def test_vectors_give_the_scalars_bits_and_flags(build):
    assert_vectors_match_scalars(native(build), build[0], ISAS)


@each_build
def test_a_processor_without_fma(build):
    caller = native(build).under("qemu-x86_64", "-cpu", "Nehalem")
    functions = build[0] if EVERYTHING else build[0][:3]
    assert_as_c_requires(caller, functions, build[1], "standard without fma")
    assert_vectors_match_scalars(caller, functions[:3], "b")


@pytest.mark.parametrize(("functions", "ulp"), [(ROUNDED, 0.5), (QUICK, 1)] if EVERYTHING else [(("cbrt", "powf"), 1)])
def test_without_fma_from_a_later_clang(functions, ulp):
    caller = native((functions, ulp, "clang-19", "-O1", "-DNOLIBM_NO_FMA"))
    assert_as_c_requires(caller, functions, ulp, "standard without fma")
    assert_modes_are_followed(caller, functions)


def series_with_a_call(x):
    """The exponential's series, whose lanes stop one by one. The usual path and a rare one both have a loop."""
    half = trace("half", lambda a: (rare(abs(a) < 2.0**-9, fma(a, 0.5, 2.0**-12), lambda: a * a), a < 0), [x.type])

    def term(total, last, k, x):
        last = last * x / k
        return abs(last) < 2.0**-20, total + last, last, k + 1

    def summed(x):
        return loop(12, term, [x.const(1)] * 3, [x])[0]

    halved, is_negative = call(half, where(abs(x) < 16, x, 1))
    return rare(halved > 3, where(is_negative, 2, summed(halved)), lambda: summed(call(half, halved)[0]))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_graph_with_calls_and_loops(compiler, monkeypatch):
    def graph(function, fmt, ulp, ops=nolibm.OpSet.STANDARD):
        return legalize(trace(function, series_with_a_call, [fmt]), ops)

    monkeypatch.setattr(variants, "catalog", SimpleNamespace(graph=graph))
    source = nolibm.emit("atanpi", to="libm", ulp=1)
    assert "while (" in source.partition("atanpi_whole_fused(")[2].partition("\n}")[0]
    caller = driver(("atanpi",), compiled(source, compiler, "-O2", *WARNINGS), ISAS)
    for name, fmt in (("atanpif", FLOAT32), ("atanpi", FLOAT64)):
        x = np.concatenate([np.linspace(0.01, 5, 256), np.geomspace(1e-30, 1e30, 256), np.linspace(-9, 15, 512)])
        x = x.astype(fmt.dtype)
        (wanted,) = interpret(graph("", fmt, 1), x)
        for symbol in (name, *(vector_name(name, isa) for isa in ISAS)):
            assert_values(symbol, [x], caller.call(symbol, x)[0]["y"], wanted)


def test_flags_that_were_raised_stay():
    for name, _, _, columns in cases(ROUNDED[:2]):
        (got,) = native(BUILDS[0]).call(name, *columns, raised=True)
        assert (got["flags"] & (INVALID | DIVIDE) == INVALID | DIVIDE).all()


@pytest.mark.parametrize("name", choose_names(["j0", "j1", "y0", "y1"], None) if SLOW else ["y1f"])
def test_the_bessel_functions_give_pythons_bits_in_every_mode(name):
    function, fmt = exports()[name]
    x = np.concatenate([np.array([0, -1, fmt.smallest], fmt.dtype), *pinned_inputs(fmt, 1, COUNT)])
    caller = driver((name,), compiled(emitted((name,)), "gcc", *WARNINGS))
    for got in caller.call(name, x, modes=[(0, False), *MODES]):
        assert_values(name, [x], got["y"], *interpret(nolibm.graph(function, fmt, ops="standard without fma"), x))
        flags = {
            "j0": [0, 0, 0],
            "j1": [0, 0, UNDERFLOW],
            "y0": [DIVIDE, INVALID, 0],
            "y1": [DIVIDE, INVALID, OVERFLOW],
        }
        assert (got["flags"][:3] & ~INEXACT).tolist() == flags[function]


def test_the_sign_of_gamma():
    for name in ("lgamma", "lgammaf"):
        (x,) = arguments(*exports()[name])
        signs = native(BUILDS[1]).call(name, x)[0]["z"].astype(np.int32)
        assert signs.tolist() == [gmpy2.lgamma(v)[1] if np.isfinite(v) and (v >= 0 or v % 1) else 1 for v in x.tolist()]


@pytest.mark.parametrize(("functions", "ulp"), [(ROUNDED, 0.5), (QUICK, 1)] if EVERYTHING else [(("exp", "powf"), 1)])
def test_avx512_with_its_intrinsics_emulated(functions, ulp):
    source = emitted(functions, ulp).replace("avx512f,", "").replace("<immintrin.h>", f'"{HERE}/avx512_emulated.h"')
    assert_vectors_match_scalars(driver(functions, compiled(source, "gcc", "-w"), "E"), functions, "e")


@pytest.mark.parametrize("arch", ["aarch64", "riscv64"])
@pytest.mark.parametrize(("functions", "ulp"), [(ROUNDED, 0.5), (QUICK, 1)] if EVERYTHING else [(("cbrt", "powf"), 1)])
def test_other_processors(arch, functions, ulp):
    compiler, isas = cross_compiler(arch), "n" if arch == "aarch64" else ""
    library = compiled(emitted(functions, ulp), *compiler, "-O2", *WARNINGS)
    caller = driver(functions, library, isas, compiler).under(f"qemu-{arch}")
    assert_as_c_requires(caller, functions, ulp)
    assert_modes_are_followed(caller, functions)
    assert_vectors_match_scalars(caller, functions, isas)


@slow
@pytest.mark.thinned
@pytest.mark.parametrize("without_fma", [[], ["-DNOLIBM_NO_FMA"]])
@pytest.mark.parametrize("ulp", [0.5, 1, 3.5])
def test_within_reach_nothing_is_raised_that_the_result_does_not_explain(ulp, without_fma):
    every = tuple(STANDARDS)
    caller = driver(every, compiled(emitted(every, ulp), "gcc", "-O2", *without_fma, *WARNINGS), ISAS)
    for function in STANDARDS:
        for fmt, suffix in ((FLOAT32, "f"), (FLOAT64, "")):
            columns = within_reach(function, fmt, 16 * COUNT, seed=1)
            usual, flushed = caller.call(function + suffix, *columns, modes=[(0, False), (0, True)])
            size = np.abs(usual["y"].astype(fmt.unsigned.dtype).view(fmt.dtype))
            explained = np.isinf(size) | (size < fmt.smallest_normal)
            assert_alike(
                function + suffix, columns, np.where(explained, 0, usual["flags"] & ~INEXACT), 0 * usual["flags"]
            )
            assert_alike(function + suffix, columns, flushed["y"], usual["y"])
            is_infinite = np.isinf(size)
            assert_alike(function + suffix, columns, usual["error"] * is_infinite, ERANGE * is_infinite)
            assert_vector_matches_scalar(caller, function + suffix, [np.sort(x) for x in columns], "d")
