"""`nolibm prove`: error bounds for every input, from the graph that runs. docs/proofs.md has the method.

Its provers are optional, so this module imports none of them, and the others come after `require_provers`.
"""

import shutil
from importlib.util import find_spec

from nolibm._core.errors import RequestError

ASSUMPTIONS = {
    "IEEE 754": "the back end and the processor give each operation its standard result, rounding to nearest",
    "classical theorems": "rounding is odd and monotonic; Sterbenz's lemma, Fast2Sum, 2Sum and the exact product",
    "the prover": "Arb, z3, Gappa and nolibm's own walk of the graph are right; the walk is tested, not verified",
    "overflow": "beside the largest float, a test in several words rightly chooses between it and infinity (tested)",
    "the last rounding": "the slow path's words are rounded once, and results beyond its range are right (tested)",
    "hard cases": "no true value is nearer to a midpoint than the slow path's error (searched, or a matter of chance)",
    "the portable graph": "it takes what a processor's first stage leaves (proved to nearest, tested in a direction)",
    "the outward shift": "rounding to nearest after adding half an ulp gives the next float away from 0 (tested)",
    "the slow path": "the inputs that leave the fast path are rounded rightly (tested on samples and hard cases)",
}


def require_provers() -> None:
    missing = []
    if not (find_spec("flint") and find_spec("z3")):
        missing.append("python-flint and z3: pip install python-flint z3-solver")
    if not shutil.which("gappa"):
        missing.append("Gappa: apt install gappa, or conda install -c conda-forge gappa")
    if missing:
        raise RequestError("proofs need " + "; and ".join(missing))
