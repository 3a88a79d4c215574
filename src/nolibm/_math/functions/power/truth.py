"""True values, from MPFR and from NumPy in a wider type."""

import operator

import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle


def _wide(x: Array, y: Array) -> Array:
    """Adding -0 quiets a signalling NaN, for which C's pow(1, NaN) is not 1."""
    power: Array = np.power(x + -0.0, y + -0.0)
    return power


def _of_negative(powers: Array, y: Array) -> Array:
    """Multiplies the powers by (-1)**y, which NumPy's power would take far longer over."""
    half = y / 2
    return np.where(half == np.rint(half), powers, np.where(y == np.rint(y), -powers, np.nan))


pow = Oracle(operator.pow, _wide, mirrors=(_of_negative, np.reciprocal))
