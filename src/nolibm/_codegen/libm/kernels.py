"""The functions of <math.h> that come from graphs are those whose record has a `libm`."""

from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.standard import Reach, Standard

__all__ = ["STANDARDS", "UNFUSED", "Reach", "Standard", "standard_for"]

STANDARDS = {name: function.libm for name, function in FUNCTIONS.items() if function.libm}
UNFUSED = OpSet.STANDARD.without("fma")


def standard_for(function: str, ulp: float) -> Standard:
    """Only correct rounding has a stage in float32 words, and a graph looser than 1 ULP need not be exact near 0."""
    standard = STANDARDS[function] if ulp == 0.5 else STANDARDS[function]._replace(single_stage=None)
    if ulp <= 1:
        return standard
    tiny = "zero" if standard.tiny == "x" else standard.tiny
    return standard._replace(reaches=standard.loose_reaches or standard.reaches, tiny=tiny)
