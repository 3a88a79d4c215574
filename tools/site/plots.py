"""The plots that the site builds."""

from pathlib import Path

import numpy as np

import nolibm
from nolibm._analysis.check.wide import REFERENCES
from nolibm._analysis.figures import INK, drawing
from nolibm._core.formats import FLOAT32
from nolibm._math.functions import Function
from tools.site.tables import measured

# A function is drawn from -REACH to REACH, and any further arguments are held at one value.
SAMPLES, REACH, OTHER_ARGUMENTS = 2000, 5, 3
_COLOURS = ("#e4572e", "#2f6aa8")


def argument_names(function: Function) -> list[str]:
    return ["x"] if function.arity == 1 else [f"x{k + 1}" for k in range(function.arity)]


def draw_function(function: Function, folder: Path) -> None:
    """Draws two pictures: a function's values in float32, and their errors."""
    low, high = np.clip(function.inputs[0].domain, -REACH, REACH)
    x = np.linspace(low, high, SAMPLES, dtype=np.float32)
    arguments = [x, *(np.full(SAMPLES, OTHER_ARGUMENTS, t.dtype) for t in function.types(FLOAT32)[0][1:])]
    results = np.atleast_2d(getattr(nolibm, function.name)(*arguments))
    shown = ", ".join([argument_names(function)[0], *(f"{other[0]:g}" for other in arguments[1:])])
    with (
        drawing(folder / f"{function.name}.png", 4, 2.6) as left,
        drawing(folder / f"{function.name}-error.png", 4, 2.6) as right,
        np.errstate(invalid="ignore"),  # at a pole, the error is the difference of two infinities
    ):
        values = left.add_subplot(title=f"{function.name}({shown})")
        errors = right.add_subplot(title="Error in ULP", ylim=(-1, 1))
        for y, reference, colour in zip(results, REFERENCES[function.name], _COLOURS, strict=False):
            truth = reference.settle(FLOAT32, arguments)
            values.plot(x, y, ".", color=colour, markersize=1.5)
            errors.plot(x, (y - truth.right) / truth.ulp - truth.offset, ".", color=colour, markersize=1.5)
        if np.max(abs(results), where=np.isfinite(results), initial=0) > 200:  # those would flatten all the rest
            values.set_ylim(max(np.nanmin(results) - 1, -25), 25)


def draw_speeds(path: Path) -> None:
    """Draws the speed of every function at the default accuracy, on a logarithmic axis that outliers cannot flatten."""
    with drawing(path, 5, 8) as figure:
        axes = figure.add_subplot(title="Under 1 ULP: times as fast as the fastest peer")
        for fmt, colour in zip(("float32", "float64"), _COLOURS, strict=True):
            rows = [row for row in measured("speed.csv") if row["set"] == "Under 1 ULP" and row["format"] == fmt]
            axes.plot([float(r["speed"]) for r in rows], [r["function"] for r in rows], "o", color=colour, label=fmt)
        axes.axvline(1, color=INK, linewidth=1)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.margins(y=0.015)
        axes.invert_yaxis()
        axes.grid(color="#eeeeee")
        axes.legend(loc="upper right")
