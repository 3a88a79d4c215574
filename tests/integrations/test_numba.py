import re

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.native.processors import choose_machine
from nolibm._math.functions import FUNCTIONS

numba = pytest.importorskip("numba")

from nolibm.numba import inline, simd  # noqa: E402


def loop_of(function, **options):
    @numba.njit(**options)
    def loop(x, y):
        for i in range(x.size):
            y[i] = function(x[i])
        return y

    return loop


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("fastmath", [False, True])
def test_a_plain_call_is_inlined_with_the_same_bits(dtype, fastmath):
    x, loop = mixed(dtype, 5000), loop_of(nolibm.sin, fastmath=fastmath)
    assert_same_bits(loop(x, np.empty_like(x)), nolibm.sin(x))
    assert not re.search(r"call .*@\"?(nolibm|sin|llvm\.sin)", loop.inspect_llvm(loop.signatures[0]))


@pytest.mark.parametrize(("name", "dtype"), [("sin", "float32"), ("exp", "float64"), ("log", "float32")])
def test_the_simd_form_vectorises_with_the_same_bits(name, dtype):
    function, x = getattr(nolibm, name), mixed(dtype, 5003)
    loop = loop_of(simd(function))
    assert_same_bits(loop(x, np.empty_like(x)), function(x))
    assert re.search(r"call <\d+ x (float|double)> @nolibm\.simd", loop.inspect_llvm(loop.signatures[0]))


def test_every_function_at_once():
    """The special functions are long, so two stand for them."""
    chosen = {name: f for name, f in FUNCTIONS.items() if not f.special or name in ("digamma", "gammainc")}
    operands = {name: ", ".join("3" if x.type else "v" for x in f.inputs) for name, f in chosen.items()}
    calls = ", ".join(f"nolibm.{name}({listed})" for name, listed in operands.items())
    everything = eval(f"lambda v: ({calls})")
    compiled = numba.njit(everything)
    for v in mixed("float64", 40):
        assert_same_bits(np.hstack(compiled(v)), np.hstack(everything(v)))  # Numba returns Python's int for an int32


@pytest.mark.parametrize("form", [inline, simd])
def test_options(form):
    function, x = form(nolibm.sin, ulp=3.5, ops="minimal"), mixed("float32")
    expected = nolibm.sin(x, ulp=3.5, ops="minimal")
    assert_same_bits(loop_of(function)(x, np.empty_like(x)), expected)
    assert_same_bits(function(x), expected)


def test_fused_functions_where_and_arrays():
    fused = nolibm.fuse(lambda a, keep: (nolibm.where(keep, nolibm.exp2(a), a), a < 1))
    quick, x = simd(fused), mixed("float32")

    def mix(x):
        return fused(x[2], True), quick(x[2], False), nolibm.where(x[0] > 0, x[0], x[2]), nolibm.atan2(x[::2], x[0])

    results, expected = numba.njit(mix)(x), mix(x)
    assert results[:3] == expected[:3]
    assert_same_bits(results[3], expected[3])


def test_a_graph():
    graph, x = nolibm.graph("log2", "float32", ulp=3.5), mixed("float32")
    assert_same_bits(loop_of(graph)(x, np.empty_like(x)), nolibm.log2(x, ulp=3.5))


def test_wrong_calls():
    for body, message in [
        (lambda: nolibm.sin(1j), "real numbers"),
        (lambda: nolibm.sin(1.0, ulp=3.5), r"nolibm\.numba\.inline"),
        (lambda: nolibm.sin(np.int8(1)), "float16, which Numba lacks"),
        (lambda: nolibm.sin(np.ones(2), np.ones(2)), "takes 1 operand"),
    ]:
        with pytest.raises(numba.TypingError, match=message):
            numba.njit(body)()
    with pytest.raises(TypeError, match="one of nolibm's functions"):
        simd(np.sin)


def test_numba_finds_nolibm_by_itself_and_can_cache_it(tmp_path):
    source = "import numba, nolibm\n@numba.njit(cache=True)\ndef f(v):\n    return nolibm.sin(v)\n"
    (tmp_path / "cached.py").write_text(source)
    code = "import sys; sys.path.append(sys.argv[1]); from cached import f; print(f(1e22), len(f.stats.cache_hits))"
    assert [run_python(code, tmp_path).split() for _ in range(2)] == [["-0.8522008497671888", hits] for hits in "01"]


def test_a_cached_function_takes_a_fused_one_and_notices_when_it_changes(tmp_path):
    (tmp_path / "cached.py").write_text("import numba\n@numba.njit(cache=True)\ndef f(g, v):\n    return g(v)\n")
    code = """
        import sys, nolibm
        sys.path.append(sys.argv[1])
        from cached import f
        k = float(sys.argv[2])
        functions = nolibm.fuse(lambda a: k * nolibm.exp2(a)), nolibm.graph("exp2", "f64")
        print(*(f(g, 3.0) for g in functions), len(f.stats.cache_hits))
    """
    printed = [run_python(code, tmp_path, k).split() for k in (2, 2, 3)]
    assert printed == [["16.0", "8.0", "0"], ["16.0", "8.0", "2"], ["24.0", "8.0", "1"]]


@pytest.mark.skipif(host().arch != "x86_64", reason="needs Numba's x86 code generator")
@pytest.mark.parametrize("cpu", ["sapphirerapids", "icelake-server", "znver4"])
def test_the_simd_form_vectorises_for_avx512(cpu):
    """Compiled, not run."""
    code = """
        import numba, nolibm, nolibm.numba
        sin = nolibm.numba.simd(nolibm.sin)

        @numba.njit(["void(f4[::1], f4[::1])", "void(f8[::1], f8[::1])"])
        def loop(x, y):
            for i in range(x.size):
                y[i] = sin(x[i])

        print(*loop.inspect_llvm().values())
    """
    features = ",".join(f"+{name}" for name in choose_machine("x86-64", cpu).features)
    text = run_python(code, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features)
    assert set(re.findall(r"call <\d+ x (float|double)> @nolibm\.simd", text)) == {"float", "double"}
