"""Each soft operation against the hardware's. NOLIBM_TEST_SLOW=all tries 10**8 operands for each."""

import ctypes
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from emit.cases import differences, program, run
from emit.loaders import call, symbol
from selection import EVERYTHING
from soft.operands import from_bits, operands, patterns, special_tuples

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, INT32, INT64, UINT32, UINT64
from nolibm._core.ir import fma, rint, sqrt, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.soft import operation
from nolibm._core.soft.quotients import reciprocal, reciprocal_root
from nolibm._runtime.kernels import compile_graph

BATCH, BATCHES = (10**6, 100) if EVERYTHING else (1 << 17, 1)
FORMATS = [FLOAT32, FLOAT64]
INTEGERS = [INT32, UINT32, INT64, UINT64]
WITHOUT_INSTRUCTIONS = "#include <stdint.h>\n#undef __x86_64__\n#undef __aarch64__\n"  # as on a Cortex-M0


def conversions(x):
    def whole(type):
        below, above = (-type.sign_bit, type.sign_bit) if type.kind == "int" else (-1, 2 * type.sign_bit)
        return where((x > below) & (x < above), x, 0).cast(type)

    return [x.cast(FLOAT64 if x.type is FLOAT32 else FLOAT32), rint(x), *map(whole, INTEGERS)]


def from_integers(x):
    return [n.cast(fmt) for n in (x.bits, x.signed_bits) for fmt in FORMATS]


# The body, and how many operands it takes.
OPERATIONS = {
    "add": (lambda a, b: [a + b, a - b], 2),
    "mul": (lambda a, b: [a * b, fma(a, b, -(a * b))], 2),
    "fma": (lambda a, b, c: [fma(a, b, c)], 3),
    "div": (lambda a, b: [a / b], 2),
    "sqrt": (lambda a: [sqrt(a)], 1),
    "compare": (lambda a, b: [a < b, a <= b, a == b, a != b, a < -b, a <= -b, a == -b], 2),
    "convert": (conversions, 1),
    "from_integer": (from_integers, 1),
}
ARITHMETIC = ["add", "mul", "fma", "div", "sqrt"]


@cache
def traced(op, fmt):
    body, arity = OPERATIONS[op]
    return trace(op, body, [fmt] * arity)


def batches(op, fmt):
    arity = OPERATIONS[op][1]
    yield special_tuples(fmt, arity)
    for seed in range(BATCHES):
        if op == "from_integer":
            rng = np.random.default_rng(seed)
            sizes = patterns(rng, fmt.bits, BATCH) >> rng.integers(0, fmt.bits, BATCH, np.uint64)
            yield [from_bits(fmt, np.where(rng.random(BATCH) < 0.3, -sizes, sizes))]
        else:
            yield operands(op, fmt, BATCH, seed)[:arity]


def results_of(kernel, arrays):
    results = kernel(*arrays)
    return results if isinstance(results, tuple) else (results,)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The emitted C, which has shortcuts: with this processor's wide product and leading zeros, and without."""
    folder = tmp_path_factory.mktemp("operations")
    source = nolibm.emit([traced(op, fmt) for op in OPERATIONS for fmt in FORMATS], to="c", soft_float=True)
    for name, opening in (("native", ""), ("portable", WITHOUT_INSTRUCTIONS)):
        (folder / f"{name}.c").write_text(opening + source)
        run(program("gcc"), "-O1", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so", cwd=folder)
    return {f"{name} C": ctypes.CDLL(str(folder / f"{name}.so")) for name in ("native", "portable")}


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize("op", OPERATIONS)
def test_an_operation_gives_the_hardwares_bits(op, fmt, libraries):
    if op in ("mul", "fma") and not host().has_fma:
        pytest.skip("this processor has no FMA to compare with")
    hardware, words = compile_graph(traced(op, fmt)), fmt.bits // 32
    plain = compile_graph(operation(op, fmt)) if op in ARITHMETIC else None
    for arrays in batches(op, fmt):
        wanted, found = results_of(hardware, arrays), {}
        for name, library in libraries.items():
            found[name] = [np.empty_like(y) for y in wanted]
            call(symbol(library, f"nolibm_{op}_{fmt}_array"), *arrays, *found[name], len(arrays[0]))
        if plain:
            columns = [x.view(np.uint32)[k::words].copy() for x in arrays for k in range(words)]
            found["the graph"] = [np.stack(results_of(plain, columns), 1).ravel().view(fmt.dtype)]
        for name, outputs in found.items():
            for k, got in enumerate(outputs):
                wrong = np.flatnonzero(differences(got, wanted[k]))
                assert not wrong.size, f"{name}, output {k}, at {[float(x[wrong[0]]).hex() for x in arrays]}"


EXACT = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "fma": lambda a, b, c: a * b + c,
    "div": lambda a, b: a / b,
}


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize("op", EXACT)
def test_the_operands_reach_every_kind_of_rounding(op, fmt):
    """A quotient is a tie only where it is subnormal, and a subnormal sum is exact."""
    seen = Counter()
    arrays = np.array(operands(op, fmt, 1 << 17, 0))
    with np.errstate(all="ignore"):
        sizes = abs(EXACT["mul" if op == "fma" else op](*arrays[:2]))
    tiny = np.flatnonzero((sizes > 0) & (sizes < 8 * fmt.smallest))[:300]
    huge = np.flatnonzero(np.isinf(sizes) & np.isfinite(arrays).all(axis=0))[:20]
    for row in arrays.T[[*range(1500), *tiny, *huge]].tolist():
        if np.isfinite(row).all() and all(row):
            exact = abs(EXACT[op](*map(Fraction, row)))
            near = fmt.round(exact)
            if near == np.inf:
                seen["overflow"] += 1
                continue
            other = 2 * exact - Fraction(near)
            kind = "exact" if near == exact else "tie" if fmt.round(other) == other else "inexact"
            seen["subnormal" if near < fmt.smallest_normal else "normal", kind, near > exact] += 1
    kinds = [("exact", False), *((kind, up) for kind in ("tie", "inexact") for up in (False, True))]
    wanted = {(size, *kind) for size in ("normal", "subnormal") for kind in kinds}
    impossible = {
        "div": lambda size, kind, _: (size, kind) == ("normal", "tie"),
        "add": lambda size, kind, _: size == "subnormal" and kind != "exact",
    }
    assert set(seen) == {"overflow"} | {each for each in wanted if op not in impossible or not impossible[op](*each)}


@pytest.mark.parametrize(
    ("estimate", "least", "scaled"),
    [(reciprocal, 15, lambda d: d / 2**31), (reciprocal_root, 14, lambda d: d**0.5 / 2**23)],
)
def test_every_estimate_is_low_but_close(estimate, least, scaled):
    leading = np.arange(1 << least, 1 << 16, dtype=np.uint32)
    (found,) = interpret(trace("estimate", estimate, [UINT32]), leading)
    ratio = found * scaled(leading + 1.0)
    assert 1 - 2**-13 <= ratio.min() <= ratio.max() <= 1


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize("op", ARITHMETIC)
def test_an_operation_has_only_words_and_bools(op, fmt):
    assert {node.type for node in operation(op, fmt).nodes} == {BOOL, INT32, UINT32}
