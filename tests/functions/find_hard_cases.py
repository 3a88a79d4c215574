"""Search for float64 inputs whose true value is next to a midpoint, and write hard_cases.json. It takes a few minutes.

Long double picks the candidates and MPFR ranks them, so the search owes nothing to the kernels.
"""

import json
from pathlib import Path

import numpy as np

from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT64

PATH = Path(__file__).with_name("hard_cases.json")
RANGES = {"sin": (-7, 7), "cos": (-7, 7), "exp": (-20, 20), "exp2": (-20, 20), "log": (0.4, 2.5), "log2": (0.4, 2.5)}
BATCHES, KEPT = 64, 16


def search(function):
    (reference,), random, found = REFERENCES[function], np.random.default_rng(0), []
    for _ in range(BATCHES):
        x = random.uniform(*RANGES[function], 1 << 20)
        wide = reference.wide(x.astype(np.longdouble))
        x = x[abs(abs(wide - wide.astype(float)) / np.spacing(abs(wide.astype(float))) - 0.5) < 2.0**-10]
        truth = reference.settle(FLOAT64, [x])
        found += zip(0.5 - abs(truth.offset), x.tolist(), truth.right.tolist(), strict=True)
    return [[x.hex(), right.hex()] for _, x, right in sorted(found)[:KEPT]]


if __name__ == "__main__":
    rows = (f'"{name}": [\n ' + ",\n ".join(map(json.dumps, search(name))) + "]" for name in RANGES)
    PATH.write_text("{" + ",\n".join(rows) + "}\n")
