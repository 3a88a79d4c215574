"""The accuracy records in `evidence/accuracy/`, one file for each function, and the wheel's summary of them."""

import json
from pathlib import Path
from typing import Any

from nolibm._analysis.check.records import Records, complex_key
from nolibm._core.files import write_atomically
from nolibm._math.functions import COMPLEX, FUNCTIONS

ACCURACY = Path(__file__).parents[1] / "evidence" / "accuracy"


def load(function: str) -> Records:
    """Reads a function's file. A function that has not been measured yet has empty records."""
    path = ACCURACY / f"{function}.json"
    return Records(function, **json.loads(path.read_bytes())) if path.exists() else Records(function)


def save(records: Records) -> None:
    graphs = dict(sorted(records.graphs.items()))
    text = f'{{"requests":{_by_lines(records.requests)},"graphs":{_by_lines(graphs)}}}\n'
    write_atomically(ACCURACY / f"{records.function}.json", text.encode())


def summary_text() -> str:
    """Returns the text of the file that `Records.load` reads.

    It names each request and each field once, and gives the values in rows.
    """
    everything = [load(function) for function in (*sorted(FUNCTIONS), *map(complex_key, sorted(COMPLEX)))]
    requests = list(dict.fromkeys(request for records in everything for request in records.requests))
    fields = list(dict.fromkeys(name for records in everything for found in records.graphs.values() for name in found))
    entries: dict[str, Any] = {"requests": requests, "fields": fields}
    for records in everything:
        entries[records.function] = {
            "digests": [records.requests.get(request) for request in requests],
            "graphs": {digest: [found.get(name) for name in fields] for digest, found in records.graphs.items()},
        }
    return _by_lines(entries) + "\n"


def _by_lines(entries: dict[str, Any]) -> str:
    """Returns a JSON object with one entry a line, so that changes to different entries merge."""
    lines = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}"
