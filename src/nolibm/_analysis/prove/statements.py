"""The statements of all the functions that have any, and those of the blocks that state a `Computes` claim."""

from nolibm._core.ir.claims import Computes
from nolibm._math.enclosures.elementary import exp, expm1, log, log_sine, log_two, magnitude, sinpi
from nolibm._math.enclosures.layouts import DROPS_ONE, Statement, all_octaves, half_turns, periods
from nolibm._math.functions import FUNCTIONS, Function


def _of_each_result(function: Function) -> list[Statement]:
    known, (low, high) = function.table("proof", "STATEMENTS"), function.inputs[0].domain
    return [known[y.name]._replace(low=low, high=high) for y in function.outputs if y.name in known]


STATEMENTS = {name: found for name, function in FUNCTIONS.items() if (found := _of_each_result(function))}
OF_BLOCKS = {
    "exp": Statement(exp, periods(log_two, ends=(1, 2020))),
    "expm1": Statement(expm1, periods(log_two, *DROPS_ONE, ends=(1, 1038))),
    "log": Statement(log, all_octaves, low=0),
    "log size": Statement(lambda x: log(magnitude(x)), all_octaves, smooth=False),
    "sinpi": Statement(sinpi, half_turns),
    "log sine": Statement(log_sine, half_turns, smooth=False),
}
OF_EXPONENTIAL = Statement(exp, periods(log_two))  # for a `Raises` claim


def of_block(function: Function, claim: Computes) -> Statement:
    return STATEMENTS[function.name][0] if claim.function == "seed" else OF_BLOCKS[claim.function]
