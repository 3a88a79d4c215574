"""The generated part of the manual's page on speed, and the chart beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nolibm._analysis.bench import chart, system, tables
from nolibm._analysis.bench.cases import OURS, Case, Measurement
from nolibm._analysis.figures import INK
from nolibm._core.errors import RequestError
from tools.pages import Page
from tools.speed.judge import Outcome, Results
from tools.speed.verdicts import amount

# The targets that have a table, with a row for each function, under each heading. Of the others, only the mean and
# the worst case are shown.
_TIERS = {
    "Under 1 ULP": "library",
    "Under 3.5 ULP": "library-ulp3.5",
    "Correctly rounded": "rounded-sleef",
    "float16 and bfloat16": "narrow",
    "Activations under 1 ULP": "activations",
    "Activations under 3.5 ULP": "activations-ulp3.5",
    "Exact functions": "exact",
}
_CHARTED = ("mkl-ha", "svml-ha", "sleef-u10", "numpy", "torch", "copy")


def rewrite(page: Page, outcomes: Sequence[Outcome], results: Results) -> None:
    """Writes the figures into the page, and the chart to the SVG file of the same name."""
    picture = page.path.with_suffix(".svg")
    draw_overview(picture, outcomes, results)
    named = {outcome.target.name: outcome for outcome in outcomes if outcome.figures}
    page.rewrite(
        f"![nolibm's speed beside MKL, SVML, SLEEF, NumPy and PyTorch]({picture.name})",
        system.describe(),
        *(_tier(heading, named[name], results) for heading, name in _TIERS.items() if name in named),
        "## Other cases",
        _others([outcome for name, outcome in named.items() if name not in _TIERS.values()]),
        "## Where nolibm loses",
        _losses(named.values()),
    )


def _tier(heading: str, outcome: Outcome, results: Results) -> str:
    rows: dict[str, dict[str, list[str]]] = {}
    for figure in outcome.figures:
        cells = [tables.nanoseconds(results[figure.case].ns), f"{figure.value:.2f}x {figure.against}"]
        rows.setdefault(figure.case.function, {})[figure.case.format] = cells
    formats = list(dict.fromkeys(figure.case.format for figure in outcome.figures))
    header = ["function", *(cell for fmt in formats for cell in (f"{fmt}, ns", "speed"))]
    body = [[name, *(cell for fmt in formats for cell in row.get(fmt, ["", ""]))] for name, row in rows.items()]
    against = f"Against the fastest of {outcome.target.against}: {outcome.mean:.2f}x in the geometric mean."
    return f"## {heading}\n\n{against}\n\n{tables.table(header, body)}"


def _others(outcomes: Sequence[Outcome]) -> str:
    rows = [
        [o.target.title, o.target.against, amount(o.target, o.mean), amount(o.target, o.worst.value)] for o in outcomes
    ]
    return tables.table(["cases", "against", "geometric mean", "worst"], rows)


def _losses(outcomes: Iterable[Outcome]) -> str:
    """Writes one line for each peer that is faster in some case."""
    beaten: dict[str, dict[Case, float]] = {}
    for outcome in outcomes:
        for figure in filter(outcome.target.loses, outcome.figures):
            beaten.setdefault(figure.against, {})[figure.case] = figure.value
    lines = (
        f"- **{peer}**: {'; '.join(f'{case} ({value:.2f}x)' for case, value in cases.items())}."
        for peer, cases in beaten.items()
    )
    return "\n".join(lines) or "No peer is faster in any case measured."


def draw_overview(path: Path, outcomes: Sequence[Outcome], results: Results) -> None:
    """Draws sin, log2 and exp2 beside every peer of their accuracy, above the ratio for every function."""
    named = {outcome.target.name: outcome for outcome in outcomes}
    headline = [_charted(results[c.case]) for c in named["defaults"].target.comparisons if c.case in results]
    if not headline:
        raise RequestError("the chart needs sin, log2 or exp2 at ulp=1, and none of them was measured")
    library = named.get("library")
    chart.draw(path, headline, partial(_ratios, outcome=library) if library and library.figures else None)


def _charted(found: Measurement) -> Measurement:
    return replace(found, entries={name: found.entries[name] for name in (OURS, *_CHARTED) if name in found.entries})


def _ratios(axes: Any, outcome: Outcome) -> None:
    cases: list[Case] = [figure.case for figure in outcome.figures]
    functions = list(dict.fromkeys(case.function for case in cases))
    formats = list(dict.fromkeys(case.format for case in cases))
    width = 0.8 / len(formats)
    for index, (fmt, colour) in enumerate(zip(formats, ("#f2a48c", chart.COLOURS[OURS]), strict=False)):
        figures = [figure for figure in outcome.figures if figure.case.format == fmt]
        places = [functions.index(f.case.function) - 0.4 + (index + 0.5) * width for f in figures]
        axes.bar(places, [figure.value for figure in figures], width, color=colour, label=fmt)
    axes.axhline(1, color=INK, linewidth=1)
    axes.set_xticks(range(len(functions)), functions, fontsize=8, rotation=60, ha="right", rotation_mode="anchor")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.01, y=0.15)
    axes.legend(ncols=len(formats), loc="upper right", borderaxespad=0)
    target = outcome.target
    axes.set_title(
        f"Speed against the fastest of {target.against}: {target.title} (geometric mean {outcome.mean:.2f}x)"
    )
