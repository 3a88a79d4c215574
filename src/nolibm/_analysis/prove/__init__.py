"""`nolibm prove`: error bounds for every input, from the graph that runs. docs/proofs.md has the method.

Its provers are optional, so this module imports none of them, and the others come after `require_provers`.
"""

import shutil
from importlib.util import find_spec

from nolibm._core.errors import RequestError


def require_provers() -> None:
    missing = []
    if not (find_spec("flint") and find_spec("z3")):
        missing.append("python-flint and z3: pip install python-flint z3-solver")
    if not shutil.which("gappa"):
        missing.append("Gappa: apt install gappa, or conda install -c conda-forge gappa")
    if missing:
        raise RequestError("proofs need " + "; and ".join(missing))
