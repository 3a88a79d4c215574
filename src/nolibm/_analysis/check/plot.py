"""Draw error against input, one panel for each report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nolibm._analysis.check.report import Report
from nolibm._analysis.figures import INK, drawing
from nolibm._core.formats import FORMATS, Array, Format

_BINS = 480
_WITHIN, _OVER, _SPECIAL, _FAINT = "#3b7dd8", "#d6453d", "#7a3db8", "#6a737d"
_LARGEST_DRAWN = 1e30


def draw_errors(reports: Sequence[Report], path: Path) -> None:
    """Draws formats across and implementations down. The reports must come from a `Coverage` with `profile` set."""
    formats = list(dict.fromkeys(report.format for report in reports))
    names = list(dict.fromkeys(report.implementation for report in reports))
    places = [(names.index(report.implementation), formats.index(report.format)) for report in reports]
    if len(names) == 1:
        places = [divmod(column, 2) for _, column in places]
    rows, columns = (max(axis) + 1 for axis in zip(*places, strict=True))
    width = 8.5 if columns == 1 else 5.8 * columns
    with drawing(path, width, 0.9 + rows * (1.45 if rows > 1 else 2.8)) as figure:
        ceiling = 2.0 if any(report.bound_used > 1 for report in reports) else 1.2
        grid = figure.add_gridspec(rows, columns)
        for report, place in zip(reports, places, strict=True):
            _panel(figure.add_subplot(grid[place]), report, ceiling)
        unit = "in ULP" if reports[0].bound.ulp else "as a share of the tolerance"
        title = f"{reports[0].function}: the largest error {unit}, by input"
        figure.suptitle(title, x=0.01, ha="left", fontsize=12, fontweight="bold", parse_math=False)
        _legend(figure)


def _legend(figure: Any) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    handles = [
        Patch(color=_WITHIN, label="within the bound"),
        Patch(color=_OVER, label="over it (log scale)"),
        Line2D([], [], color=INK, linestyle="--", linewidth=0.8, label="bound"),
        Line2D([], [], color=_SPECIAL, marker="v", linestyle="", label="wrong NaN, infinity or sign of zero"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=4)


def _whole_range(fmt: Format) -> tuple[Callable[[Array], Array], list[float], list[str]]:
    """Returns an axis from -1 to 1 for every float. It is logarithmic, with most room for the exponents near 0."""
    lowest, highest = fmt.emin - fmt.mantissa_bits, fmt.emax + 1

    def position(x: Array) -> Array:
        start, stop = np.arcsinh(np.array([lowest - 1, highest]) / 8)
        with np.errstate(all="ignore"):
            exponent = np.clip(np.log2(abs(x)), lowest - 1, highest)
        share: Array = np.copysign((np.arcsinh(exponent / 8) - start) / (stop - start), x)
        return share

    decades = (-20, 0, 20, 300) if highest > 128 else (-8, 0, 8, 38) if highest > 16 else (-3, 0, 2, 4)
    ticks = [(sign, d) for sign in (-1, 1) for d in decades if lowest < d * np.log2(10) < highest]
    labels = [f"${'-' if sign < 0 else ''}{f'10^{{{d}}}' if d else 1}$" for sign, d in ticks]
    return position, [0, *position(np.array([sign * 10.0**d for sign, d in ticks]))], ["$0$", *labels]


def _height(share: Array, top: float) -> Array:
    """Maps shares of the bound to heights.

    The scale is linear up to the bound at height 1, and then logarithmic up to `top` at height 2.
    """
    with np.errstate(all="ignore"):
        return np.where(share <= 1, share, 1 + np.minimum(np.log(share) / np.log(top), 1))


def _panel(axes: Any, report: Report, ceiling: float) -> None:
    x, share = np.zeros((2, 0)) if report.profile is None else report.profile
    domain, span = report.bound.domain, (-1.0, 1.0)
    if domain and domain[0] < domain[1] and domain[1] - domain[0] < 1e6:
        span = domain
    else:
        position, ticks, labels = _whole_range(FORMATS[report.format])
        axes.set_xticks(ticks, labels)
        x = position(x)
        if domain and domain[0] < domain[1]:
            span = tuple(position(np.array(domain)))
    known = ~np.isnan(x) & ~np.isnan(share)
    x, share = x[known], share[known]
    edges = np.linspace(*span, _BINS + 1)
    bins, special = np.clip(np.searchsorted(edges, x) - 1, 0, _BINS - 1), np.isinf(share)
    worst = np.zeros(_BINS)
    np.maximum.at(worst, bins[~special], share[~special])

    scale = report.bound.ulp or 1
    top = 10 ** np.ceil(np.log10(np.clip(report.bound_used * scale, 10 * scale, _LARGEST_DRAWN)))
    heights = _height(worst, top / scale)
    axes.stairs(np.minimum(heights, 1), edges, fill=True, color=_WITHIN, linewidth=0)
    axes.stairs(np.maximum(heights, 1), edges, baseline=1, fill=True, color=_OVER, linewidth=0)
    marked = edges[np.unique(bins[special])]
    axes.plot(marked, np.full(len(marked), ceiling), "v", color=_SPECIAL, markersize=4, clip_on=False, in_layout=False)
    axes.axhline(1, color=INK, linestyle="--", linewidth=0.8)
    top_label = f"{top:g}" if top < 1e4 else f"$10^{{{np.log10(top):.0f}}}$"
    axes.set_yticks([0, 0.5, 1, 2], ["0", f"{scale / 2:g}", f"{scale:g}", top_label])
    axes.set(xlim=span, ylim=(0, ceiling + 0.05))
    axes.tick_params(colors=_FAINT, labelcolor=INK)
    axes.set_title(f"{report.implementation}, {report.format}", parse_math=False)
    digits = "0f" if 1e3 <= report.max_ulp < 1e9 else "3g"
    figure = (
        f"max {report.max_ulp:,.{digits}} ULP" if report.bound.ulp else f"max {report.bound_used:.3g} of the tolerance"
    )
    how = "all" if report.exhaustive else "sampled,"
    summary = f"{figure} ({how} {report.inputs:,} inputs)"
    axes.set_title(summary, loc="right", fontsize=9, fontweight="normal", color=_FAINT if report.passed else _OVER)
