"""The margins of correct rounding in float64, as factors by which the proofs scale each fast path's estimate."""

import json
from decimal import ROUND_CEILING, Context

from nolibm._analysis.check.offerings import Offering
from nolibm._analysis.prove import require_provers
from nolibm._core.files import write_atomically
from nolibm._core.ir.claims import Brackets
from nolibm._math import catalog
from nolibm._math.blocks import ziv
from nolibm._math.constants import read
from nolibm._math.functions import FUNCTIONS
from tools.refresh import proofs

# The test's own rounding moves with the margin, and a search that has little room may run out of boxes.
_SPARES = (1.05, 1.3)


def refresh(request: Offering) -> None:
    """Finds the factor of each fast path that no other function has one for, and proves the graph that results."""
    require_provers()
    from nolibm._analysis.prove.cases import ProofError
    from nolibm._analysis.prove.proof import margin_needed
    from nolibm._analysis.prove.traces import trace_of

    name = f"{request.function} {request.ops._processor}".strip()  # a first stage has a factor of its own
    _keep(name, {})
    print(f"{name}: finding the margin", flush=True)
    trace = trace_of(FUNCTIONS[request.function], request.fmt, request.ulp, request.ops)
    keys = [claim.key for claim in trace.claims_of(Brackets)]
    needs = {key: margin_needed(trace, output) for output, key in enumerate(keys) if key not in read(ziv.MARGINS)}
    for spare in _SPARES:
        _keep(name, {key: spare * need for key, need in needs.items()})
        try:
            return proofs.record(request)
        except ProofError:
            if spare == _SPARES[-1]:
                _keep(name, {})
                raise


def _keep(function: str, factors: dict[str, float]) -> None:
    """Stores a function's factors in place of its earlier ones."""
    read.cache_clear()
    margins = {key: entry for key, entry in read(ziv.MARGINS).items() if entry["function"] != function}
    for key, factor in factors.items():
        rounded_up = Context(2, ROUND_CEILING).create_decimal_from_float(factor)
        margins[key] = {"function": function, "factor": float(rounded_up)}
    order = sorted(margins, key=lambda key: (margins[key]["function"], key))
    lines = (f"{json.dumps(key)}: {json.dumps(margins[key])}" for key in order)
    write_atomically(ziv.MARGINS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
    read.cache_clear()
    catalog.build.cache_clear()
