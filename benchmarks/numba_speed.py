"""Unedited Numba loops with and without `nolibm.numba.install()`, as CSV: nanoseconds for each element, and the gain.

In the loop the elements are independent, so it can be vectorised. In the chain each call waits for the one before.
"""

import argparse
import math
import statistics
import sys
import timeit
from functools import partial

import numba
import numpy as np

import nolibm.numba
from nolibm._analysis.bench.arguments import draw
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._frontends.numba.functions import TAKEN
from nolibm._math.functions import FUNCTIONS

HEADLINE = ("sin", "exp", "log", "pow", "tanh")
SPELLINGS = {"pow": "{} ** y[i]", "tgamma": "math.gamma({})", "cbrt": "np.cbrt({})", "exp2": "np.exp2({})"}
SPELLINGS |= {name: f"np.{name}({{}}, y[i])" for name in ("atan2", "hypot", "logaddexp")}
SOURCE = """
def loop(x, y, z, zero):
    for i in range(x.size):
        z[i] = {independent}

def chain(x, y, z, zero):
    last = zero
    for i in range(x.size):
        z[i] = last = {dependent}
"""


def compile_both(name, operands):
    call, namespace = SPELLINGS.get(name, f"math.{name}({{}})"), {"math": math, "np": np}
    exec(SOURCE.format(independent=call.format("x[i]"), dependent=call.format("(x[i] + zero * last)")), namespace)
    runs = [partial(numba.njit(namespace[kind]), *operands) for kind in ("loop", "chain")]
    for run in runs:
        run()
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=TAKEN, help="all that the switch takes over, unless named")
    parser.add_argument("--ulp", type=float, default=1)
    parser.add_argument("--size", type=int, default=16384)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    if unknown := set(options.functions) - set(TAKEN):
        parser.error(f"the switch does not take over {', '.join(sorted(unknown))}")

    print("Function,Stock loop,nolibm's loop,Stock chain,nolibm's chain")
    gains = []
    for name in options.functions:
        for fmt in (FLOAT32, FLOAT64):
            columns = draw(name, fmt, "ordinary", options.size)
            operands = columns[0], columns[FUNCTIONS[name].arity - 1], np.empty_like(columns[0]), fmt.dtype.type(0)
            runs = compile_both(name, operands)
            with nolibm.numba.install(ulp=options.ulp):
                runs += compile_both(name, operands)
            rounds = [[timeit.timeit(run, number=1) for run in runs] for _ in range(options.rounds)]
            times = np.min(rounds, axis=0) * 1e9 / options.size
            cells = (f"{stock:.2f},{ours:.2f} ({stock / ours:.2f}x)" for stock, ours in (times[::2], times[1::2]))
            print(f'"{name}, {fmt}"', *cells, sep=",", flush=True)
            if name in HEADLINE:
                gains.append(times[0] / times[2])
    if gains:
        print(f"Geometric mean of the loops over {HEADLINE}: {statistics.geometric_mean(gains):.2f}x", file=sys.stderr)


if __name__ == "__main__":
    main()
