"""The functions of <math.h> that come from graphs are those whose record has a `libm`."""

from nolibm._core.formats import FLOAT64, UINT32
from nolibm._core.ir import Graph, OpSet, Value, trace
from nolibm._math.catalog.directed import directed_results
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.standard import Reach, Standard

__all__ = ["STANDARDS", "UNFUSED", "Reach", "Standard", "directed_graph", "standard_for"]

STANDARDS = {name: function.libm for name, function in FUNCTIONS.items() if function.libm}
UNFUSED = OpSet.STANDARD.without("fma")


def standard_for(function: str, ulp: float) -> Standard:
    """Only correct rounding has a stage in float32 words, and a graph looser than 1 ULP need not be exact near 0."""
    standard = STANDARDS[function] if ulp == 0.5 else STANDARDS[function]._replace(single_stage=None)
    if ulp <= 1:
        return standard
    tiny = "zero" if standard.tiny == "x" else standard.tiny
    return standard._replace(reaches=standard.loose_reaches or standard.reaches, tiny=tiny)


def directed_graph(function: str) -> Graph:
    """The float64 graph of two arguments and a direction. It serves float32 too, and every processor and bound."""
    record = FUNCTIONS[function]

    def body(x: Value, y: Value, toward: Value) -> Value:
        return directed_results(record, UNFUSED, toward, *(x, y)[: record.arity])[0]

    return legalize(trace(function, body, [FLOAT64, FLOAT64, UINT32], UNFUSED), UNFUSED)
