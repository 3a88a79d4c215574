"""The functions that are written in C: against glibc's, in every direction, and against MPFR where glibc has none."""

import math
import platform
from functools import cache

import gmpy2
import numpy as np
import pytest
from emit.cases import differences
from libm.builds import (
    DIVIDE,
    EDOM,
    ERANGE,
    INEXACT,
    INVALID,
    OVERFLOW,
    UNDERFLOW,
    WARNINGS,
    assert_alike,
    compiled,
    cross_compiler,
    driver,
    emitted,
    needs_x86_linux,
    signature,
)
from libm.samples import COUNT, bits, signals
from selection import EVERYTHING

from nolibm._analysis.hashes.inputs import pinned_exponents, pinned_inputs
from nolibm._codegen.libm.names import choose_names, exports, is_approximate
from nolibm._core.formats import FLOAT32, FLOAT64

pytestmark = needs_x86_linux
EXACT = tuple(dict.fromkeys(x.function for name, x in exports().items() if not is_approximate(name)))
DIRECTIONS = [(direction, False) for direction in range(4)]
ROUNDINGS = [gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown, gmpy2.RoundToZero]
TAGS = [
    b"",
    b"0",
    b"123",
    b"0x1F",
    b"0XaB",
    b"017",
    b"08",
    b"0x",
    b"abc",
    b"1 ",
    b"-1",
    b"4194303",
    b"4194304",
    b"0x7g",
]


def ours(functions=EXACT, compiler="gcc", *flags):
    return driver(functions, compiled(emitted(functions), compiler, *(flags or ["-O2"]), *WARNINGS))


@cache
def arguments(name):
    """Special values in all combinations, and neighbours, ties and cancellation for those of several reals."""
    _, parameters, real = signature(name)
    fmt, random = exports()[name].format, np.random.default_rng(0)
    if parameters == "s":
        return list(np.frombuffer(b"".join(tag.ljust(24, b"\0") for tag in TAGS), "u8").reshape(-1, 3).T.copy())
    reals = sum(x in (real, "p", "q") for x in parameters.replace("z", 2 * real))
    columns = pinned_inputs(fmt, reals, 8 * COUNT)
    with np.errstate(all="ignore"):
        x = np.ldexp(random.integers(-64, 64, COUNT) / 8, random.integers(-1, 65, COUNT)).astype(fmt.dtype)
        x = np.concatenate(
            [x, np.nextafter(x, 0), np.ldexp(columns[0][COUNT : 2 * COUNT], -140 if real == "d" else -70)]
        )
        y = np.where(
            random.random(len(x)) < 0.5, np.nextafter(x, np.roll(x, 1)), np.resize(columns[-1][COUNT:], len(x))
        )
        columns = [np.concatenate(pair) for pair in zip(columns, [x, y, -x * y], strict=False)]
    count = len(columns[0])
    if "q" in parameters:  # with a second word that only a long double holds
        return [
            *columns,
            np.where((abs(columns[1]) < 2**60) & (random.random(count) < 0.5), columns[1], 0) * fmt.dtype.type(2**-60),
        ]
    if parameters[1:] == "ii":
        return [*columns, random.integers(5, size=count), random.choice([0, 1, 2, 8, 32, 63, 64, 65], count)]
    if parameters[1:] in ("i", "l"):
        exponents = random.permutation(pinned_exponents(fmt, count)).astype(np.int64)
        just_below_one = 1 - fmt.dtype.type(2.0**-fmt.precision)  # which rounds up to the least normal number
        return [np.append(columns[0], just_below_one), np.append(exponents, fmt.emin)]
    return columns


def comparable(name, outcomes):
    """Without what C leaves open, in which glibc's choices are not ours."""
    (result, _, real), function = signature(name), exports()[name].function
    columns, outcomes = arguments(name), outcomes.copy()
    if result in "df" and function not in ("fabs", "copysign", "nan"):
        dtype = np.dtype(result)
        outcomes["y"][np.isnan(outcomes["y"].astype(f"u{dtype.itemsize}").view(dtype))] = 1  # which NaN
    failed = outcomes["flags"] & INVALID != 0
    if result == "l" and function != "llogb":
        outcomes["y"][failed] = outcomes["error"][failed] = 0
        outcomes["flags"][failed] &= ~INEXACT
    if function == "remquo":  # at least three bits of the quotient
        outcomes["z"] = np.fmod(outcomes["z"].astype(np.int32), 8) * ~failed
    if function in ("remquo", "logb", "fma", "ffma"):  # glibc sets no errno for these
        outcomes["error"] = 0
    if function == "cproj":  # which only classifies, and so need not signal
        outcomes["flags"][np.any([signals(x) for x in columns], axis=0)] = 0
    if function in ("fmax", "fmin"):  # either zero
        outcomes["y"][(columns[0] == 0) & (columns[1] == 0)] = 0
    if function in ("fma", "ffma"):  # 0 * inf + NaN may be invalid
        outcomes["flags"][np.isnan(columns[2]) & ~np.any([signals(x) for x in columns], axis=0)] = 0
    if function in ("ldexp", "scalbn", "scalbln", "fdim") or (result, real) == (
        "f",
        "d",
    ):  # only for an infinity, there
        outcomes["error"][outcomes["flags"] & (UNDERFLOW | OVERFLOW) != 0] = 0
    return outcomes


@pytest.mark.parametrize("build", [["gcc"], ["clang"], ["gcc", "-O0", "-DNOLIBM_NO_FMA"]], ids=" ".join)
def test_like_glibc_in_every_direction(build):
    library, version = platform.libc_ver()
    if library != "glibc" or not (2, 35) <= tuple(map(int, version.split(".")[:2])) < (2, 43):
        pytest.skip("this needs glibc 2.35 to 2.42")
    functions = EXACT if EVERYTHING or build == ["gcc"] else ("fma", "sqrt", "rint", "fdim", "modf")
    for name in choose_names(list(functions), None):
        # glibc's remainderf gives a zero the wrong sign when rounding downward.
        columns, modes = arguments(name), DIRECTIONS[:1] * 4 if name == "remainderf" else DIRECTIONS
        got, wanted = (
            ours(functions, *build).call(name, *columns, modes=DIRECTIONS),
            driver(EXACT, None).call(name, *columns, modes=modes),
        )
        for k in range(4):
            assert_alike(f"{name} in direction {k}", columns, comparable(name, got[k]), comparable(name, wanted[k]))


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"] if EVERYTHING else ["gcc"])
def test_flush_to_zero_changes_nothing(compiler):
    for name in choose_names([function for function in EXACT if function != "nexttoward"], None):
        kept, flushed = ours(EXACT, compiler).call(name, *arguments(name), modes=[(1, False), (1, True)])
        assert_alike(name, arguments(name), flushed, kept)


@pytest.mark.parametrize("arch", ["aarch64", "riscv64"])
@pytest.mark.parametrize("kind", ["gcc", "clang"] if EVERYTHING else ["clang"])
def test_other_processors_give_the_same(arch, kind):
    """Apart from FP_ILOGB0 and FP_ILOGBNAN, which are their own."""
    compiler = cross_compiler(arch, kind)
    functions = (
        tuple(x for x in EXACT if x not in ("ilogb", "llogb"))
        if EVERYTHING
        else ("fma", "sqrt", "lrint", "nearbyint", "nexttoward")
    )
    caller = driver(functions, compiled(emitted(functions), *compiler, "-O2", *WARNINGS), "", compiler).under(
        f"qemu-{arch}"
    )
    for name in choose_names(list(functions), None):
        modes = [*DIRECTIONS, (0, True)]
        there, here = (each.call(name, *arguments(name), modes=modes).copy() for each in (caller, ours()))
        if name.startswith("nexttoward"):  # the driver's own sum is rounded to another long double
            there, here = (outcomes["y"][:1, ~np.isnan(arguments(name)[1])] for outcomes in (there, here))
        for got, wanted in zip(there, here, strict=True):
            assert_alike(name, arguments(name), got, wanted)


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64])
def test_errno_where_glibc_sets_none(fmt):
    f, big, caller = ("f" if fmt is FLOAT32 else ""), fmt.largest, ours()
    for name, row, error in [
        *(
            ("fma", (big, 2, 0), ERANGE),
            ("fma", (math.inf, 0, 1), EDOM),
            ("fma", (big, 2, -big), 0),
            ("logb", (0,), ERANGE),
        ),
        *(
            ("remquo", (1, 0), EDOM),
            ("lround", (big,), EDOM),
            ("lrint", (math.nan,), EDOM),
            ("fdim", (big, -big), ERANGE),
        ),
    ]:
        assert caller.call(name + f, *np.array(row, fmt.dtype)[:, None])["error"] == error, name
    x, n = np.array([1, 1, 3], fmt.dtype), np.array([5000, -5000, fmt.emin - 5])
    assert caller.call("ldexp" + f, x, n)["error"].tolist() == [[ERANGE, ERANGE, 0]]


def true_power(function, x, n):
    """In the active context."""
    if function == "rootn":
        return gmpy2.rootn(x, n) if n > 0 else gmpy2.nan() if n == 0 else _reciprocal_root(x, -n)
    with gmpy2.context(precision=2200):
        base = 1 + x if function == "compoundn" else x
    if function == "compoundn" and base < 0:
        return gmpy2.nan()
    return base ** gmpy2.mpfr(n, 64)


def _reciprocal_root(x, n):
    with gmpy2.context(precision=400):
        root = gmpy2.rootn(x, n)
    return 1 / root


@pytest.mark.parametrize("name", choose_names(["compoundn", "pown", "rootn"], None) if EVERYTHING else ["compoundn"])
@pytest.mark.parametrize("direction", range(4))
def test_powers_by_integers(name, direction):
    (function, fmt), random = exports()[name], np.random.default_rng(0)
    (x,) = pinned_inputs(fmt, 1, COUNT)
    n = (random.choice([-1, 1], len(x)) * 2 ** random.choice([3, 3, 12, 62.9], len(x)) ** random.random(len(x))).astype(
        np.int64
    )
    near = np.expm1(random.uniform(-1.1, 1.1, len(x)) * np.minimum(fmt.emax * 0.7 / abs(n), 2)) + (function == "pown")
    ends = [0, 1, -1, 2, -2, 3, 16, 34, -150, -1075, 2**53 + 1, 2**63 - 1, -(2**63)]
    large = [64, 2.0 ** (fmt.emax - 6), (2**27 - 1) * 2.0 ** (fmt.emax // 3)]  # their powers are floats or midpoints
    few = np.concatenate([x[-22:], np.array([2.0**-fmt.precision, 3 * 2.0**-fmt.precision, *large], fmt.dtype)])
    x, n = (
        np.concatenate([x, near.astype(fmt.dtype), np.repeat(few, len(ends))]),
        np.concatenate([n, n, ends * len(few)]),
    )
    x, n = x[~signals(x)], n[~signals(x)]
    functions = ("compoundn", "pown", "powr", "rootn") if EVERYTHING else (name,)
    caller = driver(functions, compiled(emitted(functions), "gcc", "-O2" if EVERYTHING else "-O0", *WARNINGS))
    values, flags = [], []
    for base, count in zip(x.tolist(), n.tolist(), strict=True):
        with gmpy2.context(gmpy2.ieee(fmt.bits), round=ROUNDINGS[direction]) as context:
            values.append(float(true_power(function, gmpy2.mpfr(base), count)))
        invalid = math.isnan(values[-1]) and (not math.isnan(base) or (function, count) == ("rootn", 0))
        flags.append(INVALID * invalid + DIVIDE * context.divzero + OVERFLOW * context.overflow)
    wanted = np.array(values, fmt.dtype)
    for got in caller.call(name, x, n, modes=[(direction, False), (direction, True)]):
        wrong = differences(got["y"].astype(fmt.unsigned.dtype).view(fmt.dtype), wanted)
        assert_alike(name, [x, n], got["y"], np.where(wrong, bits(wanted), got["y"]))
        assert_alike(f"flags of {name}", [x, n], got["flags"] & ~(UNDERFLOW | INEXACT), np.array(flags))


def test_powr_logp1_and_lgamma_r():
    functions = ("powrf", "powf", "logp1f", "log1pf", "lgammaf_r", "lgammaf")
    caller = driver(functions, compiled(emitted(functions, 1), "gcc", *WARNINGS))
    x, y = pinned_inputs(FLOAT32, 2, COUNT)
    for name, same in (("logp1f", "log1pf"), ("lgammaf_r", "lgammaf")):
        assert_alike(name, [x], caller.call(name, x)[0], caller.call(same, x)[0])
    (got,), (wanted,) = caller.call("powrf", x, y), caller.call("powf", abs(x), y)
    invalid = (x < 0) | ((y == 0) & ((x == 0) | np.isinf(x))) | ((x == 1) & np.isinf(y))
    is_nan = invalid | np.isnan(x) | np.isnan(y)
    assert_alike("powrf", [x[~is_nan], y[~is_nan]], got[~is_nan], wanted[~is_nan])
    assert np.isnan(got["y"][is_nan].astype("u4").view("f4")).all()
    assert_alike("powrf", [x, y], got["error"] == EDOM, invalid)
