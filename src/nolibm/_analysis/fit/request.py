"""`nolibm.fit`: from a caller's arguments to a graph whose error has been measured."""

import math
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import gmpy2

from nolibm._analysis.check.expression import Expression, parse_expression, reference_for
from nolibm._analysis.check.measure import Coverage
from nolibm._analysis.check.report import Report
from nolibm._analysis.check.request import compare
from nolibm._analysis.check.samples import to_format
from nolibm._analysis.check.subjects import from_graph
from nolibm._analysis.fit.forms import MAX_PIECES, forms
from nolibm._analysis.fit.search import (
    MAX_DEGREE,
    MAX_PIECE_DEGREE,
    Problem,
    Solution,
    TooMuchWork,
    cheapest,
    of_degree,
    rounding_error,
)
from nolibm._analysis.fit.survey import Survey, survey
from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, Format, parse_format
from nolibm._core.ir import Accuracy, Graph, OpSet, Value, trace
from nolibm._math.catalog.domain import ends_in
from nolibm._math.constants.minimax import PRECISION
from nolibm._math.emulation import legalize
from nolibm._runtime.call import runnable_ops

_SAMPLES = 1 << 13
_ATTEMPTS = 3


class FitRequest(NamedTuple):
    f: Expression
    fmt: Format
    accuracy: Accuracy
    ends: tuple[float, float]
    ops: OpSet
    degree: int | None
    max_pieces: int

    @classmethod
    def parse(
        cls, expression: Any, format: Any, domain: Any, atol: Any, rtol: Any, ops: Any, degree: Any, max_pieces: Any
    ) -> "FitRequest":
        f, fmt = parse_expression(expression), parse_format(format)
        if atol is None and rtol is None:
            raise RequestError("a fit needs a tolerance: atol, rtol or both")
        accuracy = Accuracy.parse(None, atol, rtol, domain)
        if accuracy.domain is None:
            raise RequestError("a fit needs a domain: the least and the greatest input")
        low, high = ends = ends_in(fmt, accuracy.domain)
        if not -math.inf < low < high < math.inf:
            raise RequestError(f"a fit needs a domain whose ends are finite and distinct in {fmt}, not {ends}")
        limits = ("degree", 0 if degree is None else degree, 0, MAX_DEGREE), ("max_pieces", max_pieces, 1, MAX_PIECES)
        for name, value, least, most in limits:
            if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
                raise RequestError(f"{name} must be a whole number from {least} to the limit of {most}, not {value!r}")
        if fmt is FLOAT64 and not ("float64" in (ops := runnable_ops(ops)) and "int64" in ops):
            raise RequestError(f"a float64 fit needs float64 and int64, which {ops} lacks")
        return cls(f, fmt, accuracy, ends, runnable_ops(ops), None if degree is None else int(degree), int(max_pieces))


class Fitted(NamedTuple):
    graph: Graph
    solution: Solution
    report: Report


def fit(
    expression: str,
    format: object = "float32",
    *,
    domain: tuple[float, float] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    ops: str | OpSet = "standard",
    degree: int | None = None,
    max_pieces: int = MAX_PIECES,
) -> Graph:
    """Fit the cheapest polynomial, or polynomial in pieces, within `atol + rtol * |true value|` of a formula in x.

    The error is measured on the compiled code, against MPFR. Outside `domain` the value is unspecified.
    `degree` asks instead for the most accurate single polynomial of that degree, which must still meet the tolerance.

    >>> softplus = nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5)
    >>> round(float(softplus(0.0)), 4)
    0.6931
    """
    return solve(FitRequest.parse(expression, format, domain, atol, rtol, ops, degree, max_pieces)).graph


def solve(request: FitRequest, *, profile: bool = False) -> Fitted:
    """Searches for a fit, and measures it.

    An input that the measurement finds over the tolerance becomes a landmark, and the search runs again.
    """
    f, accuracy = request.f, request.accuracy
    with gmpy2.context(precision=PRECISION):
        found = survey(f, request.fmt, *request.ends, relative=bool(accuracy.rtol))
        _refuse_the_impossible(request, found)
    for _ in range(_ATTEMPTS):
        with gmpy2.context(precision=PRECISION):
            solution = _search(request, found)
        graph = _graph(request, solution)
        marks = [float(x) for x in found.landmarks]
        marks += [float(solution.form.to_x(end)) for piece in solution.form.partition.pieces for end in piece[:2]]
        plan = Coverage(samples=_SAMPLES, extra=(to_format(request.fmt, marks),), threads=1, profile=profile)
        (report,) = compare(f.text, [reference_for(f.text)], [from_graph(graph, request.fmt, accuracy, "fit")], plan)
        misses = [
            report.faults[name].example
            for name in ("over_bound", "wrong_nan", "wrong_infinity")
            if name in report.faults
        ]
        if not misses:
            return Fitted(graph, solution, report)
        found.landmarks.extend(gmpy2.mpfr(case.input[0]) for case in misses if case)
    raise RequestError(f"no fit stays {accuracy}: the last gave {report.describe(misses[0])}; narrow the domain")


def refit(graph: Graph, ops: OpSet) -> Graph | None:
    """Returns the same fit for another op set, or None if this graph is not what `fit` gives for what it states."""
    if graph.accuracy is None or graph.ops is None:
        return None
    stated: dict[str, Any] = {name: getattr(graph.accuracy, name) for name in ("domain", "atol", "rtol")}
    try:
        again = fit(graph.function, graph.input_types[0], ops=graph.ops, **stated)
    except NolibmError:
        return None
    return fit(graph.function, graph.input_types[0], ops=ops, **stated) if again.digest == graph.digest else None


def _refuse_the_impossible(request: FitRequest, found: Survey) -> None:
    f, fmt, atol, rtol = request.f, request.fmt, request.accuracy.atol or 0.0, request.accuracy.rtol or 0.0
    if not atol and (zero := next((zero for zero in found.zeros if not zero.multiplicity), None)):
        raise RequestError(
            f"{f.text} has a zero at x = {float(zero.x):.9g}, across which no polynomial in {fmt} keeps a relative "
            "tolerance; give atol too, or choose a domain that leaves it out"
        )
    if any(rounding_error(abs(y), fmt) > atol + rtol * abs(y) + fmt.smallest for y in found.values):
        least = float(max(rounding_error(abs(y), fmt) for y in found.values))
        raise RequestError(
            f"{f.text} in {fmt} cannot stay {request.accuracy}; rounding the result alone needs "
            f"rtol={2.0**-fmt.precision * 1.05:.2g} or atol={least * 1.05:.2g}"
        )


def _search(request: FitRequest, found: Survey) -> Solution:
    """Finds a fit that computes in the format itself if that will do, since float64 halves the lanes and not every
    target has it.
    """
    f, fmt, ops, accuracy = request.f, request.fmt, request.ops, request.accuracy
    wide = fmt is FLOAT32 and "float64" in ops and "int64" in ops
    nearest = math.inf
    for working in [FLOAT32, FLOAT64] if wide else [FLOAT32 if fmt.is_narrow else fmt]:
        problem = Problem(f, fmt, working, ops, accuracy.atol or 0.0, accuracy.rtol or 0.0, found.landmarks)
        shapes = forms(found, *request.ends, working, must_factor=not accuracy.atol)
        usable = [form for form in shapes if len(form.partition.pieces) <= request.max_pieces]
        with suppress(TooMuchWork):
            solution = (
                cheapest(problem, usable) if request.degree is None else of_degree(problem, usable, request.degree)
            )
            if solution and (share := max(polynomial.share for polynomial in solution.polynomials)) <= 1:
                return solution
            nearest = min(nearest, share) if solution else nearest
    if request.degree is not None:
        excess = f"; the best is {nearest:.3g} times that" if math.isfinite(nearest) else ""
        raise RequestError(f"no polynomial of degree {request.degree} fits {f.text} {accuracy}{excess}")
    pieces = f", or {MAX_PIECE_DEGREE} in up to {request.max_pieces} pieces" if request.max_pieces > 1 else ""
    raise RequestError(
        f"found no fit of {f.text} in {fmt} {accuracy} within the limit of degree {MAX_DEGREE}{pieces}; "
        "loosen the tolerance or narrow the domain"
    )


def _graph(request: FitRequest, solution: Solution) -> Graph:
    def body(x: Value) -> Value:
        polynomials = [polynomial.coefficients for polynomial in solution.polynomials]
        return solution.form.evaluate(x.cast(solution.working), polynomials).cast(request.fmt)

    traced = trace(request.f.text, body, [request.fmt], request.ops)
    return legalize(replace(traced, accuracy=request.accuracy), request.ops)
