"""A record with an integer among its inputs or outputs is served like any other."""

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._arrays.elementwise import CatalogFunction
from nolibm._blocks.bits import frexp_normal
from nolibm._formats import FLOAT32, INT32
from nolibm._functions.recipe import ROUNDED, Recipe
from nolibm._functions.record import Function, Input, Output
from nolibm._ir import Accuracy


def served(name, inputs, outputs, body):
    record = Function(name, "", (), inputs, outputs, [lambda s: [[Recipe(ROUNDED, body)]]], reduced_by=None)
    return CatalogFunction(record, Accuracy(1.0))


X = np.float32([0.75, 3.0, 1e-20, 6e30])


def test_an_integer_result():
    frexp = served("frexp", [Input((1, 2))], [Output(None, None), Output(None, None, type=INT32)], split)
    assert_same_bits(frexp(X), np.frexp(X))
    assert "int32_t *y1" in nolibm.emit(frexp.graph("float32"), to="c")


def test_an_integer_argument_takes_no_part_in_promotion():
    ldexp = served("ldexp", [Input((1, 2)), Input((-9, 9), type=INT32)], [Output(None, None)], scale)
    n = np.int32([3, -7, 60, -100])
    assert_same_bits(ldexp(X, n), np.ldexp(X, n))
    assert_same_bits(ldexp(X, 2), X * 4)
    with pytest.raises(TypeError, match="int32, which cannot hold float32"):
        ldexp(X, X)


def split(x, _):
    return frexp_normal(x, 0.5)


def scale(x, n, _):
    return x * ((n + FLOAT32.bias) << FLOAT32.mantissa_bits).bitcast(FLOAT32)
