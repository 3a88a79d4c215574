"""Run some programs as they are, under `install()` and fused: check that they agree, and time them."""

import argparse
import hashlib
import time
from functools import partial
from importlib import import_module
from statistics import geometric_mean

import numpy as np

import nolibm
import nolibm.numpy

PROGRAMS = ("option_prices", "great_circle", "poisson_likelihood", "mixture", "normal_variates")


def timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def digest(result):
    return hashlib.sha256(np.asarray(result).tobytes()).hexdigest()[:12]


def compare(program, size, rounds):
    """The least times of the three ways, and digests of their results."""
    inputs = program.make_inputs(size)
    plain, fused = partial(program.compute, *inputs), partial(nolibm.fuse(program.compute), *inputs, threads=1)
    with nolibm.numpy.install():
        installed = plain()
    results = plain(), installed, fused()
    for result in results[1:]:
        np.testing.assert_allclose(result, results[0], rtol=1e-10, atol=1e-12)
    times = []
    for _ in range(rounds):
        with nolibm.numpy.install():
            middle = timed(plain)
        times.append((timed(plain), middle, timed(fused)))
    return np.min(times, axis=0), [digest(result) for result in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help="by default the five that have real numbers")
    parser.add_argument("--size", type=int, default=10**6)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--digests", action="store_true", help="print digests of the results in place of times")
    options = parser.parse_args()
    print("| Program | NumPy and SciPy | under `install()` | fused |\n|---|---|---|---|")
    gains = []
    for name in options.programs:
        times, digests = compare(import_module(name), options.size, options.rounds)
        gains.append(times[0] / times[1:])
        cells = digests if options.digests else [f"{times[0] * 1e3:.1f} ms", *(f"{gain:.1f}x" for gain in gains[-1])]
        print(f"| {name} | {' | '.join(cells)} |")
    if not options.digests:
        print("| geometric mean | |", *(f"{geometric_mean(column):.1f}x |" for column in zip(*gains, strict=True)))


if __name__ == "__main__":
    main()
