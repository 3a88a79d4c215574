"""tinygrad with and without the plug-in: the time of each function under TinyJit, and the time to compile it.

python benchmarks/tinygrad_kernels.py                 # every function that the plug-in takes over, on the CPU device
DEV=CPU:LLVM python benchmarks/tinygrad_kernels.py tanh "x ** 3" --rows 10

Each function is timed alone, and inside f(x) / sum(f(x)) over rows of 1,024, which is the shape of a softmax. Times are
nanoseconds for each element, and milliseconds to lower and compile with both libraries' disk caches off. It prints CSV.
"""

import argparse
import os
import time
from unittest.mock import patch

os.environ.setdefault("DEV", "CPU")
os.environ.update(CACHELEVEL="0", NOLIBM_CACHE="0", PARALLEL="0", THREADS="0")

import numpy as np
from tinygrad import Device, Tensor, TinyJit, codegen

import nolibm.tinygrad
from nolibm._analysis.bench.arguments import draw
from nolibm._core.formats import FORMATS
from nolibm._math.functions import FUNCTIONS

CONSTANTS = {  # the function that gives the arguments, and the formula
    "x ** 3": ("sin", lambda x: x**3),
    "x ** -2": ("sin", lambda x: x**-2),
    "x ** -0.5": ("rsqrt", lambda x: x**-0.5),
    "x ** 1.5": ("rsqrt", lambda x: x**1.5),
    "10 ** x": ("exp10", lambda x: 10**x),
    "x % 3.0": ("sin", lambda x: x % 3.0),
}
CASES = {name: (name, None) for name, f in FUNCTIONS.items() if f.tinygrad and name != "sqrt"} | CONSTANTS


def captured(formula, operands):
    """Returns a call of the formula under TinyJit, and the seconds that its own kernels took to compile."""
    seconds, compile = [], codegen.do_to_program

    def timed(ast, renderer):
        start = time.perf_counter()
        program = compile(ast, renderer)
        if program.arg.function_name[:2] in ("E_", "r_"):  # the others only launch these
            seconds.append(time.perf_counter() - start)
        return program

    step = TinyJit(lambda *x: formula(*x).realize())
    with patch.object(codegen, "do_to_program", timed):
        for _ in range(3):
            step(*operands)
    return lambda: (step(*operands), Device.default.synchronize()), sum(seconds)


def measure(case, format, options):
    name, fixed = CASES[case]
    arrays = draw(name, FORMATS[format], "ordinary", options.rows * 1024)
    operands = [Tensor(array.reshape(-1, 1024)).realize() for array in arrays]

    def alone(*x):
        return (fixed or FUNCTIONS[name].find_in("tinygrad", Tensor))(*x)

    def inside(*x):
        return alone(*x) / alone(*x).sum(1, keepdim=True)

    runs, compiling = [], []
    for formula in (alone, inside):
        stock = captured(formula, operands)
        with nolibm.tinygrad.install(ulp=options.ulp):
            ours = captured(formula, operands)
        runs += [stock[0], ours[0]]
        compiling += [stock[1] * 1e3, ours[1] * 1e3]
    if not fixed:
        out = np.empty_like(arrays[0])
        runs.append(lambda: getattr(nolibm, name)(*arrays, ulp=options.ulp, out=out, threads=1))
    best = [float("inf")] * len(runs)
    for _ in range(options.rounds):
        for k, run in enumerate(runs):
            start = time.perf_counter()
            run()
            best[k] = min(best[k], (time.perf_counter() - start) * 1e9 / arrays[0].size)
    times = [f"{each:.2f}" for each in best] + [""] * (5 - len(best))
    return [case, format, *times, *(f"{each:.0f}" for each in compiling)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("functions", nargs="*", default=list(CASES))
    parser.add_argument("--rows", type=int, default=1024)
    parser.add_argument("--ulp", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=10, help="interleaved runs of each kernel; the fastest counts")
    options = parser.parse_args()
    if unknown := set(options.functions) - set(CASES):
        parser.error(f"unknown function {', '.join(sorted(unknown))}; the choices are {', '.join(CASES)}")
    measure("exp", "float16", argparse.Namespace(rows=1, ulp=1, rounds=1))  # both libraries do some things only once
    print("Function,Format,Stock ns,Plug-in ns,Inside: stock ns,Inside: plug-in ns,nolibm's own ns,", end="")
    print("Stock ms,Plug-in ms,Inside: stock ms,Inside: plug-in ms")
    for case in options.functions:
        for format in ("float32", "float64"):
            print(*measure(case, format, options), sep=",", flush=True)


if __name__ == "__main__":
    main()
