"""P-values and quantiles from scipy.stats, on concurrent.futures' workers."""

import hashlib
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import stats


def analyse(seed):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, 20_000, 12))
    levels = random.random(20_000)
    tests = stats.ttest_ind(a, b, axis=1), stats.f_oneway(a, b, axis=1), stats.pearsonr(a, b, axis=1)
    laws = stats.norm(), stats.t(7), stats.chi2(3), stats.beta(2, 5), stats.lognorm(0.8)
    return [*(test.pvalue for test in tests), *(law.ppf(levels) for law in laws)]


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[1])) as executor:
        print(hashlib.sha256(np.array(list(executor.map(analyse, range(4))))).hexdigest()[:12])
