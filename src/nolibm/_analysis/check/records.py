"""The accuracy records: what a check found for each graph that the library can produce.

They map requests to the digests of their graphs, and digests to findings, so a changed graph has no record until
`python -m tools.refresh` measures it. The package holds the summary that this command derives from `evidence/`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering
from nolibm._core.formats import FLOAT64
from nolibm._math.constants import read
from nolibm._math.functions import FUNCTIONS

SUMMARY = Path(__file__).with_name("accuracy.json")

Findings = dict[str, Any]
"""Findings are a report's JSON form, without what is zero or follows from the request."""


def complex_key(function: str) -> str:
    """Returns the name under which a complex function's records are kept."""
    return f"complex-{function}"


@dataclass
class Records:
    """The records of one function."""

    function: str
    requests: dict[str, str] = field(default_factory=dict)
    graphs: dict[str, Findings] = field(default_factory=dict)

    @staticmethod
    def load(function: str) -> Records:
        """Reads a function's records from the summary, in which null stands for an absent value."""

        def named(names: list[str], values: list[Any]) -> dict[str, Any]:
            return {name: value for name, value in zip(names, values, strict=True) if value is not None}

        summary = read(SUMMARY)
        if function not in summary:
            return Records(function)
        graphs = {digest: named(summary["fields"], row) for digest, row in summary[function]["graphs"].items()}
        return Records(function, named(summary["requests"], summary[function]["digests"]), graphs)

    def digest(self, request: Offering) -> str | None:
        """Returns the digest of a request's graph. Those of the main op sets are on record, so they need no tracing."""
        if not request.is_complex and FUNCTIONS[request.function].special:
            has_own_bound = request.fmt is FLOAT64 and FUNCTIONS[request.function].bound
            if request.fmt.is_narrow or (request.ulp > 1 and not has_own_bound):  # the default graph serves these
                request = request._replace(ulp=1.0)
        if request.ops in MAIN_OP_SETS:
            return self.requests.get(str(request))
        return graph.digest if (graph := request.graph()) is not None else None

    def find(self, request: Offering) -> Findings | None:
        return self.graphs.get(self.digest(request) or "")

    def rows(self, requests: Iterable[Offering]) -> list[dict[str, Any]]:
        """Returns a flat entry for each of the requests that has a record."""
        return [
            {"function": request.function, "format": request.type.name, "ulp": request.ulp, "ops": str(request.ops)}
            | {"digest": self.digest(request), **record}
            for request in requests
            if (record := self.find(request))
        ]
