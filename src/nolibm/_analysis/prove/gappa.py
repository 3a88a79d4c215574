"""The bounds on single roundings, and the sum of the worst box's, handed to Gappa."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from functools import cache

from flint import arb

from nolibm._analysis.prove.budget import Breakdown
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.floats import RoundingFact
from nolibm._analysis.prove.scripts import Script
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.enclosures.balls import ceil_log2, parts, to_multiple, two_to

_SECONDS = 120  # for one script
_AND = " /\\\n  "
_LOWEST = -30000  # an exponent at which nothing underflows


@cache
def check(script: Script) -> Script:
    try:
        run = subprocess.run(["gappa"], input=script.text, capture_output=True, text=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProofError(f"Gappa did not finish {script.name}: {error}") from error
    if run.returncode:
        raise ProofError(f"the proof fails at {script.name}: Gappa says {' '.join(run.stderr.split())}")
    return script


def roundings(facts: Iterable[RoundingFact], name: str) -> Script:
    """Writes the script that checks every rounding that a walk met, scaled to a size of 1."""
    kinds = sorted({(fact.precision, min(fact.place - fact.top, 2), fact.exact) for fact in facts})
    given, claims = [], []
    for i, (precision, place, exact) in enumerate(kinds):
        error = f"float<{precision},{place},ne>(z{i}) - z{i}"
        given += [f"z{i} in [-1,1]", f"@FIX(z{i},{place})"] if exact else [f"z{i} in [-1,1]"]
        claims.append(f"{error} in [0,0]" if exact else f"|{error}| <= 1b{place - 1}")
    for precision in (FLOAT32.precision, FLOAT64.precision):
        given.append(f"y{precision} in [1,2]")
        claims.append(f"|float<{precision},{_LOWEST},ne>(y{precision}) -/ y{precision}| <= 1b-{precision}")
    return Script(f"{name}.gappa", _formula(given, _AND.join(claims)))


def _formula(given: list[str], claim: str) -> str:
    return f"{{ {_AND.join(given)} ->\n  {claim} }}\n"


def total(budget: Breakdown, bound: float, name: str, box: str) -> Script:
    """Gappa bounds each rounding from the range of its exact result, and adds them up with their weights."""
    lines, given, terms = [f"# {box}"], ["rest in [0," + _number(arb(budget.rest), 1) + "]"], ["rest"]
    for i, term in enumerate(budget.roundings):
        (low, high), size = term.span, max(map(abs, term.span))
        if term.error == two_to(ceil_log2(size) - term.precision - 1):
            lines.append(f"e{i} = float<{term.precision},{_LOWEST},ne>(z{i}) - z{i};  # {term.step}")
            given.append(f"z{i} in [{_number(low, -1)},{_number(high, 1)}]")
        else:
            lines.append(f"# e{i}, of {term.step}, is bounded by an operand, or by underflow")
            given.append(f"|e{i}| <= {_number(term.error, 1)}")
        terms.append(f"{_number(term.weight, 1)} * |e{i}|")
    claim = " +\n  ".join(terms) + f" <= {bound!r}"
    return Script(f"{name}.gappa", "\n".join([*lines, _formula(given, claim)]))


def _number(x: arb, direction: int) -> str:
    """Writes a number in Gappa's notation, rounded outward to 60 bits."""
    return "0" if x.is_zero() else "{}b{}".format(*parts(to_multiple(x, ceil_log2(x) - 60, direction)))
