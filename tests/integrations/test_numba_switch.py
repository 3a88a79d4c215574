import math
import re
import warnings

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nolibm
import nolibm.numpy

numba = pytest.importorskip("numba")

from nolibm._frontends.numba import internals  # noqa: E402
from nolibm._frontends.numba.functions import TAKEN  # noqa: E402
from nolibm.numba import install, uninstall  # noqa: E402


@pytest.fixture(autouse=True)
def switch():
    install()
    yield
    uninstall()


def loop_of(formula, **options):
    namespace = {"math": math, "np": np, "prange": numba.prange}
    exec(f"def loop(a, b, z):\n for i in prange(a.size):\n  x, y = a[i], b[i]\n  z[i] = {formula}", namespace)
    return numba.njit(**options)(namespace["loop"])


def run(loop, x, y=None):
    loop(x, x if y is None else y, z := np.empty_like(x))
    return z


def is_vectorised(compiled):
    """The call must lie in Numba's code, and not only in one of our narrower variants."""
    bodies = re.findall(r"(?ms)^define [^\n]*@_ZN.*?^}", compiled.inspect_llvm(compiled.signatures[0]))
    return any(re.search(r"call <\d+ x (float|double)> @nolibm\.simd", body) for body in bodies)


def power(x, y):
    with nolibm.numpy.install(), np.errstate(all="ignore"):
        return np.power(x, y)


@pytest.mark.parametrize(("dtype", "fastmath"), [("float32", True), ("float64", False)])
@pytest.mark.parametrize("name", ["sin", "exp", "log", "pow", "tanh"])
def test_unedited_loops_vectorise_with_our_bits(name, dtype, fastmath):
    loop = loop_of("x ** y" if name == "pow" else f"math.{name}(x)", fastmath=fastmath)
    width = 8 * np.dtype(dtype).itemsize

    @settings(max_examples=15)
    @given(arrays(dtype, (2, 150), elements=st.floats(width=width) | st.floats(-8, 8, width=width)))
    def check(drawn):
        x, y = (np.concatenate([mixed(dtype, seed=k), drawn[k]]) for k in (0, 1))
        assert_same_bits(run(loop, x, y), power(x, y) if name == "pow" else getattr(nolibm, name)(x))

    check()
    assert is_vectorised(loop)


def test_every_function_is_taken_over():
    names = [name for name in TAKEN if name != "pow"]
    spellings = {"tgamma": "math.gamma(x)", "cbrt": "np.cbrt(x)", "exp2": "np.exp2(x)"}
    spellings |= {name: f"np.{name}(x, y)" for name in ("atan2", "hypot", "logaddexp")}
    compiled = numba.njit(eval(f"lambda x, y: ({', '.join(spellings.get(n, f'math.{n}(x)') for n in names)})"))
    x, y = mixed("float64", 500), mixed("float64", 500, 1)
    for name, results in zip(names, np.array([compiled(*pair) for pair in zip(x, y, strict=True)]).T, strict=True):
        assert_same_bits(results, getattr(nolibm, name)(*((x, y) if "y)" in spellings.get(name, "") else (x,))))


def test_array_expressions_ufuncs_and_threads():
    x = mixed("float64")
    expression = numba.njit(lambda a: -np.tanh(a))
    assert_same_bits(expression(x), -nolibm.tanh(x))
    assert is_vectorised(expression)
    assert_same_bits(numba.vectorize(["f8(f8)"])(lambda v: math.tanh(v))(x), nolibm.tanh(x))
    assert_same_bits(run(loop_of("math.tanh(x)", parallel=True), x), nolibm.tanh(x))


@pytest.mark.parametrize("exponent", [2.0, 0.5, -1.0, 1.5])
def test_a_constant_exponent_gives_the_bits_of_a_varying_one(exponent):
    x = mixed("float64")
    y = np.full_like(x, exponent)
    assert_same_bits(run(loop_of(f"x ** {exponent}"), x), power(x, y))
    assert_same_bits(run(loop_of("x ** y"), x, y), power(x, y))


def test_integers_and_constants():
    compiled = numba.njit(lambda n, v: (math.tanh(n), v**3, math.log(2 * math.pi)))
    assert compiled(1, 1.1) == (nolibm.tanh(1.0), 1.1 * (1.1 * 1.1), nolibm.log(2 * math.pi))
    assert "nolibm.inline" not in compiled.inspect_llvm(compiled.signatures[0])


def test_a_ufunc_signals_what_the_c_library_would():
    exp, log = (numba.vectorize(["f8(f8)"])(f) for f in (lambda v: math.exp(v), lambda v: math.log(v)))
    with warnings.catch_warnings(action="error"):
        exp(np.repeat([-np.inf, np.inf, np.nan, -1e300], 64))
    for ufunc, value, message in ((exp, 1e6, "overflow"), (log, 0.0, "divide"), (log, -1.0, "invalid")):
        with pytest.warns(RuntimeWarning, match=message):
            ufunc(np.full(100, value))


def test_a_call_under_a_condition_vectorises():
    x, loop = mixed("float64"), loop_of("math.log(x) if x > 0 else 0.0")
    assert_same_bits(run(loop, x), np.where(x > 0, nolibm.log(x), 0))
    assert is_vectorised(loop)


def test_a_new_function_reuses_nothing_from_another_setting():
    uninstall()
    helper = numba.njit("f8(f8)")(lambda v: math.tanh(v))
    overloaded = numba.extending.register_jitable(lambda v: math.tanh(v))
    ufunc = numba.vectorize(["f8(f8)"])(lambda v: math.tanh(v))

    def kernels():
        caller = numba.njit("f8(f8)")(lambda v: helper(v) + overloaded(v) + ufunc(v) + math.hypot(v, 3.0))
        text = caller.inspect_llvm(caller.signatures[0])
        stock = set(re.findall(r"call double @(tanh|hypot)\(", text))
        return stock, len(set(re.findall(r"call double @(nolibm\.simd\.\w+)", text)))

    assert kernels() == ({"tanh", "hypot"}, 0)
    with install():
        assert kernels() == (set(), 2)
        with install(exclude="tanh"):
            assert kernels() == ({"tanh"}, 1)
    assert kernels() == ({"tanh", "hypot"}, 0)


def test_a_generator_is_compiled_again_too():
    @numba.njit
    def generator(v):
        yield math.tanh(v)

    for ulp in (1, 3.5):
        with install(ulp=ulp):
            caller, x = numba.njit(lambda v: next(generator(v))), np.linspace(-3, 3, 200)
            assert_same_bits([caller(v) for v in x], nolibm.tanh(x, ulp=ulp))


def test_the_cache_on_disk_keeps_settings_apart(tmp_path):
    (tmp_path / "cached.py").write_text(
        "import math, numba\ndef plain(v):\n    return math.tanh(v)\ndef general(v, out):\n    out[0] = math.tanh(v)\n"
    )
    code = """
        import contextlib, sys, numba, numpy as np, nolibm, nolibm.numba
        sys.path.append(sys.argv[1])
        import cached
        x = np.linspace(-3, 3, 500)
        for ulp in sys.argv[2:]:
            lazy = numba.njit(cache=True)(cached.plain)  # decorated under another setting than it is called
            with contextlib.nullcontext() if ulp == "stock" else nolibm.numba.install(ulp=float(ulp)):
                y = [lazy(v) for v in x]
                z = numba.guvectorize(["f8, f8[:]"], "()->()", cache=True)(cached.general)(x)
            right = [cached.plain(v) for v in x] if ulp == "stock" else nolibm.tanh(x, ulp=float(ulp))
            print(np.array_equal(y, right) and np.array_equal(z, right), len(lazy.stats.cache_hits))
    """
    assert run_python(code, tmp_path, "1", "stock").split() == ["True", "0"] * 2
    assert run_python(code, tmp_path, "stock", "3.5", "1").split() == ["True", "1", "True", "0", "True", "1"]


def test_bad_requests_change_nothing():
    with pytest.raises(ValueError, match="cannot exclude 'sqrt'"):
        install(exclude=["sqrt"])
    before = numba.core.caching.Cache.flush
    with pytest.raises(RuntimeError, match=r"has no numba\.core\.caching\.Cache\.absent"):
        internals.extend({"core.caching:Cache.flush": print, "core.caching:Cache.absent": print})
    assert numba.core.caching.Cache.flush is before


def test_complex_functions_and_variates_follow_the_switch():
    """Numba takes a complex exponential as exp(x) (cos y + i sin y), and an exponential variate as -log(1 - u)."""
    x, y = np.random.default_rng(0).uniform(-9, 9, (2, 500))
    found = numba.njit(lambda z: np.exp(z))(x + 1j * y)
    assert_same_bits((found.real, found.imag), (nolibm.exp(x) * nolibm.cos(y), nolibm.exp(x) * nolibm.sin(y)))
    variates = numba.njit(lambda: (np.random.seed(1), np.random.exponential(1.0, 500))[1])()
    assert_same_bits(variates, -nolibm.log(1 - np.random.RandomState(1).random(500)))


@pytest.mark.filterwarnings("ignore:.*pycc")
def test_pycc_refuses_rather_than_write_a_module_that_cannot_be_imported(tmp_path):
    pytest.importorskip("setuptools")
    from numba.pycc import CC

    module, callee = CC("ahead_of_time"), numba.njit(lambda v: math.exp(v))
    module.output_dir, module.use_nrt = str(tmp_path), False
    module.export("f", "f8(f8)")(lambda v: callee(v))
    with pytest.raises(ValueError, match="pycc cannot carry"):
        module.compile()
    assert not list(tmp_path.iterdir())
