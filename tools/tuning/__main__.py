from nolibm._analysis.bench.request import COMMON, parse_functions
from nolibm._cli.options import Functions
from tools.command import run
from tools.tuning.degrees import trials
from tools.tuning.interleaving import interleaving
from tools.tuning.ports import ports


def degrees(functions: Functions = None) -> None:
    """Refit each polynomial of each kernel with a term less. By default it takes the common functions."""
    for function in parse_functions(functions) or COMMON:
        for trial in trials(function):
            print(trial, flush=True)


run(degrees, interleaving, ports)
