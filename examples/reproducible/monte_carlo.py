"""Insurance losses from lognormal and gamma draws, on multiprocessing's spawned workers."""

import hashlib
import multiprocessing
import sys

import numpy as np


def losses(seed):
    random = np.random.default_rng(seed)
    claims = random.lognormal(8, 1.5, 10**6) * random.gamma(0.7, 2, 10**6)
    return np.minimum(claims, 1e6) * np.exp(-0.03 * random.exponential(4, 10**6))


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(int(sys.argv[1])) as pool:
        print(hashlib.sha256(np.array(pool.map(losses, range(8)))).hexdigest()[:12])
