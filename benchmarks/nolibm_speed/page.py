"""Rewrite the generated part of a Markdown page, and the chart beside it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nolibm._analysis.bench import chart, system, tables
from nolibm._analysis.bench.cases import OURS, Case, Measurement
from nolibm._analysis.check.plot import require_plotting
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm_speed.judge import Outcome, Results, Versus
from nolibm_speed.verdicts import amount

BEGIN = "<!-- `nolibm bench --report` writes what follows -->"
END = "<!-- end of what `nolibm bench --report` writes -->"

# The targets that have a table, with a row for each function, under each heading.
_TIERS = {
    "Under 1 ULP": "library",
    "Under 3.5 ULP": "library-ulp3.5",
    "Correctly rounded": "rounded-sleef",
    "float16 and bfloat16": "narrow",
    "Activations under 1 ULP": "activations",
    "Activations under 3.5 ULP": "activations-ulp3.5",
    "Exact functions": "exact",
}
# The targets of which only the mean and the worst case are shown.
_OTHERS = (
    "common",
    "common-ulp3.5",
    "others",
    "others-ulp3.5",
    "avx2-common",
    "avx2-common-ulp3.5",
    "avx2-others",
    "avx2-others-ulp3.5",
    "ulp1",
    "ulp3.5",
    "avx2-ulp1",
    "avx2-ulp3.5",
    "avx2-huge",
    "avx2-narrow",
    "special-functions",
    "huge",
    "mixed",
    "sparse",
    "large",
    "rounded",
    "avx2-rounded-sleef",
    "hard-cases",
    "library-python",
    "sizes",
    "threads",
    "memory",
    "memory-threads",
    "unaligned",
    "odd-address",
    "special",
    "startup",
)
_CHARTED = ("mkl-ha", "svml-ha", "sleef-u10", "numpy", "torch", "copy")


@dataclass(frozen=True)
class Page:
    """A page with the two marker lines. Its chart is the SVG file of the same name."""

    path: Path

    def __post_init__(self) -> None:
        self._around()
        require_plotting(self.chart)

    @property
    def chart(self) -> Path:
        return self.path.with_suffix(".svg")

    def _around(self) -> tuple[str, str]:
        """The text before and after the generated part."""
        try:
            text = self.path.read_text(encoding="utf-8")
        except (OSError, UnicodeError) as error:
            raise RequestError(f"cannot read {self.path}: {getattr(error, 'strerror', 'it is not text')}") from None
        before, _, rest = text.partition(BEGIN)
        _, end, after = rest.partition(END)
        if not end:
            raise RequestError(f"{self.path} has no place for the figures; it needs the lines {BEGIN} and {END}")
        return before, after

    def rewrite(self, outcomes: Sequence[Outcome], results: Results) -> None:
        drawing = overview("svg", outcomes, results)
        named = {outcome.target.name: outcome for outcome in outcomes if outcome.figures}
        blocks = [
            f"![nolibm's speed beside MKL, SVML, SLEEF, NumPy and PyTorch]({self.chart.name})",
            system.describe(),
            *(block for heading, name in _TIERS.items() for block in _tier(heading, named.get(name), results)),
            "## Other cases",
            _others([named[name] for name in _OTHERS if name in named]),
            "## Where nolibm loses",
            _losses(named.values()),
        ]
        before, after = self._around()
        write_atomically(self.chart, drawing)
        write_atomically(self.path, "\n\n".join([before + BEGIN, *blocks, END + after]).encode())


def _cases(outcomes: Sequence[Outcome], names: Sequence[str], results: Results) -> list[Case]:
    comparisons = (c for outcome in outcomes if outcome.target.name in names for c in outcome.target.comparisons)
    return list(dict.fromkeys(case for c in comparisons for case in c.plan() if case in results))


def _tier(heading: str, outcome: Outcome | None, results: Results) -> list[str]:
    if outcome is None:
        return []
    rows: dict[str, dict[str, list[str]]] = {}
    for figure in outcome.figures:
        cells = [tables.nanoseconds(results[figure.case].ns), f"{figure.value:.2f}x {figure.against}"]
        rows.setdefault(figure.case.function, {})[figure.case.format] = cells
    formats = list(dict.fromkeys(figure.case.format for figure in outcome.figures))
    header = ["function", *(cell for fmt in formats for cell in (f"{fmt}, ns", "speed"))]
    body = [[name, *(cell for fmt in formats for cell in row.get(fmt, ["", ""]))] for name, row in rows.items()]
    against = (
        f"Against the fastest of {outcome.target.comparisons[0].against}: {outcome.mean:.2f}x in the geometric mean."
    )
    return [f"## {heading}", against, tables.table(header, body)]


def _others(outcomes: Sequence[Outcome]) -> str:
    rows = [
        [o.target.title, o.target.comparisons[0].against, amount(o.target, o.mean), amount(o.target, o.worst.value)]
        for o in outcomes
    ]
    return tables.table(["cases", "against", "geometric mean", "worst"], rows)


def _losses(outcomes: Iterable[Outcome]) -> str:
    """One line for each peer that is faster in some case."""
    beaten: dict[str, dict[Case, float]] = {}
    for outcome in outcomes:
        if outcome.target.unit == "speed" and isinstance(outcome.target.comparisons[0], Versus):
            for figure in outcome.figures:
                if figure.value < 1:
                    beaten.setdefault(figure.against, {})[figure.case] = figure.value
    lines = (
        f"- **{peer}**: {'; '.join(f'{case} ({value:.2f}x)' for case, value in cases.items())}."
        for peer, cases in beaten.items()
    )
    return "\n".join(lines) or "No peer is faster in any case measured."


def overview(kind: str, outcomes: Sequence[Outcome], results: Results) -> bytes:
    """sin, log2 and exp2 beside every peer of their accuracy, above the ratio for every function."""
    headline = [_charted(results[case]) for case in _cases(outcomes, ["defaults"], results)]
    if not headline:
        raise RequestError("the chart needs sin, log2 or exp2 at ulp=1, and none of them was measured")
    library = next((o for o in outcomes if o.target.name == "library" and o.figures), None)
    return chart.draw(kind, headline, library and partial(_ratios, outcome=library))


def _charted(found: Measurement) -> Measurement:
    return replace(found, entries={name: found.entries[name] for name in (OURS, *_CHARTED) if name in found.entries})


def _ratios(axes, outcome: Outcome) -> None:
    cases: list[Case] = [figure.case for figure in outcome.figures]
    functions = list(dict.fromkeys(case.function for case in cases))
    formats = list(dict.fromkeys(case.format for case in cases))
    width = 0.8 / len(formats)
    for index, (fmt, colour) in enumerate(zip(formats, ("#f2a48c", chart.COLOURS[OURS]), strict=False)):
        figures = [figure for figure in outcome.figures if figure.case.format == fmt]
        places = [functions.index(f.case.function) - 0.4 + (index + 0.5) * width for f in figures]
        axes.bar(places, [figure.value for figure in figures], width, color=colour, label=fmt)
    axes.axhline(1, color=chart.INK, linewidth=1)
    axes.set_xticks(range(len(functions)), functions, fontsize=8, rotation=60, ha="right", rotation_mode="anchor")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.01, y=0.15)
    axes.legend(ncols=len(formats), loc="upper right", borderaxespad=0)
    against = outcome.target.comparisons[0].against
    axes.set_title(
        f"Speed against the fastest of {against}: {outcome.target.title} (geometric mean {outcome.mean:.2f}x)"
    )
