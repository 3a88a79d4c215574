"""Times the special functions against SciPy, in float64 on one thread, and prints a CSV table.

It takes those of one argument, or with --several the others; names select among them.
The arguments are shuffled, so that neighbouring elements lie in different regimes.
"""

import statistics
import sys
import timeit
from functools import partial

import numpy as np
import scipy.special

import nolibm

SIZE = 1 << 15
RANDOM = np.random.default_rng(0)


def sizes(low: float, high: float) -> np.ndarray:
    """Draws numbers with uniform logarithms."""
    return np.exp(RANDOM.uniform(np.log(low), np.log(high), SIZE))


def signed(x: np.ndarray) -> np.ndarray:
    return x * RANDOM.choice([-1, 1], SIZE)


def probabilities() -> np.ndarray:
    """Draws half of them uniformly, and half from the lower tail."""
    return np.where(RANDOM.random(SIZE) < 0.5, RANDOM.random(SIZE), sizes(1e-30, 1))


ARGUMENTS = {
    "digamma trigamma log_ndtr log_expit sinc i0 i1 i0e i1e expi": signed(sizes(0.01, 100)),
    "erfcx": np.maximum(-25, signed(sizes(0.01, 100))),
    "erfcinv": 2 * probabilities(),
    "logit": probabilities(),
    "j0 j1": signed(sizes(0.01, 1000)),
    "y0 y1": sizes(0.01, 1000),
    "k0 k1 k0e k1e exp1": sizes(0.01, 100),
    "ellipk ellipe": 1 - sizes(0.001, 100),
}


def several_arguments() -> dict[str, tuple[np.ndarray, ...]]:
    """Each element has shapes of its own. Its x is a quantile of that distribution, so that no result is trivial."""
    a, b, p = sizes(0.1, 1000), sizes(0.1, 1000), probabilities()
    p = np.where(RANDOM.random(SIZE) < 0.5, p, 1 - np.maximum(p, 1e-15))
    return {
        "xlogy xlog1py betaln": (a, b),
        "gammainc gammaincc": (a, nolibm.gammaincinv(a, p)),
        "gammaincinv gammainccinv stdtrit": (a, p),
        "betainc betaincc": (a, b, nolibm.betaincinv(a, b, p)),
        "betaincinv betainccinv": (a, b, p),
        "stdtr": (a, nolibm.stdtrit(a, p)),
    }


def main() -> None:
    ratios, out, chosen = [], np.empty(SIZE), [word for word in sys.argv[1:] if word != "--several"]
    cases = several_arguments() if "--several" in sys.argv else {names: (x,) for names, x in ARGUMENTS.items()}
    print("function,nolibm ns,SciPy ns,ratio")
    for names, x in cases.items():
        for name in (name for name in names.split() if name in (chosen or [name])):
            theirs = partial(scipy.special.zeta, 2) if name == "trigamma" else getattr(scipy.special, name)
            calls = partial(getattr(nolibm, name), *x, out, threads=1), partial(theirs, *x)
            rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(9)]
            ours, scipys = np.min(rounds, axis=0) * 1e9 / SIZE
            ratios.append(scipys / ours)
            print(f"{name},{ours:.2f},{scipys:.1f},{ratios[-1]:.1f}")
    print(f"geometric mean,,,{statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
