"""Complex arrays under JAX's transformations."""

import numpy as np
import pytest
from complex.points import assert_same, ordinary

import nolibm

jax = pytest.importorskip("jax")


def test_a_weak_complex_number_adopts_the_arrays_type():
    z = ordinary("c8", 9)
    assert_same(jax.jit(nolibm.multiply)(z, 0.3j), nolibm.multiply(z, 0.3j))


def test_gradients_are_jaxs():
    def body(z, x):
        return z * z.conj() * x + 1j * z, abs(z)

    operands, given = (ordinary("c8", 5), np.float32([0.7])), (ordinary("c8", 5, seed=1), np.arange(5, dtype="f4"))
    found, expected = (jax.vjp(f, *operands)[1](given) for f in (nolibm.fuse(body), body))
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-5)
