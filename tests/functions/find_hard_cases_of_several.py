"""Search for the float64 arguments at which the special functions of several arguments err most.

    python tests/functions/find_hard_cases_of_several.py [SEED]

`standard` and `minimal` round differently, so where their results lie far apart, one of them is far off. That screens
millions of arguments, and Arb then judges the few that remain. The worst join those in hard_cases_of_several.json.
"""

import json
import sys
from pathlib import Path

import numpy as np

import nolibm
from nolibm._analysis.check.samples import Space, around
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT64

PATH = Path(__file__).with_name("hard_cases_of_several.json")
DRAWN, JUDGED, KEPT = 1 << 20, 200, 4


def results(name, arguments):
    return [getattr(nolibm, name)(*arguments, ops=ops, threads=1) for ops in ("standard", "minimal")]


def furthest_apart(name, arguments):
    first, second = results(name, arguments)
    gaps = np.nan_to_num(abs(first - second) / np.spacing(np.minimum(abs(first), abs(second))), nan=0)
    chosen = np.argsort(np.where(np.isnan(first) != np.isnan(second), np.inf, gaps))[-JUDGED:]
    return np.array(arguments)[:, chosen]


def search(name, rng):
    (reference,) = REFERENCES[name]
    drawn = furthest_apart(name, reference.draw(FLOAT64, DRAWN, rng))
    nearby = furthest_apart(name, around(Space.of(reference, FLOAT64), drawn.T.tolist(), DRAWN // 2, rng))
    arguments = np.hstack([drawn, nearby])
    truth = reference.settle(FLOAT64, arguments)
    errors = np.max([abs((y - truth.right) / truth.ulp - truth.offset) for y in results(name, arguments)], axis=0)
    worst = np.argsort(errors)[::-1][:KEPT]
    print(name, *(f"{errors[k]:.2f} ULP at {arguments[:, k].tolist()}" for k in worst), sep="\n  ", flush=True)
    return arguments[:, worst].T.tolist()


if __name__ == "__main__":
    np.seterr(all="ignore")
    generator = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    lines = [
        f'"{name}": {json.dumps(known + search(name, generator))}'
        for name, known in json.loads(PATH.read_text()).items()
    ]
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
