import ctypes
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from emit.cases import (
    assert_same_bits,
    differences,
    emit_all,
    expected,
    functions,
    inputs,
    probes,
    program,
    routines,
    run,
)
from emit.loaders import Guest, call, check_library, symbol
from selection import EVERYTHING

import nolibm
from nolibm._codegen.llvm.flat import link_flat
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.objects import imported_symbols
from nolibm._core.formats import FLOAT32, FLOAT64, INT8, INT32
from nolibm._core.ir import fma, sqrt, trace
from nolibm._frontends.emit.routines import name_routines
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.kernels import compile_graph

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the flags are for Linux")
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror"]
WITHOUT_INSTRUCTIONS = "#include <stdint.h>\n#undef __x86_64__\n"  # as on a processor that the C does not know
COMPILERS = ["gcc", "clang"]
NATIVE = "-march=native" if host().arch == "x86_64" else "-mcpu=native"


def build(folder, source, compiler, *flags):
    """A shared library that may have no undefined symbol."""
    (folder / "code.c").write_text(source)
    command = [program(compiler), *WARNINGS, *flags, "-shared", "-fPIC", "-nostdlib", "-Wl,-z,defs"]
    run(*command, folder / "code.c", "-o", folder / "code.so")
    return folder / "code.so"


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("flags", "ops", "share"),
    [
        ("-O0 -std=c99 -fstack-protector-strong", None, 3),
        (f"-O3 {NATIVE}", None, 2),  # the default flags would fuse products and sums here
        (f"-O2 {NATIVE} -fno-math-errno", "standard", 5),
        (f"-O0 {NATIVE}", "standard", 9),
        ("-Os -x c++ -std=c++11", "minimal", 9),
    ],
)
@pytest.mark.thinned
def test_c_gives_the_jits_bits(compiler, flags, ops, share, tmp_path):
    chosen = routines("c", ops, share)
    check_library(build(tmp_path, emit_all(chosen, "c"), compiler, *flags.split()), chosen)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_c_has_no_undefined_behaviour(compiler, tmp_path):
    """The sanitiser traps, so the library runs in a child."""
    chosen = routines("c", share=2 if compiler == "gcc" else 5)
    source = WITHOUT_INSTRUCTIONS + emit_all(chosen, "c")
    library = build(
        tmp_path, source, compiler, "-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"
    )
    script = "import pickle, sys; from emit.loaders import check_library; check_library(*pickle.load(sys.stdin.buffer))"
    run(sys.executable, "-c", script, input=pickle.dumps((library, chosen)), cwd=Path(__file__).parents[1])


def test_c_runs_on_aarch64(tmp_path):
    """C leaves signalling NaNs open, and clang turns `a < 1 ? a : 1` into fminnm, which passes them through."""
    guest = Guest("aarch64")
    chosen = [routine for routine in routines("c", share=9) if routine.graph.function != "signalling"]
    (tmp_path / "code.c").write_text(emit_all(chosen, "c"))
    flags = [
        "--target=aarch64-linux-gnu",
        "-ffreestanding",
        "-O2",
        "-fno-asynchronous-unwind-tables",
        "-fno-unwind-tables",
    ]
    run(program("clang"), *WARNINGS, *flags, "-c", "code.c", cwd=tmp_path)
    assert imported_symbols((tmp_path / "code.o").read_bytes()) == []
    image, offsets = link_flat((tmp_path / "code.o").read_bytes())
    start = guest.place(image)
    for routine in chosen:
        guest.call_array(start + offsets[routine.array_name], routine)
    guest.check(tmp_path)


@pytest.mark.parametrize(
    ("compiler", "remarks"), [("gcc", "-fopt-info-vec-optimized"), ("clang", "-Rpass=loop-vectorize")]
)
def test_the_array_loop_vectorises(compiler, remarks, tmp_path):
    if "avx2" not in host().features:
        pytest.skip("measured only for AVX2")
    source = nolibm.emit(functions("c", share=3), to="c")
    (tmp_path / "code.c").write_text(source)
    report = run(program(compiler), "-O2", "-march=haswell", remarks, "-S", "code.c", cwd=tmp_path).stderr.decode()
    vectorised = {int(line) for line in re.findall(r"code\.c:(\d+):.*(?:loop vectorized|vectorized loop)", report)}
    loops = {k: line for k, line in enumerate(source.splitlines(), 1) if "any |=" in line}
    assert loops
    assert [re.search(r"\w+_usual", line)[0] for k, line in loops.items() if k not in vectorised] == []


@pytest.mark.parametrize("compiler", COMPILERS)
def test_headers_combine_and_stay_exact_inside_a_caller_that_fuses(compiler, tmp_path):
    chosen = name_routines([nolibm.graph(name, "float64", ops="minimal") for name in ("sin", "exp2")], "my_")
    source = ""
    for routine in chosen:
        (tmp_path / f"{routine.name}.h").write_text(nolibm.emit(routine.graph, to="c", prefix="my", header_only=True))
        source += f'#include "{routine.name}.h"\n' * 2
        source += f"void call_{routine.name}(const double *x, double *y, size_t n) "
        source += f"{{ for (size_t i = 0; i < n; ++i) y[i] = {routine.name}(x[i]); }}\n"
    source += "double fused(double a, double b, double c) { return a * b + c; }\n"
    library = ctypes.CDLL(str(build(tmp_path, source, compiler, "-O3", NATIVE)))
    for routine in chosen:
        y = np.empty_like(x := inputs(routine.graph)[0])
        call(symbol(library, f"call_{routine.name}"), x, y, len(x))
        assert_same_bits(routine, [y])
        assert not hasattr(library, routine.name)
    if host().has_fma:  # the headers have left the caller's own options alone
        fused = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(symbol(library, "fused"))
        assert fused(1 + 2**-30, 1 - 2**-30, -1) == -(2**-60)


@pytest.mark.parametrize(
    ("compiler", "remarks"), [("gcc", "-fopt-info-vec-optimized"), ("clang", "-Rpass=loop-vectorize")]
)
def test_the_inline_form_vectorises_in_a_callers_loop_and_keeps_its_bits(compiler, remarks, tmp_path):
    if "avx2" not in host().features:
        pytest.skip("measured only for AVX2")
    few = [("sin", FLOAT32), ("exp2", FLOAT64), ("silu", FLOAT32)]
    every = [
        (name, fmt)
        for name, f in FUNCTIONS.items()
        for fmt in (FLOAT32, FLOAT64)
        if len(f.inputs) == len(f.outputs) == 1
    ]
    graphs = [nolibm.graph(*case, ops="standard without fma, sqrt") for case in (every if EVERYTHING else few)]
    chosen = name_routines(graphs, "nolibm_")
    (tmp_path / "code.h").write_text(emit_all(chosen, "c", header_only=True))
    lines = ['#include "code.h"']
    for routine in chosen:
        real = "float" if routine.graph.input_types[0] is FLOAT32 else "double"
        loop = f"for (size_t i = 0; i < n; ++i) y[i] = {routine.name}_inline(x[i]);"
        lines.append(f"void call_{routine.name}(const {real} *x, {real} *restrict y, size_t n) {{ {loop} }}")
    (tmp_path / "code.c").write_text("\n".join([*lines, ""]))
    flags = [*WARNINGS, "-O3", "-march=haswell", remarks, "-shared", "-fPIC"]
    report = run(program(compiler), *flags, "code.c", "-o", "code.so", cwd=tmp_path).stderr.decode()
    vectorised = {int(line) for line in re.findall(r"code\.c:(\d+):.*(?:loop vectorized|vectorized loop)", report)}
    assert [routine.name for k, routine in enumerate(chosen, 2) if k not in vectorised] == []
    for routine in chosen:
        y = np.empty_like(x := inputs(routine.graph)[0])
        call(symbol(ctypes.CDLL(str(tmp_path / "code.so")), f"call_{routine.name}"), x, y, len(x))
        assert_same_bits(routine, [y])


@pytest.mark.parametrize(
    ("compiler", "flag", "verdict"),
    [("gcc", "-ffp-contract=fast", 0), ("clang", "-ffp-contract=on", 0), ("clang", "-ffp-contract=fast", 1)],
)
def test_the_self_test_finds_contraction(compiler, flag, verdict, tmp_path):
    if not host().has_fma:
        pytest.skip("this processor has no FMA to contract to")
    formats = ["float32", "float64", "bfloat16"]
    source = nolibm.emit("exp2", formats, to="c")
    library = ctypes.CDLL(str(build(tmp_path, source, compiler, "-O1", NATIVE, flag, "-DNOLIBM_SELF_TEST")))
    assert [library[f"nolibm_exp2_{fmt}_self_test"]() for fmt in formats] == [verdict] * 3


def test_the_self_test_passes_on_conversions_that_are_out_of_range(tmp_path):
    graph = trace("cut", lambda x: [(x * 100).cast(INT8), x.cast(INT32)], [FLOAT32])
    library = ctypes.CDLL(str(build(tmp_path, nolibm.emit(graph, to="c"), "gcc", "-DNOLIBM_SELF_TEST")))
    assert library.nolibm_cut_float32_self_test() == 0


def test_the_self_test_finds_a_changed_constant(tmp_path):
    source = nolibm.emit(trace("scaled", lambda x: x * 1.375, [FLOAT64]), to="c").replace("1.375", "1.3750000000000002")
    assert ctypes.CDLL(str(build(tmp_path, source, "gcc", "-DNOLIBM_SELF_TEST"))).nolibm_scaled_float64_self_test() == 1


def test_arrays_may_be_in_place_and_of_any_length(tmp_path):
    graph = next(graph for graph in probes() if graph.function == "nested")
    graph = nolibm.Graph("first", graph.nodes, graph.outputs[:1])
    library = ctypes.CDLL(str(build(tmp_path, nolibm.emit(graph, to="c"), "gcc", "-O3", NATIVE)))
    (x, _), (wanted,) = inputs(graph), expected(graph)
    for count in (0, 1, 63, 64, 65, 200):
        y = x.copy()
        call(symbol(library, "nolibm_first_float32_array"), y, y, y, count)
        np.testing.assert_array_equal(y, np.concatenate([wanted[:count], x[count:]]))


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only", "-funsafe-math-optimizations"])
def test_fast_math_is_stopped(compiler, flag):
    source = nolibm.emit("exp2", "float32", to="c")
    done = subprocess.run(
        [program(compiler), "-O2", flag, "-S", "-o-", "-xc", "-"], input=source, capture_output=True, text=True
    )
    assert done.returncode
    assert "without fast-math" in done.stderr


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64])
def test_emulated_fma_and_sqrt_on_ties_cancellation_and_underflow(fmt, tmp_path):
    """Mantissas with long runs of equal bits make ties. The addend lies near the product, at any magnitude."""
    if not host().has_fma:
        pytest.skip("this processor has no FMA to compare with")
    random, count = np.random.default_rng(0), 1 << 18

    def draw(exponents):
        runs = [(1 << random.integers(fmt.precision, size=count)) for _ in range(3)]
        mantissa = (runs[0] - runs[1] + runs[2]) % (1 << fmt.mantissa_bits) / (1 << fmt.mantissa_bits)
        with np.errstate(over="ignore"):
            return np.ldexp(random.choice([-1, 1], count) * (1 + mantissa), exponents).astype(fmt.dtype)

    total = random.choice([fmt.emin - fmt.precision, fmt.emin, 0, fmt.emax], count) + random.integers(-4, 5, count)
    first = random.integers(fmt.emin - fmt.mantissa_bits, fmt.emax, count)
    gap = random.integers(-2 * fmt.precision - 9, 2 * fmt.precision + 9, count) >> random.choice([0, 6], count)
    operands = [draw(first), draw(total - first), draw(total + gap)]
    graph = trace("exact", lambda a, b, c: [fma(a, b, c), sqrt(a)], [fmt] * 3)
    library = ctypes.CDLL(str(build(tmp_path, WITHOUT_INSTRUCTIONS + nolibm.emit(graph, to="c"), "gcc", "-O2")))
    results = np.empty((2, count), fmt.dtype)
    call(symbol(library, f"nolibm_exact_{fmt}_array"), *operands, *results, count)
    assert not differences(results, np.array(compile_graph(graph)(*operands))).any()
