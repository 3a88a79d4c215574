"""Outcomes as Markdown tables."""

from collections.abc import Sequence

from nolibm._analysis.bench.tables import table
from nolibm_speed.judge import Outcome, SpeedTarget, Versus


def summary(outcomes: Sequence[Outcome]) -> str:
    """One row for each target, and a line for each that could not be measured in full."""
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
    """Every case in which a peer is faster, or which breaks its target's limit."""
    rows: dict[tuple[str, str], list[str]] = {}
    for outcome in outcomes:
        target = outcome.target
        for figure in outcome.figures:
            beaten = target.unit == "speed" and figure.value < 1 and isinstance(target.comparisons[0], Versus)
            breaks = not target.allows(figure.value, target.worst)
            if beaten or breaks:
                key = str(figure.case), figure.against
                row = rows.setdefault(key, [*key, amount(target, figure.value), ""])
                row[-1] = ", ".join(filter(None, [row[-1], target.name * breaks]))
    if not rows:
        return "No peer is faster in any case measured, and no case breaks a limit."
    return table(["case", "against", "result", "breaks the limit of"], list(rows.values()))
