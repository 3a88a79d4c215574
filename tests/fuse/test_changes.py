"""A call gives what the plain function would give at that moment, and an unchanged function is not traced again."""

import itertools
import pickle
import random
import types

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._frontends.fuse import function as fused_functions
from nolibm._runtime import kernels

X = np.float32([1, 2, 3])

# What is defined, the body of `f(a)`, the change, and whether the watch can see all that the body reads.
CHANGES = [
    ("rate = 2.0", "rate * a", "rate = 5.0", True),
    ("rate = 2.0", "rate * a", "rate = np.float64(2)", True),
    ("zero = 0.0", "a * zero", "zero = -0.0", True),
    ("def h(x): return x * 2", "h(a)", "def h(x): return np.sqrt(x)", True),
    ("def h(x): return x * 2", "h(a)", "h.__code__ = (lambda x: x + 7).__code__", True),
    ("def h(x, k=2, *, m=1): return x * k + m", "h(a)", "h.__defaults__ = (3,)", True),
    ("def h(x, *, m=1): return x + m", "h(a)", "h.__kwdefaults__['m'] = 9", True),
    ("", "abs(a - 3)", "abs = np.square", True),
    ("p = {'k': 2.0}", "a * p['k']", "p['k'] = 3.0", True),
    ("p = {}", "a * p.get('k', 2)", "p['k'] = 3.0", True),
    ("c = [1.0, 2.0]", "sum(k * a for k in c)", "c.append(4.0)", True),
    ("c = np.float32([1, 2])", "np.polyval(c, a)", "c[0] = 7", True),
    ("s = types.SimpleNamespace(t=types.SimpleNamespace(k=2))", "a * s.t.k", "s.t.k = 3", True),
    ("m = types.ModuleType('m'); exec('k = 2\\ndef h(x): return x * k', vars(m))", "m.h(a)", "m.k = 3", True),
    ("class C: k = 2\no = C()", "a * o.k", "C.k = 3", True),
    ("class C: k = 2\no = C()", "a * o.k", "o.k = 3", True),
    ("class C:\n k = 2\n def __call__(s, x): return x * s.k\no = C()", "o(a)", "o.k = 3", True),
    ("class C:\n k = property(lambda s: s.j * 2)\no = C(); o.j = 1", "a * o.k", "o.j = 3", True),
    ("class C:\n def __init__(s): s.k = rate\nrate = 2", "a * C().k", "rate = 3", True),
    ("import dataclasses\nC = dataclasses.make_dataclass('C', 'k', slots=True); o = C(2)", "a * o.k", "o.k = 3", True),
    ("import collections\no = collections.namedtuple('C', 'k')([2])", "a * o.k[0]", "o.k[0] = 3", True),
    ("import enum\nclass E(enum.Enum): A = 2\ne = E.A; k = 1", "a * e.value * k", "k = 3", True),
    ("import functools\nk = [2]; h = functools.partial(lambda c, x: x * c[0], k)", "h(a)", "k[0] = 3", True),
    ("k = 2; g = nolibm.fuse(lambda x: x * k)", "g(a) + 1", "k = 3", True),
    ("import math\nk = 2", "a * math.exp(k) + np.asarray(a)", "k = 3", True),
    ("k = 2", "(a * k).sum() + a", "k = 3", True),
    ("s = types.SimpleNamespace(k=2); name = 'k'", "a * getattr(s, name)", "s.k = 3", False),
    ("s = types.SimpleNamespace(k=2)", "a * s.__dict__['k']", "s.k = 3", False),
    ("import collections\nd = collections.deque([2])", "a * d[0]", "d.appendleft(3)", False),
    ("q = np.poly1d([2.0])", "a * float(q(1))", "q[0] = 3", False),
    ("import functools\nk = 2; h = functools.cache(lambda: k)", "a * h()", "k = 3; h.cache_clear()", False),
    ("big = [1.0] * 5000", "a * big[-1]", "big[-1] = 3.0", False),
]


@pytest.fixture
def traces(monkeypatch):
    """The name of each function that is traced."""
    names, trace = [], fused_functions.Trace
    monkeypatch.setattr(fused_functions, "Trace", lambda name, *rest: names.append(name) or trace(name, *rest))
    return names


@pytest.mark.parametrize(("setup", "body", "change", "is_seen"), CHANGES, ids=[f"{c[1]}; {c[2]}" for c in CHANGES])
def test_a_change_is_followed(setup, body, change, is_seen, traces):
    scope = {"np": np, "nolibm": nolibm, "types": types, "__name__": "user"}
    exec(f"{setup}\ndef f(a): return {body}", scope)
    fused, before = nolibm.fuse(scope["f"]), scope["f"](X)
    for _ in range(2):  # the first call may import something, which counts as a change
        traces.clear()
        fused(X)
    traces.clear()
    assert_same_bits(fused(X), before)
    assert ("f" not in traces) == is_seen
    exec(change, scope)
    after = scope["f"](X)
    assert after.tobytes() != before.tobytes()
    assert_same_bits(fused(X), after)


def test_every_way_to_call_it_follows_a_change():
    pytest.importorskip("cloudpickle")
    k = 2.0
    fused = nolibm.fuse(lambda a: a * k)

    def results():
        yield from (fused(X), fused(X, threads=1), fused(a=X), fused(X, ops="minimal"), fused.graph("float32")(X))
        yield pickle.loads(pickle.dumps(fused))(X)

    for k in (2.0, 3.0, 4.0):
        assert_same_bits(tuple(results()), (k * X,) * 6)


def test_a_method_and_a_static_argument_are_followed():
    class Model:
        rate = 2.0

        def step(self, a, settings):
            return a * self.rate + settings.shift

    model, settings = Model(), type("Settings", (), {"shift": 1})
    fused = nolibm.fuse(model.step)
    for model.rate, settings.shift in ((2.0, 1), (3.0, 1), (3.0, 2)):
        assert_same_bits(fused(X, settings), model.step(X, settings))


@pytest.mark.parametrize("body", [lambda a, k: np.sin(k * a) + 1 / k, lambda a, k: (a * k).sum() - k], ids=["", "sum"])
def test_a_number_that_keeps_changing_compiles_no_more(body, monkeypatch):
    compiled, link = [], kernels.link
    monkeypatch.setattr(kernels, "link", lambda *x: compiled.append(x) or link(*x))
    monkeypatch.setenv("NOLIBM_CACHE", "0")
    fused = nolibm.fuse(lambda a: body(a, rate))
    with nolibm.numpy.install():
        for step in range(20):
            if step == 2:
                compiled.clear()
            rate = 0.375 + step
            assert_same_bits(fused(X), body(X, rate))
    assert not compiled


def test_a_function_with_a_memory_is_run_at_every_call():
    count, ticks = 0, itertools.count(1)

    def counted(a):
        nonlocal count
        count += 1
        return a * count

    for fused in (nolibm.fuse(counted), nolibm.fuse(lambda a: a * next(ticks))):
        assert [fused(1.0) for _ in range(4)] == [1, 2, 3, 4]


GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    "draw", [lambda: np.random.normal(), lambda: GENERATOR.random(), lambda: random.randint(0, 1)], ids=range(3)
)
def test_a_random_draw_is_refused(draw):
    fused = nolibm.fuse(lambda a, noisy: a + draw() if noisy else a)
    assert_same_bits(fused(X, False), X)
    with pytest.raises(TypeError, match="draws random numbers"):
        fused(X, True)


def test_a_dask_graph_keeps_the_values_of_its_call():
    da = pytest.importorskip("dask.array")
    fused, ones, lazy = nolibm.fuse(lambda a: a * k), da.ones(2), []
    for k in (2.0, 3.0, 4.0):  # noqa: B007
        lazy.append(fused(ones))
    misdeclared = fused(ones.map_blocks(lambda x: x.astype("f4"), dtype="f8"))
    assert misdeclared.compute()[0] == 4
    misdeclared = fused(ones.map_blocks(lambda x: x.astype("f2"), dtype="f8"))
    k = 9.0
    for arrays in (lazy, pickle.loads(pickle.dumps(lazy))):
        assert da.stack(arrays).compute()[:, 0].tolist() == [2, 3, 4]
    with pytest.raises(ValueError, match="has changed since it was called"):
        misdeclared.compute()


def test_a_backward_pass_keeps_the_values_of_its_call():
    torch = pytest.importorskip("torch")
    fused, x, results = nolibm.fuse(lambda a: a * a * k), torch.ones(2, requires_grad=True), []
    for k in (2.0, 3.0, 4.0):  # noqa: B007
        results.append(fused(x))
    k = 9.0
    assert [torch.autograd.grad(y.sum(), x)[0][0].item() for y in results] == [4, 6, 8]


@pytest.mark.parametrize("is_seen", [True, False])
def test_torch_compile_follows_a_change(is_seen):
    torch = pytest.importorskip("torch")
    settings, graphs = types.SimpleNamespace(k=2.0), []
    fused = nolibm.fuse((lambda a: a * settings.k) if is_seen else (lambda a: a * vars(settings)["k"]))
    backend = torch._dynamo.lookup_backend("aot_eager")
    compiled = torch.compile(lambda x: fused(x) + 1, backend=lambda *x: graphs.append(x) or backend(*x), fullgraph=True)
    for settings.k in (2.0, 2.0, 3.0, 3.0):
        assert compiled(torch.ones(2)).tolist() == [settings.k + 1] * 2
    assert len(graphs) == 2


def test_numba_compiles_the_values_of_the_moment():
    numba = pytest.importorskip("numba")
    fused = nolibm.fuse(lambda a: a * k)
    given = numba.njit(lambda function, x: function(x))
    for k in (2.0, 3.0):
        assert numba.njit(lambda x: fused(x))(1.0) == given(fused, 1.0) == k
