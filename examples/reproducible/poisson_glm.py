"""A statsmodels GLM, bootstrapped on joblib's workers."""

import hashlib
import sys

import numpy as np
from joblib import Parallel, delayed
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

random = np.random.default_rng(0)
x = random.normal(size=(20_000, 10))
y = random.poisson(np.exp(x @ np.linspace(-0.3, 0.3, 10)))


def fit(rows):
    result = GLM(y[rows], x[rows], families.Poisson()).fit()
    return [*result.params, *result.pvalues, result.llf]


results = Parallel(int(sys.argv[1]))(delayed(fit)(random.integers(len(y), size=len(y))) for _ in range(8))
print(hashlib.sha256(np.array(results)).hexdigest()[:12])
