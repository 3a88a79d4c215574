"""For a tolerance, erf is an odd polynomial or quotient that is cut off at -1 and 1."""

from nolibm._math.functions.error_function.kernels import Fits
from nolibm._math.functions.ladders import cut_off_ladders

LADDERS = {"erf": lambda s: cut_off_ladders(s, Fits.polynomial_rungs, Fits.rational_rungs)}
