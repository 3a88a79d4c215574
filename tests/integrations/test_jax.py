import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._core.formats import FORMATS

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.mark.parametrize("fmt", FORMATS)
def test_arrays_keep_their_bits_under_jit_and_vmap(fmt):
    x = mixed(FORMATS[fmt].dtype, 600).reshape(20, 30)
    x[0, :2] = FORMATS[fmt].smallest, -3 * FORMATS[fmt].smallest
    with jax.enable_x64():
        for function in (nolibm.sin, jax.jit(nolibm.sin), jax.vmap(nolibm.sin, 1, 1)):
            result = function(jnp.asarray(x))
            assert isinstance(result, jax.Array)
            assert_same_bits(np.asarray(result), nolibm.sin(x))


def test_promotion_broadcasting_and_several_results():
    x, half = mixed("float32", 12), mixed("float16", 12)
    half[0] = 6e-8
    assert_same_bits(np.asarray(jax.jit(nolibm.atan2)(half, x[:, None])), nolibm.atan2(half, x[:, None]))
    assert_same_bits(np.asarray(jax.vmap(nolibm.atan2, (0, None))(x, x)), nolibm.atan2(x[:, None], x))
    for number in (2, 2.5):
        assert_same_bits(np.asarray(jax.jit(nolibm.pow)(half, number)), nolibm.pow(half, number))
    assert_same_bits(np.asarray(jax.jit(nolibm.ldexp)(x, -140)), nolibm.ldexp(x, -140))
    for ours, right in zip(jax.jit(nolibm.frexp)(x), nolibm.frexp(x), strict=True):
        assert_same_bits(np.asarray(ours), right)
    assert jax.jit(nolibm.exp2)(jnp.arange(3)).tolist() == [1, 2, 4]
    assert jax.jit(nolibm.sin)(jnp.zeros((0, 2))).shape == (0, 2)


def test_gradients_keep_subnormals():
    x = np.float32([-100, -90, 1e8])
    assert_same_bits(np.asarray(jax.jit(jax.vmap(jax.grad(nolibm.exp)))(x[:2])), nolibm.exp(x[:2]))
    assert_same_bits(np.asarray(jax.grad(lambda a: nolibm.sin(a).sum())(x)), nolibm.cos(x))
    assert_same_bits(np.asarray(jax.grad(jax.grad(nolibm.sin))(np.float32(1e-40))), np.asarray(np.float32(-1e-40)))
    assert jax.grad(lambda a: nolibm.frexp(a)[0])(3.0) == 0.25


def test_a_fused_function_and_its_gradient():
    fused = nolibm.fuse(lambda a, b, k: nolibm.where(a > 0, k * nolibm.log(a) * b, a))
    a, b = np.float32([4, -1, 0]), np.float32([[1], [2]])
    assert_same_bits(np.asarray(jax.jit(fused)(a, b, 0.3)), fused(a, b, 0.3))
    by_a, by_b = jax.jit(jax.grad(lambda a, b: fused(a, b, 2).sum(), (0, 1)))(a, b)
    assert by_a.tolist() == [1.5, 2, 2]
    assert by_b.tolist() == [[2 * nolibm.log(a[0])]] * 2


def test_what_jax_cannot_express_goes_numpys_way_or_is_refused():
    x, out = jnp.float32([0.5, 2]), np.zeros(2, np.float32)
    assert nolibm.exp2(x, out=out) is out
    assert nolibm.exp2(jnp.arange(2)).dtype == np.float64
    assert nolibm.fuse(lambda a: a.sum())(x) == 2.5
    for function, message in [
        (lambda a: nolibm.sin(a, out=out), "no out or where"),
        (lambda a: nolibm.sin(a, dtype="float64"), "jax_enable_x64"),
        (lambda a: nolibm.erf(a * 1j), "real numbers"),
        (lambda a: nolibm.pow(a, jnp.ones(3)), "cannot broadcast"),
        (nolibm.fuse(lambda a: a.sum()), "reduce outside"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            jax.jit(function)(x)
