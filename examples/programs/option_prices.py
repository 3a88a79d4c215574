"""Black-Scholes prices of European options."""

import numpy as np
from scipy.special import ndtr


def compute(spot, strike, years, rate, volatility, kind="call"):
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    sign = 1 if kind == "call" else -1
    return sign * (spot * ndtr(sign * d1) - strike * np.exp(-rate * years) * ndtr(sign * (d1 - spread)))


def make_inputs(size):
    random = np.random.default_rng(0)
    spot, strike = random.uniform(50, 150, (2, size))
    return spot, strike, random.uniform(0.1, 3, size), 0.03, 0.25, "put"


if __name__ == "__main__":
    print("mean price:", compute(*make_inputs(10**6)).mean())
