"""`nolibm fit`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nolibm._analysis.check.plot import draw_errors
from nolibm._analysis.figures import require_plotting
from nolibm._analysis.fit import FitRequest, Fitted, solve
from nolibm._cli import options
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm._core.ir.serialize import to_json

_EXPRESSION = 'A formula in x, such as "log1p(exp(x))". Put one that begins with a minus sign in parentheses.'


def fit(
    expression: Annotated[str, typer.Argument(help=_EXPRESSION, show_default=False)],
    domain: options.Domain = None,
    atol: Annotated[float | None, typer.Option(help="The absolute tolerance.")] = None,
    rtol: Annotated[float | None, typer.Option(help="The relative tolerance. With both, their sum is allowed.")] = None,
    format: Annotated[str, typer.Option(help="The float format.")] = "float32",
    ops: options.Ops = None,
    without: options.Without = None,
    degree: Annotated[int | None, typer.Option(help="Take the best single polynomial of this degree.")] = None,
    max_pieces: Annotated[int, typer.Option(help="The most pieces; 1 forbids tables.")] = 256,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the graph as a .json file.")
    ] = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Find the cheapest polynomial, or polynomial in pieces, that meets a tolerance for your own formula."""

    request = FitRequest.parse(expression, format, domain, atol, rtol, options.op_set(ops, without), degree, max_pieces)
    if output and output.suffix.lower() != ".json":
        raise RequestError(f"a fit is saved as a .json file, not {output}; `nolibm emit` turns that into code")
    if plot:
        require_plotting(plot)
    fitted = solve(request, profile=bool(plot))
    if output:
        write_atomically(output, to_json(fitted.graph).encode())
    if plot:
        draw_errors([fitted.report], plot)
    print(json.dumps(_summary(fitted), indent=2) if as_json else _text(fitted))


def _summary(fitted: Fitted) -> dict[str, Any]:
    graph, (form, working, polynomials), report = fitted
    measured = report.to_dict()
    return {
        **{key: measured[key] for key in ("function", "format", "bound", "domain")},
        "ops": str(graph.ops),
        "operations": graph.operations,
        "computed_in": working.name,
        "degree": form.degree(max(len(polynomial.coefficients) for polynomial in polynomials)),
        "pieces": len(polynomials),
        "formula": _formula(fitted),
        "coefficients": [[term.hex() for term in polynomial.coefficients] for polynomial in polynomials],
        **{key: measured[key] for key in ("max_abs", "max_rel", "max_ulp", "bound_used", "worst_input")},
        **{key: measured[key] for key in ("inputs", "exhaustive")},
    }


def _formula(fitted: Fitted) -> str:
    def less(name: str, value: float) -> str:
        return f"{name} {'-' if value > 0 else '+'} {abs(value)!r}" if value else name

    form = fitted.solution.form
    (_, _, centre), *others = form.partition.pieces
    polynomial = f"p[i]({form.argument} - centre[i])" if others else f"p({less(form.argument, centre)})"
    return " * ".join([*(f"({less('x', zero)})" if zero else "x" for zero in form.zeros), polynomial])


def _text(fitted: Fitted) -> str:
    summary, report = _summary(fitted), fitted.report
    pieces = f" in each of {summary['pieces']} pieces" if summary["pieces"] > 1 else ""
    wider = f", computed in {summary['computed_in']}" if summary["computed_in"] != report.format else ""
    inputs = f"all {report.inputs:,}" if report.exhaustive else f"{report.inputs:,}"
    lines = [
        f"{report.function} in {report.format}, {report.bound}",
        f"  {summary['formula']}, degree {summary['degree']}{pieces}",
        f"  {summary['operations']} operations ({summary['ops']}{wider})",
        f"  measured on {inputs} inputs: max abs {report.max_abs:.3g}, "
        f"max rel {report.max_rel:.3g}, {report.bound_used:.0%} of the tolerance",
    ]
    if not pieces:
        terms = enumerate(fitted.solution.polynomials[0].coefficients)
        lines += [f"  p{k:<2} = {term!r}" for k, term in terms]
    return "\n".join(lines)
