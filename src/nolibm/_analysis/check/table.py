"""The cells of the accuracy tables of `nolibm list` and of the manual, from the records."""

import math
from collections.abc import Sequence

from nolibm._analysis.check.offerings import Offering
from nolibm._analysis.check.records import Findings, Records
from nolibm._core.formats import NARROW_FORMATS
from nolibm._core.ir import OpSet

ABSENT = "-"


def error_text(record: Findings | None) -> str:
    """Writes a record's largest error.

    A figure is rounded up, unless that would lift it to a bound that it is under.
    """
    if record is None:
        return ABSENT
    if not record["passed"]:
        return f"{record['max_ulp']:.3g} (fails)"
    if record.get("correctly_rounded") == 1 and (record["exhaustive"] or record["bound"]["ulp"] == 0.5):
        return "CR"
    ceiling = math.ceil(record["max_ulp"] * 1000) / 1000
    return f"{ceiling:.3f}" if ceiling < record["bound"]["ulp"] else f"<{record['bound']['ulp']:g}"


def coverage_text(records: Sequence[Findings | None]) -> str:
    """Writes the least number of inputs that any of the records covers."""
    known = [record for record in records if record]
    sampled = [record["inputs"] for record in known if not record["exhaustive"]]
    return f"{min(sampled):.0e}".replace("e+0", "e") if sampled else "all" if known else ABSENT


def narrow_text(records: Records, ulp: float, op_sets: Sequence[OpSet]) -> str:
    """Writes the worst error among the 16-bit and 8-bit formats."""
    found = [records.find(Offering(records.function, fmt, ulp, ops)) for fmt in NARROW_FORMATS for ops in op_sets]
    known = [record for record in found if record]
    return error_text(max(known, key=lambda r: (not r["passed"], r["max_ulp"])) if len(known) == len(found) else None)
