"""Normal and log-normal variates from uniform ones, by the inverse CDF."""

import numpy as np
from scipy.special import ndtri


def compute(uniform, mean, deviation, exponentiate=False):
    normal = mean + deviation * ndtri(np.clip(uniform, 1e-300, 1 - 1e-16))
    return np.exp(normal) if exponentiate else normal


def make_inputs(size):
    return np.random.default_rng(0).random(size), 1.0, 0.5


if __name__ == "__main__":
    print("deviation:", compute(*make_inputs(10**6)).std())
