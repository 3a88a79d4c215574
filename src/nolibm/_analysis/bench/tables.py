"""Measurements as Markdown tables, aligned so that they read well in a terminal too."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nolibm._analysis.bench.cases import OURS, Entry, Measurement, title, varying
from nolibm._analysis.bench.peers import PEERS
from nolibm._core.formats import FORMATS

_LEGEND = "Nanoseconds per element, and in brackets the largest error in ULP on a sample."


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def times(measurements: Iterable[Measurement]) -> str:
    """Writes a table for each set of cases that have like peers, which keeps the tables narrow."""
    groups = defaultdict(list)
    for found in measurements:
        case = found.case
        groups[case.isa, FORMATS[case.format].is_narrow, case.ulp, len(found.entries) > 1].append(found)
    return "\n\n".join([_LEGEND, *map(_table_of_times, groups.values())])


def _table_of_times(measurements: Sequence[Measurement]) -> str:
    """The table has a row for each case and a column for each library, under the settings that all cases share."""
    keys = varying(found.case for found in measurements) or ["function"]
    shared = [phrase for name, phrase in measurements[0].case.phrases().items() if name not in keys]
    libraries = [name for name in (OURS, *PEERS) if any(name in found.entries for found in measurements)]
    columns = {
        **{key: [found.case.phrases()[key] for found in measurements] for key in keys},
        **{title(name): [_cell(found.entries.get(name)) for found in measurements] for name in libraries},
        "speed": [_speed(found) for found in measurements],
        "rare path": [f"{100 * found.rare_share:.3g}%" if found.rare_share else "" for found in measurements],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    return f"{', '.join(shared)}:\n\n{table(list(columns), list(zip(*columns.values(), strict=True)))}"


def _cell(entry: Entry | None) -> str:
    if entry is None:
        return ""
    return nanoseconds(entry.ns) + ("" if entry.max_ulp is None else f" ({error(entry.max_ulp)})")


def nanoseconds(ns: float) -> str:
    return f"{ns:.{3 if ns < 1 else 2 if ns < 10 else 1 if ns < 100 else 0}f}"


def error(ulp: float) -> str:
    return f"{ulp:.2f}" if ulp < 100 else f"{ulp:.0e}"


def _speed(found: Measurement) -> str:
    peer = found.peer_to_beat()
    return f"{found.entries[peer].ns / found.ns:.2f}x {title(peer)}" if peer else ""
