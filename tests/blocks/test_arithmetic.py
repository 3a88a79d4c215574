from fractions import Fraction

import numpy as np
import pytest
from array_checks import assert_same_bits

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import two_product, two_sum
from nolibm._math.blocks.multiword import distil, multiply_add, round_sum

both_op_sets = pytest.mark.parametrize("ops", [OpSet.STANDARD, OpSet.MINIMAL], ids=str)


def exact(*words):
    return np.array([sum(Fraction(float(word)) for word in case) for case in zip(*words, strict=True)])


def run(body, fmt, ops, *arrays):
    return interpret(trace("f", body, [fmt] * len(arrays), ops), *arrays)


def numbers(fmt, seed, size=500):
    random = np.random.default_rng(seed)
    return (random.uniform(-1, 1, size) * np.exp2(random.integers(-20, 20, size))).astype(fmt.dtype)


@both_op_sets
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_double_words(fmt, ops):
    a, b = numbers(fmt, 1), numbers(fmt, 2)
    assert (exact(*run(two_sum, fmt, ops, a, b)) == exact(a, b)).all()
    assert (exact(*run(two_product, fmt, ops, a, b)) == exact(a) * exact(b)).all()
    assert abs(exact(*run(divide_double, fmt, ops, a, b)) * exact(b) / exact(a) - 1).max() < 16 * 4.0**-fmt.precision


@both_op_sets
def test_three_words_keep_152_bits(ops):
    random = np.random.default_rng(0)
    a, b, c = ([random.uniform(0.5, 1, 300) * 2.0 ** (-53 * k) for k in range(3)] for _ in range(3))
    result = run(lambda *w: multiply_add(w[:3], w[3:6], w[6:]), FLOAT64, ops, *a, *b, *c)
    assert abs(exact(*result) - (exact(*a) * exact(*b) + exact(*c))).max() < 2.0**-152


def test_distilling_undoes_cancellation():
    a, b, *small = (np.random.default_rng(k).uniform(1, 2, 300) * 2.0 ** (-60 * k) for k in range(5))
    terms = [a, -a, b, *small]
    words = run(lambda *w: distil(w), FLOAT64, OpSet.STANDARD, *terms)
    assert abs(exact(*words) / exact(*terms) - 1).max() < 2.0**-155


def test_a_sum_is_rounded_once_however_far_down_the_tie_is_broken():
    random = np.random.default_rng(0)
    first, half = random.uniform(1, 2, 600), random.choice([-1, 1], 600) * 2.0**-53
    third, fourth = (random.choice([-1, 0, 1], 600) * 2.0**place for place in (-120, -400))
    terms = [first, half, third, fourth]
    expected = np.array([float(total) for total in exact(*terms)])
    assert_same_bits(run(lambda *w: round_sum(w), FLOAT64, OpSet.STANDARD, *terms)[0], expected)
