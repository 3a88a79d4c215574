"""A fused function has the bits of its steps done one at a time, which is what its undecorated body does."""

import math
import operator
import pickle
import tracemalloc

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._core.ir.interpreter import interpret


def assert_fuses(body, *operands, **named):
    with np.errstate(all="ignore"):
        expected = body(*operands, **named)
    assert_same_bits(nolibm.fuse(body)(*operands, **named), expected)


@nolibm.fuse
def damped(t, rate, phase=0.25):
    """A decaying wave."""
    return nolibm.exp2(-rate * t) * nolibm.sin(t + phase)


@pytest.mark.parametrize("fmt", FORMATS)
def test_every_step_rounds_to_the_format(fmt):
    def body(x, y):
        return nolibm.where(x < y, x * y + 0.1, 3 / x - abs(y)), nolibm.sin(x * x) - y, (x >= 0.3) & ~(y == 0)

    assert_fuses(body, mixed(FORMATS[fmt].dtype), mixed(FORMATS[fmt].dtype, seed=1))


@pytest.mark.parametrize(
    "dtypes", ["f4 f8", "f2 i1", "f4 i4", "i1 u1", "i8 i8", "u4 u8", "? f4", "? u1", "bfloat16 f2", "u8 f4"]
)
def test_mixed_types_promote_as_in_numpy(dtypes):
    operations = [
        getattr(operator, name) for name in ["add", "sub", "mul", "truediv", "lt", "le", "gt", "ge", "eq", "ne"]
    ]

    def body(a, b):
        return *(operation(a, b) for operation in operations), -b, abs(a), a + 1, b * 0.1, b**2, np.logical_or(a, b)

    assert_fuses(body, *(mixed(dtype, seed=k) for k, dtype in enumerate(dtypes.split())))


def test_bools_and_bits():
    def body(p, q, n):
        return p + q, p * q, p ^ q, p < q, abs(p), ~n & 12 | p, np.logical_not(n), np.maximum(n, 3)

    assert_fuses(body, mixed("?"), mixed("?", seed=1), mixed("i2"))


def test_exact_numpy_functions():
    def body(x, y):
        # NumPy leaves the sign of the larger of two zeros to the processor.
        extremes = np.maximum(x, y) + 0.0, np.minimum(x, y) + 0.0, np.clip(x, -1, 2.1)
        return *extremes, np.sqrt(x), x**0.5, x**-1, np.rint(x), np.isnan(y), np.where(x, y, 1), np.float64(3) * x

    assert_fuses(body, mixed("f4"), mixed("f4", seed=1))


def test_other_powers_are_nolibms():
    x = mixed("f4")
    assert_same_bits(nolibm.fuse(lambda a: (a**3, 2.5**a))(x), (nolibm.pow(x, 3), nolibm.pow(2.5, x)))


def test_astype():
    x = mixed("f8")
    x[:4] = [1 + 2.0**-11 + 2.0**-40, 1 + 2.0**-8 + 2.0**-40, 65520 - 2.0**-30, 2.0**-25 + 2.0**-60]  # near ties
    targets = ["f2", "bfloat16", "float8_e4m3fn", "f4", bool]
    assert_fuses(lambda a, n: tuple(v.astype(t) for v in (a, n) for t in targets), x, mixed("i8") >> 44)


def test_python_numbers_stay_weak_and_keep_pythons_arithmetic():
    def body(x, a, n):
        return x * (a / 3 - 0.1 * a) + n**3 % 7, nolibm.where(a > n, x, a), nolibm.pow(x, a), x + nolibm.exp2(a)

    fused, x = nolibm.fuse(body), mixed("f4")
    for a, n in [(0.7, 2**40), (1e30, -3), (2, 1)]:
        with np.errstate(all="ignore"):
            assert_same_bits(fused(x, a, n), body(x, a, n))


def test_it_is_traced_once_for_each_combination_of_types():
    traced = []
    fused = nolibm.fuse(lambda x, a: traced.append(x.dtype) or x * a)
    assert [fused(np.float32(2), a) for a in (0.5, 4.0)] + [fused(np.float64(2), 1.0)] == [1, 8, 2]
    assert traced == [np.float32, np.float64]


def test_defaults_keywords_and_any_number_of_arguments():
    t = mixed("f4")
    assert_fuses(damped.__wrapped__, t, 0.5)
    assert_fuses(damped.__wrapped__, t, phase=t, rate=2)
    assert_fuses(lambda *terms: sum(terms), t, t, 1.5)
    assert (damped.__name__, damped.__doc__) == ("damped", "A decaying wave.")


def test_results_that_are_constants_or_arguments():
    assert_same_bits(nolibm.fuse(lambda x, a: (x, a, 2))(np.ones(2), 0.5), (np.ones(2), np.full(2, 0.5), np.full(2, 2)))
    assert_same_bits(nolibm.fuse(lambda a: 1.5)(3), np.float64(1.5))
    assert_same_bits(nolibm.fuse(lambda: 1.5)(), np.float64(1.5))


def test_nesting_and_inner_options():
    fixed = nolibm.graph("log2", "float32")

    def body(x):
        sine, cosine = nolibm.sincos(x)
        return damped(sine, 0.1) + nolibm.sin(x, ulp=3.5, ops="minimal"), fixed(cosine), nolibm.exp2(x, dtype="f8")

    assert_fuses(body, mixed("f4"))


def test_broadcasting_out_and_threads_with_no_temporaries():
    t, rate = mixed("f4", 1100)[:, None], mixed("f4", 1000, 1)
    with np.errstate(all="ignore"):
        expected = damped.__wrapped__(t, rate)
    out = damped(t, rate, threads=2)
    tracemalloc.start()
    try:
        assert damped(t, rate, out=out, threads=2) is out
        assert tracemalloc.get_traced_memory()[1] < out.nbytes / 10
    finally:
        tracemalloc.stop()
    assert_same_bits(out, expected)


def test_the_op_set_reaches_the_functions_inside():
    x = mixed("f4")
    graph = damped.graph("float32", ops="minimal")
    assert all(node.op in nolibm.OpSet.MINIMAL for node in graph.nodes)
    with np.errstate(all="ignore"):
        expected = nolibm.exp2(-x * x, ops="minimal") * nolibm.sin(x + 0.25, ops="minimal")
    assert_same_bits(interpret(graph, x, x)[0], expected)
    assert_same_bits(damped(x, x, ops="minimal"), expected)
    with np.errstate(all="ignore"):
        assert_same_bits(nolibm.fuse(lambda a: 1 / a)(x, ops="minimal"), 1 / x)


@pytest.mark.parametrize("target", ["json", "c", "bin", "obj", "llvm", "asm", "wasm", "cuda", "ptx", "opencl", "wgsl"])
def test_every_target_takes_a_fused_function(target):
    ops = nolibm.OpSet.MINIMAL.without("float64", "int64")
    graph = damped.graph("float32", ops)
    assert nolibm.emit(damped, "float32", to=target, ops=ops) == nolibm.emit(graph, to=target, ops=ops)


def test_pickling():
    pytest.importorskip("cloudpickle")
    x, scale = mixed("f4"), 3
    for fused in (damped, nolibm.fuse(lambda a, b: nolibm.sin(a) * scale + b)):
        expected = fused(x, 2.0)
        assert_same_bits(pickle.loads(pickle.dumps(fused))(x, 2.0), expected)


def test_where_outside_a_fused_function():
    x = mixed("f2")
    for choices in [(x, 0.1), (1, 2), (x, np.arange(3)[:, None])]:
        assert_same_bits(nolibm.where(x > 0, *choices), np.where(x > 0, *choices))


def endless(x):
    while True:
        x = x + 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x, a: x if x > 0 else -x, r"nolibm\.where"),
        (lambda x, a: x if a > 0 else -x, r"nolibm\.where"),
        (lambda x, a: max(x, a), r"nolibm\.where"),
        (lambda x, a: np.logaddexp2(x, a), "numpy.logaddexp2, since nolibm does not have it"),
        (lambda x, a: np.interp(x, [0, 1], [0, 1]), "cannot use numpy.interp; besides ufuncs it has"),
        (lambda x, a: np.round(x, a), "constant number of decimals"),
        (lambda x, a: np.where(x > 0), "positions"),
        (lambda x, a: math.sin(x), "this value is an array"),
        (lambda x, a: x * float(a), "not known yet"),
        (lambda x, a: x[0], "indexed"),
        (lambda x, a: np.cumsum(x), "numpy.cumsum, since it mixes elements"),
        (lambda x, a: np.add.accumulate(x), "add.accumulate, since it mixes elements"),
        (lambda x, a: x.sum(axis=1), "cannot reduce axis 1 of shape"),
        (lambda x, a: x.sum(where=x > 0), "unexpected keyword argument 'where'"),
        (lambda x, a: x.prod(), "no attribute 'prod'"),
        (lambda x, a: x + np.ones(3), "pass it as one"),
        (lambda x, a: x.astype(str), "cannot convert to <U0"),
        (lambda x, a: x + None, "computes with None"),
        (lambda x, a: x * (-a) ** a, "real numbers"),
        (lambda x, a: x > 0 & x, "parentheses"),
        (lambda x, a: x.view(np.int32), "one width"),
        (lambda x, a: nolibm.sin(x, out=x), "takes no out"),
        (lambda x, a: None, "must return a value"),
        (lambda x: x, "too many positional"),
        (lambda x, out: x, "rename the parameter 'out'"),
        (lambda x, a: endless(x), "limit"),
        (lambda x, a: (x,) * 70, "limit"),
        ("x + 1", "Python function"),
    ],
)
def test_what_cannot_be_fused_says_why(body, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        nolibm.fuse(body)(np.ones(3), 0.5)


@pytest.mark.parametrize(
    ("module", "name", "culprit"),
    [("scipy.special", "factorial", "SciPy's factorial"), ("jax.numpy", "tanh", "JAX's functions")],
)
def test_another_librarys_code_is_named_as_the_cause(module, name, culprit):
    function = getattr(pytest.importorskip(module), name)
    with pytest.raises(TypeError, match=f"cannot use {culprit}: that code needs real arrays"):
        nolibm.fuse(lambda x: function(x))(np.ones(3))


def test_a_traced_value_cannot_escape():
    kept = []
    nolibm.fuse(lambda x: kept.append(x) or x)(np.ones(1))
    with pytest.raises(TypeError, match="outside"):
        nolibm.fuse(lambda x: x + kept[0])(np.ones(1))


def test_many_functions_with_large_rare_paths_fit_in_one_kernel():
    def chain(a, b):
        for _ in range(7):
            a = nolibm.logaddexp(a, b) - b
        return a

    p = np.linspace(0.01, 0.99, 99)
    a, b = np.concatenate([np.log(p), mixed("f8")]), np.concatenate([np.log1p(-p), mixed("f8", seed=1)])
    fused = nolibm.fuse(chain)
    assert 7 * len(nolibm.graph("logaddexp", "float64")) > 20_000 > 10 * len(fused.graph("float64"))
    with np.errstate(all="ignore"):
        assert_same_bits(fused(a, b), chain(a, b))
