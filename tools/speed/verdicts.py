"""Outcomes as Markdown tables."""

from collections.abc import Sequence

from nolibm._analysis.bench.tables import table
from tools.speed.judge import Outcome, SpeedTarget


def summary(outcomes: Sequence[Outcome]) -> str:
    """Writes one row for each target, and a line for each that could not be measured in full."""
    rows = []
    for outcome in outcomes:
        target = outcome.target
        mean = worst = where = ""
        if outcome.figures:
            mean = _beside_limit(target, outcome.mean, target.mean)
            worst, where = _beside_limit(target, outcome.worst.value, target.worst), str(outcome.worst.case)
        rows.append([target.name, outcome.verdict, mean, worst, where])
    header = ["target", "verdict", "geometric mean", "worst", "worst case"]
    gaps = [f"- {outcome.target.name} lacks {_some(outcome.absent)}." for outcome in outcomes if outcome.absent]
    return "\n\n".join(filter(None, [table(header, rows), "\n".join(gaps)]))


def _some(names: Sequence[str], shown: int = 4) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def amount(target: SpeedTarget, value: float) -> str:
    return f"{value:.2f}" + {"speed": "x", "cost": "x the time", "seconds": " s"}[target.unit]


def _beside_limit(target: SpeedTarget, value: float, limit: float | None) -> str:
    needs = "" if limit is None else f" ({'≥' if target.unit == 'speed' else '≤'} {limit:g})"
    return amount(target, value) + needs


def losses(outcomes: Sequence[Outcome]) -> str:
    """Lists every case in which a peer is faster, or which breaks its target's limit."""
    broken: dict[tuple[str, str], list[str]] = {}
    results: dict[tuple[str, str], str] = {}
    for outcome in outcomes:
        target = outcome.target
        for figure in outcome.figures:
            key = str(figure.case), figure.against
            if not target.allows(figure.value, target.worst):
                broken.setdefault(key, []).append(target.name)
            if target.loses(figure) or key in broken:
                results.setdefault(key, amount(target, figure.value))
    if not results:
        return "No peer is faster in any case measured, and no case breaks a limit."
    rows = [[*key, result, ", ".join(broken.get(key, []))] for key, result in results.items()]
    return table(["case", "against", "result", "breaks the limit of"], rows)
