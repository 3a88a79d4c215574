from nolibm._analysis.bench.request import COMMON, parse_functions
from nolibm._cli.options import Functions
from tools.command import run
from tools.speed.targets import INEXACT
from tools.tuning.degrees import trials
from tools.tuning.interleaving import by_model, by_timing
from tools.tuning.ports import ports


def degrees(functions: Functions = None) -> None:
    """Refit each polynomial of each kernel with a term less. By default it takes the common functions."""
    for function in parse_functions(functions) or COMMON:
        for trial in trials(function):
            print(trial, flush=True)


def interleaving(functions: Functions = None, model: bool = False) -> None:
    """Time 1 to 8 vectors a pass on this processor, or with --model in llvm-mca on others, and store the best."""
    if model:
        by_model(parse_functions(functions) or COMMON)
    else:
        by_timing(parse_functions(functions) or INEXACT)


run(degrees, interleaving, ports)
