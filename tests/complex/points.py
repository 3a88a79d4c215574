"""Shared by the tests of complex numbers."""

import numpy as np
from array_checks import assert_same_bits

from nolibm._analysis.check.complex_samples import complex_batch, joined
from nolibm._core.formats import COMPLEX_TYPES
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import COMPLEX


def hard(name, dtype, count=200):
    """A function's operands: every combination of special parts, and then points on each cut and curve."""
    return complex_batch(COMPLEX[name], COMPLEX_TYPES[np.dtype(dtype).name], 0, 0, count)


def ordinary(dtype, *shape, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, (*shape, 2)).view(complex)[..., 0].astype(dtype)


def parts(*arrays):
    return tuple(part for x in map(np.asarray, arrays) for part in ((x.real, x.imag) if x.dtype.kind == "c" else (x,)))


def interpreted(graph):
    """A graph as a function of complex arrays, which needs no compiling."""

    def function(*operands):
        results = interpret(graph, *parts(*operands))
        return joined(graph.result_types[0], *results) if len(results) == 2 else results[0]

    return function


def assert_same(actual, expected):
    assert np.asarray(actual).dtype == np.asarray(expected).dtype
    assert_same_bits(parts(actual), parts(expected))
