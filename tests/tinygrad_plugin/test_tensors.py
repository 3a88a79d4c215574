"""The replaced methods of Tensor: types, shapes, powers and gradients."""

import gmpy2
import numpy as np
import pytest

import nolibm
from nolibm._math.functions import FUNCTIONS
from nolibm.tinygrad import install

pytest.importorskip("tinygrad")

from tinygrad import Device, Tensor, codegen, dtypes

from nolibm._frontends.tinygrad.calls import is_call

SLOPES = {
    "sin": gmpy2.cos,
    "cos": lambda x: -gmpy2.sin(x),
    "tan": lambda x: gmpy2.sec(x) ** 2,
    "exp": gmpy2.exp,
    "exp2": lambda x: gmpy2.exp2(x) * gmpy2.log(2),
    "log": lambda x: 1 / x,
    "log2": lambda x: 1 / (x * gmpy2.log(2)),
    "tanh": lambda x: gmpy2.sech(x) ** 2,
    "sigmoid": lambda x: gmpy2.sech(x / 2) ** 2 / 4,
}


def exactly(formula, *arrays):
    return [float(formula(*map(gmpy2.mpfr, row))) for row in np.stack(np.broadcast_arrays(*arrays), -1).tolist()]


def has_call(tensor):
    return any(map(is_call, tensor.uop.toposort()))


@pytest.mark.parametrize("function", SLOPES)
def test_gradient(function):
    install()
    periodic = function in ("sin", "cos", "tan")
    x = np.float32([1e-20, 0.3, 1.5707964, 1e8, -3e30] if periodic else [1e-20, 0.3, 1.25, 9, 30])
    tensor = Tensor(x)
    (slope,) = (3 * getattr(tensor, function)()).sum().gradient(tensor)
    np.testing.assert_allclose(slope.numpy() / 3, exactly(SLOPES[function], x), rtol=1e-6)


def test_second_gradient():
    install()
    x = np.float32([0.3, 1e8, -2])
    tensor = Tensor(x)
    (slope,) = tensor.cos().sum().gradient(tensor)
    np.testing.assert_allclose(slope.sum().gradient(tensor)[0].numpy(), exactly(lambda x: -gmpy2.cos(x), x), rtol=3e-7)


def test_gradients_of_a_broadcast_power():
    install()
    x, y = np.float32([0.5, 3, 70]), np.float32([-2.5])
    base, exponent = Tensor(x), Tensor(y)
    (base**exponent).sum().backward()
    np.testing.assert_allclose(base.grad.numpy(), exactly(lambda x, y: y * x ** (y - 1), x, y), rtol=1e-6)
    by_exponent = sum(exactly(lambda x, y: x**y * gmpy2.log(x), x, y))
    np.testing.assert_allclose(exponent.grad.numpy(), [by_exponent], rtol=1e-6)


def test_gradients_of_a_power_at_zero():
    install()
    base, exponent = Tensor([0.0, 0, 0, -2]), Tensor([0.0, 1, 2, 3])
    (base**exponent).sum().backward()
    np.testing.assert_array_equal(base.grad.numpy(), [0, 1, 0, 12])
    np.testing.assert_array_equal(exponent.grad.numpy(), [0, 0, 0, np.nan])


@pytest.mark.parametrize("constant", [3, -7, 2.5, 10])
def test_powers_with_a_constant(constant):
    install()
    x = np.linspace(-9, 9, 128, dtype=np.float32)
    other = np.full_like(x, constant)
    as_exponent = nolibm.check("pow", of=lambda a, b: (Tensor(a) ** constant).numpy(), inputs=(x, other), threads=1)
    as_base = nolibm.check("pow", of=lambda a, b: (constant ** Tensor(b)).numpy(), inputs=(other, x), threads=1)
    assert as_exponent.passed, as_exponent
    assert as_base.passed, as_base


def test_powers_that_round_once_stay_cheap():
    install()
    x = Tensor([1.5, 3.0])
    cheap = [x**2, x**0.5, x**-1, 2**x, x ** x.const_like(2), x.gelu(), (x**3).sum().gradient(x)[0]]
    assert not any("pow" in str(u.arg) for tensor in cheap for u in tensor.uop.toposort())
    assert has_call(x**3)
    assert (Tensor([2, 3]) ** 3).tolist() == [8, 27]


@pytest.mark.parametrize("function", ["cos", "tan", "exp", "log", "tanh", "sigmoid"])
def test_result_types_and_shapes_are_those_of_stock_exp(function):
    arguments = [Tensor.empty(2, 3, dtype=dtype) for dtype in (dtypes.half, dtypes.double, dtypes.int32, dtypes.bool)]
    arguments += [Tensor(2.0), Tensor(2), Tensor.empty(0, 3)]
    stock = [x.exp() for x in arguments]
    install()
    ours = [getattr(x, function)() for x in arguments]
    assert [(y.dtype, y.shape) for y in ours] == [(y.dtype, y.shape) for y in stock]
    assert all(map(has_call, ours))


def test_integers_constants_and_weak_types():
    install()
    right = float(np.float32(gmpy2.cos(10**8)))
    assert Tensor([10**8]).cos().item() == right
    assert Tensor(1e8).cos().item() == right
    weak = Tensor([True, False]).where(1e8, 2.0**100).sin()
    np.testing.assert_allclose(weak.numpy(), exactly(gmpy2.sin, [1e8, 2.0**100]), rtol=2e-7)


def test_python_numbers_keep_float64s_precision():
    install()
    one = Tensor(np.ones(1))
    results = [(Tensor(2.0) * 5).log(), Tensor(1e-20).tanh(), Tensor(3.0) ** 0.3, Tensor(0.1).exp().cos()]
    right = [gmpy2.log(10), 1e-20, gmpy2.mpfr(3) ** 0.3, gmpy2.cos(gmpy2.exp(0.1))]
    np.testing.assert_allclose([(one * result).item() for result in results], list(map(float, right)), rtol=1e-15)
    *_, call = (Tensor.empty(4) * Tensor(10.0).log()).schedule_linear().src
    assert "double" not in codegen.do_to_program(call.src[0], Device["CPU"].renderer).src[2].arg


def test_calls_fuse_with_padding_and_reductions():
    install()
    x = np.linspace(-3, 3, 24).reshape(4, 6)
    np.testing.assert_allclose(Tensor(x).pad(((0, 0), (1, 1))).exp().sum(1).numpy(), np.exp(x).sum(1) + 2, rtol=1e-15)
    np.testing.assert_allclose(Tensor(x).softmax().numpy(), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=2e-15)


def test_gradients_of_the_other_functions_match_differences():
    records = [f for f in FUNCTIONS.values() if f.tinygrad and f.name not in (*SLOPES, "pow")]
    install()
    for record in records:
        start = max(0, record.inputs[0].domain[0])
        operands, own = (
            [np.array([start + 0.3, start + 0.8]), np.array([0.7, -1.7])][: record.arity],
            getattr(nolibm, record.name),
        )
        tensors = [Tensor(x) for x in operands]
        slopes = record.find_in("tinygrad", Tensor)(*tensors).sum().gradient(*tensors)
        for k, slope in enumerate(slopes):
            above, below = (own(*(x + step * (j == k) for j, x in enumerate(operands))) for step in (1e-6, -1e-6))
            np.testing.assert_allclose(slope.numpy(), (above - below) / 2e-6, atol=1e-8, err_msg=record.name)


def test_gradients_where_there_is_no_derivative_are_tinygrads():
    def slopes():
        x = Tensor([0.0, -3])
        return [y.sum().gradient(x)[0].numpy() for y in (x.acosh(), x.copysign(-1.0))]

    stock = slopes()
    install()
    np.testing.assert_allclose(slopes(), stock, rtol=1e-5)


def test_a_with_statement_restores_what_held_before():
    x = Tensor([1e-6])
    with install():
        with install(ulp=3.5):
            pending = x.gelu("none").sum().gradient(x)[0]
        assert x.asin().item() == np.float32(1e-6)
        assert (Tensor([7, -7]) % 2).tolist() == [1, 1]
        assert (7.5 % Tensor([-2.0])).item() == -0.5
        assert x.softplus(beta=2).item() == pytest.approx(np.log(2) / 2, rel=1e-5)
    assert not has_call(x.asin())
    assert pending.item() == pytest.approx(0.5, rel=1e-4)


@pytest.mark.parametrize("format", ["float16", "float32", "float64"])
def test_a_constant_divisor_or_base_changes_no_bit(format, operands):
    install()
    (x,) = operands("fmod", format)
    for constant in np.array([3, -0.1], format):
        np.testing.assert_array_equal((Tensor(x) % float(constant)).numpy(), nolibm.remainder(x, constant))
    np.testing.assert_array_equal((0.3 ** Tensor(x)).numpy(), nolibm.pow(x.dtype.type(0.3), x))
