"""Taylor's series, with each coefficient in as many words as its term needs."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.blocks.long_exp import Fits, Series
from nolibm._math.constants import Entries
from nolibm._math.constants.pieces import expansion, scaled
from nolibm._math.constants.series import taylor_words

# For each depth, the bits that the series is good to. The READMEs of pow and logaddexp say why these are enough.
_BITS = {FLOAT32: {2: 42, 3: 68, 4: 92}, FLOAT64: {2: 86, 3: 140, 4: 182}}


def constants() -> Entries:
    ln2 = gmpy2.log(2)
    for fmt, depths in _BITS.items():
        overflow = gmpy2.log(scaled(gmpy2.mpfr(1), fmt.emax + 1) - scaled(gmpy2.mpfr(1), fmt.emax - fmt.precision))
        for depth, bits in depths.items():
            terms = taylor_words(lambda n: 1 / gmpy2.factorial(n + 1), 0.501 * ln2, depth, fmt=fmt, bits=bits, spare=3)
            series = Series(expansion(ln2, fmt, depth + 1), terms, expansion(overflow, fmt, depth))
            yield Fits.series.entry(fmt, series, str(depth))
