"""Fused functions with complex values, which have the bits of NumPy under the switch."""

import numpy as np
import pytest
from complex.points import assert_same, hard, ordinary
from hypothesis import given
from hypothesis import strategies as st

import nolibm
import nolibm.numpy


def in_place(z, w, x):
    z = z.copy()
    real = z.real
    z *= w
    z.imag += x
    real -= 1
    return z * real


BODIES = {
    "arithmetic": lambda z, w, x: (z * w - 2.5j) / (x + z.conj()) + np.complex64(1 - 1j),
    "parts": lambda z, w, x: np.where(z == w, abs(z), np.angle(z * 1j, deg=True) + w.imag * np.real(z) + x.imag),
    "imaginary": lambda z, w, x: np.exp(-2j * np.pi * x * w.real / 3 + 1j * x),
    "powers": lambda z, w, x: z**2 + w**-1 + z**0.5,
    "tests": lambda z, w, x: np.where(np.isfinite(z) & ~np.isnan(w) | (z != 1), np.round(w, 1), np.nan_to_num(z)),
    "sign": lambda z, w, x: np.sign(z) + np.zeros_like(w) + x.astype(z.dtype),
    "in place": in_place,
}


@pytest.mark.parametrize("name", BODIES)
def test_the_bits_are_those_of_the_switch(name):
    z, w = hard("multiply", "complex64")
    operands = np.append(z, ordinary("c8", 300)), np.append(w, ordinary("c8", 300, seed=1))
    operands += (np.roll(operands[0].imag, 5),)
    with nolibm.numpy.install(), np.errstate(all="ignore"):
        expected = BODIES[name](*operands)
    assert_same(nolibm.fuse(BODIES[name])(*operands), expected)


def scaled(z, k, n):
    return (k * 2).conjugate() * z + k.imag + 1j * n


FUSED = nolibm.fuse(scaled)


@given(st.complex_numbers(max_magnitude=1e9), st.integers(-99, 99))
def test_python_numbers_are_arguments(k, n):
    z = ordinary("c8", 20)
    with nolibm.numpy.install():
        assert_same(FUSED(z, k, n), scaled(z, k, n))


@pytest.mark.parametrize(
    "body",
    [lambda x, k: np.exp(1j * x), lambda x, k: np.exp(-2j * k * x * x), lambda x, k: nolibm.exp(x * 1j - 1j * k)],
)
def test_an_imaginary_exponent_costs_one_sincos(body):
    graph = nolibm.fuse(body).graph("float64")
    assert graph.operations < nolibm.graph("sincos", "float64").operations + 30


def test_a_python_number_keeps_an_exponent_imaginary():
    wave = nolibm.fuse(lambda x, f: np.exp(2j * np.pi * f * x))
    x = np.linspace(0, 1, 9)
    assert_same(wave(x, 3.0), nolibm.cis(2 * np.pi * 3.0 * x))
    assert wave.find_call("standard", None, None, "", None).plan([x, 3.0]).cost < 150


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_a_sum_is_that_of_each_part(axis):
    z = ordinary("c8", 3, 40000)
    for reduce in (nolibm.sum, nolibm.mean):
        found = reduce(z, axis)
        assert found.dtype == z.dtype
        assert_same(found.real, reduce(z.real.copy(), axis))
        assert_same(found.imag, reduce(z.imag.copy(), axis))


def test_a_part_keeps_the_shape_of_the_whole():
    count, spread = nolibm.fuse(lambda x, z: (np.sum((x + 1j).imag), z.var()))(np.zeros(7), z := ordinary(complex, 99))
    assert count == 7 and spread == pytest.approx(z.var(), 1e-14)


def test_dask_has_the_same_bits():
    da = pytest.importorskip("dask.array")
    z = ordinary("c8", 3, 400)
    lazy = da.from_array(z, chunks=(2, 150))
    assert_same(nolibm.sqrt(lazy).compute(), nolibm.sqrt(z))
    assert_same(nolibm.mean(lazy, -1).compute(), nolibm.mean(z, -1))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda z: z < 1, "less takes real numbers"),
        (lambda z: np.floor(z), "floor takes real numbers"),
        (lambda z: nolibm.erf(z), "erf takes real numbers"),
        (lambda z: z.astype(float), "take its .real"),
        (lambda z: z.clip(0, 1), "maximum takes real numbers"),
        (lambda z: z.max(), "complex numbers have no max"),
        (lambda z: z.view("f8"), "two real number types"),
    ],
)
def test_what_needs_a_real_number_is_refused(body, message):
    with pytest.raises(TypeError, match=message):
        nolibm.fuse(body)(np.ones(3, "c8"))
