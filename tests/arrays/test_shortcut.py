"""Small calls take a way of their own, which must be invisible."""

import sys

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm


class Subclass(np.ndarray):
    pass


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1)


FORMS = [
    lambda x: x,
    lambda x: x[::-1],
    lambda x: x[:1],
    lambda x: x[:0],
    lambda x: x.reshape(2, -1),
    lambda x: x.reshape(2, -1).T,
    lambda x: x.reshape(-1, 1),
    lambda x: x[0],
    lambda x: np.array(x[0]),
    lambda x: float(x[0]),
    lambda x: 3,
    lambda x: x.astype(x.dtype.newbyteorder()),
    lambda x: x.view(Subclass),
    unaligned,
]
OPERANDS = st.builds(
    lambda form, dtype, seed: form(mixed(dtype, 8, seed)),
    st.sampled_from(FORMS),
    st.sampled_from(["f4", "f8"]),
    st.integers(0, 99),
)


def outcome(function, *operands, **options):
    try:
        return function(*operands, **options)
    except ValueError as error:
        return str(error)


@settings(max_examples=300)
@given(name=st.sampled_from(["exp", "sincos", "atan2"]), x=OPERANDS, y=OPERANDS)
def test_it_gives_what_the_general_way_does(name, x, y):
    function, operands = getattr(nolibm, name), (x, y) if name == "atan2" else (x,)
    expected = outcome(function, *operands, threads=1)
    for _ in range(3):  # the first calls prepare it
        found = outcome(function, *operands)
        assert type(found) is type(expected)
        if isinstance(expected, str):
            assert found == expected
        else:
            assert_same_bits(found, expected)


def test_out():
    x = np.linspace(0, 1, 9)
    expected = nolibm.exp(x, threads=1)
    for _ in range(3):
        out, shifted = np.zeros(9), x.copy()
        assert nolibm.exp(x, out=out) is out
        nolibm.exp(shifted[:-1], out=shifted[1:])
        assert_same_bits((out, shifted[1:]), (expected, expected[:-1]))
    locked, short = np.zeros(9), np.zeros(8)
    locked.flags.writeable = False
    for bad in (locked, short):
        with pytest.raises(ValueError, match=r"read-only|shape"):
            nolibm.exp(x, out=bad)
        assert not bad.any()


def test_nothing_leaks():
    x, out, number = np.ones(8), np.ones(8), float("0.25")

    def counts():
        for _ in range(1000):
            nolibm.exp(x), nolibm.exp(x, out=out), nolibm.exp(number), nolibm.exp(x[0]), nolibm.pow(x, x)
        return [sys.getrefcount(each) for each in (x, out, number, x.dtype)]

    before, blocks = counts(), sys.getallocatedblocks()
    assert counts() == before
    assert sys.getallocatedblocks() < blocks + 500
