"""The graphs that every target runs, their inputs, and the comparison with the JIT.

By default every function is tried in one format. NOLIBM_TEST_SLOW=all tries every format and tier.
"""

import math
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
from selection import EVERYTHING

import nolibm
from nolibm._analysis.hashes.inputs import noise, pinned_inputs
from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, FORMATS, INT8, INT64, NARROW_FORMATS, TYPES, UINT32
from nolibm._core.ir import call, fma, lookup, loop, maximum, minimum, rare, rint, sqrt, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._frontends.emit import choose_target
from nolibm._frontends.emit.routines import name_routines
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.kernels import compile_graph

INTEGERS = [t for t in TYPES.values() if t.is_integer and (EVERYTHING or t.name not in ("uint8", "int16"))]
COUNT = 4099  # no multiple of any block


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, timeout=3000, **options)
    assert done.returncode == 0, done.stderr.decode()[:3000]
    return done


def integer_operations(a, b, flag):
    others = [type for type in TYPES.values() if type.is_integer and type.bits <= max(a.type.bits, 32)]
    return [
        *(a + b, a - b, a * b, -a, a & b, a | b, a ^ b, a << 3, a >> 3, a.idiv(7), minimum(a, b), maximum(a, b)),
        *(a < b, a <= 5, (a & 3) == (b & 3), (a < b) ^ flag, ~flag | (a < 9), where(flag, a, b), flag.cast(a.type)),
        *(a.cast(type) for type in others),
        *(a.cast(FLOAT32), a.bits >> 1, a.signed_bits >> 1, a.const(100) * 100 + a),
    ]


def float_operations(a, b, c):
    fmt, whole = a.type, a.type.signed
    small = where(abs(a) < 1024, a, 0)
    return [
        *(a + b, a - b, a * b, a * b + c, -a, abs(a), rint(a), minimum(a, b), maximum(a, b), a < b, a <= b, a == b),
        *(a != b, small.cast(whole), abs(small).cast(fmt.unsigned), where(abs(a) < 1024, a.cast(whole), 0)),
        *(a.cast(FLOAT32), (a < b).cast(fmt), a * fmt.smallest, a + math.inf, a.const(fmt.largest) * 2),
        *(lookup([k / 8 - 2 for k in range(length)], b.bits, fmt) for length in (2, 8, 256)),
        lookup([math.inf, -0.0, math.nan, fmt.smallest] * 2, c.signed_bits, fmt),
        lookup(range(-16, 16), c.bits, whole),
    ]


def fused_operations(a, b, c):
    product = a * b
    return [fma(a, b, c), fma(a, b, -product), fma(a, b, product * 2.0**-40), -fma(a, 1.5, c), sqrt(a), a / b]


def signalling_nans(a, b):
    """aarch64's own minimum and maximum treat them differently from quiet ones."""
    nan = (b.bits & 0xFFFF | a.type.overflow_bits + 1).bitcast(a.type)
    return [(nan > 2) | (a > 2), (nan < 3) & (a < 3), minimum(nan, 1), maximum(nan, -1), minimum(4, nan)]


def nested_rare_paths(x, unused):
    def repair():
        inner = rare(x < -4, x * 3, lambda: rare(x < -64, x + 1, lambda: x * x))
        return inner, inner.bits >> 4

    y, bits = rare(x < -1, (x + 2, x.bits), repair)
    return [rare(y > 100, y * 2, lambda: y - x * x), where(y != y, 0, bits), x, x.const(7, UINT32)]


def narrow_casts(x, *narrow):
    return [*(x.cast(fmt) for fmt in NARROW_FORMATS), *(y.cast(FLOAT32) for y in narrow), where(x < 0, narrow[0], 1)]


def calls_and_loops(x, n):
    """The callee has several results, a rare path and a table. The loop's lanes stop at different passes, or never."""

    def halves(a, k):
        small = rare(abs(a) > 2.0**100, a * 0.5, lambda: lookup([1, 2, 3, 4, 5, 6, 7, 8], k, FLOAT32))
        return small, abs(small) < 1, k + 1

    callee = trace("halves", halves, [FLOAT32, UINT32])

    def body(a, k, total, step):
        half, is_small, following = call(callee, a, k)
        (doubled,) = loop(3, lambda m: ((m & 4) == 0, m + m), [following])
        return is_small, half, following, total + step * (doubled & 7).cast(FLOAT32)

    first, _, _ = call(callee, x, n)
    state = loop(9, body, [first, n, x.const(0)], [x])
    return *state, rare(state[0] > 5, state[2], lambda: call(callee, state[2], n)[0])


def every_type_in_a_loop(x, n, small, flag):
    """The state has each kind of type, and two of its variables trade places. A result and an invariant go unused.

    The callee negates an FMA's exact zero, and bears the name of one of soft-float's subroutines.
    """
    negated = trace("shift_left", lambda y, keep: (where(keep, y, -y), y.bits), [FLOAT64, BOOL])

    def body(a, b, count, small, flag, step, unused):
        turned, _ = call(negated, fma(a, 1.5, -(b * 1.5)), flag)
        return (count & 7) == 3, b, where(a < b, a, turned), count * 3 + step, small * 3 + 1, flag ^ (small < 0)

    return loop(6, body, [x, where(flag, x, 1.0), n, small, flag], [n >> 33, x * 3])[:4]


@cache
def probes():
    """Between them they hold every operation on every type."""
    return [
        *(trace(f"on_{t}", integer_operations, [t, t, BOOL]) for t in INTEGERS),
        *(trace(f.__name__, f, [t] * 3) for f in (float_operations, fused_operations) for t in (FLOAT32, FLOAT64)),
        trace("signalling", signalling_nans, [FLOAT32, FLOAT32]),
        trace("carried", every_type_in_a_loop, [FLOAT64, INT64, INT8, BOOL]),
        trace("nested", nested_rare_paths, [FLOAT32, FLOAT32]),
        trace("structured", calls_and_loops, [FLOAT32, UINT32]),
        trace("narrow", narrow_casts, [FLOAT32, *NARROW_FORMATS]),
    ]


def functions(to, ops=None, share=1, **machine):
    """Functions in the target's default op set. With `share` 3 a third of them are tried, unless all are asked for."""
    target, _ = choose_target(to, **machine)
    formats = list(FORMATS.values())
    if EVERYTHING:
        requests = [(name, fmt, ulp) for name in FUNCTIONS for fmt in formats for ulp in (1, 0.5, 3.5)]
    else:
        rota = [*formats, *formats[4:] * 2]
        turn = sum(f"{to}{ops}{machine}".encode())  # so that the targets cover different ground
        names = [name for name, function in FUNCTIONS.items() if not function.special]
        requests = [(name, rota[(3 * k + turn) % len(rota)], 1) for k, name in enumerate(names)]
        requests = [("sin", formats[-1], 1), ("hypot", formats[-1], 0.5), *requests[turn % share :: share]]
        if share <= 3:  # one special function stands for them all, since they share their blocks
            requests.append(("k1", formats[-2], 1))
    graphs = {}
    for name, fmt, ulp in requests:
        try:
            graph = nolibm.graph(name, fmt, ulp=ulp, ops=ops or target.default_ops(fmt))
        except RequestError:
            if ulp != 0.5:
                raise
        else:
            graphs.setdefault(graph.digest, graph)
    return list(graphs.values())


def routines(to, ops=None, share=1, **machine):
    """The functions and the probes, under the names that `emit` gives them."""
    tried = probes()
    if share > 3 and not EVERYTHING:
        tried = [graph for graph in tried if not graph.function.startswith("on_")]
    graphs = [*functions(to, ops, share, **machine), *tried]
    return name_routines(graphs, "nolibm_")


def in_both_op_sets(to, share=25):
    """All probes, and functions in the target's default op set and in `standard`."""
    graphs = [*functions(to, share=share), *functions(to, "standard", 2 * share), *probes()]
    return name_routines(graphs, "nolibm_")


def batches(chosen, size=40):
    """`emit` takes only so many at once, and compilers are quicker on small files. Each is named anew."""
    graphs = [routine.graph for routine in chosen]
    return [name_routines(graphs[k : k + size], "nolibm_") for k in range(0, len(graphs), size)]


def emit_all(chosen, to, **options):
    return nolibm.emit([routine.graph for routine in chosen], to=to, **options)


@cache
def inputs(graph):
    types = graph.input_types
    if len(set(types)) == 1 and types[0].kind == "float" and len(types) < 3:
        columns = pinned_inputs(types[0], len(types), COUNT)
        return [np.append(column, column[-3:]) for column in columns]
    return [_column(type, position) for position, type in enumerate(types)]


def _column(type, position):
    words = noise(f"{type} {position}", COUNT)
    if type.kind == "float":
        pool = pinned_inputs(type, 1, 512)[0]
        return pool[words % len(pool)]
    return words % 2 == 0 if type is BOOL else (words >> (words % 3 * 30)).astype(type.dtype)


def blank_outputs(graph):
    size = len(inputs(graph)[0])
    return [np.full(size * type.dtype.itemsize, 0x5A, np.uint8).view(type.dtype) for type in graph.output_types]


@cache
def expected(graph):
    if not host().has_fma:  # there the JIT shares its spelling of fma with the targets
        return interpret(graph, *inputs(graph))
    results = compile_graph(graph)(*inputs(graph))
    return results if isinstance(results, tuple) else (results,)


def differences(got, wanted):
    """Where the bits differ, other than in which NaN they are."""
    unsigned = f"u{wanted.itemsize}"
    with np.errstate(invalid="ignore"):
        return (got.view(unsigned) != wanted.view(unsigned)) & ~((got != got) & (wanted != wanted))


def assert_same_bits(routine, outputs):
    for k, (got, wanted) in enumerate(zip(outputs, expected(routine.graph), strict=True)):
        wrong = np.flatnonzero(differences(got, wanted))
        assert not wrong.size, (
            f"{routine.name}, output {k}: {wrong.size} differ; at {wrong[0]}, "
            f"{[x[wrong[0]] for x in inputs(routine.graph)]} gives {got[wrong[0]]!r}, not {wanted[wrong[0]]!r}"
        )
