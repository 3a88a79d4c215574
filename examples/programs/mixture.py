"""The responsibilities of a Gaussian mixture's three components: the E step of EM."""

import math
from functools import reduce

import numpy as np


def log_density(x, weight, mean, deviation):
    return np.log(weight) - math.log(deviation * math.sqrt(math.tau)) - 0.5 * ((x - mean) / deviation) ** 2


def compute(x, *parameters):
    terms = [log_density(x, *parameters[k : k + 3]) for k in range(0, len(parameters), 3)]
    total = reduce(np.logaddexp, terms)
    return tuple(np.exp(term - total) for term in terms)


def make_inputs(size):
    return np.random.default_rng(0).uniform(-5, 6, size), 0.5, -2.0, 1.0, 0.3, 0.5, 0.7, 0.2, 3.0, 1.5


if __name__ == "__main__":
    print("new weights:", *(share.mean() for share in compute(*make_inputs(10**6))))
