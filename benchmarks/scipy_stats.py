"""Times unedited calls of scipy.stats with and without the switches, and prints a hash of each result.

Run it again on a poorer machine to compare the hashes, as with NOLIBM_ISA=avx2 and
GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA.
"""

import argparse
import hashlib
import time
from contextlib import nullcontext

import numpy as np
from scipy import stats

import nolibm

CALLS = {  # u is uniform between 0 and 1
    "t.sf": lambda u: stats.t.sf(12 * u - 6, 7.5),
    "chi2.sf": lambda u: stats.chi2.sf(30 * u, 9),
    "gamma.ppf": lambda u: stats.gamma.ppf(u, 2.5),
    "beta.cdf": lambda u: stats.beta.cdf(u, 2.5, 6.5),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10**6)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    u = np.random.default_rng(0).random(options.size)
    for name, call in CALLS.items():
        least, hashes = {}, {}
        for switch in (nullcontext, nolibm.install) * (options.rounds + 1):  # the first round compiles
            with switch():
                start = time.process_time()
                y = call(u)
                least[switch] = min(time.process_time() - start, least.get(switch, np.inf))
            hashes[switch] = hashlib.sha256(y).hexdigest()[:8]
        stock, ours = least.values()
        print(f"{name:10} {1e3 * stock:6.1f} ms, switched {1e3 * ours:5.1f} ms ({stock / ours:.1f}x)", *hashes.values())


if __name__ == "__main__":
    main()
