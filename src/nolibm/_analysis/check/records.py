"""The accuracy records: what a check found for each graph that the library can produce.

There is one file for each function. It maps requests to the digests of their graphs, and digests to findings, so a
changed graph has no record until `python -m tools.refresh` measures it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering
from nolibm._core.files import write_atomically

DIRECTORY = Path(__file__).with_name("data")

Findings = dict[str, Any]
"""A report's JSON form, without what is zero or follows from the request."""


@dataclass
class Records:
    """Those of one function."""

    function: str
    requests: dict[str, str] = field(default_factory=dict)
    graphs: dict[str, Findings] = field(default_factory=dict)

    @staticmethod
    def load(function: str) -> Records:
        path = DIRECTORY / f"{function}.json"
        return Records(function, **json.loads(path.read_text())) if path.exists() else Records(function)

    def save(self) -> None:
        def lines(entries: dict[str, Any]) -> str:
            return ",\n".join(f"{json.dumps(key)}:{json.dumps(v, separators=(',', ':'))}" for key, v in entries.items())

        graphs = dict(sorted(self.graphs.items()))
        text = f'{{"requests":{{\n{lines(self.requests)}\n}},"graphs":{{\n{lines(graphs)}\n}}}}\n'
        write_atomically(DIRECTORY / f"{self.function}.json", text.encode())

    def digest(self, request: Offering) -> str | None:
        """The file lists the main op sets, so that those need no tracing."""
        if request.ops in MAIN_OP_SETS:
            return self.requests.get(str(request))
        return graph.digest if (graph := request.graph()) is not None else None

    def find(self, request: Offering) -> Findings | None:
        return self.graphs.get(self.digest(request) or "")

    def rows(self, requests: Iterable[Offering]) -> list[dict[str, Any]]:
        """A flat entry for each of the requests that has a record."""
        return [
            {"function": self.function, "format": request.fmt.name, "ulp": request.ulp, "ops": str(request.ops)}
            | {"digest": self.digest(request), **record}
            for request in requests
            if (record := self.find(request))
        ]
