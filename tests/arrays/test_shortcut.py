"""Small calls go through a shortcut in machine code, which must be invisible."""

import sys
from contextlib import contextmanager

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._frontends.api import library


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


@contextmanager
def with_shortcuts(name, *calls):
    """A fresh function that has a shortcut for each call. Yields a list that grows when a call takes no shortcut."""
    general, enter = [], library.enter
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(getattr(nolibm, name).__closure__[0], "cell_contents", library.LibraryDispatcher(name))
        patch.setattr(library, "enter", lambda *arguments: general.append(name) or enter(*arguments))
        for k, call in enumerate(calls):
            for _ in range(4 << k):
                outcome(call)
        general.clear()
        yield general


def outcome(function, *operands, **options):
    try:
        return function(*operands, **options)
    except ValueError as error:
        return str(error)


@settings(max_examples=300)
@given(name=st.sampled_from(["exp", "sincos", "atan2"]), x=OPERANDS, y=OPERANDS, dtype=st.sampled_from(["f4", "f8"]))
def test_it_gives_what_the_general_way_does(name, x, y, dtype):
    """One shortcut is made for these operands, if any can be, and one for plain arrays, which must pass others on."""
    function, operands = getattr(nolibm, name), (x, y) if name == "atan2" else (x,)
    with with_shortcuts(name):
        expected = outcome(function, *operands)
    plain = [np.ones(3, dtype)] * len(operands)
    with with_shortcuts(name, lambda: function(*operands), lambda: function(*plain)) as general:
        function(*plain)
        assert not general
        found = outcome(function, *operands)
    assert type(found) is type(expected)
    if isinstance(expected, str):
        assert found == expected
    else:
        assert_same_bits(found, expected)


X = mixed("f4", 8)
SERVED = {
    "exp array": lambda: nolibm.exp(X),
    "exp reversed": lambda: nolibm.exp(X[::-1]),
    "exp matrix": lambda: nolibm.exp(X.reshape(2, -1)),
    "exp float": lambda: nolibm.exp(0.25),
    "exp scalar": lambda: nolibm.exp(np.float64(0.25)),
    "exp options": lambda: nolibm.exp(X, ulp=0.5, threads=1, dtype="float32"),
    "sincos pair": lambda: nolibm.sincos(X, out=(np.empty_like(X), np.empty_like(X))),
    "pow number": lambda: nolibm.pow(X, 0.3),
}


@pytest.mark.parametrize("case", SERVED)
def test_common_calls_take_it(case):
    with with_shortcuts(case.split()[0]) as general:
        expected = SERVED[case]()
        assert general
    with with_shortcuts(case.split()[0], SERVED[case]) as general:
        assert_same_bits(SERVED[case](), expected)
        assert not general


def test_out():
    x, out, locked, short = np.linspace(0, 1, 9), np.zeros(9), np.zeros(9), np.zeros(8)
    expected, shifted, locked.flags.writeable = nolibm.exp(x, threads=1), x.copy(), False
    with with_shortcuts("exp", lambda: nolibm.exp(x, out=np.zeros(9))) as general:
        assert nolibm.exp(x, out=out) is out and not general
        nolibm.exp(shifted[:-1], out=shifted[1:])
        assert_same_bits((out, shifted[1:]), (expected, expected[:-1]))
        for bad in (locked, short):
            with pytest.raises(ValueError, match=r"read-only|shape"):
                nolibm.exp(x, out=bad)
            assert not bad.any()


def test_nothing_leaks():
    x, out, number = np.ones(8), np.ones(8), float("0.25")
    calls = [
        lambda: nolibm.exp(x),
        lambda: nolibm.exp(x, out=out),
        lambda: nolibm.exp(number),
        lambda: nolibm.exp(x[0]),
    ]

    def counts():
        for call in calls * 1000:
            call()
        return [sys.getrefcount(each) for each in (x, out, number, x.dtype)]

    with with_shortcuts("exp", *calls) as general:
        before, blocks = counts(), sys.getallocatedblocks()
        assert counts() == before and not general
        assert sys.getallocatedblocks() < blocks + 500
