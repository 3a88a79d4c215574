import threading

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
import nolibm.numpy
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS
from nolibm._frontends.numpy import switch

X = np.linspace(0, 9, 5000, dtype="f4")
SLOTS = [slot for slot in switch.slots() if slot.fmt.name == "float32" or slot.function.name in ("sin", "pow")]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 3.0, 1e4, -1e4, np.inf, -np.inf, np.nan]


@pytest.fixture(autouse=True)
def _uninstalled():
    yield
    nolibm.numpy.uninstall()


def flags_of(ufunc, *operands):
    seen = set()
    with np.errstate(all="call", under="ignore", call=lambda kind, _: seen.add(kind)):
        ufunc(*operands)
    return seen


@pytest.mark.parametrize("slot", SLOTS, ids=lambda slot: f"{slot.ufunc.__name__}-{slot.fmt}")
def test_our_bits_and_the_standards_exceptions(slot):
    ufunc, dtype = slot.ufunc, slot.fmt.dtype
    operands = [mixed(dtype, 5000, seed) for seed in range(ufunc.nin)]
    expected = getattr(nolibm, slot.function.name)(*operands)
    nolibm.numpy.install()
    with np.errstate(all="ignore"):
        assert_same_bits(ufunc(*operands), expected)
        assert_same_bits(ufunc(*(x[::-3] for x in operands)), expected[::-3])
    for point in np.stack(np.meshgrid(*[np.array(SPECIAL, dtype)] * ufunc.nin), -1).reshape(-1, ufunc.nin):
        with np.errstate(all="ignore"):
            y = ufunc(*point[:, None])
        pole = point[0] == 0 or (abs(point[0]) == 1 and ufunc in (np.log1p, np.arctanh))
        wanted = {"invalid value"} if np.isnan(y) and not np.isnan(point).any() else set()
        if np.isinf(y) and np.isfinite(point).all():
            wanted = {"divide by zero" if pole else "overflow"}
        assert flags_of(ufunc, *point[:, None]) == wanted, point


def test_warnings_and_errstate():
    nolibm.numpy.install()
    x = np.ones(10_000)
    x[9001] = -1
    with pytest.warns(RuntimeWarning, match="invalid value encountered in log"):
        np.log(x)
    for function, value, kind in [(np.log, 0, "divide"), (np.exp, 1e3, "over"), (np.exp, -1e3, "under")]:
        with np.errstate(all="raise"), pytest.raises(FloatingPointError, match=kind):
            function([value])
    with np.errstate(all="raise"):  # the kernels' own steps overflow and underflow here
        np.sin([1e-300, 1e300, np.nan]), np.tanh([1e300, 1e-300]), np.log(x, where=x > 0, out=x)


@settings(max_examples=20)
@given(x=st.lists(st.floats(-9, 9), min_size=1, max_size=40))
def test_reduce_accumulate_and_at(x):
    running = [x[0]]
    for value in x[1:]:
        running.append(nolibm.logaddexp(running[-1], value))
    with nolibm.numpy.install():
        assert_same_bits(np.logaddexp.accumulate(x), np.array(running))
        assert np.logaddexp.reduce(x) == running[-1]
        first = np.array(x[:1])
        np.logaddexp.at(first, np.zeros(len(x) - 1, int), x[1:])
        assert first[0] == running[-1]


def test_the_power_operator_keeps_numpys_exact_cases():
    x = mixed("f8")
    with np.errstate(all="ignore"):
        before = x**2, x**0.5, x**-1
        with nolibm.numpy.install():
            assert_same_bits((x**2, x**0.5, x**-1, x**1.7), (*before, nolibm.pow(x, 1.7)))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_power_has_one_value_in_every_layout(dtype):
    x, exponents = mixed(dtype, 60_000).reshape(-1, 6), np.array([0.5, -1, 2, 0, 1, 1.7], dtype)
    right = correctly_rounded("pow", FORMATS[x.dtype.name], x[:500, :5].ravel(), np.resize(exponents[:5], 2500))
    with nolibm.numpy.install(), np.errstate(all="ignore"):
        y = x**exponents
        assert_same_bits((y[:500, :5].ravel(), y[:, 5]), (right, nolibm.pow(x[:, 5], exponents[5])))
        assert_same_bits(np.asfortranarray(x) ** exponents, y)
        for k, exponent in enumerate(exponents):
            assert_same_bits(np.power(x[:, k], exponent.item()), y[:, k])
    with nolibm.numpy.install():
        assert flags_of(np.power, np.zeros(9, dtype), -1) == {"divide by zero"}
        assert flags_of(np.power, -np.ones(9, dtype), 0.5) == {"invalid value"}


def test_switching():
    own, tight, loose = np.sin(X), nolibm.sin(X), nolibm.sin(X, ulp=3.5)
    assert not np.array_equal(tight, loose)
    with nolibm.numpy.install():
        with nolibm.numpy.install(ulp=3.5):
            assert_same_bits(np.sin(X), loose)
        assert_same_bits(np.sin(X), tight)
    assert_same_bits(np.sin(X), own)
    nolibm.numpy.install(ulp=0.5)
    assert_same_bits(np.logaddexp(X, -X), nolibm.logaddexp(X, -X, ulp=0.5))
    assert_same_bits(np.sin(X), nolibm.sin(X, ulp=0.5))
    assert_same_bits(np.tanh(X), nolibm.tanh(X, ulp=0.5))
    nolibm.numpy.uninstall()
    assert_same_bits(np.sin(X), own)
    with pytest.raises(ValueError, match="ulp"):
        nolibm.numpy.install(ulp=0.1)


def test_switching_beside_running_threads():
    either, stop, wrong = (np.cosh(X), nolibm.cosh(X), nolibm.cosh(X, ulp=3.5)), threading.Event(), []

    def work():
        while not stop.is_set():
            y = np.cosh(X)
            wrong.extend([y] * (not any(np.array_equal(y, known) for known in either)))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        for ulp in (1, 3.5) * 20:
            with nolibm.numpy.install(ulp=ulp):
                np.cosh(X)
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert not wrong


def test_a_numpy_that_ignores_the_new_loop_is_an_error(monkeypatch):
    monkeypatch.setattr(switch, "_originals", {})
    monkeypatch.setattr(switch.Loop, "replace", lambda self, address: 1)
    with pytest.raises(RuntimeError, match="nothing was installed"):
        nolibm.numpy.install()


def test_kernels_compile_on_first_use_and_serve_an_earlier_exit_handler():
    code = """
        import atexit, numpy as np, nolibm
        from nolibm._frontends.numpy import switch
        compiled, compile = [], switch.flagged_loop
        switch.flagged_loop = lambda graph, *rest: compiled.append(graph.function) or compile(graph, *rest)
        x = np.linspace(0, 9, 5000)
        atexit.register(lambda: print(np.array_equal(np.tan(x), nolibm.tan(x)), *compiled))
        nolibm.numpy.install()
        with np.errstate(all="raise"):
            np.exp([1.0]), np.exp(2.0)
    """
    assert run_python(code, NOLIBM_CACHE="0").split() == ["True", "exp", "tan"]


def test_a_first_call_raises_and_then_never_enters_python():
    """Integers reach the loop in many buffers, of which only the first has the pole."""
    code = """
        import sys, numpy as np, nolibm
        nolibm.numpy.install()
        try:
            with np.errstate(all="raise"):
                np.log(np.arange(20000))
        except FloatingPointError as error:
            print(str(error).split()[0])
        x, entered = np.ones(2000), []
        sys.setprofile(lambda frame, event, _: entered.append(event == "call" and frame.f_code.co_name == "resolve"))
        np.exp(x, where=np.arange(2000) % 2 == 0, out=x), np.cos.at(x, np.arange(2000))
        sys.setprofile(None)
        print(sum(entered))
    """
    assert run_python(code).split() == ["divide", "2"]


@pytest.mark.parametrize(
    "call", ["np.log(n, out=out)", "np.log.at(x, n - 1)", "np.hypot.reduce(x)", "np.hypot.accumulate(x)"]
)
def test_an_interrupt_while_a_first_call_compiles_is_raised_and_an_error_writes_nothing(call):
    code = f"""
        import signal, numpy as np, nolibm
        from nolibm._frontends.numpy import switch
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
        nolibm.numpy.install()
        n = np.arange(1, 30_001)
        x, out, compile = n * 1.0, np.zeros(len(n)), switch.flagged_loop

        def fail(*arguments):
            raise MemoryError

        def interrupt(*arguments):
            switch.flagged_loop = compile
            signal.raise_signal(signal.SIGINT)

        for switch.flagged_loop in (fail, interrupt):
            try:
                {call}
            except BaseException as error:
                print(type(error).__name__, np.array_equal(out, nolibm.log(n)), out.any())
    """
    written = str("out" in call)
    printed = run_python(code, NOLIBM_CACHE="0")
    assert printed.split() == ["MemoryError", "False", "False", "KeyboardInterrupt", written, written]
