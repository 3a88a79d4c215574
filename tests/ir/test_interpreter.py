import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

from nolibm._core.formats import FLOAT32, FLOAT64, INT32
from nolibm._core.ir import fma, lookup, trace
from nolibm._core.ir.interpreter import interpret


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_fma_rounds_once(fmt):
    random = np.random.default_rng(0)
    a, b, c = (random.permutation(mixed(fmt.dtype, 6000, seed)) for seed in range(3))
    with np.errstate(all="ignore"):
        a[:1000] *= fmt.dtype.type(fmt.smallest_normal)  # subnormal results
        c[:1000] = random.integers(-(2**20), 2**20, 1000) * fmt.smallest
        c[1000:3000] = -(a * b)[1000:3000]  # cancellation
    # Products that lie on a midpoint, where an addend of any size decides.
    a[3000:3500], b[3000:3500] = 1.5, 1 + (2 * np.arange(500) + 1) * 2.0**-fmt.mantissa_bits
    c[3000:3500] = random.choice([-1, 1], 500) * np.exp2(random.uniform(fmt.emin, -60, 500))
    c[:300] = 0  # nothing to add, and still only one rounding
    with gmpy2.ieee(fmt.bits):
        expected = [float(gmpy2.fma(*(gmpy2.mpfr(float(v)) for v in case))) for case in zip(a, b, c, strict=True)]
    assert_same_bits(interpret(trace("f", fma, [fmt] * 3), a, b, c)[0], np.array(expected, fmt.dtype))


def test_integers_truncate_wrap_and_index_modulo():
    graph = trace("f", lambda n: (n.idiv(2), n >> 1, n * 2, lookup([10, 11, 12, 13], n, INT32)), [INT32])
    results = [y.tolist() for y in interpret(graph, [-7, 7, 2**31 - 1])]
    assert results == [[-3, 3, 2**30 - 1], [-4, 3, 2**30 - 1], [-14, 14, -2], [11, 13, 13]]
