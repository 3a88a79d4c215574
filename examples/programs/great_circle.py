"""Distances on the Earth, by the haversine formula."""

import numpy as np

RADIUS = 6371.0088  # km


def compute(latitude1, longitude1, latitude2, longitude2):
    phi1, lambda1, phi2, lambda2 = map(np.radians, (latitude1, longitude1, latitude2, longitude2))
    h = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * np.sin((lambda2 - lambda1) / 2) ** 2
    return 2 * RADIUS * np.arcsin(np.sqrt(h.clip(0, 1)))


def make_inputs(size):
    random = np.random.default_rng(0)
    return tuple(random.uniform(-limit, limit, size) for limit in (90, 180, 90, 180))


if __name__ == "__main__":
    print("mean distance:", compute(*make_inputs(10**6)).mean())
