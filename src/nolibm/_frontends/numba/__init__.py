"""nolibm's functions inside Numba's compiled code."""
