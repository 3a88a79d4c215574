"""Chaotic driven pendulums in a Numba loop, on multiprocessing's spawned workers."""

import hashlib
import math
import multiprocessing
import sys

import numba
import numpy as np


@numba.njit(cache=True)
def swing(angles):
    speeds = np.zeros_like(angles)
    for step in range(10_000):
        drive = 1.2 * math.cos(step * 0.02)
        for k in range(len(angles)):
            speeds[k] += 0.03 * (drive - 0.5 * speeds[k] - math.sin(angles[k]))
            angles[k] += 0.03 * speeds[k]
    return angles


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(int(sys.argv[1])) as pool:
        print(hashlib.sha256(np.array(pool.map(swing, np.linspace(0, 3, 4000).reshape(4, -1)))).hexdigest()[:12])
