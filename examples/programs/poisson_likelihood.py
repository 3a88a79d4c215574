"""The log-likelihood of a Poisson regression with an exposure."""

import numpy as np
from scipy.special import gammaln


def compute(counts, x, exposure, intercept, slope):
    mean = exposure * np.exp(intercept + slope * x)
    return np.sum(counts * np.log(mean) - mean - gammaln(counts + 1))


def make_inputs(size):
    random = np.random.default_rng(0)
    x, exposure = random.uniform(-2, 2, size), random.uniform(0.5, 2, size)
    return random.poisson(exposure * (6 + 2 * x)).astype(float), x, exposure, 1.7, 0.35


if __name__ == "__main__":
    print("log-likelihood:", compute(*make_inputs(10**6)))
