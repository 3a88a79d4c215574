"""Functions written for NumPy give, fused, the bits that they give under `install()`."""

import enum
import math
from math import exp as plain_exp

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
import nolibm.numpy
from nolibm._math.functions import ALIASES, FUNCTIONS
from nolibm._runtime.hoisting import hoist

FLOATS, INTEGERS = ("f2", "f4", "f8"), ("i1", "u1", "i2", "i4", "u4", "i8", "u8")
X = mixed("f4")


def assert_as_plain(body, *operands, **options):
    with np.errstate(all="ignore"), nolibm.numpy.install():
        expected = body(*operands)
    assert_same_bits(nolibm.fuse(body)(*operands, **options), expected)


def divisions(a, b):
    return a // b, a % b, np.fmod(a, b), *divmod(a, 7)


def integer_steps(a, b):
    return *divisions(a, b), a << b, a >> b, a << 3, a >> 3, np.sign(a), np.round(a), np.fmax(a, b), a.clip(1, 9)


def float_steps(a, b):
    return (
        *(f(a) for f in (np.sign, np.signbit, np.fabs, np.isfinite, np.isinf, np.isposinf, np.isneginf, np.fix)),
        *(f(a) for f in (np.radians, np.degrees, np.reciprocal, np.nan_to_num, np.zeros_like, np.ones_like)),
        *(np.round(a, decimals) for decimals in (0, 2, -1)),
        np.heaviside(a, b),
        np.fmax(a + 0, b + 0),  # with -0 or a signalling NaN, NumPy's choice varies
        np.fmin(a + 0, b + 0),
        np.select([a < 0, b < 0], [b, a * 2], default=0.1),
        np.nan_to_num(a, nan=1, posinf=2, neginf=3),
        np.polyval([0.1, -2, 3], a),
        np.polyval(np.float32([0.1, -2, 3]), a),
        np.full_like(a, 0.1),
        np.asarray(a, np.float64) + np.array(b),
        a.clip(0.25, 2).round(1),
        a.view(f"u{a.dtype.itemsize}") >> 3,
    )


FUSED = {body: nolibm.fuse(body) for body in (integer_steps, float_steps, divisions)}


@pytest.mark.parametrize(
    ("body", "dtype"),
    [*((integer_steps, t) for t in INTEGERS), *((body, t) for body in (float_steps, divisions) for t in FLOATS)],
)
@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_exact_steps_are_numpys(body, dtype, seed):
    a, b = mixed(dtype, seed=seed), mixed(dtype, seed=seed + 1)[::-1]
    if dtype in INTEGERS:  # divisors and shifts of every size, and the corners
        b = b >> np.random.default_rng(seed).integers(0, 8 * b.itemsize, b.size).astype(dtype)
        limits = np.iinfo(dtype)
        corners = np.array([limits.min, limits.max, 0, 1, max(limits.min, -1), limits.bits, limits.bits - 1], dtype)
        a[:49], b[:49] = np.repeat(corners, 7), np.tile(corners, 7)
    with np.errstate(all="ignore"):
        assert_same_bits(FUSED[body](a, b), body(a, b))


def test_every_name_in_numpy_is_ours():
    names = {name: own for name, own in ({name: name for name in FUNCTIONS} | ALIASES).items() if hasattr(np, name)}
    assert {"arcsin", "power", "logaddexp", "ldexp", "frexp"} <= set(names)
    for name, own in names.items():
        if own == "pow":  # NumPy's has a rule of its own for three exponents
            continue
        types = FUNCTIONS[own].types(nolibm._core.formats.FLOAT32)[0]
        types = tuple(map(str, types))
        theirs, ours = getattr(np, name), getattr(nolibm, own)
        graphs = [nolibm.fuse(lambda *x, f=f: f(*x)).graph(types) for f in (theirs, ours)]
        assert graphs[0].nodes == graphs[1].nodes, name


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_a_formula_has_the_bits_of_install(dtype):
    assert_as_plain(lambda a: np.where(a > 0, np.log1p(a) ** 1.5, np.arctan2(np.exp(a), 3)), mixed(dtype))


def test_floats_become_integers_by_truncation_and_saturate():
    x = np.float64([-2.9, 2.9, 1e30, -1e30, np.nan, np.inf])
    for dtype in ("i1", "u2", "i4", "i8", "u8"):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        expected = np.array([max(-2, low), 2, high, low, 0, high], dtype)
        assert_same_bits(nolibm.fuse(lambda a, t: a.astype(t))(x, dtype), expected)


def test_a_kernel_of_ones_own():
    @nolibm.fuse
    def halved(x):
        fraction, exponent = np.frexp(x)
        by_bits = (x.view(np.int32) - (1 << 23)).view(np.float32)
        return np.ldexp(nolibm.fma(fraction, 2, -fraction), exponent - 1), by_bits

    x = np.float32([3, -0.1, 1e30])
    assert_same_bits(halved(x), (x / 2, x / 2))


def test_ulp_sets_the_calls_that_state_none():
    x = np.linspace(0, 9, 5000, dtype="f4")
    expected = tuple(nolibm.sin(x, ulp=ulp) for ulp in (3.5, 3.5, 1, 0.5))
    assert not np.array_equal(expected[0], expected[2])
    inner = nolibm.fuse(lambda a: np.sin(a), ulp=0.5)
    fused = nolibm.fuse(ulp=3.5)(lambda a: (np.sin(a), nolibm.sin(a), nolibm.sin(a, ulp=1), inner(a)))
    assert_same_bits(fused(x), expected)
    with pytest.raises(ValueError, match="ulp"):
        nolibm.fuse(ulp=0.1)


def test_what_cannot_be_correctly_rounded_stays_under_one_ulp_with_a_warning():
    x, fused = np.linspace(-3, 3, 500), nolibm.fuse(lambda a: (nolibm.j0(a), np.sin(a)), ulp=0.5)
    with pytest.warns(UserWarning, match="no correctly rounded j0 in float64"):
        assert_same_bits(fused(x), (nolibm.j0(x), nolibm.sin(x, ulp=0.5)))
    with pytest.raises(ValueError, match="j0 has no float64 recipe"):
        nolibm.fuse(lambda a: nolibm.j0(a, ulp=0.5))(x)


class Side(enum.Enum):
    CALL, PUT = 1, -1


def payoff(x, kind="call", floor=None, *, doubled=False):
    y = x - 1 if kind in ("call", Side.CALL) else 1 - x
    y = y if floor is None else np.maximum(y, floor)
    return 2 * y if doubled else y


def test_static_arguments_steer_control_flow():
    fused = nolibm.fuse(payoff)
    for arguments in [(), ("put",), ("call", 0.5), (Side.PUT, None), (Side.CALL, X[::-1])]:
        for doubled in (False, True):
            with np.errstate(all="ignore"):
                assert_same_bits(fused(X, *arguments, doubled=doubled), payoff(X, *arguments, doubled=doubled))


@pytest.mark.parametrize("r", [0.05, 2, np.float32(0.05), np.float64(0.05)])
def test_math_works_on_scalars(r):
    assert_as_plain(lambda x, r: x * math.exp(-r) + plain_exp(r * r) - math.floor(r * 70), X, r)


def test_maths_errors_are_pythons():
    with pytest.raises(ValueError, match=r"domain|expected"):
        nolibm.fuse(lambda x, r: x * math.log(r))(X, -1.0)


def with_scalar_work(x, a, b, c):
    return x * np.power(a, b) * np.sin(c) + np.exp(a)


@pytest.mark.parametrize("make", [float, np.float32, np.float64, np.array])
def test_work_on_scalars_has_the_same_bits(make):
    for scalars in [(1.3, 0.7, 1e22), (-1.0, 0.5, 3.0), (800.0, 2.0, -0.0)]:
        assert_as_plain(with_scalar_work, X, *map(make, scalars))


def test_work_on_scalars_leaves_the_loop():
    graph = nolibm.fuse(with_scalar_work).graph("float64")
    before, loop = hoist(graph, (1, 2, 3), room=10)
    assert [node.op for node in loop.nodes if node.op != "input"] == ["mul", "mul", "add"]
    assert len(before.outputs) == 3
